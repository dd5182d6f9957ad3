"""What a worker is told of their work, and of why there is no more."""

from dataclasses import dataclass

from sqlalchemy import Connection, Engine, select

from konkyo_corpus.screening import failures_left
from konkyo_corpus.worker_ids import id_key
from konkyo_server.db import reading
from konkyo_server.db.tables.crowd import TaskState, tasks
from konkyo_server.services.campaigns.store import Campaign
from konkyo_server.services.crowd.joining import browser_of
from konkyo_server.services.crowd.leasing import obstacle, personal_obstacle
from konkyo_server.services.crowd.persons import current_worker
from konkyo_server.services.crowd.pool import OPEN_TASK, shortage
from konkyo_server.services.crowd.prolific import completion_url
from konkyo_server.services.crowd.setup import setup_of


@dataclass(frozen=True)
class DoneTask:
    id: str
    state: str
    """`accepted`, `rejected`, `late` or `unconfirmed`."""
    code: str | None


@dataclass(frozen=True)
class Standing:
    """A worker's own view of their work."""

    worker: str | None
    status: str
    """`working`, `ready`, `paused`, `blocked`, `cap_reached` or `submission_done`."""
    shortage: str | None
    """Why no item is left for a worker who is ready or paused."""
    expires_at: float | None
    """When the open task may go to someone else."""
    failures_left: int
    """How many rejections in a row would get the worker blocked."""
    return_code: str | None
    tasks: list[DoneTask]
    """The latest first."""
    completion_url: str | None
    must_return: bool
    """Whether the worker should give their place back to Prolific."""


@dataclass(frozen=True)
class Welcome:
    known: bool = False
    """Whether the browser has worked here under this id, and so has consented."""
    closed: str | None = None
    """Why it would get no task: a `Standing`'s `status` or `shortage`."""


def standing(engine: Engine, cookie: str, now: float) -> Standing:
    with reading(engine) as connection:
        worker = current_worker(connection, cookie)
        campaign = setup_of(connection, worker).campaign
        task = OPEN_TASK.first(connection, {"worker": worker.id})
        status = "working" if task else obstacle(connection, campaign, worker) or "ready"
        lack = (
            shortage(connection, campaign, worker, now) if status in ("ready", "paused") else None
        )
        done = select(*tasks.c["token", "state", "code", "submission"]).where(
            tasks.c.worker_id == worker.id, tasks.c.submitted_at.is_not(None)
        )
        rows = connection.execute(done.order_by(tasks.c.submitted_at.desc())).all()
    rules, told = campaign.rules, {TaskState.DISCARDED: TaskState.ACCEPTED}
    can_go_on = status == "working" or (status == "ready" and not lack)
    ended = rules.is_prolific(worker.submission) and not can_go_on
    states = [row.state for row in rows if row.submission == worker.submission]
    url = completion_url(rules, states, bool(worker.blocked)) if ended else None
    return Standing(
        worker=worker.platform_id,
        status=status,
        shortage=lack,
        expires_at=task.expires_at if task else None,
        failures_left=0 if worker.blocked else failures_left(worker.recent, rules.block_after),
        return_code=worker.return_code,
        tasks=[DoneTask(row.token, told.get(row.state, row.state), row.code) for row in rows],
        completion_url=url,
        must_return=ended and not url and bool(rules.prolific_code),
    )


def welcome(
    connection: Connection, campaign: Campaign, cookie: str, platform_id: str | None, now: float
) -> Welcome:
    """Where a browser stands before it joins, so that nobody consents and practises in vain."""
    begun = [one for one in browser_of(connection, cookie, campaign)[1] if one.return_code]
    known = any(not platform_id or one.id_key == id_key(platform_id) for one in begun)
    worker = next(iter(begun), None)
    closed = shortage(connection, campaign, worker, now)
    if closed != "finished":
        closed = (worker and personal_obstacle(campaign, worker)) or (
            "paused" if campaign.paused else closed
        )
    return Welcome(known, closed)
