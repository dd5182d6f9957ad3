"""A text's source and terms stand apart from the labels' licence, and JRTE's two votings too."""

import sqlalchemy as sa
from alembic import op

revision = "0005"
down_revision = "0004"


def upgrade() -> None:
    op.add_column("campaigns", sa.Column("text_source", sa.Text()))
    op.add_column("campaigns", sa.Column("text_terms", sa.Text()))
    op.add_column("items", sa.Column("token_voters", sa.Text()))
