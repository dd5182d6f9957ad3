"""Loads labelled files as finished campaigns."""

import hashlib
import json
import logging
import os
import re
from collections.abc import Sequence
from dataclasses import dataclass, replace
from functools import cache
from typing import Any

from sqlalchemy import Connection, insert, select, update

from konkyo_corpus.errors import KonkyoError
from konkyo_corpus.japanese.tokens import project_tokeniser
from konkyo_corpus.project import Project
from konkyo_corpus.record_fields import tokenised
from konkyo_corpus.record_files import RecordFile, read_records, record_to_dict
from konkyo_corpus.records import Record
from konkyo_corpus.release.parts import (
    BY_MAJORITY,
    JRTE_LICENCE,
    SIMULATED,
    is_from_jrte,
    is_simulated,
)
from konkyo_corpus.tasks import TaskKind, task_kind
from konkyo_corpus.text import fold
from konkyo_corpus.votes import majority, voted_rationale
from konkyo_server.db import opened, writing
from konkyo_server.db.tables.campaigns import campaigns, items
from konkyo_server.services.adjudication.decisions import IMPORTER, Action, add_decisions
from konkyo_server.services.bulk import uncollected
from konkyo_server.services.campaigns.items import item_columns
from konkyo_server.services.campaigns.rules import Rules
from konkyo_server.services.campaigns.store import (
    MAX_NAME_LENGTH,
    Campaign,
    insert_campaign,
    list_campaigns,
)

log = logging.getLogger(__name__)


@dataclass(frozen=True)
class Imported:
    name: str
    task: str
    items: int
    licence: str | None
    new: bool
    """False if the project had this file already."""


@uncollected()
def import_files(
    project: Project,
    paths: Sequence[str | os.PathLike[str]],
    name: str | None = None,
    undecided: bool = False,
    task: str | None = None,
    licence: str | None = None,
) -> list[Imported]:
    """Load each file as a finished campaign, named after it: all of them or none.

    With `undecided`, the labels are dropped as the file is read, and only the votes are stored.
    """
    if name and len(paths) > 1:
        raise KonkyoError(f"--name fits one file, but there are {len(paths)}. Import them in turn.")
    kind, tokenise = task_kind(task, project) if task else None, cache(project_tokeniser(project))
    files = [_sift(read_records(path, kind, tokenise).distinct(), undecided) for path in paths]
    # Before the tokeniser adds to them, since it may change between two imports.
    digests = list(map(_digest, files))
    for file in files:
        file.records[:] = [tokenised(record, tokenise) for record in file.records]
    with opened(project) as engine, writing(engine) as connection:
        results = [
            _import(connection, *pair, name, licence) for pair in zip(files, digests, strict=True)
        ]
    for result in results:
        if not result.licence:
            log.info("%s has no licence for the dataset card. Give --licence.", result.name)
    return results


def _sift(file: RecordFile, undecided: bool) -> RecordFile:
    """Keep what the campaign stores. Other columns could hold anything, so they are dropped."""
    marks = [is_simulated(record) for record in file.records]
    if any(marks) and not all(marks):
        raise file.fault(
            marks.index(not marks[0]), "simulated and real rows are mixed. Import them apart."
        )
    if not any(record.label or record.votes for record in file.records):
        raise KonkyoError(
            f"{file.path} has neither labels nor votes. "
            "To have it labelled, use `konkyo campaign create`."
        )
    changes: dict[str, Any] = {"extra": {SIMULATED: True} if marks[0] else {}}
    if undecided:
        changes |= {"label": None, "rationale": None, "settled_by": None}
    return replace(file, records=[replace(record, **changes) for record in file.records])


def _digest(file: RecordFile) -> str:
    digest = hashlib.sha256()
    for record in file.records:
        digest.update(json.dumps(record_to_dict(record), sort_keys=True).encode())
    return digest.hexdigest()


def _import(
    connection: Connection, file: RecordFile, digest: str, name: str | None, licence: str | None
) -> Imported:
    source = {
        "source_file": re.sub(r"[\\:\0-\x1f\ud800-\udfff]", "_", file.path.name),
        "source_layout": file.layout,
        "source_digest": digest,
    }
    wanted = fold(name) if name else _name_of(source["source_file"])
    known = list_campaigns(connection)
    for campaign in known:
        named = campaign.name.casefold() == wanted.casefold()
        same_file = not name and campaign.source_file == source["source_file"]
        if (named or same_file) and campaign.source_digest == digest:
            if licence:
                connection.execute(
                    update(campaigns).filter_by(id=campaign.id).values(licence=licence)
                )
            licence = licence or campaign.licence
            return Imported(campaign.name, file.kind.name, len(file.records), licence, new=False)
    if any(c.name.casefold() == wanted.casefold() for c in known):
        raise KonkyoError(
            f"{file.path}: the campaign {wanted!r} holds other rows or labels. "
            "Give this one another name with --name."
        )
    licence = licence or (JRTE_LICENCE if is_from_jrte(file.records) else None)
    simulated = is_simulated(file.records[0])
    campaign = insert_campaign(
        connection,
        wanted,
        file.kind,
        Rules.model_construct(),
        licence=licence,
        simulated=simulated,
        **source,
    )
    _insert_records(connection, campaign, file.records)
    return Imported(campaign.name, file.kind.name, len(file.records), licence, new=True)


def _name_of(file: str) -> str:
    stem = file.removesuffix(".gz").rsplit(".", 1)[0]
    return re.sub(r"[^\w.() -]+", "-", fold(stem))[:MAX_NAME_LENGTH].strip(" .-(") or "imported"


def _insert_records(connection: Connection, campaign: Campaign, records: Sequence[Record]) -> None:
    rows = [
        item_columns(campaign.id, position, record)
        | {
            "extra": None,
            "finished": True,
            "votes": record.votes,
            "token_votes": record.token_votes,
            "vote_rounds": record.vote_rounds,
            "majority": majority(campaign.kind, record.votes or {}),
        }
        for position, record in enumerate(records)
    ]
    connection.execute(insert(items), rows)
    ids = select(items.c.id).filter_by(campaign_id=campaign.id).order_by(items.c.position)
    decided = [
        {"item_id": item, "action": Action.DECIDE, "label": r.label, "rationale": r.rationale}
        for item, r in zip(connection.scalars(ids), records, strict=True)
        if r.label and not _follows_from_votes(campaign.kind, r)
    ]
    add_decisions(connection, campaign, IMPORTER, decided)


def _follows_from_votes(kind: TaskKind, record: Record) -> bool:
    """Whether the row says that the majority settled it, and its votes bear that out."""
    marked = voted_rationale(record) if record.label in kind.rationale_labels else ()
    return (
        record.settled_by == BY_MAJORITY
        and record.label == majority(kind, record.votes or {})
        and record.rationale in (None, marked)
    )
