"""Tells when nobody who is present can take what a campaign has left, and what to do then."""

import time
from collections.abc import Sequence
from dataclasses import dataclass
from typing import Any

from sqlalchemy import Connection, Row, exists, func, select

from konkyo_corpus.errors import Message
from konkyo_corpus.project import Project
from konkyo_server.db import existing, has_database, reading
from konkyo_server.db.tables.campaigns import items
from konkyo_server.db.tables.crowd import TASK_IS_OPEN, tasks, workers
from konkyo_server.services.campaigns.states import AWAITS_WORKERS
from konkyo_server.services.campaigns.store import Campaign, list_campaigns
from konkyo_server.services.crowd.leasing import personal_obstacle
from konkyo_server.services.crowd.pool import has_work_for


@dataclass(frozen=True)
class Stall:
    reason: str
    """`cap_reached`, `blocked`, `people` or `idle`."""
    items: int
    """Those that still await workers."""
    message: Message
    """The cause, and what to do."""


def stall_of(connection: Connection, campaign: Campaign, now: float) -> Stall | None:
    """Why an open campaign is not moving; None if it is, or has had no worker yet.

    A worker is present for one task's time after they joined or handed in.
    """
    own = tasks.c.campaign_id == campaign.id
    under_way = exists().where(own, TASK_IS_OPEN, tasks.c.expires_at >= now)
    if campaign.paused or campaign.simulated or connection.scalar(select(under_way)):
        return None
    since = now - 60 * campaign.rules.lease_minutes
    lately = select(tasks.c.worker_id).where(own, tasks.c.submitted_at >= since)
    present = ((workers.c.joined_at >= since) | workers.c.id.in_(lately)).label("present")
    record = workers.c["person", "last_item", "blocked", "tasks_given", "return_code"]
    everyone = select(*record, present).filter_by(campaign_id=campaign.id)
    known: Sequence[Any] = connection.execute(everyone).all()
    if not known:
        return None
    awaiting = select(func.count(), func.max(items.c.needed)).where(AWAITS_WORKERS)
    left, needed = connection.execute(awaiting.filter_by(campaign_id=campaign.id)).one()
    if not left:
        return None
    # Whoever joined and took no task has shown no sign of working, once others have.
    known = [worker for worker in known if worker.return_code] or known

    def obstacle(worker: Row[Any]) -> str | None:
        if not has_work_for(connection, campaign, worker.person, worker.last_item, now):
            return "people"
        return personal_obstacle(campaign, worker)

    here = [worker for worker in known if worker.present]
    found = set()
    for worker in here or known:
        if not (reason := obstacle(worker)):
            return None if here else _stall("idle", campaign, left, needed)
        found.add(reason)
    return _stall(
        min(found, key=("cap_reached", "blocked", "people").index), campaign, left, needed
    )


def campaign_stalls(project: Project) -> dict[str, Stall]:
    """The stalled campaigns of a project, by name."""
    if not has_database(project):
        return {}
    with existing(project) as engine, reading(engine) as connection:
        stalls = {c.name: stall_of(connection, c, time.time()) for c in list_campaigns(connection)}
    return {name: stall for name, stall in stalls.items() if stall}


def _stall(reason: str, campaign: Campaign, left: int, needed: int) -> Stall:
    advice = {
        "cap_reached": Message(
            "The workers who could take them have reached the limit of {limit:,} tasks. "
            "Raise it under Settings, or invite more people.",
            limit=campaign.rules.max_tasks,
        ),
        "blocked": Message(
            "The workers present have answered them or are blocked. "
            "Invite at least {count} more, or unblock a worker.",
            count=needed,
        ),
        "people": Message(
            "Every worker present has answered them already. Invite at least {count} more.",
            count=needed,
        ),
        "idle": Message("Nobody is working now. Ask your workers back, or invite more people."),
    }[reason]
    message = Message("Stalled, with {items:,} items left. {advice}", items=left, advice=advice)
    return Stall(reason, left, message)
