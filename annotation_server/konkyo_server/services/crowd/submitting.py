"""Takes a task back in: checks the answers, grades them, and counts them or not."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from typing import Any

from sqlalchemy import Connection, Row, bindparam, insert, select

from konkyo_corpus.errors import KonkyoError
from konkyo_corpus.grading import Answer
from konkyo_corpus.tasks import TaskKind
from konkyo_server.db.tables.campaigns import items
from konkyo_server.db.tables.crowd import TaskState, check_answers, judgments, tasks
from konkyo_server.services.campaigns.rules import Rules
from konkyo_server.services.campaigns.tallies import SAVE_TALLY, tally
from konkyo_server.services.crowd.joining import current_worker
from konkyo_server.services.crowd.leasing import (
    SAVE_TASK,
    SAVE_WORKER,
    item_ids,
    question_id,
    release_items,
)
from konkyo_server.services.crowd.setup import TaskSetup, setup_of
from konkyo_server.services.crowd.workers import block
from konkyo_server.services.errors import NotFound
from konkyo_server.services.keys import COMPLETION, new_code

RECENT_TASKS = 10

_TASK = select(tasks).filter_by(token=bindparam("token"), worker_id=bindparam("worker"))
_ITEMS = select(*items.c["id", "tokens", "leased", "votes", "token_votes"]).where(
    items.c.id.in_(bindparam("ids", expanding=True))
)
_JUDGE = insert(judgments)
_GRADE = insert(check_answers)


@dataclass(frozen=True, slots=True)
class Reply:
    """A worker's answer to one question."""

    question: str
    answer: Answer
    seconds: float | None = None


@dataclass(frozen=True)
class Receipt:
    accepted: bool
    code: str | None

    @classmethod
    def of(cls, state: str, code: str | None) -> "Receipt":
        # A discard comes later, and changes neither what the worker was told nor their pay.
        return cls(state in (TaskState.ACCEPTED, TaskState.DISCARDED), code)


def submit_task(
    connection: Connection, cookie: str, token: str, replies: Sequence[Reply], now: float
) -> Receipt:
    """Grade a task once, in a write transaction. A repeat gets the first receipt."""
    worker = current_worker(connection, cookie)
    task = connection.execute(_TASK, {"token": token, "worker": worker.id}).first()
    if not task:
        raise NotFound("You have no such task.")
    if task.submitted_at is not None:
        return Receipt.of(task.state, task.code)
    setup = setup_of(connection, worker.campaign_id, worker.revision)
    rules = setup.campaign.rules
    rows = {row.id: row for row in connection.execute(_ITEMS, {"ids": item_ids(task.layout)})}
    answers, passed = _record(connection, setup, task, rows, replies)

    state = TaskState.LATE if passed else TaskState.REJECTED
    if task.state == TaskState.OPEN and passed:
        state = TaskState.ACCEPTED
        tallies = [
            tally(setup.campaign, row, [answers[item]]) | {"leased": row.leased - 1}
            for item, row in rows.items()
        ]
        connection.execute(SAVE_TALLY, tallies)
    elif task.state == TaskState.OPEN:
        release_items(connection, list(rows))

    code = new_code(COMPLETION) if passed or rules.code_when_rejected else None
    outcome = {
        "task": task.id,
        "state": state,
        "code": code,
        "submission": worker.submission,
        "submitted_at": now,
        "seconds": now - task.issued_at,
    }
    connection.execute(SAVE_TASK, outcome)
    _note_result(connection, rules, worker, passed)
    return Receipt.of(state, code)


def _record(
    connection: Connection,
    setup: TaskSetup,
    task: Row[Any],
    rows: Mapping[int, Row[Any]],
    replies: Sequence[Reply],
) -> tuple[dict[int, Answer], bool]:
    """Store the replies. Return the answer to each item, and whether every check passed."""
    by_question = {reply.question: reply for reply in replies}
    asked = [question_id(task.token, place) for place in range(task.questions)]
    if len(replies) != len(asked) or by_question.keys() != set(asked):
        raise KonkyoError(f"Give exactly one answer to each of the {len(asked)} questions.")
    answers, judged, graded = {}, [], []
    for question, (source, row_id) in zip(asked, task.layout, strict=True):
        reply, check = by_question[question], setup.checks[row_id] if source == "check" else None
        _validate(setup.campaign.kind, reply, check.record.tokens if check else rows[row_id].tokens)
        stored = {
            "task_id": task.id,
            "worker_id": task.worker_id,
            "label": reply.answer.label,
            "tokens": reply.answer.tokens,
            "seconds": reply.seconds,
        }
        if check:
            graded.append(stored | {"check_id": row_id, "passed": check.passes(reply.answer)})
        else:
            judged.append(stored | {"item_id": row_id})
            answers[row_id] = reply.answer
    connection.execute(_JUDGE, judged)
    if graded:
        connection.execute(_GRADE, graded)
    return answers, all(row["passed"] for row in graded)


def _validate(kind: TaskKind, reply: Reply, tokens: Sequence[str]) -> None:
    label, marked = reply.answer.label, reply.answer.tokens
    if label not in kind.answers:
        problem = f"the label must be one of {', '.join(kind.answers)}"
    elif label not in kind.rationale_labels and marked:
        problem = f"{label} takes no tokens"
    elif label in kind.rationale_labels and not marked:
        problem = f"{label} needs at least one token"
    elif any(not 0 <= index < len(tokens) for index in marked):
        problem = f"tokens count from 0 to {len(tokens) - 1}"
    else:
        return
    raise KonkyoError(f"Question {reply.question}: {problem}.")


def _note_result(connection: Connection, rules: Rules, worker: Row[Any], passed: bool) -> None:
    """Block a worker who mostly fails. A careful one, who slips now and then, goes on."""
    recent = [*worker.recent, passed][-RECENT_TASKS:]
    connection.execute(SAVE_WORKER, {"worker": worker.id, "recent": recent})
    failures = recent.count(False)
    repeated = failures >= rules.block_after and 2 * failures > len(recent)
    if repeated and not passed and not worker.blocked:
        block(connection, worker.id, "checks")
