"""Gathers campaigns for a release, or for the audit of one."""

import gc
import logging
import os
from collections import Counter
from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from pathlib import Path
from typing import Any

from sqlalchemy import Connection, Engine, exists, select

from konkyo_corpus.agreement import label_alpha, token_alpha
from konkyo_corpus.audit import audit_records
from konkyo_corpus.errors import KonkyoError
from konkyo_corpus.project import Project
from konkyo_corpus.records import Record
from konkyo_corpus.release.folder import check_replaceable
from konkyo_corpus.release.parts import JRTE_LICENCE, Judgment, Part, Protocol, Source, is_from_jrte
from konkyo_corpus.release.writing import write_release
from konkyo_corpus.splits import Sentences, Splitter
from konkyo_corpus.tasks import KINDS
from konkyo_corpus.text import normalise
from konkyo_server.db import existing, reading
from konkyo_server.db.tables import (
    COUNTED_JUDGMENTS,
    Hold,
    campaigns,
    checks,
    items,
    judgments,
    workers,
)
from konkyo_server.services.campaigns import Campaign, find_campaign, list_campaigns
from konkyo_server.services.labels import (
    LABELLED,
    State,
    labelled_record,
    project_splitter,
    remember_splits,
    select_items,
    sentences_of,
)

log = logging.getLogger(__name__)

_HELD, _CHECK = "held", "check_in_use"
_CAUSES = (State.UNFINISHED.value, State.TIED.value, State.EXCLUDED.value, _HELD, _CHECK)


def export_release(
    project: Project,
    folder: str | os.PathLike[str],
    names: Sequence[str] = (),
    licence: str | None = None,
) -> dict[str, Any]:
    """Write a release of the named campaigns, by default all the real ones. Returns its manifest.

    `licence` is for the campaigns collected here; imported ones keep their own.
    """
    with existing(project) as engine:
        return release_campaigns(engine, Path(folder), names, licence)


@contextmanager
def _uncollected() -> Iterator[None]:
    """Rest the garbage collector, which would spend a sixth of the time on rows with no cycles."""
    was_enabled = gc.isenabled()
    gc.disable()
    try:
        yield
    finally:
        if was_enabled:
            gc.enable()


@_uncollected()
def release_campaigns(
    engine: Engine, folder: Path, names: Sequence[str], licence: str | None = None
) -> dict[str, Any]:
    """`export_release`, on a database that is open."""
    check_replaceable(folder)
    with reading(engine) as connection:
        chosen = _choose(connection, names)
        splitter = project_splitter(connection, chosen[0].simulated)
        in_use = _checks_in_use(connection)
        parts = [_part(connection, campaign, splitter, in_use, licence) for campaign in chosen]
    if not chosen[0].simulated:
        remember_splits(engine, splitter)
    return write_release(folder, parts)


def audit(project: Project, names: Sequence[str] = ()) -> list[dict[str, Any]]:
    """A report for each task on the rows that `export_release` would write. Changes nothing."""
    with existing(project) as engine:
        return audit_campaigns(engine, names)


def audit_campaigns(engine: Engine, names: Sequence[str]) -> list[dict[str, Any]]:
    """`audit`, on a database that is open."""
    with reading(engine) as connection:
        chosen = _choose(connection, names)
        splitter = project_splitter(connection, chosen[0].simulated)
        in_use = _checks_in_use(connection)
        rows = {c.name: [*_sift(connection, c, splitter, in_use)[0].values()] for c in chosen}
    reports = []
    for kind in KINDS.values():
        if of_kind := {c.name: rows[c.name] for c in chosen if c.kind is kind and rows[c.name]}:
            reports.append(audit_records(kind, of_kind))
    return reports


def _choose(connection: Connection, names: Sequence[str]) -> list[Campaign]:
    """The campaigns in the order of their names: all real, or all simulated."""
    named = {find_campaign(connection, name).id for name in names}
    known = sorted(list_campaigns(connection), key=lambda campaign: campaign.name)
    chosen = [c for c in known if (c.id in named if names else not c.simulated)]
    simulated = ", ".join(c.name for c in (chosen if names else known) if c.simulated)
    if not chosen:
        advice = f" To use the simulated one, give --campaign {simulated}." if simulated else ""
        raise KonkyoError(
            "This project has no campaign that people answered. "
            f"Make one with `konkyo campaign create` or `konkyo import`.{advice}"
        )
    if len({campaign.simulated for campaign in chosen}) > 1:
        raise KonkyoError(
            f"The answers in {simulated} are simulated, and never mix with real ones. Leave it out."
        )
    if simulated and not names:
        log.info("Left out, because the answers are simulated: %s.", simulated)
    return chosen


def _checks_in_use(connection: Connection) -> set[Sentences]:
    """The content of the checks of each real campaign that has work left for workers."""
    has_work = exists().where(
        items.c.campaign_id == campaigns.c.id,
        ~items.c.finished,
        items.c.hold.is_distinct_from(Hold.WITHHELD),
    )
    open_campaigns = select(campaigns.c.id).where(~campaigns.c.simulated, has_work)
    rows = connection.execute(
        select(*checks.c["premise", "hypothesis", "text"]).where(
            ~checks.c.retired, checks.c.campaign_id.in_(open_campaigns)
        )
    )
    return {_content(*row) for row in rows}


def _content(premise: str, hypothesis: str, text: str) -> Sentences:
    return tuple(map(normalise, sentences_of(premise, hypothesis, text)))


def _sift(
    connection: Connection, campaign: Campaign, splitter: Splitter, in_use: set[Sentences]
) -> tuple[dict[int, Record], Counter[str], Counter[str]]:
    """The records fit for release by item id, why the others are not, and why authors excluded."""
    records: dict[int, Record] = {}
    causes: Counter[str] = Counter()
    reasons: Counter[str] = Counter()
    for row in connection.execute(select_items().where(items.c.campaign_id == campaign.id)):
        if row.excluded:
            reasons[row.excluded] += 1
        if row.hold and not row.excluded:
            causes[_HELD] += 1
        elif row.state not in LABELLED:
            causes[row.state] += 1
        elif in_use and _content(row.premise, row.hypothesis, row.text) in in_use:
            causes[_CHECK] += 1
        else:
            records[row.id] = labelled_record(campaign, row, splitter)
    return records, causes, reasons


def _part(
    connection: Connection,
    campaign: Campaign,
    splitter: Splitter,
    in_use: set[Sentences],
    licence: str | None,
) -> Part:
    by_id, causes, reasons = _sift(connection, campaign, splitter, in_use)
    records = list(by_id.values())
    origin: Source | Protocol
    if campaign.source_file and campaign.source_layout:
        origin, licence = Source(campaign.source_file, campaign.source_layout), campaign.licence
        answers: list[Judgment] = []
    else:
        answers, origin = _judgments(connection, campaign, by_id)
        licence = licence or (JRTE_LICENCE if is_from_jrte(records) else None)
    tallies = ((record.votes, 1) for record in records if record.votes)
    return Part(
        name=campaign.name,
        kind=campaign.kind,
        origin=origin,
        licence=licence,
        simulated=campaign.simulated,
        records=records,
        judgments=answers,
        left_out={cause: causes[cause] for cause in _CAUSES},
        exclusions=dict(sorted(reasons.items())),
        label_alpha=label_alpha(campaign.kind, tallies),
        token_alpha=token_alpha(records, summed=campaign.source_layout == "jrte"),
    )


def _judgments(
    connection: Connection, campaign: Campaign, released: dict[int, Record]
) -> tuple[list[Judgment], Protocol]:
    """In the order of the rows and then of the pseudonyms, which tells nothing of who came when."""
    rows = connection.execute(
        select(
            judgments.c.item_id,
            judgments.c.label,
            judgments.c.tokens,
            workers.c.pseudonym,
            workers.c.platform_id.is_(None),
        )
        .select_from(COUNTED_JUDGMENTS.join(workers, workers.c.id == judgments.c.worker_id))
        .where(workers.c.campaign_id == campaign.id)
    ).all()
    by_item: dict[int, list[Judgment]] = {item: [] for item in released}
    has_no_id = {}
    for item, label, tokens, pseudonym, no_id in rows:
        if item in released:
            by_item[item].append(Judgment(released[item].id, pseudonym, label, tuple(tokens)))
            has_no_id[pseudonym] = no_id
    rules = campaign.rules
    protocol = Protocol(
        per_item=rules.per_item,
        task_size=rules.task_size,
        checks_per_task=rules.checks_per_task,
        early_stop=rules.early_stop,
        workers=len(has_no_id),
        workers_without_id=sum(has_no_id.values()),
    )
    return [judgment for group in by_item.values() for judgment in sorted(group)], protocol
