"""What authors have done, act by act, and how an act is taken back or made again.

The `previous_id` of an undo's row, or of a redo's, is the decision that it puts in force.
"""

from dataclasses import dataclass
from typing import Any

from sqlalchemy import (
    ColumnElement,
    Connection,
    Engine,
    FromClause,
    Row,
    Select,
    func,
    select,
)

from konkyo_server.db import writing
from konkyo_server.db.tables.adjudication import decisions
from konkyo_server.db.tables.campaigns import items
from konkyo_server.services.adjudication.decisions import (
    CONTENT,
    Action,
    copy_decisions,
    latest_decision,
    new_act,
    put_in_force,
)
from konkyo_server.services.campaigns.store import Campaign
from konkyo_server.services.errors import Conflict, NotFound

_DISCARD = "(discard)"

_WITH_ITEM = decisions.join(items, items.c.id == decisions.c.item_id)
_OWN_DECISION = decisions.c.action.not_in((Action.UNDO, Action.REDO))
_IN_FORCE = items.c.decision_id == decisions.c.id
# What was accepted unread rested on the answers, so it comes back only if they still say the same.
_UNDONE = (
    _OWN_DECISION
    & items.c.decision_id.is_not_distinct_from(decisions.c.previous_id)
    & ((decisions.c.action != Action.ACCEPT) | (items.c.majority == decisions.c.label))
)


@dataclass(frozen=True)
class Act:
    """The rows that one key press, file or click added."""

    last: Row[Any]
    """The last of them, with its item's `hypothesis` and `text`."""
    first_id: int
    size: int
    in_force: int
    """How many of its items an undo would change."""
    undone: int
    """How many of its items a redo would change."""


def undo(engine: Engine, campaign: Campaign, author: str, batch: str) -> int:
    """Take back a batch, except where it has been decided over since. Returns how many items."""
    with writing(engine) as connection:
        return take_back(connection, campaign, author, batch)


def take_back(connection: Connection, campaign: Campaign, author: str, batch: str) -> int:
    """`undo`, in the caller's transaction."""
    find_act(connection, campaign, batch)
    if not (count := _undo_rows(connection, campaign, author, decisions.c.batch == batch)):
        raise Conflict("That has been undone or decided over since, so nothing was changed.")
    return count


def redo(engine: Engine, campaign: Campaign, author: str, batch: str) -> int:
    """Put back a batch that was undone, except where it has been decided over since."""
    with writing(engine) as connection:
        find_act(connection, campaign, batch)
        undone = select(items.c.id).select_from(_WITH_ITEM).where(decisions.c.batch == batch)
        act = new_act(campaign, author) | {"action": Action.REDO}
        if not (count := _restore(connection, campaign, act, undone.where(_UNDONE), decisions)):
            raise Conflict("That has been redone or decided over since, so nothing was changed.")
        return count


def withdraw_acceptances(connection: Connection, campaign: Campaign) -> None:
    """Undo what was accepted in bulk on items whose answers no longer give that label.

    Nobody read those items, so their labels rested on the answers alone.
    """
    accepted = (items.c.campaign_id == campaign.id) & (decisions.c.action == Action.ACCEPT)
    unfounded = items.c.majority.is_distinct_from(decisions.c.label)
    _undo_rows(connection, campaign, _DISCARD, accepted & unfounded)


def _undo_rows(
    connection: Connection, campaign: Campaign, author: str, which: ColumnElement[bool]
) -> int:
    before = decisions.alias("before")
    chosen = select(items.c.id).select_from(
        _WITH_ITEM.outerjoin(before, before.c.id == decisions.c.previous_id)
    )
    act = new_act(campaign, author) | {"action": Action.UNDO}
    return _restore(connection, campaign, act, chosen.where(which, _IN_FORCE), before)


def _restore(
    connection: Connection,
    campaign: Campaign,
    act: dict[str, Any],
    chosen: Select[Any],
    source: FromClause,
) -> int:
    """Put in force each row of `source` that `chosen` selects."""
    columns = {"previous_id": source.c.id} | {name: source.c[name] for name in CONTENT}
    copy_decisions(connection, act, chosen, columns)
    return put_in_force(connection, campaign, act, decisions.c.previous_id).size


def find_act(connection: Connection, campaign: Campaign, batch: str) -> Act:
    """The campaign's act with that token, or `NotFound`."""
    first, last, size, in_force, undone = connection.execute(
        select(
            func.min(decisions.c.id),
            func.max(decisions.c.id),
            func.count(),
            func.count().filter(_IN_FORCE),
            func.count().filter(_UNDONE),
        )
        .select_from(_WITH_ITEM)
        .where(decisions.c.batch == batch)
    ).one()
    described = select(decisions, *items.c["hypothesis", "text"]).select_from(_WITH_ITEM)
    row = connection.execute(described.where(decisions.c.id == last)).first()
    if not row or row.campaign_id != campaign.id:
        raise NotFound("There is no such decision in this campaign.")
    return Act(row, first, size, in_force, undone)


def recent_acts(
    connection: Connection, campaign: Campaign, count: int, before: int | None = None
) -> list[Act]:
    """The latest acts, newest first. `before` is the `first_id` of the last one already shown."""
    found: list[Act] = []
    below = before or latest_decision(connection, campaign) + 1
    own = select(decisions.c.batch).where(decisions.c.campaign_id == campaign.id)
    newest = own.order_by(decisions.c.id.desc()).limit(1)
    # Writers take turns, so no other row lies between a batch's first and its last.
    while len(found) < count and (batch := connection.scalar(newest.where(decisions.c.id < below))):
        found.append(find_act(connection, campaign, batch))
        below = found[-1].first_id
    return found
