"""Finds the workers who may be one person, and the labels that rest on them."""

from typing import Any

from sqlalchemy import ColumnElement, Connection, Select, func, select

from konkyo_server.db.tables.crowd import COUNTED_JUDGMENTS, judgments, worker_sessions, workers


def shared_identities(connection: Connection, campaign_id: int) -> dict[int, str]:
    """The workers who may be one person with another worker, by id.

    `browser`: they joined from the same browser. `device`: from the same address and make of
    browser, which a private window has, and so may a classroom.
    """
    return {
        worker: name
        for name, (column, among) in _TIES.items()
        for worker in connection.scalars(_sharing(column, among, campaign_id))
    }


def items_on_one_device(connection: Connection, campaign_id: int) -> set[int]:
    """The ids of the items that have two or more judgments, and most of them, from one device.

    A device is a browser, or an address with a make of browser. Whether an author has since
    decided the item is left to the caller.
    """
    item, found = judgments.c.item_id, set()
    for column, among in _TIES.values():
        sharing = _sharing(column, among, campaign_id).add_columns(column.label("tie")).subquery()
        theirs = COUNTED_JUDGMENTS.join(sharing, sharing.c.id == judgments.c.worker_id)
        most = (
            select(item, func.count().label("votes"))
            .select_from(theirs)
            .group_by(item, sharing.c.tie)
            .having(func.count() > 1)
            .subquery()
        )
        everyone = select(func.count()).select_from(COUNTED_JUDGMENTS).where(item == most.c.item_id)
        resting = select(most.c.item_id).where(2 * most.c.votes > everyone.scalar_subquery())
        found |= set(connection.scalars(resting))
    return found


_EVERYONE = select(workers.c.id).select_from(workers)
_TIES: dict[str, tuple[ColumnElement[Any], Select[Any]]] = {
    "device": (workers.c.device, _EVERYONE),
    "browser": (worker_sessions.c.browser, _EVERYONE.join(worker_sessions)),
}


def _sharing(column: ColumnElement[Any], among: Select[Any], campaign_id: int) -> Select[Any]:
    among = among.where(workers.c.campaign_id == campaign_id)
    shared = among.with_only_columns(column).group_by(column).having(func.count() > 1)
    return among.where(column.in_(shared.correlate(None)))
