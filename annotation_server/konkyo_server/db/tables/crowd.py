"""Workers, their tasks and their answers."""

import secrets
from enum import StrEnum
from typing import Any

from sqlalchemy import (
    Boolean,
    Column,
    Double,
    Index,
    Integer,
    LargeBinary,
    Table,
    Text,
    UniqueConstraint,
    text,
)

from konkyo_server.db.tables.columns import Json, metadata, primary_id, reference, required


class TaskState(StrEnum):
    OPEN = "open"
    ACCEPTED = "accepted"
    """The only state whose judgments count."""
    REJECTED = "rejected"
    EXPIRED = "expired"
    """Taken back unanswered, so that others could have its items."""
    LATE = "late"
    """Answered with the checks right, once all of its items had gone to others."""
    UNCONFIRMED = "unconfirmed"
    """Not rejected, but from a worker in doubt. It counts once their further work clears them."""
    DISCARDED = "discarded"
    """Accepted, until an author discarded the worker's answers."""


TASK_IS_OPEN = text("state = 'open'")

workers = Table(
    "workers",
    metadata,
    primary_id(),
    reference("campaigns"),
    Column("platform_id", Text),
    # The id in the form in which ids are compared.
    Column("id_key", Text),
    required("pseudonym", Text),
    required("joined_at", Double),
    # Keyed hashes of the address, and of the address with the browser's make.
    required("address", Text, ""),
    required("device", Text),
    Column("return_code", Text),
    required("discarded", Boolean, False),
    # Workers who have shared a browser are one person, and have the columns below in common.
    required("person", Text, lambda: secrets.token_hex(8), index=True),
    # Why the worker is blocked: "checks", "echoes" or "author".
    Column("blocked", Text),
    required("tasks_given", Integer, 0),
    # Whether each of the last few tasks passed, oldest first.
    required("recent", Json, ()),
    # The ids of the checks met, the least recent first.
    required("checks_met", Json, ()),
    # The highest item id given so far.
    required("last_item", Integer, 0),
    # See `konkyo_corpus.screening` for these two.
    required("proof", Integer, 0),
    required("doubt", Integer, 0),
    # The last task's answers, each [item, label, tokens], from which echoes are taken.
    required("last_answers", Json, ()),
    UniqueConstraint("campaign_id", "platform_id"),
    Index(None, "campaign_id", "id_key"),
)

# The addresses whose newcomers have lately failed, by `workers.address`.
addresses = Table(
    "addresses", metadata, Column("address", Text, primary_key=True), required("doubt", Integer)
)

worker_sessions = Table(
    "worker_sessions",
    metadata,
    Column("browser", Text, primary_key=True),
    reference("workers", primary_key=True, index=True),
    Column("submission", Text),
)

tasks = Table(
    "tasks",
    metadata,
    primary_id(),
    reference("campaigns"),
    reference("workers"),
    required("token", Text, unique=True),
    required("state", Text),
    # In the order shown: ["item", id], ["check", id] or ["echo", an item's id].
    required("layout", Json),
    required("questions", Integer),
    # How many items it asked; once accepted, how many of its answers count.
    required("size", Integer, 0),
    # The answers that do not count, or not yet, each [item, label, tokens, seconds].
    Column("uncounted", Json),
    Column("submission", Text),
    required("issued_at", Double),
    required("expires_at", Double),
    Column("submitted_at", Double),
    Column("seconds", Double),
    Column("code", Text, unique=True),
    required("marked_for_review", Boolean, False),
    # The platform's result file that has claimed the task's pay.
    Column("claim", Json),
    Index(None, "campaign_id", "submitted_at"),
    Index(None, "worker_id", "submission"),
    Index(
        None, "campaign_id", "expires_at", sqlite_where=TASK_IS_OPEN, postgresql_where=TASK_IS_OPEN
    ),
    Index(
        "ix_tasks_open",
        "worker_id",
        unique=True,
        sqlite_where=TASK_IS_OPEN,
        postgresql_where=TASK_IS_OPEN,
    ),
)

assignments = Table(
    "assignments",
    metadata,
    reference("workers", primary_key=True),
    reference("items", primary_key=True),
    # The item went back to the pool with no answer of this worker's counted.
    required("returned", Boolean, False),
    sqlite_with_rowid=False,
)


def _answer() -> list[Column[Any]]:
    return [
        required("label", Text),
        required("tokens", Json),
        Column("seconds", Double),
    ]


judgments = Table(
    "judgments",
    metadata,
    primary_id(),
    reference("items"),
    reference("workers"),
    reference("tasks", index=True),
    *_answer(),
    UniqueConstraint("item_id", "worker_id", "task_id"),
)

check_answers = Table(
    "check_answers",
    metadata,
    reference("tasks", primary_key=True),
    reference("checks", primary_key=True),
    reference("workers"),
    *_answer(),
    required("passed", Boolean),
)

# What the health check writes, to learn whether anything can be written.
heartbeats = Table("heartbeats", metadata, primary_id(), required("ballast", LargeBinary))

COUNTED_JUDGMENTS = judgments.join(
    tasks, (tasks.c.id == judgments.c.task_id) & (tasks.c.state == TaskState.ACCEPTED)
)
"""What to select from for the judgments that count: those of accepted tasks."""
