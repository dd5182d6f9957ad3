"""Finds the items that an author reads next."""

import threading
import time
from collections.abc import Collection, Iterator, Sequence
from dataclasses import dataclass
from functools import partial
from itertools import islice
from typing import Literal

from sqlalchemy import (
    ColumnElement,
    Connection,
    Integer,
    Select,
    Text,
    and_,
    bindparam,
    exists,
    func,
    or_,
    select,
    true,
)

from konkyo_corpus.text import normalise
from konkyo_server.db.tables.adjudication import decisions
from konkyo_server.db.tables.campaigns import items
from konkyo_server.db.tables.crowd import assignments, tasks
from konkyo_server.db.tables.suggestions import suggestions
from konkyo_server.services.campaigns.states import AWAITS_AUTHOR, IN_PLAY
from konkyo_server.services.campaigns.store import Campaign
from konkyo_server.services.reports.counts import ItemCounts
from konkyo_server.services.reports.statistics import concord

Show = Literal[
    "undecided",
    "tied",
    "split",
    "unanimous",
    "marked",
    "contested",
    "decided",
    "overturned",
    "excluded",
    "held",
    "noted",
    "all",
]

_CLAIM_SECONDS = 300


@dataclass(frozen=True)
class Filter:
    show: Show = "undecided"
    label: str = ""
    search: str = ""
    ids: Sequence[str] = ()
    """If given, only the items that have exactly these ids in a release."""


def matching(
    connection: Connection, campaign: Campaign, counts: ItemCounts, wanted: Filter
) -> ColumnElement[bool]:
    """A filter as a condition on `items`."""
    conditions = [items.c.campaign_id == campaign.id, _shown(campaign, counts, wanted.show)]
    if wanted.ids:
        conditions.append(items.c.key.in_(wanted.ids))
    if wanted.label:
        by_majority = AWAITS_AUTHOR & (items.c.majority == wanted.label)
        conditions.append(by_majority | (items.c.label == wanted.label))
    if not (words := normalise(wanted.search).split()):
        return and_(*conditions)
    # By way of their ids, so that the rows are read in the order in which they lie on disk.
    among = items.c.id.in_(select(items.c.id).where(*conditions).correlate(None))
    return and_(among, *_searches(connection, campaign, words))


def _shown(campaign: Campaign, counts: ItemCounts, show: Show) -> ColumnElement[bool]:
    under_review = select(tasks.c.worker_id).where(
        tasks.c.campaign_id == campaign.id, tasks.c.marked_for_review
    )
    touched = select(assignments.c.item_id).where(assignments.c.worker_id.in_(under_review))
    alike = {str(v): v for v, _ in counts.tallies if concord(campaign.kind, v) == "unanimous"}
    unanimous, settled = items.c.votes.in_(alike.values()), items.c.majority.is_not(None)
    other_opinion = suggestions.c.item_id == items.c.id, suggestions.c.label != items.c.majority
    noted = _notes(campaign).with_only_columns(decisions.c.id).correlate(None)
    shown: dict[Show, ColumnElement[bool]] = {
        "undecided": AWAITS_AUTHOR,
        "tied": AWAITS_AUTHOR & ~settled & items.c.votes.is_not(None),
        "split": AWAITS_AUTHOR & settled & ~unanimous,
        "unanimous": AWAITS_AUTHOR & unanimous,
        "marked": AWAITS_AUTHOR & items.c.id.in_(touched),
        "contested": AWAITS_AUTHOR & exists().where(*other_opinion),
        "decided": IN_PLAY & items.c.label.is_not(None),
        "overturned": IN_PLAY & (items.c.label != items.c.majority),
        "excluded": items.c.excluded.is_not(None),
        "held": items.c.excluded.is_(None) & items.c.hold.is_not(None),
        "noted": items.c.decision_id.in_(noted),
        "all": true(),
    }
    return shown[show]


def _notes(campaign: Campaign) -> Select[int, str]:
    own = decisions.c.campaign_id == campaign.id
    return select(decisions.c.id, decisions.c.note).where(own, decisions.c.note.is_not(None))


def _searches(
    connection: Connection, campaign: Campaign, words: Sequence[str]
) -> Iterator[ColumnElement[bool]]:
    """For each word, that it is in an item's id, sentences or note."""
    # Notes are kept as they were typed, so only here can they be brought to the words' form.
    notes = {key: normalise(note).casefold() for key, note in connection.execute(_notes(campaign))}
    # SQLite's LIKE ignores the case of ASCII by itself, and lowering every row is slow.
    search = (
        ColumnElement.contains if connection.engine.name == "sqlite" else ColumnElement.icontains
    )
    contains = partial(search, autoescape=True)
    columns = ("key", "premise", "hypothesis") if campaign.kind.paired else ("key", "text")
    for word in words:
        noted = [key for key, note in notes.items() if word.casefold() in note]
        # Written into the query, which has room for only so many parameters.
        in_note = items.c.decision_id.in_(bindparam(None, noted, Integer, literal_execute=True))
        yield or_(*(contains(items.c[name], word) for name in columns), in_note)


def _ids(connection: Connection, condition: ColumnElement[bool]) -> set[int]:
    # As one string, since a row for each id costs three times as much.
    joined = select(func.aggregate_strings(items.c.id.cast(Text), " ")).where(condition)
    return set(map(int, (connection.scalar(joined) or "").split()))


def next_items(
    connection: Connection,
    campaign: Campaign,
    counts: ItemCounts,
    wanted: Filter,
    order: Sequence[int],
    *,
    seen: Collection[int],
    claimed: Collection[int],
    count: int,
) -> tuple[list[int], int]:
    """The first `count` matching items that are not `seen`, and how many match in all.

    Those that `order` lacks follow it, ties and split votes first. The `claimed` come last.
    """
    found = _ids(connection, matching(connection, campaign, counts, wanted))
    unseen = found.difference(seen)
    free = unseen.difference(claimed)
    chosen = list(islice(filter(free.__contains__, order), count))
    if len(chosen) < min(count, len(free)):
        for disputed in ("tied", "split") if len(free) > count else ():
            among = _ids(connection, matching(connection, campaign, counts, Filter(disputed)))
            chosen += sorted((free & among).difference(chosen))[:count]
        chosen += sorted(free.difference(chosen))[:count]
    return (chosen + sorted(unseen - free))[:count], len(found)


class Claims:
    """What each author has been handed lately, so that two are not given the same items."""

    def __init__(self) -> None:
        self._held: dict[tuple[int, str], tuple[float, Sequence[int]]] = {}
        self._guard = threading.Lock()

    def claim(self, campaign: Campaign, author: str, ids: Sequence[int]) -> None:
        with self._guard:
            self._held[campaign.id, author] = (time.monotonic() + _CLAIM_SECONDS, ids)

    def of_others(self, campaign: Campaign, author: str) -> set[int]:
        with self._guard:
            return {
                item
                for (campaign_id, holder), (until, ids) in self._held.items()
                if campaign_id == campaign.id and holder != author and until > time.monotonic()
                for item in ids
            }
