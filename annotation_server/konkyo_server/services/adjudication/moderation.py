"""What an author can do about a worker: block, unblock, keep or discard."""

import time
from collections import defaultdict
from typing import Literal

from sqlalchemy import Connection, Engine, delete, insert, select, update

from konkyo_corpus.grading import Answer
from konkyo_server.db import writing
from konkyo_server.db.tables.adjudication import discards
from konkyo_server.db.tables.campaigns import items
from konkyo_server.db.tables.crowd import (
    COUNTED_JUDGMENTS,
    TaskState,
    assignments,
    judgments,
    tasks,
)
from konkyo_server.services.adjudication.history import withdraw_acceptances
from konkyo_server.services.campaigns.budget import keep_open
from konkyo_server.services.campaigns.store import Campaign
from konkyo_server.services.campaigns.tallies import SAVE_TALLY, tally
from konkyo_server.services.crowd.persons import SAVE_WORKER
from konkyo_server.services.crowd.workers import block, find_worker, unblock

Action = Literal["block", "unblock", "keep", "discard"]


def moderate(engine: Engine, campaign: Campaign, worker_id: int, action: Action) -> None:
    """Block or unblock a worker, or `keep` or `discard` their accepted answers.

    A discard blocks them too, reopens their items, and cannot be undone.
    """
    with writing(engine) as connection:
        worker = find_worker(connection, campaign, worker_id)
        if action in ("block", "discard"):
            block(connection, worker_id, worker.blocked or "author")
        if action == "unblock":
            unblock(connection, worker_id)
        if action in ("keep", "discard"):
            theirs = update(tasks).filter_by(worker_id=worker_id)
            connection.execute(theirs.values(marked_for_review=False))
        if action == "discard":
            _discard(connection, campaign, worker_id)


def _discard(connection: Connection, campaign: Campaign, worker_id: int) -> None:
    connection.execute(SAVE_WORKER, {"worker": worker_id, "discarded": True})
    connection.execute(delete(discards).filter_by(worker_id=worker_id))
    connection.execute(insert(discards), {"worker_id": worker_id, "discarded_at": time.time()})
    passed = tasks.c.state.in_((TaskState.ACCEPTED, TaskState.UNCONFIRMED, TaskState.LATE))
    theirs = update(tasks).where(tasks.c.worker_id == worker_id, passed)
    connection.execute(theirs.values(state=TaskState.DISCARDED))
    touched = select(assignments.c.item_id).filter_by(worker_id=worker_id, returned=False)
    if not (rows := connection.execute(select(items).where(items.c.id.in_(touched))).all()):
        return
    left = select(judgments).select_from(COUNTED_JUDGMENTS).where(judgments.c.item_id.in_(touched))
    answers = defaultdict(list)
    for row in connection.execute(left):
        answers[row.item_id].append(Answer(row.label, row.tokens))
    connection.execute(
        SAVE_TALLY, [tally(campaign, row, answers[row.id], afresh=True) for row in rows]
    )
    withdraw_acceptances(connection, campaign)
    keep_open(connection, campaign)
