"""The schema. Times are seconds since the epoch. A change here needs a migration."""

import json
from enum import StrEnum
from typing import Any

from pydantic_core import from_json
from sqlalchemy import (
    Boolean,
    CheckConstraint,
    Column,
    Dialect,
    Double,
    ForeignKey,
    Index,
    Integer,
    MetaData,
    Table,
    Text,
    TypeDecorator,
    UniqueConstraint,
    text,
)


class Json(TypeDecorator[Any]):
    """JSON kept as text, which holds key order and can be grouped by in both databases."""

    impl = Text
    cache_ok = True
    _encode = json.JSONEncoder(ensure_ascii=False, separators=(",", ":")).encode

    def process_bind_param(self, value: Any, dialect: Dialect) -> str | None:
        return None if value is None else self._encode(value)

    def process_result_value(self, value: str | None, dialect: Dialect) -> Any:
        # Quicker than `json` on many short values, and rows share their equal strings.
        return None if value is None else from_json(value)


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


class Hold(StrEnum):
    """Why workers are not given an item."""

    WAITING = "waiting"
    WITHHELD = "withheld"


# As literal SQL, because a database uses a partial index only for a query that repeats its terms.
ITEM_IS_VACANT = text("needed > leased AND hold IS NULL")
TASK_IS_OPEN = text("state = 'open'")
_ITEM_IS_HELD = text("hold IS NOT NULL")

metadata = MetaData(
    naming_convention={
        "pk": "pk_%(table_name)s",
        "fk": "fk_%(table_name)s_%(column_0_name)s",
        "uq": "uq_%(table_name)s_%(column_0_N_name)s",
        "ix": "ix_%(table_name)s_%(column_0_N_name)s",
        "ck": "ck_%(table_name)s_%(constraint_name)s",
    }
)


def _id() -> Column[int]:
    return Column("id", Integer, primary_key=True)


def _reference(table: str, **options: Any) -> Column[int]:
    name = f"{table.removesuffix('s')}_id"
    return Column(name, ForeignKey(f"{table}.id"), nullable=False, **options)


def _required(name: str, kind: Any, default: Any = None, **options: Any) -> Column[Any]:
    return Column(name, kind, nullable=False, default=default, **options)


def _content() -> list[Column[Any]]:
    sentences = [_required(name, Text, "") for name in ("premise", "hypothesis", "text")]
    return [_required("key", Text), *sentences, _required("tokens", Json, ())]


campaigns = Table(
    "campaigns",
    metadata,
    _id(),
    _required("name", Text, unique=True),
    _required("kind", Text),
    _required("created_at", Double),
    _required("rules", Json),
    _required("texts", Json, {}),
    # Goes up with every change to the campaign or its checks, so that a server may cache both.
    _required("revision", Integer, 0),
    _required("paused", Boolean, False),
    _required("simulated", Boolean, False),
    Column("invite", Text, unique=True),
    # An imported campaign has a source in place of an invitation.
    Column("source_file", Text),
    Column("source_layout", Text),
    Column("source_digest", Text),
    Column("licence", Text),
)

items = Table(
    "items",
    metadata,
    # Items go out in the order of `id`, which is shuffled. `position` is the file's order.
    _id(),
    _reference("campaigns"),
    _required("position", Integer),
    *_content(),
    Column("split", Text),
    Column("extra", Json),
    Column("hold", Text),
    # The judgments still wanted, and how many of those are out in open tasks.
    _required("needed", Integer, 0),
    _required("leased", Integer, 0),
    _required("finished", Boolean, False),
    # Tallies of the judgments that count. `majority` is set once finished, unless tied.
    Column("votes", Json),
    Column("token_votes", Json),
    Column("vote_rounds", Json),
    Column("majority", Text),
    # The author's decision now in force.
    Column("decision_id", Integer),
    Column("label", Text),
    Column("excluded", Text),
    UniqueConstraint("campaign_id", "key"),
    UniqueConstraint("campaign_id", "position"),
    CheckConstraint("needed >= 0 AND leased >= 0", name="counts"),
    Index("ix_items_overview", "campaign_id", "finished", "majority", "label", "excluded", "votes"),
    Index(
        "ix_items_vacant",
        "campaign_id",
        "id",
        sqlite_where=ITEM_IS_VACANT,
        postgresql_where=ITEM_IS_VACANT,
    ),
    Index(None, "campaign_id", "hold", sqlite_where=_ITEM_IS_HELD, postgresql_where=_ITEM_IS_HELD),
)

checks = Table(
    "checks",
    metadata,
    _id(),
    _reference("campaigns", index=True),
    *_content(),
    _required("label", Text),
    _required("rationale", Json, ()),
    _required("retired", Boolean, False),
)

workers = Table(
    "workers",
    metadata,
    _id(),
    _reference("campaigns"),
    Column("platform_id", Text),
    _required("pseudonym", Text),
    _required("joined_at", Double),
    # A keyed hash of the address and the browser's make, to flag shared identities.
    _required("device", Text),
    Column("return_code", Text),
    # Why the worker is blocked: "checks" or "author".
    Column("blocked", Text),
    _required("discarded", Boolean, False),
    _required("tasks_given", Integer, 0),
    # Whether each of the last few tasks passed, oldest first.
    _required("recent", Json, ()),
    # The ids of the checks met, the least recent first.
    _required("checks_met", Json, ()),
    # The highest item id given so far.
    _required("last_item", Integer, 0),
    UniqueConstraint("campaign_id", "platform_id"),
)

worker_sessions = Table(
    "worker_sessions",
    metadata,
    Column("browser", Text, primary_key=True),
    _reference("workers", primary_key=True, index=True),
    Column("submission", Text),
)

tasks = Table(
    "tasks",
    metadata,
    _id(),
    _reference("campaigns"),
    _reference("workers"),
    _required("token", Text, unique=True),
    _required("state", Text),
    # In the order shown: ["item", id] or ["check", id].
    _required("layout", Json),
    _required("questions", Integer),
    Column("submission", Text),
    _required("issued_at", Double),
    _required("expires_at", Double),
    Column("submitted_at", Double),
    Column("seconds", Double),
    Column("code", Text, unique=True),
    _required("marked_for_review", Boolean, False),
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
    _reference("workers", primary_key=True),
    _reference("items", primary_key=True),
    sqlite_with_rowid=False,
)


def _answer() -> list[Column[Any]]:
    return [
        _required("label", Text),
        _required("tokens", Json),
        Column("seconds", Double),
    ]


judgments = Table(
    "judgments",
    metadata,
    _id(),
    _reference("items"),
    _reference("workers"),
    _reference("tasks"),
    *_answer(),
    UniqueConstraint("item_id", "worker_id"),
)

check_answers = Table(
    "check_answers",
    metadata,
    _reference("tasks", primary_key=True),
    _reference("checks", primary_key=True),
    _reference("workers"),
    *_answer(),
    _required("passed", Boolean),
)

COUNTED_JUDGMENTS = judgments.join(
    tasks, (tasks.c.id == judgments.c.task_id) & (tasks.c.state == TaskState.ACCEPTED)
)
"""What to select from for the judgments that count: those of accepted tasks."""

decisions = Table(
    "decisions",
    metadata,
    _id(),
    _reference("campaigns"),
    _reference("items", index=True),
    _required("author", Text),
    _required("created_at", Double),
    _required("action", Text),
    Column("label", Text),
    Column("rationale", Json),
    Column("reason", Text),
    Column("note", Text),
    Column("batch", Text, index=True),
    Column("previous_id", Integer),
    Index(None, "campaign_id", "id"),
)

splits = Table("splits", metadata, Column("key", Text, primary_key=True), _required("split", Text))

authors = Table(
    "authors",
    metadata,
    _id(),
    _required("name", Text, unique=True),
    _required("password_hash", Text),
)

# Both tables below hold a token's hash, never the token.
author_sessions = Table(
    "author_sessions",
    metadata,
    Column("token", Text, primary_key=True),
    _reference("authors"),
    _required("expires_at", Double),
)

setup_links = Table(
    "setup_links",
    metadata,
    Column("token", Text, primary_key=True),
    # The account whose password the link sets. Without one, it makes the first account.
    Column("name", Text),
    _required("expires_at", Double),
)
