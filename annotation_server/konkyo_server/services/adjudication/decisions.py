"""Authors' decisions. They are only ever added; undoing one adds another.

A row holds all that is true of its item from then on, and `items.decision_id` names the row in
force. The rows made by one act share a `batch`, and are undone together.
"""

import secrets
import time
from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass
from enum import StrEnum
from typing import Any

from sqlalchemy import (
    ColumnElement,
    Connection,
    Engine,
    Row,
    Select,
    func,
    insert,
    literal,
    select,
    update,
)

from konkyo_corpus.errors import KonkyoError
from konkyo_corpus.personal_data import has_personal_data
from konkyo_corpus.tasks import TaskKind
from konkyo_corpus.votes import inferred_rationale, majority, voted_rationale
from konkyo_server.db import writing
from konkyo_server.db.tables.adjudication import decisions
from konkyo_server.db.tables.campaigns import items
from konkyo_server.services.campaigns.budget import keep_open
from konkyo_server.services.campaigns.holds import follow_exclusions
from konkyo_server.services.campaigns.states import SENTENCE_COLUMNS, select_items
from konkyo_server.services.campaigns.store import Campaign
from konkyo_server.services.errors import Conflict, NotFound

MAX_NOTE_LENGTH = 2_000
IMPORTER = "(import)"
"""The author of the labels that came in a file."""
PERSONAL_DATA = "personal_data"
_IDS_A_QUERY = 5_000

REASONS = {
    "ambiguous_word": "A word is ambiguous",
    "counterexample": "People differ on counterexamples",
    "omitted_argument": "An argument is omitted",
    "vague_evaluation": "What is rated, or how, is unclear",
    "indirect_evaluation": "The evaluation is indirect",
    "emphasis": "It turns on an emphatic word",
    PERSONAL_DATA: "Personal data",
    "other": "Other",
}
"""Why an item may be excluded. The first six are the hard cases of the paper's section 4.1."""

CONTENT = ("label", "rationale", "reason", "private", "note", "noted_by", "decided_by")
"""The columns of `decisions` that say what is true of the item."""


class Action(StrEnum):
    DECIDE = "decide"
    EXCLUDE = "exclude"
    NOTE = "note"
    ACCEPT = "accept"
    """Took the majority's label in bulk, unread. The review order does not learn from it."""
    UNDO = "undo"
    REDO = "redo"


@dataclass(frozen=True)
class Decision:
    """A label, or a reason to exclude, or neither if only the note changes."""

    label: str | None = None
    rationale: Sequence[int] | None = None
    """None takes the rationale that the item has now."""
    reason: str | None = None
    note: str | None = None
    """None keeps the note as it is."""
    private: Sequence[str] = ()
    """With the reason `personal_data`: the sentences that hold it, such as `["premise"]`."""


@dataclass(frozen=True)
class Batch:
    token: str
    size: int


def select_decided() -> Select[*tuple[Any, ...]]:
    """`select_items`, with the rest of the decision in force."""
    decided_by = func.coalesce(decisions.c.decided_by, decisions.c.author).label("decided_by")
    more = (*decisions.c["created_at", "note", "noted_by", "private", "action"], decided_by)
    own = items.c["campaign_id", "decision_id", "finished", "hold", "probability"]
    return select_items().add_columns(*own, *more)


def items_by_id(connection: Connection, ids: Sequence[int]) -> Iterator[Row[Any]]:
    """The rows of `select_decided` for those `ids` that exist, in their order."""
    for start in range(0, len(ids), _IDS_A_QUERY):
        batch = ids[start : start + _IDS_A_QUERY]
        rows = connection.execute(select_decided().where(items.c.id.in_(batch)).order_by(None))
        yield from filter(None, map({row.id: row for row in rows}.get, batch))


def standing_rationale(kind: TaskKind, item: Row[Any], label: str | None) -> list[int] | None:
    """The rationale that an author is shown with `label`: the one decided, else the workers'."""
    if label not in kind.rationale_labels:
        return None
    if item.label in kind.rationale_labels:
        return None if item.rationale is None else list(item.rationale)
    if item.token_votes is None:
        return None
    inferred = label == item.majority != majority(kind, item.votes or {})
    return list(inferred_rationale(kind, item) if inferred else voted_rationale(item))


def decision_row(kind: TaskKind, item: Row[Any], author: str, decision: Decision) -> dict[str, Any]:
    """Check a decision on a row of `select_decided`, and give the columns that it sets."""
    _check(kind, item, decision)
    row = {"item_id": item.id, "previous_id": item.decision_id} | _note(item, author, decision.note)
    if reason := decision.reason:
        private = _private(item, decision.private) if reason == PERSONAL_DATA else None
        return row | {"action": Action.EXCLUDE, "reason": reason, "private": private}
    if not (label := decision.label):
        kept = {name: getattr(item, name) for name in ("label", "rationale", "private")}
        decided = {"reason": item.excluded, "decided_by": item.decided_by}
        return row | kept | decided | {"action": Action.NOTE}
    if decision.rationale is None or label not in kind.rationale_labels:
        marked = standing_rationale(kind, item, label)
    else:
        marked = sorted(set(decision.rationale))
    return row | {"action": Action.DECIDE, "label": label, "rationale": marked}


def _check(kind: TaskKind, item: Row[Any], decision: Decision) -> None:
    label, reason, rationale = decision.label, decision.reason, decision.rationale
    if label and reason:
        raise KonkyoError("An item cannot be both labelled and excluded. Choose one.")
    for given, known in ((label, kind.labels), (reason, tuple(REASONS))):
        if given not in (None, *known):
            raise KonkyoError(
                "{given!r:.40} is not one of: {known}.", given=given, known=", ".join(known)
            )
    if rationale and label not in kind.rationale_labels:
        raise KonkyoError("This label takes no rationale. Remove it or change the label.")
    if rationale and not set(rationale) <= set(range(len(item.tokens))):
        raise KonkyoError(
            "The rationale must be among the item's {count} tokens.", count=len(item.tokens)
        )
    if not set(decision.private) <= set(_sentences(item) if reason == PERSONAL_DATA else ()):
        raise KonkyoError("Only an exclusion for personal data names one of the item's sentences.")


def _note(item: Row[Any], author: str, typed: str | None) -> dict[str, str | None]:
    note = item.note if typed is None else typed.strip() or None
    if note == item.note:
        return {"note": note, "noted_by": item.noted_by}
    if note and (len(note) > MAX_NOTE_LENGTH or "\0" in note):
        raise KonkyoError(
            "A note must be text of at most {most:,} characters.", most=MAX_NOTE_LENGTH
        )
    return {"note": note, "noted_by": author if not item.note or item.noted_by == author else None}


def _sentences(item: Row[Any]) -> list[str]:
    return [name for name in SENTENCE_COLUMNS if getattr(item, name)]


def _private(item: Row[Any], named: Sequence[str]) -> list[str]:
    """The sentences that the author named, else those that the detector finds, else them all."""
    names = _sentences(item)
    if named := named or item.private:
        return [name for name in names if name in named]
    return [name for name in names if has_personal_data(getattr(item, name))] or names


def add_decisions(
    connection: Connection, campaign: Campaign, author: str, rows: Sequence[dict[str, Any]]
) -> Batch:
    """Add rows, at most one for an item, as one batch, and put them in force."""
    act = new_act(campaign, author)
    blank = dict.fromkeys((*CONTENT, "previous_id"))
    if rows:
        connection.execute(insert(decisions), [blank | row | act for row in rows])
    return put_in_force(connection, campaign, act, decisions.c.id)


def copy_decisions(
    connection: Connection,
    act: Mapping[str, Any],
    chosen: Select[Any],
    columns: Mapping[str, ColumnElement[Any]],
) -> None:
    """Add a row to `act` for each item that is `chosen`, without bringing it into Python."""
    values: dict[str, Any] = {name: literal(value) for name, value in act.items()}
    values |= {"item_id": items.c.id, **columns}
    connection.execute(
        insert(decisions).from_select(list(values), chosen.with_only_columns(*values.values()))
    )


def new_act(campaign: Campaign, author: str) -> dict[str, Any]:
    """The columns that all the rows of one batch share."""
    made = {"created_at": time.time(), "batch": secrets.token_hex(8)}
    return {"campaign_id": campaign.id, "author": author} | made


def put_in_force(
    connection: Connection, campaign: Campaign, act: dict[str, Any], decision_id: ColumnElement[Any]
) -> Batch:
    """Make the items, and the holds on their sentences, what the rows of `act` say."""
    of_act = (items.c.id == decisions.c.item_id) & (decisions.c.batch == act["batch"])
    earlier = decisions.alias("earlier")
    # Excluding an item once more withholds what has been released in between.
    anew = (decisions.c.action == Action.EXCLUDE) & decisions.c.private.is_not(None)
    changes = connection.execute(
        select(items.c.id, decisions.c.private, *items.c[SENTENCE_COLUMNS])
        .select_from(decisions.join(items, of_act))
        .outerjoin(earlier, earlier.c.id == items.c.decision_id)
        .where(decisions.c.private.is_distinct_from(earlier.c.private) | anew)
    )
    if private := {row.id: [getattr(row, name) for name in row.private or ()] for row in changes}:
        follow_exclusions(connection, act["author"], private)
    outcome = {"label": decisions.c.label, "excluded": decisions.c.reason}
    changed = connection.execute(
        update(items).where(of_act).values(decision_id=decision_id, **outcome)
    )
    keep_open(connection, campaign)
    return Batch(act["batch"], changed.rowcount)


def decide(
    engine: Engine,
    campaign: Campaign,
    author: str,
    item_id: int,
    seen: int | None,
    decision: Decision,
) -> tuple[str, int]:
    """Decide one item, and return the batch and the id of the new decision.

    Raises `Conflict` unless `seen` is the id of the decision now in force.
    """
    with writing(engine) as connection:
        chosen = select_decided().where(items.c.id == item_id, items.c.campaign_id == campaign.id)
        if not (item := connection.execute(chosen).first()):
            raise NotFound("There is no such item in this campaign.")
        if item.decision_id != seen:
            raise Conflict("Someone changed this item while you were reading it.")
        row = decision_row(campaign.kind, item, author, decision)
        batch = add_decisions(connection, campaign, author, [row])
        return batch.token, latest_decision(connection, campaign)


def latest_decision(connection: Connection, campaign: Campaign) -> int:
    """A number that grows with every decision in the campaign."""
    latest = select(func.max(decisions.c.id)).where(decisions.c.campaign_id == campaign.id)
    return connection.scalar(latest) or 0
