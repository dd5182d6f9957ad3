"""Adds items to a campaign."""

import heapq
import logging
import random
from collections.abc import Iterable, Sequence
from itertools import islice
from typing import Any

from sqlalchemy import Connection, Row, func, insert, select

from konkyo_corpus.errors import KonkyoError
from konkyo_corpus.records import Record, content_id
from konkyo_corpus.tasks import TaskKind
from konkyo_server.db.tables.campaigns import checks, items
from konkyo_server.services.campaigns.budget import open_budget
from konkyo_server.services.campaigns.holds import hold_records
from konkyo_server.services.campaigns.states import SENTENCE_COLUMNS
from konkyo_server.services.campaigns.store import Campaign, list_campaigns
from konkyo_server.services.campaigns.tallies import judgments_needed

log = logging.getLogger(__name__)

Content = tuple[str, str, str]
"""A question's premise, hypothesis and text."""

MAX_ITEMS = 5_000_000
_BATCH = 5_000


def content_columns(record: Record) -> dict[str, Any]:
    """What items and checks alike store of a record."""
    return {
        "key": record.id,
        "premise": record.premise,
        "hypothesis": record.hypothesis,
        "text": record.text,
        "tokens": record.tokens,
    }


def item_columns(campaign_id: int, position: int, record: Record) -> dict[str, Any]:
    """A record as a row of `items`, with no votes and wanting no judgments."""
    return content_columns(record) | {
        "campaign_id": campaign_id,
        "position": position,
        "split": record.split,
        "extra": dict(record.extra) or None,
    }


def content_of(row: Row[*tuple[Any, ...]] | Record) -> Content:
    """What makes two questions the same to a worker."""
    return row.premise, row.hypothesis, row.text


def sample_of(records: Iterable[Record], size: int | None) -> list[Record]:
    """A fixed random sample, or all. A larger one holds the smaller, so a campaign can be grown."""
    if not size:
        return list(records)
    return heapq.nsmallest(size, records, key=lambda record: content_id(*record.sentences))


def asked_elsewhere(
    connection: Connection, kind: TaskKind, own: Campaign | None = None
) -> dict[Content, str]:
    """The questions of this kind that another real campaign has, with that campaign's name.

    Where there are no workers, only those count that have been given a label or a vote.
    """
    asked: dict[Content, str] = {}
    answered = items.c.label.is_not(None) | items.c.votes.is_not(None)
    for other in list_campaigns(connection):
        if other.kind == kind and not other.simulated and not (own and own.id == other.id):
            questions = select(*items.c[SENTENCE_COLUMNS]).filter_by(campaign_id=other.id)
            rows = connection.execute(questions if other.has_workers else questions.where(answered))
            asked |= dict.fromkeys(map(content_of, rows), other.name)
    return asked


def insert_items(
    connection: Connection, campaign: Campaign, records: Sequence[Record], screened: Iterable[str]
) -> int:
    """Add the tokenised records that the campaign lacks, and return how many those were.

    `screened` is what `screen_records` found in them.
    """
    new = _new_records(connection, campaign, records)
    last = connection.scalar(select(func.max(items.c.position)).filter_by(campaign_id=campaign.id))
    first = 0 if last is None else last + 1
    if first + len(new) > MAX_ITEMS:
        raise KonkyoError(
            "A campaign holds at most {most:,} items. Split them into several.", most=MAX_ITEMS
        )
    # In a file's order, a task would be ten pairs with one hypothesis and two obvious checks.
    order = random.Random(campaign.name).sample(range(len(new)), len(new))
    needed = judgments_needed(campaign.kind, campaign.rules, {})
    rows = (
        item_columns(campaign.id, first + index, new[index])
        | {"needed": needed, "finished": not needed}
        for index in order
    )
    while batch := list(islice(rows, _BATCH)):
        connection.execute(insert(items), batch)
    hold_records(connection, campaign, new, screened)
    open_budget(connection, campaign)
    return len(new)


def _new_records(
    connection: Connection, campaign: Campaign, records: Sequence[Record]
) -> list[Record]:
    def contents(table: Any) -> dict[str, Content]:
        columns = select(*table.c["key", "premise", "hypothesis", "text"])
        rows = connection.execute(columns.filter_by(campaign_id=campaign.id))
        return {row.key: content_of(row) for row in rows}

    by_key = contents(items)
    known = {*by_key.values(), *contents(checks).values()}
    new = []
    for record in records:
        content = content_of(record)
        if content in known:
            continue
        if by_key.setdefault(record.id, content) != content:
            raise KonkyoError(
                "The id {id!r} names another item of {name} already. "
                "Give the new item an id of its own, or none.",
                id=record.id,
                name=campaign.name,
            )
        known.add(content)
        new.append(record)
    if repeats := len(records) - len(new):
        log.info("Left out because they repeat an item or a check: %d of the items.", repeats)
    return new
