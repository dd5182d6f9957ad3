"""Opens, extends, pauses and reports on campaigns that workers answer."""

from collections import Counter
from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from typing import Any

from pydantic import ValidationError
from sqlalchemy import Connection, Engine, exists, func, select

from konkyo_corpus.errors import KonkyoError
from konkyo_corpus.project import Project
from konkyo_corpus.records import Record
from konkyo_corpus.tasks import TaskKind
from konkyo_server.db import existing, has_database, reading, writing
from konkyo_server.db.tables.campaigns import Hold, items
from konkyo_server.db.tables.crowd import COUNTED_JUDGMENTS, tasks, workers
from konkyo_server.services.campaigns.checks import add_checks, check_labels, require_checks
from konkyo_server.services.campaigns.holds import count_held
from konkyo_server.services.campaigns.items import insert_items
from konkyo_server.services.campaigns.rules import Rules
from konkyo_server.services.campaigns.states import AWAITS_WORKERS
from konkyo_server.services.campaigns.store import (
    Campaign,
    find_campaign,
    insert_campaign,
    list_campaigns,
    revise_campaign,
)
from konkyo_server.services.errors import refusal
from konkyo_server.services.keys import new_token


@dataclass(frozen=True)
class Status:
    """Where a campaign stands."""

    name: str
    task: str
    state: str
    """`open`, `paused`, `finished` or `imported`."""
    simulated: bool
    invite: str | None
    items: int
    finished: int
    held: int
    withheld: int
    judgments: int
    """Those that count."""
    workers: int
    tasks: Mapping[str, int]
    """A count for each state."""
    checks: Mapping[str, int]
    """A count for each label."""


def start_campaign(
    engine: Engine,
    name: str,
    kind: TaskKind,
    records: Sequence[Record],
    checks: Sequence[Record],
    rules: Rules,
    *,
    paused: bool = False,
    simulated: bool = False,
) -> Campaign:
    """Store a campaign whole or not at all. Only a paused one may lack checks."""
    with writing(engine) as connection:
        invite = new_token() if rules.per_item else None
        columns = {"invite": invite, "paused": paused, "simulated": simulated}
        campaign = insert_campaign(connection, name, kind, rules, **columns)
        add_checks(connection, campaign, checks)
        if not paused:
            advice = (
                "Give more with --checks FILE, use --paused and write them in the dashboard, "
                "or do without by --no-checks."
            )
            require_checks(connection, campaign, advice)
        if not insert_items(connection, campaign, records):
            raise KonkyoError("There are no items but the checks. Give items of their own.")
        return find_campaign(connection, name)


def extend_campaign(
    engine: Engine, campaign: Campaign, records: Sequence[Record], checks: Sequence[Record]
) -> tuple[int, int]:
    """Add items and checks, and return how many of each were new."""
    with writing(engine) as connection:
        revise_campaign(connection, campaign)
        new_checks = add_checks(connection, campaign, checks)
        return insert_items(connection, campaign, records), new_checks


def set_paused(engine: Engine, name: str, paused: bool) -> None:
    """A paused campaign gives no new tasks. Those under way can still be handed in."""
    with writing(engine) as connection:
        campaign = find_campaign(connection, name)
        revise_campaign(connection, campaign, paused=paused)
        if not paused:
            advice = "Add more in the dashboard, or with `konkyo campaign add --checks FILE`."
            require_checks(connection, campaign, advice)


def pause_campaign(project: Project, name: str, *, paused: bool = True) -> None:
    """Pause a campaign, or with `paused=False` resume it."""
    with existing(project) as engine:
        set_paused(engine, name, paused)


def change_rules(engine: Engine, name: str, changes: Mapping[str, Any]) -> None:
    """Change rules other than those that the tallies and the checks were made under."""
    with writing(engine) as connection:
        campaign = find_campaign(connection, name)
        old = campaign.rules.model_dump()
        fixed = {key: old[key] for key in ("per_item", "early_stop", "checks_per_task")}
        try:
            rules = Rules.model_validate({**old, **changes, **fixed})
        except ValidationError as error:
            raise refusal(error.errors()) from None
        revise_campaign(connection, campaign, rules=rules.model_dump())


def campaign_statuses(project: Project, name: str | None = None) -> list[Status]:
    """Where the named campaign stands, or every one."""
    if name is None and not has_database(project):
        return []
    with existing(project) as engine, reading(engine) as connection:
        chosen = list_campaigns(connection) if name is None else [find_campaign(connection, name)]
        return [status_of(connection, campaign) for campaign in chosen]


def status_of(connection: Connection, campaign: Campaign) -> Status:
    def counts(column: Any) -> Counter[Any]:
        grouped = select(column, func.count()).where(column.table.c.campaign_id == campaign.id)
        return Counter(dict(connection.execute(grouped.group_by(column)).all()))

    by_finished = counts(items.c.finished)
    has_work = exists().where(items.c.campaign_id == campaign.id, AWAITS_WORKERS)
    if campaign.imported:
        state = "imported"
    elif not connection.scalar(select(has_work)):
        state = "finished"
    else:
        state = "paused" if campaign.paused else "open"
    counted = select(func.count()).select_from(COUNTED_JUDGMENTS)
    return Status(
        name=campaign.name,
        task=campaign.kind.name,
        state=state,
        simulated=campaign.simulated,
        invite=campaign.invite,
        items=by_finished.total(),
        finished=by_finished[True],
        held=count_held(connection, campaign, Hold.WAITING),
        withheld=count_held(connection, campaign, Hold.WITHHELD),
        judgments=connection.scalar(counted.where(tasks.c.campaign_id == campaign.id)) or 0,
        workers=counts(workers.c.discarded).total(),
        tasks=dict(counts(tasks.c.state)),
        checks=dict(Counter(check_labels(connection, campaign))),
    )
