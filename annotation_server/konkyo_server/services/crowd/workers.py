"""A worker's record as an author sees it, and blocking."""

import time
from typing import Any

from sqlalchemy import Connection, Engine, Row, func, select, update

from konkyo_corpus.screening import FULL_PROOF
from konkyo_server.db import writing
from konkyo_server.db.tables.campaigns import checks
from konkyo_server.db.tables.crowd import TASK_IS_OPEN, TaskState, check_answers, tasks, workers
from konkyo_server.services.campaigns.store import Campaign, revise_campaign
from konkyo_server.services.crowd.counting import confirm_tasks
from konkyo_server.services.crowd.persons import IDS_OF_PERSON, SAVE_RECORD
from konkyo_server.services.crowd.pool import expire_tasks
from konkyo_server.services.errors import NotFound

WORKER_NAME = func.coalesce(workers.c.platform_id, workers.c.pseudonym).label("name")
"""What authors call a worker. Never put it in a release."""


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
    """Stop a person under every id, take back their open task, and mark their work for review."""
    person, theirs = _person(connection, worker_id), tasks.c.worker_id.in_(IDS_OF_PERSON)
    SAVE_RECORD.run(connection, person | {"blocked": reason})
    open_tasks = connection.execute(select(tasks).where(theirs, TASK_IS_OPEN), person)
    expire_tasks(connection, open_tasks.all())
    accepted = update(tasks).where(theirs, tasks.c.state == TaskState.ACCEPTED)
    connection.execute(accepted.values(marked_for_review=True), person)


def unblock(connection: Connection, worker_id: int) -> None:
    """Let a person go on, with their failures forgotten."""
    forgiven: dict[str, Any] = {"blocked": None, "recent": [], "doubt": 0}
    SAVE_RECORD.run(connection, _person(connection, worker_id) | forgiven)


def vouch_for(engine: Engine, campaign: Campaign, worker_id: int) -> None:
    """Clear a person of doubt, and count their unconfirmed tasks wherever places are free."""
    with writing(engine) as connection:
        worker = find_worker(connection, campaign, worker_id)
        cleared = {"who": worker.person, "doubt": 0, "proof": max(worker.proof, FULL_PROOF)}
        SAVE_RECORD.run(connection, cleared)
        confirm_tasks(connection, campaign, worker.person, time.time())
        revise_campaign(connection, campaign)


def _person(connection: Connection, worker_id: int) -> dict[str, Any]:
    return {"who": connection.scalar(select(workers.c.person).filter_by(id=worker_id))}
