"""Workers, their tasks and their answers."""

from enum import StrEnum
from typing import Any

from sqlalchemy import (
    Boolean,
    Column,
    Double,
    Index,
    Integer,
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
    """Answered with the checks right after it had expired."""
    DISCARDED = "discarded"
    """Accepted, until an author discarded the worker's answers."""


TASK_IS_OPEN = text("state = 'open'")

workers = Table(
    "workers",
    metadata,
    primary_id(),
    reference("campaigns"),
    Column("platform_id", Text),
    required("pseudonym", Text),
    required("joined_at", Double),
    # A keyed hash of the address and the browser's make, to flag shared identities.
    required("device", Text),
    Column("return_code", Text),
    # Why the worker is blocked: "checks" or "author".
    Column("blocked", Text),
    required("discarded", Boolean, False),
    required("tasks_given", Integer, 0),
    # Whether each of the last few tasks passed, oldest first.
    required("recent", Json, ()),
    # The ids of the checks met, the least recent first.
    required("checks_met", Json, ()),
    # The highest item id given so far.
    required("last_item", Integer, 0),
    UniqueConstraint("campaign_id", "platform_id"),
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
    # In the order shown: ["item", id] or ["check", id].
    required("layout", Json),
    required("questions", Integer),
    Column("submission", Text),
    required("issued_at", Double),
    required("expires_at", Double),
    Column("submitted_at", Double),
    Column("seconds", Double),
    Column("code", Text, unique=True),
    required("marked_for_review", Boolean, False),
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
    reference("tasks"),
    *_answer(),
    UniqueConstraint("item_id", "worker_id"),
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

COUNTED_JUDGMENTS = judgments.join(
    tasks, (tasks.c.id == judgments.c.task_id) & (tasks.c.state == TaskState.ACCEPTED)
)
"""What to select from for the judgments that count: those of accepted tasks."""
