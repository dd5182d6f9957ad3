"""Gives out tasks. An item is leased only while it needs more judgments than are already out.

The statements are built once: building one costs more than running it.
"""

import random
from collections import Counter
from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from typing import Any

from sqlalchemy import (
    Connection,
    Row,
    bindparam,
    delete,
    exists,
    func,
    insert,
    literal_column,
    select,
    update,
)

from konkyo_corpus.grading import choose_checks
from konkyo_corpus.records import Record
from konkyo_server.db.tables.campaigns import ITEM_IS_VACANT, items
from konkyo_server.db.tables.crowd import (
    TASK_IS_OPEN,
    TaskState,
    assignments,
    tasks,
    worker_sessions,
    workers,
)
from konkyo_server.services.campaigns.store import Campaign
from konkyo_server.services.crowd.joining import current_worker
from konkyo_server.services.crowd.setup import TaskSetup, setup_of
from konkyo_server.services.keys import RETURN, new_code, new_token

Layout = Sequence[Sequence[Any]]
"""A task's questions in the order shown, each `("item", id)` or `("check", id)`."""

# Workers must not be able to predict where the checks fall.
_random = random.SystemRandom()

_QUESTIONS = select(*items.c["id", "premise", "hypothesis", "text", "tokens"])
_CHOSEN = items.c.id.in_(bindparam("ids", expanding=True))
# No campaign has the id 0. It is there so that only the index of vacant items gives this order:
# with a plain `=`, PostgreSQL may walk the primary key through every finished item instead.
_OF_CAMPAIGN = items.c.campaign_id.in_([bindparam("campaign"), literal_column("0")])
_VACANT = (
    _QUESTIONS.where(_OF_CAMPAIGN, ITEM_IS_VACANT, items.c.id > bindparam("after"))
    .where(items.c.excluded.is_(None))
    .order_by(items.c.campaign_id, items.c.id)
    .limit(bindparam("count"))
)
_UNSEEN = _VACANT.where(
    ~exists().where(
        assignments.c.worker_id == bindparam("worker"), assignments.c.item_id == items.c.id
    )
)
_LEASE = update(items).where(_CHOSEN).values(leased=items.c.leased + 1)
_RELEASE = (
    update(items)
    .where(items.c.id == bindparam("item"))
    .values(leased=items.c.leased - bindparam("leases"))
)
_ASSIGN = insert(assignments)
_NEW_TASK = insert(tasks)
_LAPSED = select(tasks).where(
    TASK_IS_OPEN,
    tasks.c.campaign_id == bindparam("campaign"),
    tasks.c.expires_at < bindparam("now"),
)
OPEN_TASK = select(tasks).where(TASK_IS_OPEN, tasks.c.worker_id == bindparam("worker"))
SAVE_TASK = update(tasks).where(tasks.c.id == bindparam("task"))
SAVE_WORKER = update(workers).where(workers.c.id == bindparam("worker"))


@dataclass(frozen=True)
class Task:
    """A task as a worker sees it, with nothing that tells a check from an item."""

    id: str
    questions: list[dict[str, Any]]


def question_id(token: str, place: int) -> str:
    return f"{token[:8]}-{place + 1:03}"


def item_ids(layout: Layout) -> list[int]:
    return [row_id for source, row_id in layout if source == "item"]


def next_task(connection: Connection, cookie: str, now: float) -> Task | None:
    """The worker's open task, else a new one, else None. Needs a write transaction."""
    worker = current_worker(connection, cookie)
    setup = setup_of(connection, worker.campaign_id, worker.revision)
    campaign = setup.campaign
    if task := connection.execute(OPEN_TASK, {"worker": worker.id}).first():
        if task.expires_at < now:
            renewal = {"task": task.id, "expires_at": now + 60 * campaign.rules.lease_minutes}
            connection.execute(SAVE_TASK, renewal)
        rows = connection.execute(_QUESTIONS.where(_CHOSEN), {"ids": item_ids(task.layout)})
        return _shown(setup, task.token, task.layout, {row.id: row for row in rows})
    if obstacle(connection, campaign, worker):
        return None
    drawn = _draw(connection, campaign, worker, now)
    return _issue(connection, setup, worker, drawn, now) if drawn else None


def obstacle(connection: Connection, campaign: Campaign, worker: Row[Any]) -> str | None:
    """Why the worker gets no new task whatever the pool holds."""
    rules = campaign.rules
    if worker.blocked:
        return "blocked"
    if rules.is_prolific(worker.submission):
        done = select(func.count(tasks.c.submitted_at))
        mine = done.filter_by(worker_id=worker.id, submission=worker.submission)
        if connection.execute(mine).scalar_one() >= rules.tasks_per_submission:
            return "submission_done"
    if worker.tasks_given >= rules.max_tasks:
        return "cap_reached"
    return "paused" if campaign.paused else None


def expire_tasks(connection: Connection, open_tasks: Sequence[Row[Any]]) -> None:
    """Take open tasks back and return their items to the pool."""
    if open_tasks:
        states = [{"task": task.id, "state": TaskState.EXPIRED} for task in open_tasks]
        connection.execute(SAVE_TASK, states)
        release_items(connection, [item for task in open_tasks for item in item_ids(task.layout)])


def release_items(connection: Connection, ids: Sequence[int]) -> None:
    connection.execute(_RELEASE, [{"item": item, "leases": n} for item, n in Counter(ids).items()])


def _draw(
    connection: Connection, campaign: Campaign, worker: Row[Any], now: float
) -> Sequence[Row[Any]]:
    size = campaign.rules.task_size
    pool = {"campaign": campaign.id, "count": size}
    # Past the last item that the worker had, all is new to them, so nothing is scanned in vain.
    drawn = connection.execute(_VACANT, pool | {"after": worker.last_item}).all()
    if len(drawn) == size:
        return drawn
    # A slow worker keeps their task until someone else has nothing better to do.
    expire_tasks(
        connection, connection.execute(_LAPSED, {"campaign": campaign.id, "now": now}).all()
    )
    return connection.execute(_UNSEEN, pool | {"after": 0, "worker": worker.id}).all()


def _issue(
    connection: Connection,
    setup: TaskSetup,
    worker: Row[Any],
    drawn: Sequence[Row[Any]],
    now: float,
) -> Task:
    rules, token = setup.campaign.rules, new_token()
    rows = {row.id: row for row in drawn}
    checks = choose_checks(setup.in_use, worker.checks_met, rules.checks_per_task, _random)
    layout = [*(("item", item) for item in rows), *(("check", check) for check in checks)]
    _random.shuffle(layout)
    connection.execute(_LEASE, {"ids": list(rows)})
    connection.execute(_ASSIGN, [{"worker_id": worker.id, "item_id": item} for item in rows])
    task = {
        "campaign_id": worker.campaign_id,
        "worker_id": worker.id,
        "token": token,
        "state": TaskState.OPEN,
        "layout": layout,
        "questions": len(layout),
        "size": len(rows),
        "submission": worker.submission,
        "issued_at": now,
        "expires_at": now + 60 * rules.lease_minutes,
    }
    connection.execute(_NEW_TASK, task)
    progress = {
        "worker": worker.id,
        "tasks_given": worker.tasks_given + 1,
        "last_item": max(worker.last_item, *rows),
        "checks_met": [check for check in worker.checks_met if check not in checks] + checks,
        "return_code": worker.return_code or new_code(RETURN),
    }
    connection.execute(SAVE_WORKER, progress)
    if not worker.tasks_given:
        # Anyone could join under this id so far. From now on it belongs to this browser.
        sessions = delete(worker_sessions).filter_by(worker_id=worker.id)
        connection.execute(sessions.where(worker_sessions.c.browser != worker.browser))
    return _shown(setup, token, layout, rows)


def _shown(setup: TaskSetup, token: str, layout: Layout, rows: Mapping[int, Row[Any]]) -> Task:
    def fields(question: Row[Any] | Record) -> dict[str, Any]:
        if not setup.campaign.kind.paired:
            return {"text": question.text}
        sentences = {"premise": question.premise, "hypothesis": question.hypothesis}
        return sentences | {"tokens": list(question.tokens)}

    questions = [
        {"id": question_id(token, place)}
        | fields(rows[row_id] if source == "item" else setup.checks[row_id].record)
        for place, (source, row_id) in enumerate(layout)
    ]
    return Task(token, questions)
