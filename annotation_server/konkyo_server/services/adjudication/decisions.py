"""Authors' decisions. They are only ever added; undoing one adds another.

A row holds all that is true of its item from then on, and `items.decision_id` names the row in
force. The rows made by one act share a `batch`, and are undone together.
"""

import secrets
import time
from collections.abc import Iterator, Sequence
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
from konkyo_server.db import writing
from konkyo_server.db.tables.adjudication import decisions
from konkyo_server.db.tables.campaigns import items
from konkyo_server.services.campaigns.states import AWAITS_AUTHOR, WITH_DECISION, select_items
from konkyo_server.services.campaigns.store import Campaign
from konkyo_server.services.errors import Conflict, NotFound

MAX_NOTE_LENGTH = 2_000
IMPORTER = "(import)"
"""The author of the labels that came in a file."""
_DISCARD = "(discard)"
_IDS_A_QUERY = 5_000

REASONS = {
    "ambiguous_word": "A word is ambiguous",
    "counterexample": "People differ on counterexamples",
    "omitted_argument": "An argument is omitted",
    "vague_evaluation": "What is rated, or how, is unclear",
    "indirect_evaluation": "The evaluation is indirect",
    "emphasis": "The hypothesis has an emphasis",
    "personal_data": "Personal data",
    "other": "Other",
}
"""Why an item may be excluded. The first six are the hard cases of the paper's section 4.1."""


class Action(StrEnum):
    DECIDE = "decide"
    EXCLUDE = "exclude"
    NOTE = "note"
    ACCEPT = "accept"
    """Took the majority's label in bulk, unread. The review order does not learn from it."""
    UNDO = "undo"


@dataclass(frozen=True)
class Decision:
    """A label, or a reason to exclude, or neither if only the note changes."""

    label: str | None = None
    rationale: Sequence[int] | None = None
    """None keeps the rationale as it is."""
    reason: str | None = None
    note: str | None = None
    """None keeps the note as it is."""


@dataclass(frozen=True)
class Batch:
    token: str
    size: int


def select_decided() -> Select[*tuple[Any, ...]]:
    """`select_items`, with the rest of the decision in force."""
    more = decisions.c["author", "created_at", "note", "action"]
    return select_items().add_columns(*items.c["campaign_id", "decision_id", "finished"], *more)


def items_by_id(connection: Connection, ids: Sequence[int]) -> Iterator[Row[Any]]:
    """The rows of `select_decided` for those `ids` that exist, in their order."""
    for start in range(0, len(ids), _IDS_A_QUERY):
        batch = ids[start : start + _IDS_A_QUERY]
        rows = connection.execute(select_decided().where(items.c.id.in_(batch)).order_by(None))
        yield from filter(None, map({row.id: row for row in rows}.get, batch))


def decision_row(campaign: Campaign, item: Row[Any], decision: Decision) -> dict[str, Any]:
    """Check a decision on a row of `select_decided`, and give the columns that it sets."""
    kind, label, rationale = campaign.kind, decision.label, decision.rationale
    if label and decision.reason:
        raise KonkyoError("An item cannot be both labelled and excluded. Choose one.")
    if label not in (None, *kind.labels):
        raise KonkyoError(f"{label!r:.40} is no label. Use {', '.join(kind.labels)}.")
    if decision.reason not in (None, *REASONS):
        raise KonkyoError(f"{decision.reason!r:.40} is no reason. Use {', '.join(REASONS)}.")
    if rationale and (not label or label not in kind.rationale_labels):
        raise KonkyoError("Only non-entailment has a rationale. Remove it or change the label.")
    if rationale and not set(rationale) <= set(range(len(item.tokens))):
        raise KonkyoError(f"The rationale must be among the item's {len(item.tokens)} tokens.")
    note = item.note if decision.note is None else decision.note.strip() or None
    if note and (len(note) > MAX_NOTE_LENGTH or "\0" in note):
        raise KonkyoError(f"A note must be text of at most {MAX_NOTE_LENGTH:,} characters.")
    row = {"item_id": item.id, "previous_id": item.decision_id, "note": note}
    if decision.reason:
        return row | {"action": Action.EXCLUDE, "reason": decision.reason}
    if not label:
        kept = {"label": item.label, "rationale": item.rationale, "reason": item.excluded}
        return row | kept | {"action": Action.NOTE}
    if rationale is None and label == item.label:
        rationale = item.rationale
    marked = None if rationale is None else sorted(set(rationale))
    return row | {"action": Action.DECIDE, "label": label, "rationale": marked}


def add_decisions(
    connection: Connection, campaign: Campaign, author: str, rows: Sequence[dict[str, Any]]
) -> Batch:
    """Add rows, at most one for an item, as one batch, and put them in force."""
    act = _act(campaign, author)
    blank = dict.fromkeys(("label", "rationale", "reason", "note", "previous_id"))
    if rows:
        connection.execute(insert(decisions), [blank | row | act for row in rows])
    return _put_in_force(connection, act["batch"], decisions.c.id)


def _act(campaign: Campaign, author: str) -> dict[str, Any]:
    made = {"created_at": time.time(), "batch": secrets.token_hex(8)}
    return {"campaign_id": campaign.id, "author": author} | made


def _put_in_force(connection: Connection, batch: str, decision_id: ColumnElement[Any]) -> Batch:
    changed = connection.execute(
        update(items)
        .where(items.c.id == decisions.c.item_id, decisions.c.batch == batch)
        .values(decision_id=decision_id, label=decisions.c.label, excluded=decisions.c.reason)
    )
    return Batch(batch, changed.rowcount)


def _copy_rows(connection: Connection, act: dict[str, Any], chosen: Any, **columns: Any) -> None:
    """Add a decision for each row that `chosen` selects, without bringing it into Python."""
    values = {name: literal(value) for name, value in act.items()} | columns
    connection.execute(
        insert(decisions).from_select(list(values), chosen.with_only_columns(*values.values()))
    )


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
        batch = add_decisions(
            connection, campaign, author, [decision_row(campaign, item, decision)]
        )
        return batch.token, latest_decision(connection, campaign)


def accept_all(
    engine: Engine, campaign: Campaign, author: str, matching: ColumnElement[bool]
) -> Batch:
    """Accept the majority on each undecided item that is `matching`. Ties are left."""
    act = _act(campaign, author) | {"action": Action.ACCEPT}
    chosen = (
        select(items.c.id)
        .select_from(WITH_DECISION)
        .where(items.c.campaign_id == campaign.id, matching)
        .where(AWAITS_AUTHOR, items.c.majority.is_not(None))
    )
    with writing(engine) as connection:
        _copy_rows(
            connection,
            act,
            chosen,
            item_id=items.c.id,
            previous_id=items.c.decision_id,
            label=items.c.majority,
            note=decisions.c.note,
        )
        return _put_in_force(connection, act["batch"], decisions.c.id)


def undo(engine: Engine, campaign: Campaign, author: str, batch: str) -> int:
    """Take back a batch, except where it has been decided over since. Returns how many items."""
    with writing(engine) as connection:
        owner = select(decisions.c.campaign_id).where(decisions.c.batch == batch).limit(1)
        if connection.scalar(owner) != campaign.id:
            raise NotFound("There is no such decision in this campaign.")
        if not (undone := _take_back(connection, campaign, author, decisions.c.batch == batch)):
            raise Conflict("That has been undone or decided over since, so nothing was changed.")
        return undone


def withdraw_acceptances(connection: Connection, campaign: Campaign) -> None:
    """Undo what was accepted in bulk on items that have lost answers since.

    Nobody read those items, so their labels rested on the answers alone.
    """
    reopened = (items.c.campaign_id == campaign.id) & items.c.finished.is_(False)
    _take_back(connection, campaign, _DISCARD, reopened & (decisions.c.action == Action.ACCEPT))


def _take_back(
    connection: Connection, campaign: Campaign, author: str, which: ColumnElement[bool]
) -> int:
    """An undo's `previous_id` is the decision that it puts back in force."""
    act = _act(campaign, author) | {"action": Action.UNDO}
    before = decisions.alias("earlier")
    chosen = (
        select(items.c.id)
        .select_from(decisions)
        .join(items, (items.c.id == decisions.c.item_id) & (items.c.decision_id == decisions.c.id))
        .outerjoin(before, before.c.id == decisions.c.previous_id)
        .where(which)
    )
    restored = {name: before.c[name] for name in ("label", "rationale", "reason", "note")}
    _copy_rows(connection, act, chosen, item_id=items.c.id, previous_id=before.c.id, **restored)
    return _put_in_force(connection, act["batch"], decisions.c.previous_id).size


def latest_decision(connection: Connection, campaign: Campaign) -> int:
    """A number that grows with every decision in the campaign."""
    latest = select(func.max(decisions.c.id)).where(decisions.c.campaign_id == campaign.id)
    return connection.scalar(latest) or 0


def recent_batches(connection: Connection, campaign: Campaign, count: int) -> list[dict[str, Any]]:
    """The latest acts, newest first: each one's last row, its size and whether it is in force."""
    found: list[dict[str, Any]] = []
    below = latest_decision(connection, campaign) + 1
    while len(found) < count:
        row = connection.execute(
            select(decisions, *items.c["hypothesis", "text"])
            .join(items, items.c.id == decisions.c.item_id)
            .where(decisions.c.campaign_id == campaign.id, decisions.c.id < below)
            .order_by(decisions.c.id.desc())
            .limit(1)
        ).first()
        if not row:
            break
        # Writers take turns, so no other row lies between a batch's first and its last.
        of_batch = decisions.c.batch == row.batch
        below, size = connection.execute(
            select(func.min(decisions.c.id), func.count()).where(of_batch)
        ).one()
        in_force = row.action != Action.UNDO and connection.scalar(
            select(decisions.c.id)
            .join(items, items.c.id == decisions.c.item_id)
            .where(of_batch, items.c.decision_id == decisions.c.id)
            .limit(1)
        )
        found.append(row._asdict() | {"size": size, "in_force": bool(in_force)})
    return found
