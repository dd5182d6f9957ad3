"""Takes a task back in: checks the answers, grades them, and counts them or not."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from typing import Any

from sqlalchemy import Connection, Row, delete, insert

from konkyo_corpus import screening
from konkyo_corpus.errors import KonkyoError, Message
from konkyo_corpus.grading import Answer
from konkyo_corpus.tasks import TaskKind
from konkyo_server.db.prepared import Prepared
from konkyo_server.db.tables.crowd import TaskState, addresses, check_answers
from konkyo_server.services.campaigns.rules import Rules
from konkyo_server.services.crowd.counting import (
    TALLIES,
    Given,
    confirm_tasks,
    count_answers,
    count_where_free,
)
from konkyo_server.services.crowd.leasing import own_task, question_id
from konkyo_server.services.crowd.persons import SAVE_RECORD
from konkyo_server.services.crowd.pool import SAVE_TASK, give_back, item_ids
from konkyo_server.services.crowd.setup import TaskSetup, setup_of
from konkyo_server.services.crowd.workers import block
from konkyo_server.services.keys import COMPLETION, new_code

_GRADE = Prepared(insert(check_answers))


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
        # A discard comes later, and does not change what the worker was told.
        return cls(state in (TaskState.ACCEPTED, TaskState.DISCARDED), code)


@dataclass(frozen=True)
class _Grade:
    """What a task shows, and the worker's record after it."""

    passed: bool
    answers: list[Given]
    proof: int
    doubt: int


def submit_task(
    connection: Connection, cookie: str, token: str, replies: Sequence[Reply], now: float
) -> Receipt:
    """Grade a task once, in a write transaction. A repeat gets the task's receipt again."""
    task, worker = own_task(connection, cookie, token)
    if task.submitted_at is not None:
        return Receipt.of(task.state, task.code)
    setup = setup_of(connection, worker)
    campaign, asked = setup.campaign, {"ids": item_ids(task.layout, ("item", "echo"))}
    rows = {row.id: row for row in TALLIES.all(connection, asked)}
    grade = _grade(connection, setup, task, worker, _matched(setup, task, rows, replies))
    waits = worker.blocked or screening.in_doubt(grade.proof, grade.doubt, worker.address_doubt)
    counts = grade.passed and not waits

    if task.state == TaskState.OPEN:
        kept = {given.item for given in grade.answers if counts}
        give_back(connection, [(worker.id, i) for i in item_ids(task.layout) if i not in kept])
    outcome: dict[str, Any]
    if not counts:
        state = TaskState.UNCONFIRMED if grade.passed else TaskState.REJECTED
        outcome = {"state": state, "uncounted": grade.answers}
    elif task.state == TaskState.OPEN:
        count_answers(connection, campaign, task, grade.answers, rows)
        outcome = {"state": TaskState.ACCEPTED, "size": len(grade.answers)}
    else:
        outcome = count_where_free(connection, campaign, task, worker.person, grade.answers, now)
    outcome |= {
        "task": task.id,
        "code": new_code(COMPLETION) if grade.passed or campaign.rules.code_when_rejected else None,
        "submission": worker.submission,
        "submitted_at": now,
        "seconds": now - task.issued_at,
    }
    SAVE_TASK.run(connection, outcome)

    _note_result(connection, campaign.rules, worker, grade)
    # A pass that must wait may be luck, so it says nothing for the address.
    if not worker.proof and (counts or not grade.passed):
        _note_newcomer(connection, worker, grade.passed)
    if counts and not grade.doubt and (worker.doubt or worker.proof < screening.FULL_PROOF):
        confirm_tasks(connection, campaign, worker.person, now)
    return Receipt.of(outcome["state"], outcome["code"])


def _matched(
    setup: TaskSetup, task: Row[Any], rows: Mapping[int, Row[Any]], replies: Sequence[Reply]
) -> list[tuple[str, int, Reply]]:
    """Each reply with its question's source and id. A question that is now held may have none."""
    unmatched, matched, missing = {reply.question: reply for reply in replies}, [], False
    for place, (source, row_id) in enumerate(task.layout):
        if reply := unmatched.pop(question_id(task.token, place), None):
            question = setup.checks[row_id].record if source == "check" else rows[row_id]
            _validate(setup.campaign.kind, reply, question.tokens)
            matched.append((source, row_id, reply))
        elif not setup.is_held(source, row_id, rows):
            missing = True
    if missing or len(matched) != len(replies):
        raise KonkyoError("Give exactly one answer to each of the task's questions.")
    return matched


def _validate(kind: TaskKind, reply: Reply, tokens: Sequence[str]) -> None:
    label, marked = reply.answer.label, reply.answer.tokens
    if label not in kind.answers:
        problem = Message("the label must be one of {labels}", labels=", ".join(kind.answers))
    elif label not in kind.rationale_labels and marked:
        problem = Message("{label} takes no tokens", label=label)
    elif label in kind.rationale_labels and not marked:
        problem = Message("{label} needs at least one token", label=label)
    elif marked and not 0 <= min(marked) <= max(marked) < len(tokens):
        problem = Message("tokens count from 0 to {last}", last=len(tokens) - 1)
    else:
        return
    raise KonkyoError("Question {question}: {problem}.", question=reply.question, problem=problem)


def _grade(
    connection: Connection,
    setup: TaskSetup,
    task: Row[Any],
    worker: Row[Any],
    matched: Sequence[tuple[str, int, Reply]],
) -> _Grade:
    """Grade the checks and store the results. Any item that the last task had too is an echo."""
    before = {item: Answer(label, tokens) for item, label, tokens in worker.last_answers}
    answers, graded, echoes = [], [], []
    for source, row_id, reply in matched:
        label, tokens = reply.answer.label, reply.answer.tokens
        if source == "check":
            ids = {"task_id": task.id, "worker_id": task.worker_id, "check_id": row_id}
            given = {"label": label, "tokens": tokens, "seconds": reply.seconds}
            graded.append(ids | given | {"passed": setup.checks[row_id].passes(reply.answer)})
        elif row_id in before:
            echoes.append(screening.agree(before[row_id], reply.answer))
        if source == "item":
            answers.append(Given(row_id, label, tokens, reply.seconds))
    if graded:
        _GRADE.run(connection, *graded)
    # A check that was retired while the task was out may have been faulty, so it fails nobody.
    results = [bool(row["passed"]) for row in graded if row["check_id"] not in setup.retired_checks]
    passed = screening.task_passes(results, setup.campaign.rules.checks_per_task)
    doubt = screening.doubt_after(worker.doubt, echoes if passed and results else ())
    return _Grade(passed, answers, screening.proof_after(worker.proof, results, passed), doubt)


def _note_result(connection: Connection, rules: Rules, worker: Row[Any], grade: _Grade) -> None:
    """Block a worker who mostly fails. A careful one, who slips now and then, goes on."""
    recent = [*worker.recent, grade.passed][-screening.RECENT_TASKS :]
    record = {"who": worker.person, "recent": recent, "proof": grade.proof, "doubt": grade.doubt}
    if grade.passed:
        record["last_answers"] = [given[:3] for given in grade.answers]
    SAVE_RECORD.run(connection, record)
    if worker.blocked:
        return
    if not grade.passed and not screening.failures_left(recent, rules.block_after):
        block(connection, worker.id, "checks")
    elif grade.doubt >= screening.MOST_DOUBT:
        block(connection, worker.id, "echoes")


def _note_newcomer(connection: Connection, worker: Row[Any], passed: bool) -> None:
    doubt = screening.doubt_after(worker.address_doubt, [passed])
    if worker.address_doubt:
        connection.execute(delete(addresses).filter_by(address=worker.address))
    if doubt:
        connection.execute(insert(addresses), {"address": worker.address, "doubt": doubt})
