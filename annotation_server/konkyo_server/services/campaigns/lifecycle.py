"""Opens, extends, pauses and reports on campaigns that workers answer."""

from collections import Counter
from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from typing import Any

from sqlalchemy import ColumnElement, Connection, Engine, Table, exists, func, select

from konkyo_corpus.errors import KonkyoError
from konkyo_corpus.project import Project
from konkyo_corpus.records import Record
from konkyo_corpus.tasks import TaskKind
from konkyo_server.db import existing, has_database, reading, writing
from konkyo_server.db.tables.campaigns import Hold, items
from konkyo_server.db.tables.crowd import COUNTED_JUDGMENTS, tasks, workers
from konkyo_server.services.campaigns.checks import (
    add_checks,
    check_labels,
    lacks_checks,
    require_checks,
)
from konkyo_server.services.campaigns.drafts import ENOUGH_CHECKS, next_drafts
from konkyo_server.services.campaigns.holds import count_held, screen_records
from konkyo_server.services.campaigns.items import insert_items
from konkyo_server.services.campaigns.rules import Rules
from konkyo_server.services.campaigns.states import AWAITS_WORKERS
from konkyo_server.services.campaigns.store import (
    Campaign,
    find_campaign,
    insert_campaign,
    list_campaigns,
    revise_campaign,
    set_name,
)
from konkyo_server.services.errors import Conflict
from konkyo_server.services.keys import new_token


@dataclass(frozen=True)
class Status:
    """Where a campaign stands."""

    name: str
    task: str
    state: str
    """`open`, `paused`, `finished`, `imported`, or `solo` if the authors label it alone."""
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
    drafts: int
    """The drafts that wait to be confirmed, while the campaign has too few checks to open."""


def start_campaign(
    engine: Engine,
    name: str,
    kind: TaskKind,
    records: Sequence[Record],
    checks: Sequence[Record],
    rules: Rules,
    texts: Mapping[str, str] | None = None,
    *,
    paused: bool = False,
    simulated: bool = False,
) -> Campaign:
    """Store a campaign whole or not at all. Only a paused one may lack checks."""
    screened = screen_records(records)
    with writing(engine) as connection:
        invite = new_token() if rules.per_item else None
        columns = {"invite": invite, "paused": paused, "simulated": simulated}
        campaign = insert_campaign(connection, name, kind, rules, texts=texts or {}, **columns)
        add_checks(connection, campaign, checks)
        if not paused:
            advice = "Give more, leave --checks out to have them drafted, or give --no-checks."
            require_checks(connection, campaign, advice)
        if not insert_items(connection, campaign, records, screened):
            raise KonkyoError("There are no items but the checks. Give items of their own.")
        return find_campaign(connection, name)


def extend_campaign(
    engine: Engine, campaign: Campaign, records: Sequence[Record], checks: Sequence[Record]
) -> tuple[int, int]:
    """Add items and checks, and return how many of each were new."""
    screened = screen_records(records)
    with writing(engine) as connection:
        revise_campaign(connection, campaign)
        new_checks = add_checks(connection, campaign, checks)
        return insert_items(connection, campaign, records, screened), new_checks


def set_paused(engine: Engine, name: str, paused: bool) -> None:
    """A paused campaign gives no new tasks. Those under way can still be handed in."""
    with writing(engine) as connection:
        campaign = find_campaign(connection, name)
        if not campaign.has_workers:
            raise Conflict("{name} has no workers, so there is nothing to pause.", name=name)
        revise_campaign(connection, campaign, paused=paused)
        if not paused:
            advice = "Confirm drafts under Checks in the dashboard, or add a file of checks."
            require_checks(connection, campaign, advice)


def pause_campaign(project: Project, name: str, *, paused: bool = True) -> None:
    """Pause a campaign, or with `paused=False` resume it."""
    with existing(project) as engine:
        set_paused(engine, name, paused)


def rename_campaign(project: Project, name: str, new_name: str) -> str:
    """Give a campaign another name, and return it as stored. The workers' link stays the same."""
    with existing(project) as engine, writing(engine) as connection:
        return set_name(connection, find_campaign(connection, name), new_name)


def campaign_statuses(project: Project, name: str | None = None) -> list[Status]:
    """Where the named campaign stands, or every one."""
    if name is None and not has_database(project):
        return []
    with existing(project) as engine, reading(engine) as connection:
        chosen = list_campaigns(connection) if name is None else [find_campaign(connection, name)]
        return [status_of(connection, campaign) for campaign in chosen]


def status_of(connection: Connection, campaign: Campaign) -> Status:
    def counts(table: Table, column: ColumnElement[Any]) -> Counter[Any]:
        grouped = select(column, func.count()).where(table.c.campaign_id == campaign.id)
        return Counter(dict(connection.execute(grouped.group_by(column)).all()))

    # Where the authors label alone, every item is "finished" from the start, as far as workers go.
    by_finished = counts(
        items, items.c.finished if campaign.rules.per_item else items.c.label.is_not(None)
    )
    has_work = exists().where(items.c.campaign_id == campaign.id, AWAITS_WORKERS)
    if campaign.imported:
        state = "imported"
    elif not campaign.has_workers:
        state = "solo"
    elif not connection.scalar(select(has_work)):
        state = "finished"
    else:
        state = "paused" if campaign.paused else "open"
    counted = select(func.count()).select_from(COUNTED_JUDGMENTS)
    wanted = ENOUGH_CHECKS if lacks_checks(connection, campaign) else 0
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
        workers=counts(workers, workers.c.discarded).total(),
        tasks=dict(counts(tasks, tasks.c.state)),
        checks=dict(Counter(check_labels(connection, campaign))),
        drafts=len(next_drafts(connection, campaign, wanted)),
    )
