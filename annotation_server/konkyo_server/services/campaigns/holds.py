"""Keeps back the sentences that hold personal data, or may, throughout the project.

`holds` has a row for each such sentence. `items.hold` and `checks.hold` follow from those rows,
and are kept in step here, so that any other query need only look at its own table.
"""

import logging
import re
import time
from collections.abc import Collection, Iterable, Iterator, Mapping, Sequence, Set
from contextlib import contextmanager
from dataclasses import asdict, dataclass, replace
from enum import StrEnum
from functools import cache
from typing import Any

from sqlalchemy import (
    ColumnElement,
    Connection,
    Engine,
    Table,
    bindparam,
    delete,
    false,
    func,
    insert,
    or_,
    select,
    true,
    update,
)

from konkyo_corpus.personal_data import has_personal_data
from konkyo_corpus.records import Record
from konkyo_corpus.records.jrte import is_jrte_id
from konkyo_corpus.withheld import Withheld, keys_within, sentence_key, with_its_sentences
from konkyo_server.db import reading
from konkyo_server.db.tables.adjudication import holds
from konkyo_server.db.tables.campaigns import Hold, campaigns, checks, items
from konkyo_server.services.campaigns.budget import keep_open
from konkyo_server.services.campaigns.states import CHECK_IN_USE, SENTENCE_COLUMNS
from konkyo_server.services.campaigns.store import Campaign, list_campaigns, revise_campaign

log = logging.getLogger(__name__)

_MOST_KEYS_TO_SEARCH_FOR = 10
"""Past this many, reading every row is quicker than having the database search for each."""
_SEARCHED_LETTERS = 6
_STORED_AS_IN_KEY = re.compile("[ぁ-ゖァ-ヺ一-鿿]")


class Ruling(StrEnum):
    WAITING = "waiting"
    """The detector found something, and no author has read it."""
    WITHHELD = "withheld"
    RELEASED = "released"


@dataclass(frozen=True)
class SentenceHold:
    """A row of `holds`."""

    sentence: str
    ruling: str | None = None
    exclusions: Sequence[int] | None = None
    author: str | None = None
    changed_at: float = 0.0
    id: int | None = None

    @property
    def state(self) -> str | None:
        return Ruling.WITHHELD if self.exclusions else self.ruling


def read_holds(connection: Connection) -> dict[str, SentenceHold]:
    """Every sentence that is held or was released, by its key, the oldest first."""
    rows = connection.execute(select(holds).order_by(holds.c.id))
    return {sentence_key(row.sentence): SentenceHold(**row._asdict()) for row in rows}


def held_sentences(connection: Connection) -> Withheld:
    """The sentences that must go into no output: those withheld, and those that await an author."""
    found = read_holds(connection).values()
    return Withheld(hold.sentence for hold in found if hold.state != Ruling.RELEASED)


def withheld_sentences(engine: Engine) -> Withheld:
    """`held_sentences`, in a transaction of its own."""
    with reading(engine) as connection:
        return held_sentences(connection)


def count_held(connection: Connection, campaign: Campaign, hold: Hold) -> int:
    """How many of a campaign's items have this hold, apart from those that are excluded."""
    count = select(func.count()).select_from(items).filter_by(campaign_id=campaign.id, hold=hold)
    return connection.execute(count.where(items.c.excluded.is_(None))).scalar_one()


def screen_records(records: Iterable[Record]) -> list[str]:
    """The sentences in which the detector finds something. JRTE's rows are published already."""
    unpublished = (record for record in records if not is_jrte_id(record.id))
    unread = dict.fromkeys(sentence for record in unpublished for sentence in record.sentences)
    return list(filter(has_personal_data, unread))


def hold_records(
    connection: Connection,
    campaign: Campaign,
    records: Sequence[Record],
    screened: Iterable[str] | None = None,
) -> int:
    """Screen the records that have just been stored as a campaign's items or checks.

    Returns how many of them are held, and warns of them. The detector leaves published text
    alone, but what an author has withheld is held wherever it comes from. For many records, give
    what `screen_records` found before the transaction began, so that workers do not wait for it.
    """
    known = read_holds(connection)
    sentences = {sentence for record in records for sentence in record.sentences}
    suspects = () if campaign.public else screen_records(records) if screened is None else screened
    found = {sentence_key(sentence): sentence for sentence in suspects if sentence in sentences}
    new = {
        key: replace(known.get(key) or SentenceHold(sentence), ruling=Ruling.WAITING)
        for key, sentence in found.items()
        if key not in known or not known[key].ruling
    }
    _store(connection, new.values())
    if not (known := known | new):
        return 0
    keys = known.keys() & {key for sentence in sentences for key in keys_within(sentence)}
    kept_back = _apply(connection, known, keys, campaigns.c.id == campaign.id)
    if count := sum(record.id in kept_back for record in records):
        log.warning(
            "%s: %s held back for personal data, such as a name or a phone number. "
            "Read them under Held items in the dashboard.",
            *(campaign.name, "1 row is" if count == 1 else f"{count:,} rows are"),
        )
    return count


@contextmanager
def changing_holds(connection: Connection) -> Iterator[dict[str, SentenceHold]]:
    """Yield `read_holds` to change. The changes are stored, and reach every item and check."""
    before = read_holds(connection)
    after = dict(before)
    yield after
    changed = {key: hold for key, hold in after.items() if hold != before.get(key)}
    _store(connection, changed.values())
    keys = {key for key in changed if key not in before or before[key].state != after[key].state}
    _apply(connection, after, keys, true())


def private_parts(*texts: str) -> dict[str, str]:
    """What to withhold for these texts, by key.

    The sentences of a longer text also occur alone, so they are withheld too: those that the
    detector points to, else all of them.
    """
    parts = []
    for text in texts:
        whole, *sentences = with_its_sentences(text)
        parts += [whole, *(list(filter(has_personal_data, sentences)) or sentences)]
    return {sentence_key(part): part for part in parts}


def follow_exclusions(
    connection: Connection, author: str, private: Mapping[int, Collection[str]]
) -> None:
    """Withhold the sentences that each item is now excluded for, in place of any earlier ones."""
    with changing_holds(connection) as known:
        for key, hold in known.items():
            if not private.keys().isdisjoint(hold.exclusions or ()):
                others = [item for item in hold.exclusions or () if item not in private]
                known[key] = replace(hold, exclusions=others or None)
        for item, sentences in private.items():
            for key, sentence in private_parts(*sentences).items():
                hold = known.get(key) or SentenceHold(sentence)
                exclusions = [*(hold.exclusions or ()), item]
                known[key] = replace(hold, exclusions=exclusions, author=author)


def keep_exclusions(connection: Connection, campaign: Campaign) -> None:
    """Before a campaign is deleted: what its exclusions withheld stays withheld without them."""
    excluded = select(items.c.id).filter_by(campaign_id=campaign.id)
    leaving = set(connection.scalars(excluded.where(items.c.excluded.is_not(None))))
    with changing_holds(connection) as known:
        for key, hold in known.items():
            if not leaving.isdisjoint(hold.exclusions or ()):
                others = [item for item in hold.exclusions or () if item not in leaving]
                known[key] = replace(hold, ruling=Ruling.WITHHELD, exclusions=others or None)


def _store(connection: Connection, changed: Iterable[SentenceHold]) -> None:
    now, new = time.time(), []
    for hold in changed:
        row = asdict(replace(hold, changed_at=now))
        if row.pop("id") is None:
            new.append(row)
        elif hold.state:
            connection.execute(update(holds).filter_by(id=hold.id), row)
        else:
            connection.execute(delete(holds).filter_by(id=hold.id))
    if new:
        connection.execute(insert(holds), new)


def _apply(
    connection: Connection,
    known: Mapping[str, SentenceHold],
    keys: Set[str],
    among: ColumnElement[bool],
) -> set[str]:
    """Work out anew the hold of whatever has one of `keys`. Returns the ids of those now held."""
    within, kept_back = cache(keys_within), set()
    for table in (items, checks) if keys else ():
        changes: list[dict[str, Any]] = []
        changed_campaigns = set()
        columns = (*table.c[SENTENCE_COLUMNS], *table.c["id", "key", "hold", "campaign_id"])
        rows = select(*columns, campaigns.c.public).join(campaigns)
        for row in connection.execute(rows.where(among, _may_have(table, keys))):
            if keys.isdisjoint(own := within(row[0]) | within(row[1]) | within(row[2])):
                continue
            states = {known[key].state for key in own if key in known}
            published = row.public or is_jrte_id(row.key)
            hold = Hold.WAITING if Ruling.WAITING in states and not published else None
            if hold := Hold.WITHHELD if Ruling.WITHHELD in states else hold:
                kept_back.add(row.key)
            if hold != row.hold:
                changes.append({"row": row.id, "hold": hold})
                changed_campaigns.add(row.campaign_id)
        if changes:
            connection.execute(update(table).where(table.c.id == bindparam("row")), changes)
            _revise(connection, changed_campaigns, checks_changed=table is checks)
    return kept_back


def _may_have(table: Table, keys: Set[str]) -> ColumnElement[bool]:
    """A quick condition that every row with one of `keys` meets, and few others."""
    if len(keys) > _MOST_KEYS_TO_SEARCH_FOR:
        return true()
    letters = ("%".join(_STORED_AS_IN_KEY.findall(key)[:_SEARCHED_LETTERS]) for key in keys)
    places = table.c[SENTENCE_COLUMNS]
    return or_(false(), *(place.like(f"%{some}%") for some in letters for place in places))


def _revise(connection: Connection, ids: Set[int], *, checks_changed: bool) -> None:
    """Tell running servers, and pause a campaign whose checks can no longer fill a task."""
    revised = update(campaigns).where(campaigns.c.id.in_(ids))
    connection.execute(revised.values(revision=campaigns.c.revision + 1))
    for campaign in list_campaigns(connection):
        if campaign.id not in ids:
            continue
        keep_open(connection, campaign)
        if checks_changed and not campaign.paused and _lacks_checks(connection, campaign):
            revise_campaign(connection, campaign, paused=True)
            log.warning("%s is paused, since too few of its checks are left.", campaign.name)


def _lacks_checks(connection: Connection, campaign: Campaign) -> bool:
    in_use = select(checks.c.label).where(checks.c.campaign_id == campaign.id, CHECK_IN_USE)
    labels, wanted = connection.scalars(in_use).all(), campaign.rules.checks_per_task
    return wanted > 0 and (len(labels) < wanted or len(set(labels)) == 1)
