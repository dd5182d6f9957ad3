"""The places that items have for judgments: who may take one, and giving one back.

An item is leased only while it needs more judgments than are already out. A person has one place
at most in each item. The statements are built once: building one costs more than running it.
"""

from collections import Counter
from collections.abc import Collection, Sequence
from typing import Any, NamedTuple

from sqlalchemy import (
    Connection,
    Row,
    bindparam,
    delete,
    exists,
    insert,
    literal_column,
    select,
    update,
)

from konkyo_server.db.prepared import IDS, Prepared
from konkyo_server.db.tables.campaigns import ITEM_IS_VACANT, items
from konkyo_server.db.tables.crowd import TASK_IS_OPEN, TaskState, assignments, tasks
from konkyo_server.services.campaigns.budget import grant_judgments, worth_asking
from konkyo_server.services.campaigns.states import AWAITS_WORKERS, IN_PLAY
from konkyo_server.services.campaigns.store import Campaign
from konkyo_server.services.crowd.persons import IDS_OF_PERSON

Layout = Sequence[Sequence[Any]]
"""A task's questions in the order shown, each a source (`item`, `check` or `echo`) and an id."""

QUESTIONS = select(*items.c["id", "premise", "hypothesis", "text", "tokens", "hold", "companions"])
CHOSEN = items.c.id.in_(bindparam(IDS, expanding=True))
OPEN_TASK = Prepared(select(tasks).where(TASK_IS_OPEN, tasks.c.worker_id == bindparam("worker")))
SAVE_TASK = Prepared(update(tasks).where(tasks.c.id == bindparam("task")))

_THEIRS = assignments.c.worker_id.in_(IDS_OF_PERSON)
_MET = exists().where(_THEIRS, assignments.c.item_id == items.c.id)
HAS_PLACE = _MET.where(~assignments.c.returned)
"""The person `who` has the item in an open task, or has had an answer to it counted."""
# No campaign has the id 0. It is there so that only the index of vacant items gives this order:
# with a plain `=`, PostgreSQL may walk the primary key through every finished item instead.
_OF_CAMPAIGN = items.c.campaign_id.in_([bindparam("campaign"), literal_column("0")])
_VACANT = (
    QUESTIONS.where(_OF_CAMPAIGN, ITEM_IS_VACANT, items.c.id > bindparam("after"))
    .where(items.c.excluded.is_(None))
    .order_by(items.c.campaign_id, items.c.id)
    .limit(bindparam("count"))
)
_NEXT_VACANT = Prepared(_VACANT)
_UNSEEN, _OPEN_TO_THEM = _VACANT.where(~_MET), _VACANT.where(~HAS_PLACE)
_RETURNED = _OPEN_TO_THEM.where(_MET)
_ASSIGN = Prepared(insert(assignments))
_UNASSIGN = delete(assignments).where(
    _THEIRS, assignments.c.item_id.in_(bindparam("ids", expanding=True))
)
_RETURN = (
    update(assignments)
    .where(assignments.c.worker_id == bindparam("worker"))
    .where(assignments.c.item_id == bindparam("item"))
    .values(returned=True)
)
_RELEASE = (
    update(items)
    .where(items.c.id == bindparam("item"))
    .values(leased=items.c.leased - bindparam("leases"))
)
_LAPSED = select(tasks).where(
    TASK_IS_OPEN,
    tasks.c.campaign_id == bindparam("campaign"),
    tasks.c.expires_at < bindparam("now"),
)


class Draw(NamedTuple):
    rows: list[Row[Any]]
    is_redo: bool
    """Whether the worker has had all of these before. Such a task is not one of `max_tasks`."""


def item_ids(layout: Layout, sources: Collection[str] = ("item",)) -> list[int]:
    return [row_id for source, row_id in layout if source in sources]


def draw(connection: Connection, campaign: Campaign, worker: Row[Any], now: float) -> Draw:
    """Assign a task's worth of items: new ones, and failing those, ones that the worker lost."""
    size = campaign.rules.task_size
    pool = {"campaign": campaign.id, "count": size}
    # Past the last item that the worker had, all is new to them, so nothing is scanned in vain.
    drawn = _NEXT_VACANT.all(connection, pool | {"after": worker.last_item})
    if len(drawn) < size:
        # A slow worker keeps their task until someone else has nothing better to do.
        expire_lapsed(connection, campaign, now)
        pool |= {"after": 0, "who": worker.person}
        drawn = list(connection.execute(_UNSEEN, pool))
        if len(drawn) < size and grant_judgments(
            connection, campaign, size - len(drawn), worker.person
        ):
            drawn = list(connection.execute(_UNSEEN, pool))
    if (new := len(drawn)) < size:
        drawn += connection.execute(_RETURNED, pool | {"count": size - new})
        reassign(connection, worker.id, worker.person, [row.id for row in drawn])
    else:
        _ASSIGN.run(connection, *({"worker_id": worker.id, "item_id": row.id} for row in drawn))
    return Draw(drawn, is_redo=not new)


def reassign(connection: Connection, worker_id: int, person: str, ids: Sequence[int]) -> None:
    """Give a worker a place in items that the person may have had before."""
    if ids:
        connection.execute(_UNASSIGN, {"who": person, "ids": ids})
        _ASSIGN.run(connection, *({"worker_id": worker_id, "item_id": item} for item in ids))


def give_back(connection: Connection, leases: Sequence[tuple[int, int]]) -> None:
    """Return each `(worker, item)` to the pool, for anyone, that worker included."""
    if leases:
        counts = Counter(item for _, item in leases).items()
        connection.execute(_RELEASE, [{"item": item, "leases": n} for item, n in counts])
        connection.execute(_RETURN, [{"worker": worker, "item": item} for worker, item in leases])


def expire_tasks(connection: Connection, open_tasks: Sequence[Row[Any]]) -> None:
    """Take open tasks back and return their items to the pool."""
    if open_tasks:
        states = [{"task": task.id, "state": TaskState.EXPIRED} for task in open_tasks]
        SAVE_TASK.run(connection, *states)
        leases = [(task.worker_id, item) for task in open_tasks for item in item_ids(task.layout)]
        give_back(connection, leases)


def expire_lapsed(connection: Connection, campaign: Campaign, now: float) -> None:
    expire_tasks(connection, _lapsed(connection, campaign, now))


def has_work_for(
    connection: Connection, campaign: Campaign, person: str, last_item: int, now: float
) -> bool:
    """Whether `draw` would find the person an item."""
    pool = {"campaign": campaign.id, "count": 1, "who": person}
    if any(connection.execute(_OPEN_TO_THEM, pool | {"after": n}).first() for n in (last_item, 0)):
        return True
    free = select(items.c.id).where(CHOSEN, IN_PLAY, ~HAS_PLACE).limit(1)
    return any(
        connection.scalar(free, {"ids": item_ids(task.layout), "who": person})
        for task in _lapsed(connection, campaign, now)
    ) or bool(worth_asking(connection, campaign, 1, person))


def shortage(
    connection: Connection, campaign: Campaign, worker: Row[Any] | None, now: float
) -> str | None:
    """Why there is no item for a worker, or a newcomer: `finished`, `all_taken` or `all_seen`."""
    person, last_item = (worker.person, worker.last_item) if worker else ("", 0)

    def any_item(*conditions: Any) -> bool:
        found = select(items.c.id).where(items.c.campaign_id == campaign.id, *conditions)
        return bool(connection.scalar(found.limit(1), {"who": person}))

    if has_work_for(connection, campaign, person, last_item, now):
        return None
    if not any_item(AWAITS_WORKERS):
        return "finished"
    return "all_taken" if any_item(AWAITS_WORKERS, ~HAS_PLACE) else "all_seen"


def _lapsed(connection: Connection, campaign: Campaign, now: float) -> Sequence[Row[Any]]:
    return connection.execute(_LAPSED, {"campaign": campaign.id, "now": now}).all()
