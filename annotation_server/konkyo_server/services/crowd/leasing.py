"""Gives out tasks: items, with checks and echoes hidden among them."""

from collections import Counter
from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from random import Random
from typing import Any

from sqlalchemy import Connection, Row, bindparam, delete, func, insert, select, update

from konkyo_corpus.grading import choose_checks
from konkyo_corpus.records import Record
from konkyo_corpus.screening import checks_to_ask, echoes_to_ask
from konkyo_corpus.tasks import TaskKind
from konkyo_server.db.prepared import Prepared
from konkyo_server.db.tables.campaigns import items
from konkyo_server.db.tables.crowd import TaskState, tasks, worker_sessions
from konkyo_server.services.campaigns.store import Campaign
from konkyo_server.services.crowd.persons import (
    RECORD,
    SAVE_RECORD,
    SAVE_WORKER,
    current_worker,
    session_worker,
)
from konkyo_server.services.crowd.pool import (
    CHOSEN,
    OPEN_TASK,
    QUESTIONS,
    SAVE_TASK,
    Draw,
    Layout,
    draw,
    item_ids,
)
from konkyo_server.services.crowd.setup import TaskSetup, setup_of
from konkyo_server.services.errors import NotFound
from konkyo_server.services.keys import RETURN, new_code, new_token

_CHOSEN_QUESTIONS = Prepared(QUESTIONS.where(CHOSEN))
_LEASE = Prepared(update(items).where(CHOSEN).values(leased=items.c.leased + 1))
_NEW_TASK = Prepared(insert(tasks).inline())
_TASK = Prepared(select(tasks).filter_by(token=bindparam("token")))


@dataclass(frozen=True)
class Task:
    """A task as a worker sees it, with nothing that tells a check from an item."""

    id: str
    questions: list[dict[str, Any]]


def question_id(token: str, place: int) -> str:
    return f"{token[:8]}-{place + 1:03}"


def next_task(connection: Connection, cookie: str, now: float) -> Task | None:
    """The worker's open task, else a new one, else None. Needs a write transaction."""
    worker = current_worker(connection, cookie)
    setup = setup_of(connection, worker)
    campaign = setup.campaign
    if task := OPEN_TASK.first(connection, {"worker": worker.id}):
        if task.expires_at < now:
            renewal = {"task": task.id, "expires_at": now + 60 * campaign.rules.lease_minutes}
            SAVE_TASK.run(connection, renewal)
        return _shown_again(connection, setup, task)
    if obstacle(connection, campaign, worker):
        return None
    drawn = draw(connection, campaign, worker, now)
    return _issue(connection, setup, worker, drawn, now) if drawn.rows else None


def own_task(connection: Connection, cookie: str, token: str) -> tuple[Row[Any], Row[Any]]:
    """A task of this browser's, and its worker: another tab may have changed the cookie's."""
    worker: Row[Any] | None = current_worker(connection, cookie)
    task = _TASK.first(connection, {"token": token})
    if worker and task and task.worker_id != worker.id:
        worker = session_worker(connection, worker.browser, task.worker_id)
    if not (worker and task):
        raise NotFound("You have no such task.")
    return task, worker


def unfinished_task(connection: Connection, cookie: str, token: str) -> Task:
    """A task that the worker has yet to hand in, even if its time has run out."""
    task, worker = own_task(connection, cookie, token)
    if task.submitted_at is not None:
        raise NotFound("You have no such task.")
    return _shown_again(connection, setup_of(connection, worker), task)


def obstacle(connection: Connection, campaign: Campaign, worker: Row[Any]) -> str | None:
    """Why the worker gets no new task whatever the pool holds."""
    rules = campaign.rules
    if rules.is_prolific(worker.submission) and not worker.blocked:
        done = select(func.count(tasks.c.submitted_at))
        mine = done.filter_by(worker_id=worker.id, submission=worker.submission)
        if connection.execute(mine).scalar_one() >= rules.tasks_per_submission:
            return "submission_done"
    return personal_obstacle(campaign, worker) or ("paused" if campaign.paused else None)


def personal_obstacle(campaign: Campaign, worker: Row[Any]) -> str | None:
    if worker.blocked:
        return "blocked"
    return "cap_reached" if worker.tasks_given >= campaign.rules.max_tasks else None


def question_fields(kind: TaskKind, question: Row[Any] | Record) -> dict[str, Any]:
    """All that a worker is told of a question."""
    marked = {"tokens": list(question.tokens)} if kind.paired or kind.rationale_labels else {}
    if kind.paired:
        return {"premise": question.premise, "hypothesis": question.hypothesis} | marked
    return {"text": question.text} | marked


def _issue(
    connection: Connection,
    setup: TaskSetup,
    worker: Row[Any],
    drawn: Draw,
    now: float,
) -> Task:
    rules, token = setup.campaign.rules, new_token()
    random = Random()  # Seeded afresh by the system, so that no task tells of the next.
    rows = {row.id: row for row in drawn.rows}
    checks, companions = _checks(setup, worker, drawn.rows, random)
    echoes = _echoes(connection, worker, checks, rows, random)
    sources = {"item": rows, "check": checks, "echo": echoes}
    layout = [(source, row_id) for source, ids in sources.items() for row_id in ids]
    random.shuffle(layout)
    _LEASE.run(connection, {"ids": list(rows), "companions": companions})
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
    _NEW_TASK.run(connection, task)
    if not worker.return_code:
        _claim_id(connection, worker)
    progress = {
        "who": worker.person,
        "tasks_given": worker.tasks_given + (not drawn.is_redo),
        "last_item": max(worker.last_item, *rows),
        "checks_met": [check for check in worker.checks_met if check not in checks] + checks,
    }
    SAVE_RECORD.run(connection, progress)
    return _shown(setup, token, layout, rows | echoes)


def _checks(
    setup: TaskSetup, worker: Row[Any], drawn: Sequence[Row[Any]], random: Random
) -> tuple[list[int], list[int]]:
    """The task's checks, and the items' new `companions`.

    Items keep their checks, so that two windows with the same items cannot be compared to find
    them. They do so for `per_item` tasks only, or a faulty check would fail everyone who came next.
    """
    kind, rules = setup.campaign.kind, setup.campaign.rules
    earlier = Counter(tuple(row.companions) for row in drawn if row.companions)
    times, *kept = max(earlier, key=earlier.__getitem__, default=(0,))
    if times >= max(rules.per_item, 2):
        times, kept = 0, []
    count = checks_to_ask(
        kind, setup.in_use.keys(), rules.checks_per_task, worker.proof, worker.address_doubt
    )
    checks = choose_checks(setup.in_use, worker.checks_met, count, random, kept)
    return checks, [times + 1, *checks]


def _echoes(
    connection: Connection,
    worker: Row[Any],
    checks: Sequence[int],
    drawn: Mapping[int, Row[Any]],
    random: Random,
) -> dict[int, Row[Any]]:
    count = echoes_to_ask(worker.doubt, any(check in worker.checks_met for check in checks))
    answered = [item for item, *_ in worker.last_answers if item not in drawn]
    if not (ids := random.sample(answered, min(count, len(answered)))):
        return {}
    rows = _CHOSEN_QUESTIONS.all(connection, {"ids": ids})
    return {row.id: row for row in rows if not row.hold}


def _claim_id(connection: Connection, worker: Row[Any]) -> None:
    """Anyone could join under this id so far. Now it is this browser's, and has its record."""
    record = {column: getattr(worker, column) for column in RECORD}
    connection.execute(SAVE_WORKER, record | {"worker": worker.id, "return_code": new_code(RETURN)})
    sessions = delete(worker_sessions).filter_by(worker_id=worker.id)
    connection.execute(sessions.where(worker_sessions.c.browser != worker.browser))


def _shown_again(connection: Connection, setup: TaskSetup, task: Row[Any]) -> Task:
    rows = _CHOSEN_QUESTIONS.all(connection, {"ids": item_ids(task.layout, ("item", "echo"))})
    return _shown(setup, task.token, task.layout, {row.id: row for row in rows})


def _shown(setup: TaskSetup, token: str, layout: Layout, rows: Mapping[int, Row[Any]]) -> Task:
    """The questions, less those that have been held back since the task went out."""
    kind = setup.campaign.kind
    questions = [
        {"id": question_id(token, place)}
        | question_fields(kind, setup.checks[row_id].record if source == "check" else rows[row_id])
        for place, (source, row_id) in enumerate(layout)
        if not setup.is_held(source, row_id, rows)
    ]
    return Task(token, questions)
