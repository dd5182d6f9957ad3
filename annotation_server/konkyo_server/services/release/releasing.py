"""Gathers campaigns for a release, or for the audit of one."""

import os
import sys
from collections.abc import Sequence
from pathlib import Path
from typing import Any

from sqlalchemy import Connection, Engine, select

from konkyo_corpus.agreement import label_alpha, token_alpha
from konkyo_corpus.project import Project
from konkyo_corpus.release.folder import check_replaceable
from konkyo_corpus.release.parts import JRTE_LICENCE, Judgment, Part, Protocol, Source, is_from_jrte
from konkyo_corpus.tasks import BUILT_IN
from konkyo_server.db import existing, reading
from konkyo_server.db.tables.crowd import COUNTED_JUDGMENTS, judgments, tasks, workers
from konkyo_server.services.bulk import uncollected
from konkyo_server.services.campaigns.splits import remember_splits
from konkyo_server.services.release.selection import Selection, select_release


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


@uncollected()
def release_campaigns(
    engine: Engine, folder: Path, names: Sequence[str], licence: str | None = None
) -> dict[str, Any]:
    """`export_release`, on a database that is open."""
    # Only a release needs Arrow, and only an audit SciPy.
    from konkyo_corpus.release.writing import write_release

    check_replaceable(folder)
    with reading(engine) as connection:
        selections, new_splits = select_release(connection, names)
        parts = [_part(connection, selection, licence) for selection in selections]
    remember_splits(engine, new_splits)
    return write_release(folder, parts)


def audit(project: Project, names: Sequence[str] = ()) -> list[dict[str, Any]]:
    """A report for each task on the rows that `export_release` would write. Changes nothing."""
    with existing(project) as engine:
        return audit_campaigns(engine, names)


@uncollected()
def audit_campaigns(engine: Engine, names: Sequence[str]) -> list[dict[str, Any]]:
    """`audit`, on a database that is open."""
    from konkyo_corpus.audit import audit_records

    with reading(engine) as connection:
        filled = [one for one in select_release(connection, names)[0] if one.records]
    reports = []
    for kind in BUILT_IN.values():
        if of_kind := [one for one in filled if one.campaign.kind == kind]:
            rows = {one.campaign.name: list(one.records.values()) for one in of_kind}
            reports.append(audit_records(kind, rows))
    return reports


def _part(connection: Connection, selection: Selection, licence: str | None) -> Part:
    campaign, records = selection.campaign, list(selection.records.values())
    origin: Source | Protocol
    if campaign.source_file and campaign.source_layout:
        origin, licence = Source(campaign.source_file, campaign.source_layout), campaign.licence
        answers: list[Judgment] = []
    else:
        answers, origin = _judgments(connection, selection)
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
        left_out=selection.left_out,
        exclusions=selection.exclusions,
        label_alpha=label_alpha(campaign.kind, tallies),
        token_alpha=token_alpha(records, summed=campaign.source_layout == "jrte"),
    )


def _judgments(connection: Connection, selection: Selection) -> tuple[list[Judgment], Protocol]:
    """In the order of the rows and then of the pseudonyms, which tells nothing of who came when."""
    campaign, released = selection.campaign, selection.records
    everyone = connection.execute(select(workers).filter_by(campaign_id=campaign.id)).all()
    pseudonyms = {worker.id: worker.pseudonym for worker in everyone}
    rows = connection.execute(
        select(*judgments.c["item_id", "worker_id", "label", "tokens"])
        .select_from(COUNTED_JUDGMENTS)
        .where(tasks.c.campaign_id == campaign.id)
    )
    by_item: dict[int, list[Judgment]] = {item: [] for item in released}
    for item, worker, label, tokens in rows:
        if item in released:
            answer = sys.intern(label), tuple(tokens)
            by_item[item].append(Judgment(released[item].id, pseudonyms[worker], *answer))
    answers = [judgment for group in by_item.values() for judgment in sorted(group)]
    judges, rules = {answer.worker for answer in answers}, campaign.rules
    return answers, Protocol(
        per_item=rules.per_item,
        task_size=rules.task_size,
        checks_per_task=rules.checks_per_task,
        early_stop=rules.early_stop,
        workers=len(judges),
        workers_without_id=sum(w.pseudonym in judges and not w.platform_id for w in everyone),
    )
