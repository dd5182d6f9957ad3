"""A campaign keeps its wording, and its checks can be drafted."""

import json

import sqlalchemy as sa
from alembic import op

from konkyo_corpus.tasks import BUILT_IN

revision = "0002"
down_revision = "0001"

# 0.2.0's kinds are today's with no domain, but for these questions. Its instruction never to mark
# a whole sentence is not kept, since grading now accepts that for an unrelated pair.
_WORDING = {
    "entailment": {
        "question": {
            "ja": "レビューを踏まえると、次の仮説文は正しいですか？",
            "en": "Going by the review, is this hypothesis correct?",
        }
    },
    "polarity": {
        "question": {
            "ja": "この文は肯定的、中立、否定的のどれですか？",
            "en": "Is this sentence positive, neutral or negative?",
        }
    },
}


def upgrade() -> None:
    op.add_column("campaigns", sa.Column("definition", sa.Text()))
    op.add_column("checks", sa.Column("drafted_by", sa.Text()))
    op.create_table(
        "rejected_drafts",
        sa.Column("item_id", sa.Integer(), nullable=False),
        sa.ForeignKeyConstraint(["item_id"], ["items.id"], name="fk_rejected_drafts_item_id"),
        sa.PrimaryKeyConstraint("item_id", name="pk_rejected_drafts"),
    )
    connection = op.get_bind()
    store = sa.text("UPDATE campaigns SET definition = :definition, texts = :texts WHERE id = :id")
    for row in connection.execute(sa.text("SELECT id, kind, texts FROM campaigns")).all():
        definition = BUILT_IN[row.kind].stored() | _WORDING.get(row.kind, {})
        own = json.loads(row.texts)
        # 0.2.0 showed a text that was written only in English on the Japanese page too.
        texts = {f"{key.partition('.')[0]}.ja": text for key, text in own.items()} | own
        columns = {"definition": json.dumps(definition), "texts": json.dumps(texts)}
        connection.execute(store, columns | {"id": row.id})
