"""Workers as persons with a record, items that they may redo, and answers that wait."""

import json

import sqlalchemy as sa
from alembic import op

from konkyo_corpus.worker_ids import id_key

revision = "0006"
down_revision = "0005"

_COUNTS = (("workers", "proof"), ("workers", "doubt"), ("tasks", "size"))
_TEXTS = (("address", ""), ("person", ""), ("last_answers", "[]"))
_OPTIONAL = (
    ("workers", "id_key"),
    ("tasks", "uncounted"),
    ("tasks", "claim"),
    ("items", "companions"),
)


def upgrade() -> None:
    for table, name in _COUNTS:
        op.add_column(table, sa.Column(name, sa.Integer(), nullable=False, server_default="0"))
    for name, default in _TEXTS:
        op.add_column("workers", sa.Column(name, sa.Text(), nullable=False, server_default=default))
    for table, name in _OPTIONAL:
        op.add_column(table, sa.Column(name, sa.Text()))
    op.add_column(
        "assignments",
        sa.Column("returned", sa.Boolean(), nullable=False, server_default=sa.false()),
    )
    op.create_table(
        "addresses",
        sa.Column("address", sa.Text(), nullable=False),
        sa.Column("doubt", sa.Integer(), nullable=False),
        sa.PrimaryKeyConstraint("address", name="pk_addresses"),
    )
    op.create_table(
        "heartbeats",
        sa.Column("id", sa.Integer(), nullable=False),
        sa.Column("ballast", sa.LargeBinary(), nullable=False),
        sa.PrimaryKeyConstraint("id", name="pk_heartbeats"),
    )
    _fill_workers()
    _fill_tasks()
    op.create_index("ix_workers_person", "workers", ["person"])
    op.create_index("ix_workers_campaign_id_id_key", "workers", ["campaign_id", "id_key"])
    _allow_second_answers()
    op.create_index("ix_judgments_task_id", "judgments", ["task_id"])


def _fill_workers() -> None:
    op.execute("UPDATE workers SET address = device, person = pseudonym")
    database = op.get_bind()
    named = "SELECT id, platform_id FROM workers WHERE platform_id IS NOT NULL"
    _for_each(
        "UPDATE workers SET id_key = :key WHERE id = :id",
        [{"id": one, "key": id_key(name)} for one, name in database.execute(sa.text(named))],
    )
    scores = (
        "SELECT worker_id, sum(CASE WHEN passed THEN 1 ELSE -2 END) FROM check_answers GROUP BY 1"
    )
    _for_each(
        "UPDATE workers SET proof = :proof WHERE id = :id",
        [{"id": one, "proof": max(score, 0)} for one, score in database.execute(sa.text(scores))],
    )


def _fill_tasks() -> None:
    op.execute("UPDATE tasks SET size = (length(layout) - length(replace(layout, 'item', ''))) / 4")
    lost = "SELECT worker_id, layout FROM tasks WHERE state IN ('rejected', 'expired', 'late')"
    _for_each(
        "UPDATE assignments SET returned = true WHERE worker_id = :worker AND item_id = :item",
        [
            {"worker": worker, "item": item}
            for worker, layout in op.get_bind().execute(sa.text(lost))
            for source, item in json.loads(layout)
            if source == "item"
        ],
    )


def _for_each(statement: str, rows: list[dict[str, object]]) -> None:
    if rows:
        op.get_bind().execute(sa.text(statement), rows)


def _allow_second_answers() -> None:
    with op.batch_alter_table("judgments") as table:
        table.drop_constraint("uq_judgments_item_id_worker_id", type_="unique")
        table.create_unique_constraint(
            "uq_judgments_item_id_worker_id_task_id", ["item_id", "worker_id", "task_id"]
        )
    # SQLite has made the table anew, without the triggers that keep it append-only.
    for change in ("update", "delete") if op.get_bind().dialect.name == "sqlite" else ():
        op.execute(
            f"CREATE TRIGGER judgments_no_{change} BEFORE {change} ON judgments "
            "BEGIN SELECT RAISE(ABORT, 'this table is append-only'); END"
        )
