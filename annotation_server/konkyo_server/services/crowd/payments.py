"""Who did what, and whom to pay how much."""

import re
from collections import Counter, defaultdict
from collections.abc import Iterable, Sequence
from datetime import UTC, datetime
from typing import NamedTuple

from sqlalchemy import Connection, select

from konkyo_server.db.tables.crowd import TaskState, tasks, workers
from konkyo_server.services.campaigns.rules import Rules
from konkyo_server.services.campaigns.store import Campaign
from konkyo_server.services.crowd.prolific import PASSED, is_approvable

# Submission ids came from workers' addresses, and go on to another program.
_SAFE_ID = re.compile(r"[0-9A-Za-z][\w-]*")


class Work(NamedTuple):
    """A task that was handed in."""

    worker: str | None
    """The platform's id."""
    pseudonym: str
    submission: str | None
    code: str | None
    state: str
    submitted_at: str
    seconds: int
    task: int
    blocked: bool
    claimed_in: str | None
    """The result file that it was matched in."""


class Payee(NamedTuple):
    """A worker's tasks by state, and their pay."""

    worker: str
    due: int
    """The accepted and the late tasks, less those that an earlier result file claimed."""
    amount: float | None
    """None if the campaign has no price."""
    accepted: int
    late: int
    unconfirmed: int
    rejected: int
    discarded: int
    claimed_before: int
    blocked: bool


def work_done(connection: Connection, campaign: Campaign) -> list[Work]:
    """The tasks handed in, in order, whether or not their answers count."""
    done = (
        select(*workers.c["platform_id", "pseudonym"], *tasks.c["submission", "code", "state"])
        .add_columns(*tasks.c["submitted_at", "seconds", "id"], workers.c.blocked, tasks.c.claim)
        .join_from(tasks, workers)
        .where(tasks.c.campaign_id == campaign.id, tasks.c.submitted_at.is_not(None))
        .order_by(tasks.c.submitted_at, tasks.c.id)
    )
    return [
        Work._make((*who, _iso(at), round(seconds), task, bool(blocked), claim and claim["file"]))
        for *who, at, seconds, task, blocked, claim in connection.execute(done)
    ]


def _iso(seconds: float) -> str:
    return datetime.fromtimestamp(seconds, UTC).isoformat(timespec="seconds")


def payees(rules: Rules, work: Iterable[Work]) -> list[Payee]:
    """Whom to pay for this work, the largest sum first."""
    by_worker = defaultdict(list)
    for task in work:
        by_worker[task.worker or task.pseudonym].append(task)
    found = [_payee(rules, name, theirs) for name, theirs in by_worker.items()]
    return sorted(found, key=lambda payee: -payee.due)


def amount_for(rules: Rules, tasks_due: int) -> float | None:
    # Rounded only to drop the noise of floating point.
    return None if rules.price is None else round(tasks_due * rules.price, 6)


def _payee(rules: Rules, name: str, work: Sequence[Work]) -> Payee:
    states = Counter(task.state for task in work)
    due = sum(task.state in PASSED and not task.claimed_in for task in work)
    return Payee(
        worker=name,
        due=due,
        amount=amount_for(rules, due),
        accepted=states[TaskState.ACCEPTED],
        late=states[TaskState.LATE],
        unconfirmed=states[TaskState.UNCONFIRMED],
        rejected=states[TaskState.REJECTED],
        discarded=states[TaskState.DISCARDED],
        claimed_before=sum(bool(task.claimed_in) for task in work),
        blocked=any(task.blocked for task in work),
    )


def submissions(rules: Rules, work: Iterable[Work]) -> dict[str, bool]:
    """Each Prolific submission, and whether it can be approved in bulk."""
    by_id = defaultdict(list)
    for task in work:
        if task.submission and _SAFE_ID.fullmatch(task.submission):
            by_id[task.submission].append(task)
    return {
        name: is_approvable(rules, [t.state for t in theirs], any(t.blocked for t in theirs))
        for name, theirs in by_id.items()
    }
