"""Adds items to a campaign."""

import logging
import random
from collections.abc import Sequence
from itertools import islice
from typing import Any

from sqlalchemy import Connection, Row, func, insert, select

from konkyo_corpus.errors import KonkyoError
from konkyo_corpus.personal_data import has_personal_data
from konkyo_corpus.records import Record
from konkyo_server.db.tables.campaigns import Hold, checks, items
from konkyo_server.services.campaigns.store import Campaign
from konkyo_server.services.campaigns.tallies import judgments_needed

log = logging.getLogger(__name__)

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


def content_of(row: Row[Any] | Record) -> tuple[str, str, str]:
    """What makes two questions the same to a worker."""
    return row.premise, row.hypothesis, row.text


def insert_items(connection: Connection, campaign: Campaign, records: Sequence[Record]) -> int:
    """Add the tokenised records that the campaign lacks, and return how many those were."""
    new = _new_records(connection, campaign, records)
    last = connection.scalar(select(func.max(items.c.position)).filter_by(campaign_id=campaign.id))
    first = 0 if last is None else last + 1
    if first + len(new) > MAX_ITEMS:
        raise KonkyoError(f"A campaign holds at most {MAX_ITEMS:,} items. Split them into several.")
    held = {index for index, record in enumerate(new) if has_personal_data(*record.sentences)}
    # In a file's order, a task would be ten pairs with one hypothesis and two obvious checks.
    order = random.Random(campaign.name).sample(range(len(new)), len(new))
    needed = judgments_needed(campaign.kind, campaign.rules, {})
    rows = (
        item_columns(campaign.id, first + index, new[index])
        | {
            "needed": needed,
            "finished": not needed,
            "hold": Hold.WAITING if index in held else None,
        }
        for index in order
    )
    while batch := list(islice(rows, _BATCH)):
        connection.execute(insert(items), batch)
    if held:
        log.warning(
            "Held back for an e-mail address or a phone number: %d of the items. "
            "Release or withhold them under Held items in the dashboard.",
            len(held),
        )
    return len(new)


def _new_records(
    connection: Connection, campaign: Campaign, records: Sequence[Record]
) -> list[Record]:
    def contents(table: Any) -> dict[str, tuple[str, str, str]]:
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
                f"The id {record.id!r} names another item of {campaign.name} already. "
                "Give the new item an id of its own, or none."
            )
        known.add(content)
        new.append(record)
    if repeats := len(records) - len(new):
        log.info("Left out because they repeat an item or a check: %d of the items.", repeats)
    return new
