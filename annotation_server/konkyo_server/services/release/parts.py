"""Gathers all that a release says of one campaign."""

import logging
import re
import sys
from collections import Counter
from collections.abc import Sequence
from dataclasses import replace
from functools import cache

from sqlalchemy import Connection, select

from konkyo_corpus.personal_data import has_personal_data
from konkyo_corpus.records import Record
from konkyo_corpus.release.parts import (
    Collection,
    ImportedFile,
    Judgment,
    ModelOpinion,
    Part,
    is_from_jrte,
)
from konkyo_corpus.release.terms import JRTE_TERMS, Terms
from konkyo_corpus.tables.table import as_text
from konkyo_corpus.text import normalise
from konkyo_corpus.withheld import sentence_key
from konkyo_server.db.tables.campaigns import checks, items
from konkyo_server.db.tables.crowd import COUNTED_JUDGMENTS, judgments, tasks, workers
from konkyo_server.services.campaigns.holds import Ruling, read_holds
from konkyo_server.services.campaigns.store import Campaign
from konkyo_server.services.release.selection import Selection
from konkyo_server.services.reports.agreement import released_alphas
from konkyo_server.services.suggestions import read_suggestions

log = logging.getLogger(__name__)

_ID_COLUMN = re.compile(r"(?<![a-z])ids?$|I[Dd]s?$")
_SERIAL = re.compile(r"[\w.#-]+", re.ASCII)


def gather_part(connection: Connection, selection: Selection, terms: Terms) -> Part:
    campaign, records = selection.campaign, list(selection.records.values())
    origin: ImportedFile | Collection
    if campaign.source_file and campaign.source_layout:
        origin = ImportedFile(campaign.source_file, campaign.source_layout)
        answers: list[Judgment] = []
        records = _without_private_cells(connection, campaign, records)
    else:
        answers, origin = _judgments(connection, selection)
    label_alpha, token_alpha = released_alphas(campaign, records)
    return Part(
        name=campaign.name,
        kind=campaign.kind,
        origin=origin,
        terms=terms.over(JRTE_TERMS) if is_from_jrte(records) else terms,
        simulated=campaign.simulated,
        records=records,
        judgments=answers,
        suggestions=_suggestions(connection, selection),
        left_out=selection.left_out,
        exclusions=selection.exclusions,
        one_device=len(selection.one_device),
        label_alpha=label_alpha,
        token_alpha=token_alpha,
    )


def _without_private_cells(
    connection: Connection, campaign: Campaign, records: Sequence[Record]
) -> list[Record]:
    """An extra column can hold an address, or the whole review with a sentence that is withheld."""
    withheld = [
        key for key, hold in read_holds(connection).items() if hold.state == Ruling.WITHHELD
    ]

    @cache
    def is_private(cell: str) -> bool:
        letters = sentence_key(cell) if withheld else ""
        quoted = any(key in letters for key in withheld)
        return quoted or (not campaign.public and has_personal_data(normalise(cell)))

    emptied: Counter[str] = Counter()
    screened = list(records)
    for index, record in enumerate(records):
        texts = (
            (name, as_text(cell)) for name, cell in record.extra.items() if _is_free(name, cell)
        )
        if private := [name for name, text in texts if is_private(text)]:
            emptied.update(private)
            extra = {name: cell for name, cell in record.extra.items() if name not in private}
            screened[index] = replace(record, extra=extra)
    for name, count in emptied.items():
        log.warning(
            "%s: personal data is left out of the column %r, in %d of the rows. "
            "If the file is published already, import it again with --public.",
            *(campaign.name, name, count),
        )
    return screened


def _is_free(column: str, cell: object) -> bool:
    """Whether a cell may hold anything. A score or a serial number can only look like a phone's."""
    serial = _ID_COLUMN.search(column) and _SERIAL.fullmatch(as_text(cell))
    return not (serial or isinstance(cell, float))


def _judgments(connection: Connection, selection: Selection) -> tuple[list[Judgment], Collection]:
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
    answered, rules = {answer.worker for answer in answers}, campaign.rules
    answering = [worker for worker in everyone if worker.pseudonym in answered]
    drafters = select(checks.c.drafted_by).filter_by(campaign_id=campaign.id).distinct()
    return answers, Collection(
        per_item=rules.per_item,
        task_size=rules.task_size,
        checks_per_task=rules.checks_per_task,
        early_stop=rules.early_stop,
        budget=rules.budget,
        workers=len({worker.person for worker in answering}),
        workers_without_id=len({worker.person for worker in answering if not worker.platform_id}),
        checks_drafted_by=sorted(filter(None, connection.scalars(drafters))),
    )


def _suggestions(connection: Connection, selection: Selection) -> list[ModelOpinion]:
    by_item = read_suggestions(connection, items.c.campaign_id == selection.campaign.id)
    return [
        ModelOpinion(record.id, model, by_item[item][model])
        for item, record in selection.records.items()
        for model in sorted(by_item.get(item, ()))
    ]
