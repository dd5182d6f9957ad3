"""Turns a task's answers into judgments, wherever their items have a place for them."""

from collections.abc import Mapping, Sequence
from typing import Any, NamedTuple

from sqlalchemy import Connection, Row, insert, select

from konkyo_corpus.grading import Answer
from konkyo_server.db.prepared import Prepared
from konkyo_server.db.tables.campaigns import ITEM_IS_VACANT, items
from konkyo_server.db.tables.crowd import TaskState, judgments, tasks
from konkyo_server.services.campaigns.budget import keep_open
from konkyo_server.services.campaigns.store import Campaign
from konkyo_server.services.campaigns.tallies import SAVE_TALLY, TALLIED, tally
from konkyo_server.services.crowd.persons import IDS_OF_PERSON
from konkyo_server.services.crowd.pool import (
    CHOSEN,
    HAS_PLACE,
    SAVE_TASK,
    expire_lapsed,
    reassign,
)

_TALLIES = select(*TALLIED, *items.c["leased", "hold"]).where(CHOSEN)
TALLIES, _SAVE_TALLY = Prepared(_TALLIES), Prepared(SAVE_TALLY)
_FREE = _TALLIES.where(ITEM_IS_VACANT, items.c.excluded.is_(None), ~HAS_PLACE)
_JUDGE = Prepared(insert(judgments).inline())
_UNCONFIRMED = (
    select(tasks)
    .where(tasks.c.worker_id.in_(IDS_OF_PERSON), tasks.c.state == TaskState.UNCONFIRMED)
    .order_by(tasks.c.id)
)


class Given(NamedTuple):
    """An answer to an item, as `tasks.uncounted` holds it."""

    item: int
    label: str
    tokens: Sequence[int]
    seconds: float | None

    @property
    def answer(self) -> Answer:
        return Answer(self.label, tuple(self.tokens))


def count_answers(
    connection: Connection,
    campaign: Campaign,
    task: Row[Any],
    answers: Sequence[Given],
    rows: Mapping[int, Row[Any]],
) -> None:
    """Count answers that have their places. `rows` are of `TALLIES`. An open task's leases end."""
    if not answers:
        return
    source = {"task_id": task.id, "worker_id": task.worker_id}
    judged = [
        source | {"item_id": item, "label": label, "tokens": tokens, "seconds": seconds}
        for item, label, tokens, seconds in answers
    ]
    _JUDGE.run(connection, *judged)
    ended = task.state == TaskState.OPEN
    tallies = [
        tally(campaign, row, [given.answer]) | {"leased": row.leased - ended}
        for given in answers
        for row in [rows[given.item]]
    ]
    _SAVE_TALLY.run(connection, *tallies)
    if campaign.rules.budget:
        keep_open(connection, campaign)


def count_where_free(
    connection: Connection,
    campaign: Campaign,
    task: Row[Any],
    person: str,
    answers: Sequence[Given],
    now: float,
) -> dict[str, Any]:
    """Count a task that holds no leases as far as places are free, and return its new columns."""
    wanted = {"ids": [given.item for given in answers], "who": person}
    if len(connection.execute(_FREE, wanted).all()) < len(answers):
        expire_lapsed(connection, campaign, now)
    rows = {row.id: row for row in connection.execute(_FREE, wanted)}
    if not rows:
        return {"state": TaskState.LATE, "uncounted": answers}
    reassign(connection, task.worker_id, person, list(rows))
    count_answers(connection, campaign, task, [one for one in answers if one.item in rows], rows)
    rest = [given for given in answers if given.item not in rows]
    return {"state": TaskState.ACCEPTED, "size": len(rows), "uncounted": rest or None}


def confirm_tasks(connection: Connection, campaign: Campaign, person: str, now: float) -> None:
    """Count the tasks that have waited for a person to be cleared."""
    for task in connection.execute(_UNCONFIRMED, {"who": person}).all():
        answers = [Given(*given) for given in task.uncounted]
        outcome = count_where_free(connection, campaign, task, person, answers, now)
        SAVE_TASK.run(connection, {"task": task.id} | outcome)
