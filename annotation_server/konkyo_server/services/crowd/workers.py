"""A worker's record, as the author and as the worker may see it."""

from dataclasses import dataclass
from typing import Any

from sqlalchemy import Connection, Engine, Row, func, select, update

from konkyo_server.db import reading
from konkyo_server.db.tables.campaigns import checks
from konkyo_server.db.tables.crowd import TaskState, check_answers, tasks, workers
from konkyo_server.services.campaigns.rules import Rules
from konkyo_server.services.campaigns.store import Campaign
from konkyo_server.services.crowd.devices import shared_identities as shared_identities
from konkyo_server.services.crowd.joining import current_worker
from konkyo_server.services.crowd.leasing import OPEN_TASK, SAVE_WORKER, expire_tasks, obstacle
from konkyo_server.services.crowd.setup import setup_of
from konkyo_server.services.errors import NotFound

WORKER_NAME = func.coalesce(workers.c.platform_id, workers.c.pseudonym).label("name")
"""What authors call a worker. Never put it in a release."""
_PROLIFIC = "https://app.prolific.com/submissions/complete?cc="


@dataclass(frozen=True)
class DoneTask:
    id: str
    state: str
    """`accepted`, `rejected` or `late`."""
    code: str | None


@dataclass(frozen=True)
class Standing:
    """A worker's own view of their work."""

    worker: str | None
    status: str
    """`working`, `ready`, `paused`, `blocked`, `cap_reached` or `submission_done`."""
    return_code: str | None
    tasks: list[DoneTask]
    """The latest first."""
    completion_url: str | None


def standing(engine: Engine, cookie: str) -> Standing:
    with reading(engine) as connection:
        worker = current_worker(connection, cookie)
        campaign = setup_of(connection, worker.campaign_id, worker.revision).campaign
        working = connection.execute(OPEN_TASK, {"worker": worker.id}).first()
        status = "working" if working else obstacle(connection, campaign, worker) or "ready"
        done = select(*tasks.c["token", "state", "code", "submission"]).where(
            tasks.c.worker_id == worker.id, tasks.c.submitted_at.is_not(None)
        )
        rows = connection.execute(done.order_by(tasks.c.submitted_at.desc())).all()
    rules, told = campaign.rules, {TaskState.DISCARDED: TaskState.ACCEPTED}
    shown = [DoneTask(row.token, told.get(row.state, row.state), row.code) for row in rows]
    submitted = [row for row in rows if row.submission == worker.submission]
    url = _completion_url(rules, submitted) if rules.is_prolific(worker.submission) else None
    return Standing(worker.platform_id, status, worker.return_code, shown, url)


def _completion_url(rules: Rules, submitted: list[Row[Any]]) -> str | None:
    code = rules.prolific_code
    if not code or not any(task.code for task in submitted):
        return None
    if any(task.state == TaskState.REJECTED for task in submitted):
        code = rules.prolific_review_code or code
    return _PROLIFIC + code


def find_worker(connection: Connection, campaign: Campaign, worker_id: int) -> Row[Any]:
    found = select(workers, WORKER_NAME).filter_by(campaign_id=campaign.id, id=worker_id)
    if worker := connection.execute(found).first():
        return worker
    raise NotFound("There is no such worker.")


def tasks_of(connection: Connection, worker_id: int) -> list[Row[Any]]:
    """A worker's tasks, the latest first."""
    theirs = select(tasks).filter_by(worker_id=worker_id).order_by(tasks.c.id.desc())
    return list(connection.execute(theirs))


def missed_checks(connection: Connection, worker_id: int) -> list[Row[Any]]:
    """The checks that a worker failed, each with their `answer` and the tokens they `marked`."""
    given = (check_answers.c.label.label("answer"), check_answers.c.tokens.label("marked"))
    missed = (
        select(checks, *given)
        .select_from(tasks.join(check_answers).join(checks))
        .where(tasks.c.worker_id == worker_id, ~check_answers.c.passed)
    )
    return list(connection.execute(missed.order_by(tasks.c.id.desc())))


def block(connection: Connection, worker_id: int, reason: str) -> None:
    """Stop a worker, take back their open task, and mark their accepted ones for review."""
    connection.execute(SAVE_WORKER, {"worker": worker_id, "blocked": reason})
    expire_tasks(connection, connection.execute(OPEN_TASK, {"worker": worker_id}).all())
    accepted = update(tasks).filter_by(worker_id=worker_id, state=TaskState.ACCEPTED)
    connection.execute(accepted.values(marked_for_review=True))


def unblock(connection: Connection, worker_id: int) -> None:
    """Let a worker go on, with their failures forgotten."""
    connection.execute(SAVE_WORKER, {"worker": worker_id, "blocked": None, "recent": []})
