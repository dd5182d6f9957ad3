"""Finds the items that an author reads next, and all that the page shows of each."""

import threading
import time
from collections import defaultdict
from collections.abc import Collection, Sequence
from dataclasses import dataclass
from functools import partial
from itertools import islice
from typing import Any, Literal

from sqlalchemy import ColumnElement, Connection, Text, and_, func, or_, select, true

from konkyo_corpus.text import normalise
from konkyo_corpus.votes import voted_rationale
from konkyo_server.db.tables.adjudication import decisions
from konkyo_server.db.tables.campaigns import items
from konkyo_server.db.tables.crowd import COUNTED_JUDGMENTS, assignments, judgments, tasks, workers
from konkyo_server.services.adjudication.decisions import items_by_id
from konkyo_server.services.campaigns.states import AWAITS_AUTHOR
from konkyo_server.services.campaigns.store import Campaign
from konkyo_server.services.crowd.workers import WORKER_NAME
from konkyo_server.services.reports.counts import ItemCounts
from konkyo_server.services.reports.statistics import concord

Show = Literal[
    "undecided",
    "tied",
    "split",
    "unanimous",
    "marked",
    "decided",
    "overturned",
    "excluded",
    "noted",
    "all",
]

_CLAIM_SECONDS = 300


@dataclass(frozen=True)
class Filter:
    show: Show = "undecided"
    label: str = ""
    search: str = ""


def _with_concord(campaign: Campaign, standing: ItemCounts, wanted: str) -> ColumnElement[bool]:
    tallies = {str(v): v for v, _ in standing.tallies if concord(campaign.kind, v) == wanted}
    return items.c.votes.in_(tallies.values())


def matching(
    connection: Connection, campaign: Campaign, standing: ItemCounts, wanted: Filter
) -> ColumnElement[bool]:
    """A filter as a condition on `items`."""
    own_decisions = select(decisions.c.id).where(decisions.c.campaign_id == campaign.id)
    own_decisions = own_decisions.correlate(None)
    under_review = select(tasks.c.worker_id).where(
        tasks.c.campaign_id == campaign.id, tasks.c.marked_for_review
    )
    touched = select(assignments.c.item_id).where(assignments.c.worker_id.in_(under_review))
    shown: dict[Show, ColumnElement[bool]] = {
        "undecided": AWAITS_AUTHOR,
        "tied": AWAITS_AUTHOR & items.c.majority.is_(None),
        "split": AWAITS_AUTHOR & _with_concord(campaign, standing, "split"),
        "unanimous": AWAITS_AUTHOR & _with_concord(campaign, standing, "unanimous"),
        "marked": AWAITS_AUTHOR & items.c.id.in_(touched),
        "decided": items.c.label.is_not(None),
        "overturned": items.c.label != items.c.majority,
        "excluded": items.c.excluded.is_not(None),
        "noted": items.c.decision_id.in_(own_decisions.where(decisions.c.note.is_not(None))),
        "all": true(),
    }
    conditions = [items.c.campaign_id == campaign.id, shown[wanted.show]]
    if wanted.label:
        by_majority = AWAITS_AUTHOR & (items.c.majority == wanted.label)
        conditions.append(by_majority | (items.c.label == wanted.label))
    sentences = ("premise", "hypothesis") if campaign.kind.paired else ("text",)
    if words := normalise(wanted.search).split():
        # By way of their ids, so that the rows are read in the order in which they lie on disk.
        conditions = [items.c.id.in_(select(items.c.id).where(*conditions).correlate(None))]
    # SQLite's LIKE ignores the case of ASCII by itself, and lowering every row is slow.
    search = (
        ColumnElement.contains if connection.engine.name == "sqlite" else ColumnElement.icontains
    )
    contains = partial(search, autoescape=True)
    for word in words:
        noted = own_decisions.where(decisions.c.note.is_not(None), contains(decisions.c.note, word))
        places = (contains(items.c[name], word) for name in ("key", *sentences))
        conditions.append(or_(*places, items.c.decision_id.in_(noted)))
    return and_(*conditions)


def _ids(connection: Connection, condition: ColumnElement[bool]) -> set[int]:
    # As one string, since a row for each id costs three times as much.
    joined = select(func.aggregate_strings(items.c.id.cast(Text), " ")).where(condition)
    return set(map(int, (connection.scalar(joined) or "").split()))


def next_items(
    connection: Connection,
    campaign: Campaign,
    standing: ItemCounts,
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
    found = _ids(connection, matching(connection, campaign, standing, wanted))
    unseen = found.difference(seen)
    free = unseen.difference(claimed)
    chosen = list(islice(filter(free.__contains__, order), count))
    if len(chosen) < min(count, len(free)):
        for disputed in ("tied", "split") if len(free) > count else ():
            among = _ids(connection, matching(connection, campaign, standing, Filter(disputed)))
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


def item_cards(connection: Connection, campaign: Campaign, ids: Sequence[int]) -> list[Any]:
    """The campaign's items among `ids`, in that order, as the adjudication page needs them."""
    known = {row.id: row for row in items_by_id(connection, ids) if row.campaign_id == campaign.id}
    answers = defaultdict(list)
    for answer in connection.execute(
        select(*judgments.c["item_id", "label", "tokens"], workers.c.id, WORKER_NAME)
        .add_columns(tasks.c.marked_for_review)
        .select_from(COUNTED_JUDGMENTS.join(workers, workers.c.id == judgments.c.worker_id))
        .where(judgments.c.item_id.in_(known))
        .order_by(judgments.c.id)
    ):
        who = {"worker": answer.id, "name": answer.name, "marked": answer.marked_for_review}
        answers[answer.item_id].append(who | {"label": answer.label, "tokens": answer.tokens})
    return [
        row._asdict()
        | {
            "author": row.decided_by,
            "crowd_rationale": voted_rationale(row),
            "answers": answers[row.id],
        }
        for row in known.values()
    ]
