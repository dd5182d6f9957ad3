"""What the overview and the tables of workers and checks show."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from statistics import median
from typing import Any

from sqlalchemy import ColumnElement, Connection, Integer, func, select

from konkyo_corpus.tasks import TaskKind
from konkyo_corpus.votes import label_votes, majority
from konkyo_server.db.tables.campaigns import checks, items
from konkyo_server.db.tables.crowd import TaskState, check_answers, tasks, workers
from konkyo_server.services.campaigns.budget import spending
from konkyo_server.services.campaigns.states import AWAITS_WORKERS
from konkyo_server.services.campaigns.store import Campaign
from konkyo_server.services.crowd.devices import shared_identities
from konkyo_server.services.crowd.workers import WORKER_NAME
from konkyo_server.services.reports.agreement import CheckResult
from konkyo_server.services.reports.counts import NOT_DISCARDED

_HOUR, _DAY = 3_600, 86_400
_STEPS = (60, 300, 900, _HOUR, 3 * _HOUR, 12 * _HOUR, _DAY, 7 * _DAY)
_MOST_BARS = 48
_FAST_SECONDS = 1.5
_FAST_SHARE_OF_MEDIAN = 1 / 3
_SUSPECT_FAILURES, _SUSPECT_SHARE = 3, 0.25

_ACCEPTED = tasks.c.state == TaskState.ACCEPTED
_REJECTED = tasks.c.state == TaskState.REJECTED


def _total(value: ColumnElement[Any], where: ColumnElement[bool]) -> ColumnElement[Any]:
    return func.coalesce(func.sum(value).filter(where), 0)


@dataclass(frozen=True)
class Activity:
    acceptance: float | None
    """The share of the graded tasks whose checks were right, late ones included."""
    per_hour: float
    """The rate of accepted judgments in the last hour; if that was quiet, in the last day."""
    hours_left: float | None
    start: float
    step: int
    bars: Sequence[tuple[int, int]]
    """The accepted and the rejected judgments in each `step` seconds from `start`."""


def activity(connection: Connection, campaign: Campaign, now: float) -> Activity | None:
    """How the work has gone over time, or None if no task has come back."""
    when = tasks.c.submitted_at
    own = (tasks.c.campaign_id == campaign.id, when.is_not(None))
    first = connection.scalar(select(func.min(when)).where(*own))
    if first is None:
        return None
    last = connection.scalar(select(func.max(when)).where(*own))
    step = next((s for s in _STEPS if (last - first) / s < _MOST_BARS), _STEPS[-1])
    start = first // step * step
    size = tasks.c.size
    bar = ((when - start).cast(Integer) // step).label("bar")
    rows = connection.execute(
        select(
            bar,
            _total(size, _ACCEPTED).label("accepted"),
            _total(size, _REJECTED).label("rejected"),
            _total(size, _ACCEPTED & (when > now - _HOUR)).label("hour"),
            _total(size, _ACCEPTED & (when > now - _DAY)).label("day"),
            func.count().filter(~_REJECTED).label("passed"),
            func.count().filter(_REJECTED).label("failed"),
        )
        .where(*own, NOT_DISCARDED)
        .group_by("bar")
    ).all()
    bars = {row.bar: (row.accepted, row.rejected) for row in rows}
    passed, failed = sum(row.passed for row in rows), sum(row.failed for row in rows)
    hour, day = sum(row.hour for row in rows), sum(row.day for row in rows)
    per_hour = (hour or day) * _HOUR / min(max(now - first, 60), _HOUR if hour else _DAY)
    needed = _judgments_left(connection, campaign)
    return Activity(
        acceptance=passed / (passed + failed) if passed + failed else None,
        per_hour=per_hour,
        hours_left=0 if not needed else needed / per_hour if per_hour else None,
        start=start,
        step=step,
        bars=[bars.get(index, (0, 0)) for index in range(max(bars, default=0) + 1)],
    )


def _judgments_left(connection: Connection, campaign: Campaign) -> int:
    if budget := spending(connection, campaign):
        return budget.left
    needed = select(func.sum(items.c.needed)).where(items.c.campaign_id == campaign.id)
    return connection.scalar(needed.where(AWAITS_WORKERS)) or 0


def concord(kind: TaskKind, votes: Mapping[str, int]) -> str:
    """`unanimous`, `split` (a majority and dissent) or `tied`."""
    if not (label := majority(kind, votes)):
        return "tied"
    return "unanimous" if label_votes(kind, votes)[label] == sum(votes.values()) else "split"


def concord_counts(
    kind: TaskKind, tallies: Sequence[tuple[Mapping[str, int], int]]
) -> dict[str, int]:
    """How many of the items with two or more votes have each `concord`."""
    counts = dict.fromkeys(("unanimous", "split", "tied"), 0)
    for votes, times in tallies:
        if sum(votes.values()) > 1:
            counts[concord(kind, votes)] += times
    return counts


def check_records(connection: Connection, campaign: Campaign) -> dict[int, tuple[int, int]]:
    """How many checks each worker passed, and how many they met."""
    own = select(workers.c.id).where(workers.c.campaign_id == campaign.id)
    graded = connection.execute(
        select(check_answers.c.worker_id, func.count().filter(check_answers.c.passed), func.count())
        .where(check_answers.c.worker_id.in_(own))
        .group_by(check_answers.c.worker_id)
    )
    return {worker: (passed, met) for worker, passed, met in graded}


@dataclass(frozen=True)
class WorkerRow:
    id: int
    name: str
    accepted: int
    rejected: int
    passed: int
    met: int
    """How many checks they met, of which they `passed` some."""
    agreement: float | None
    speed: float | None
    """Seconds a question."""
    flags: Sequence[str]

    @property
    def checks(self) -> float | None:
        return self.passed / self.met if self.met else None


def worker_table(
    connection: Connection, campaign: Campaign, agreement: Mapping[int, float]
) -> list[WorkerRow]:
    """A row for each worker, in the order of joining. `agreement` is the crowd report's."""
    timed = tasks.c.seconds.is_not(None)
    work = connection.execute(
        select(
            tasks.c.worker_id,
            func.count().filter(_ACCEPTED).label("accepted"),
            func.count().filter(_REJECTED).label("rejected"),
            func.count().filter(tasks.c.marked_for_review).label("marked"),
            (func.sum(tasks.c.seconds) / func.sum(tasks.c.questions).filter(timed)).label("speed"),
        )
        .where(tasks.c.campaign_id == campaign.id)
        .group_by(tasks.c.worker_id)
    )
    done = {row.worker_id: row._asdict() for row in work}
    results = check_records(connection, campaign)
    speeds = [row["speed"] for row in done.values() if row["speed"] is not None]
    too_fast = max(_FAST_SECONDS, _FAST_SHARE_OF_MEDIAN * median(speeds or [0]))
    shared = shared_identities(connection, campaign.id)
    idle = {"accepted": 0, "rejected": 0, "marked": 0, "speed": None}
    rows = []
    everyone = select(workers, WORKER_NAME).where(workers.c.campaign_id == campaign.id)
    for worker in connection.execute(everyone.order_by(workers.c.id)):
        row = done.get(worker.id, idle)
        passed, met = results.get(worker.id, (0, 0))
        flags = {
            "discarded": worker.discarded,
            "blocked": worker.blocked,
            "review": row["marked"],
            "fast": row["speed"] is not None and row["speed"] < too_fast,
            "browser": shared.get(worker.id) == "browser",
            "device": shared.get(worker.id) == "device",
        }
        rows.append(
            WorkerRow(
                id=worker.id,
                name=worker.name,
                accepted=row["accepted"],
                rejected=row["rejected"],
                passed=passed,
                met=met,
                agreement=agreement.get(worker.id),
                speed=row["speed"],
                flags=[flag for flag, raised in flags.items() if raised],
            )
        )
    return rows


def check_table(
    connection: Connection, campaign: Campaign, results: Mapping[int, CheckResult]
) -> list[dict[str, Any]]:
    """A row for each check, the suspect ones first. `results` are the crowd report's."""
    rows = []
    own = select(checks).where(checks.c.campaign_id == campaign.id).order_by(checks.c.id)
    for check in connection.execute(own):
        result = results.get(check.id, CheckResult())
        share = result.good_failed / max(result.good_met, 1)
        suspect = result.good_failed >= _SUSPECT_FAILURES and share >= _SUSPECT_SHARE
        rows.append(check._asdict() | {"result": result, "share": share, "suspect": suspect})
    return sorted(rows, key=lambda row: (row["retired"], not row["suspect"], -row["share"]))
