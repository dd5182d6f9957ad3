"""Models' suggestions and sentence vectors, and what a budget keeps of each item."""

import sqlalchemy as sa
from alembic import op

revision = "0003"
down_revision = "0002"


def upgrade() -> None:
    op.create_table(
        "suggestions",
        sa.Column("item_id", sa.Integer(), nullable=False),
        sa.Column("model", sa.Text(), nullable=False),
        sa.Column("fingerprint", sa.Text(), nullable=False),
        sa.Column("created_at", sa.Double(), nullable=False),
        sa.Column("label", sa.Text()),
        sa.Column("probabilities", sa.Text()),
        sa.Column("rationale", sa.Text()),
        sa.ForeignKeyConstraint(["item_id"], ["items.id"], name="fk_suggestions_item_id"),
        sa.PrimaryKeyConstraint("item_id", "model", name="pk_suggestions"),
    )
    op.create_index("ix_suggestions_created_at", "suggestions", ["created_at"])
    op.create_table(
        "item_vectors",
        sa.Column("item_id", sa.Integer(), nullable=False),
        sa.Column("encoder", sa.Text(), nullable=False),
        sa.Column("vector", sa.LargeBinary(), nullable=False),
        sa.ForeignKeyConstraint(["item_id"], ["items.id"], name="fk_item_vectors_item_id"),
        sa.PrimaryKeyConstraint("item_id", name="pk_item_vectors"),
    )
    op.add_column("items", sa.Column("reserved", sa.Integer()))
    op.add_column("items", sa.Column("prior", sa.Text()))
    op.add_column("items", sa.Column("probability", sa.Double()))
    op.add_column("items", sa.Column("priority", sa.Double()))
    op.add_column("items", sa.Column("unfitted", sa.Boolean()))
    for name, columns, condition in (
        ("ix_items_priority", ["campaign_id", "priority", "id"], "priority IS NOT NULL"),
        ("ix_items_unfitted", ["campaign_id"], "unfitted IS NOT NULL"),
    ):
        where = sa.text(condition)
        op.create_index(name, "items", columns, sqlite_where=where, postgresql_where=where)
