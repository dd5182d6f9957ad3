"""Loads labelled files as finished campaigns."""

import hashlib
import json
import logging
import os
import re
from collections.abc import Sequence
from dataclasses import asdict, dataclass, replace
from functools import cache
from pathlib import Path
from typing import Any

from sqlalchemy import Connection, bindparam, insert, select, update

from konkyo_corpus.errors import KonkyoError
from konkyo_corpus.japanese.tokens import project_tokeniser
from konkyo_corpus.project import Project
from konkyo_corpus.records import BY_MAJORITY, BY_VOTES_AND_MODEL, Record
from konkyo_corpus.records.fields import find_answer, find_split, tokenised
from konkyo_corpus.records.files import RecordFile, read_records, record_to_dict
from konkyo_corpus.records.options import AS_WRITTEN, ReadOptions
from konkyo_corpus.records.pooling import read_together
from konkyo_corpus.release.parts import SIMULATED, is_from_jrte, is_simulated
from konkyo_corpus.release.terms import JRTE_TERMS, Terms
from konkyo_corpus.tables.json_rows import MAX_KEYS
from konkyo_corpus.tables.opening import unpacked
from konkyo_corpus.tables.table import as_text
from konkyo_corpus.tasks import TaskKind, project_kinds, task_kind
from konkyo_corpus.text import fold
from konkyo_corpus.votes import majority, voted_rationale
from konkyo_server.db import opened, writing
from konkyo_server.db.tables.adjudication import decisions
from konkyo_server.db.tables.campaigns import Hold, campaigns, items
from konkyo_server.services.adjudication.decisions import IMPORTER, Action, add_decisions
from konkyo_server.services.bulk import uncollected
from konkyo_server.services.campaigns.holds import count_held, hold_records, screen_records
from konkyo_server.services.campaigns.items import item_columns
from konkyo_server.services.campaigns.rules import Rules
from konkyo_server.services.campaigns.states import WITH_DECISION
from konkyo_server.services.campaigns.store import (
    Campaign,
    find_campaign,
    insert_campaign,
    list_campaigns,
    name_from,
)
from konkyo_server.services.release.records import SETTLED_BY
from konkyo_server.services.release.terms import campaign_terms, stored_terms

log = logging.getLogger(__name__)


@dataclass(frozen=True)
class Imported:
    name: str
    task: str
    items: int
    licence: str | None
    new: bool
    """False if the project had this file already."""
    held: int
    """The items that are kept back for personal data."""
    restored: int
    """The labels that had been undone since the file was first imported, and are now back."""
    freed: int
    """The items that were held before, and are not now that the file is said to be public."""
    updated: bool
    """Whether a file that came again changed its campaign's terms or extra columns."""


@uncollected()
def import_files(
    project: Project,
    paths: Sequence[str | os.PathLike[str]],
    name: str | None = None,
    undecided: bool = False,
    task: str | None = None,
    licence: str | None = None,
    *,
    text_source: str | None = None,
    text_terms: str | None = None,
    public: bool = False,
    read_options: ReadOptions = AS_WRITTEN,
) -> list[Imported]:
    """Load each file as a finished campaign, named after it: all of them or none.

    With `undecided`, the labels are dropped as the file is read, and only the votes are stored.
    `public` says that the text is published already, so none of it is held for personal data.
    """
    terms = Terms.typed(licence, text_source, text_terms)
    asked, kinds = task_kind(task, project) if task else None, project_kinds(project).values()
    tokenise = cache(project_tokeniser(project))

    def read(path: Path, kind: TaskKind | None) -> RecordFile:
        return read_records(path, asked or kind, tokenise, options=read_options, kinds=kinds)

    with unpacked(map(Path, paths)) as found:
        files = [_sift(file.distinct(), undecided) for file in read_together(found, read)]
    if name and len(files) > 1:
        raise KonkyoError(f"--name fits one file, but there are {len(files)}. Import them in turn.")
    # Before anything is added to them, since the tokeniser may change between two imports.
    digests = list(map(_digest, files))
    for file in files:
        file.records[:] = [tokenised(record, tokenise, file.kind) for record in file.records]
    screened = [] if public else screen_records(record for file in files for record in file.records)
    with opened(project) as engine, writing(engine) as connection:
        return [
            _import(connection, file, digest, name, terms, public, screened)
            for file, digest in zip(files, digests, strict=True)
        ]


def _sift(file: RecordFile, undecided: bool) -> RecordFile:
    """Refuse a file that cannot be a finished campaign, and drop its labels if asked to."""
    marks = [is_simulated(record) for record in file.records]
    if any(marks) and not all(marks):
        raise file.fault(
            marks.index(not marks[0]), "simulated and real rows are mixed. Import them apart."
        )
    if not file.answered:
        raise KonkyoError(
            f"{file.path} has neither labels nor votes. Name their column with --map label=COLUMN, "
            "or have the file labelled with `konkyo campaign create`."
        )
    if (columns := len(set().union(*(record.extra for record in file.records)))) > MAX_KEYS:
        raise KonkyoError(
            f"{file.path} has {columns:,} extra columns. The limit is {MAX_KEYS:,}, so remove some."
        )
    if not undecided:
        return file
    telling = _columns_of_labels(file)
    if telling:
        log.info("%s: dropped with the labels: %s.", file.path, ", ".join(sorted(telling)))
    records = [
        replace(
            record,
            label=None,
            rationale=None,
            settled_by=None,
            extra={name: cell for name, cell in record.extra.items() if name not in telling},
        )
        for record in file.records
    ]
    return replace(file, records=records)


def _columns_of_labels(file: RecordFile) -> set[str]:
    """The extra columns that hold nothing but labels, and so would give them away."""
    is_label = cache(lambda text: find_answer(file.kind, text))
    telling: dict[str, bool] = {}
    for record in file.records:
        for name, cell in record.extra.items():
            telling[name] = telling.get(name, True) and bool(is_label(as_text(cell)))
    return {name for name, tells in telling.items() if tells}


def _digest(file: RecordFile) -> str:
    """What tells a file when it comes again. Its extra columns may have changed."""
    digest, mark = hashlib.sha256(), {SIMULATED: True} if is_simulated(file.records[0]) else {}
    for record in file.records:
        row = record_to_dict(replace(record, extra=mark) if record.extra else record)
        digest.update(json.dumps(row, sort_keys=True).encode())
    return digest.hexdigest()


def _import(
    connection: Connection,
    file: RecordFile,
    digest: str,
    name: str | None,
    terms: Terms,
    public: bool,
    screened: Sequence[str],
) -> Imported:
    source = re.sub(r"[\\:\0-\x1f\ud800-\udfff]", "_", file.path.name)
    wanted = fold(name) if name else _name_of(source)
    if earlier := _imported_before(connection, file, digest, wanted, None if name else source):
        campaign = earlier
        new_extras = _refresh_extras(connection, campaign, file.records)
    else:
        new_extras = False
        campaign = insert_campaign(
            connection,
            wanted,
            file.kind,
            Rules.model_construct(),
            simulated=is_simulated(file.records[0]),
            source_file=source,
            source_layout=file.layout,
            source_digest=digest,
        )
        _insert_records(connection, campaign, file.records, _named_split(file) if public else None)
    terms = terms.over(stored_terms(campaign))
    if is_from_jrte(file.records):
        terms = terms.over(JRTE_TERMS)
    chosen = update(campaigns).filter_by(id=campaign.id)
    connection.execute(chosen.values(public=public or campaign.public, **asdict(terms)))
    campaign = find_campaign(connection, campaign.name)
    waiting = count_held(connection, campaign, Hold.WAITING)
    held = hold_records(connection, campaign, file.records, screened)
    decided = _decide(connection, campaign, file.records)
    if gaps := campaign_terms(campaign).gaps():
        log.info("For the dataset card, %s still lacks %s.", campaign.name, gaps)
    return Imported(
        name=campaign.name,
        task=file.kind.name,
        items=len(file.records),
        licence=terms.licence,
        new=not earlier,
        held=held,
        restored=decided if earlier else 0,
        freed=max(waiting - count_held(connection, campaign, Hold.WAITING), 0),
        updated=bool(earlier and (new_extras or campaign != earlier)),
    )


def _name_of(file: str) -> str:
    return name_from(re.sub(r"(\.\w+)?(\.gz|\.zip)?$", "", file, count=1)) or "imported"


def _imported_before(
    connection: Connection, file: RecordFile, digest: str, name: str, source: str | None
) -> Campaign | None:
    """The campaign with these rows that has this `name`, or came from a file called `source`."""
    known = list_campaigns(connection)
    namesakes = [campaign for campaign in known if campaign.name.casefold() == name.casefold()]
    for campaign in (*namesakes, *(one for one in known if source and one.source_file == source)):
        if campaign.source_digest == digest and campaign.kind == file.kind:
            return campaign
    if namesakes:
        raise KonkyoError(
            f"{file.path}: the campaign {name!r} holds other rows or labels. "
            "Give this one another name with --name."
        )
    return None


def _named_split(file: RecordFile) -> str | None:
    """The split of a published file that gives it only in its name, as `valid-v1.1.json` does."""
    named = set(filter(None, map(find_split, re.findall("[A-Za-z]+", file.path.name))))
    if len(named) != 1 or any(record.split for record in file.records):
        return None
    log.info("%s has no splits of its own, so by its name all of it is %s.", file.path, *named)
    return named.pop()


def _stored_extra(record: Record) -> dict[str, Any] | None:
    extra = {name: cell for name, cell in record.extra.items() if name != SIMULATED}
    if _was_weighed(record):
        extra[SETTLED_BY] = record.settled_by
    return extra or None


def _was_weighed(record: Record) -> bool:
    """Whether a model had a part in the label, which must then not pass for an author's."""
    return record.settled_by == BY_VOTES_AND_MODEL and bool(record.label and record.votes)


def _insert_records(
    connection: Connection, campaign: Campaign, records: Sequence[Record], split: str | None
) -> None:
    rows = [
        item_columns(campaign.id, position, record)
        | {
            "split": record.split or split,
            "extra": _stored_extra(record),
            "finished": True,
            "votes": record.votes,
            "token_votes": record.token_votes,
            "token_voters": record.token_voters,
            "vote_rounds": record.vote_rounds,
            "majority": (
                record.label
                if _was_weighed(record)
                else majority(campaign.kind, record.votes or {})
            ),
        }
        for position, record in enumerate(records)
    ]
    connection.execute(insert(items), rows)


def _refresh_extras(connection: Connection, campaign: Campaign, records: Sequence[Record]) -> bool:
    """Make the extra columns those that the file has now, and say whether they were others."""
    stored = select(*items.c["id", "position", "extra"]).filter_by(campaign_id=campaign.id)
    rows = [
        {"item": item, "extra": extra}
        for item, position, before in connection.execute(stored)
        if (extra := _stored_extra(records[position])) != before
    ]
    if rows:
        connection.execute(update(items).where(items.c.id == bindparam("item")), rows)
    return bool(rows)


def _decide(connection: Connection, campaign: Campaign, records: Sequence[Record]) -> int:
    """Make the file's labels decisions, on the items that have at most a note. Says how many."""
    undecided = (
        select(*items.c["id", "position", "decision_id"], *decisions.c["note", "noted_by"])
        .select_from(WITH_DECISION)
        .where(items.c.campaign_id == campaign.id)
        .where(items.c.label.is_(None), items.c.excluded.is_(None))
    )
    rows = []
    for item, position, previous, note, noted_by in connection.execute(undecided):
        record = records[position]
        voted = None
        if record.label in campaign.kind.rationale_labels and record.token_votes is not None:
            voted = voted_rationale(record)
        if record.label and not (_was_weighed(record) or _follows(campaign.kind, record, voted)):
            rationale = voted if record.rationale is None else record.rationale
            decision = {"action": Action.DECIDE, "label": record.label, "rationale": rationale}
            kept = {"item_id": item, "previous_id": previous, "note": note, "noted_by": noted_by}
            rows.append(decision | kept)
    return add_decisions(connection, campaign, IMPORTER, rows).size


def _follows(kind: TaskKind, record: Record, voted: tuple[int, ...] | None) -> bool:
    """Whether the row says that the majority settled it, and its votes bear that out."""
    return (
        record.settled_by == BY_MAJORITY
        and record.label == majority(kind, record.votes or {})
        and record.rationale in (None, voted or ())
    )
