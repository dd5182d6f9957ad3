"""Authors' decisions, on items, on workers and on sentences that may hold personal data."""

from sqlalchemy import (
    Column,
    Double,
    ForeignKey,
    Index,
    Integer,
    Table,
    Text,
)

from konkyo_server.db.tables.columns import Json, metadata, primary_id, reference, required

decisions = Table(
    "decisions",
    metadata,
    primary_id(),
    reference("campaigns"),
    reference("items", index=True),
    required("author", Text),
    required("created_at", Double),
    required("action", Text),
    Column("label", Text),
    Column("rationale", Json),
    Column("reason", Text),
    Column("note", Text),
    Column("batch", Text, index=True),
    Column("previous_id", Integer),
    # For an exclusion as personal data: the names of the columns whose sentences are withheld.
    Column("private", Json),
    # Whose label or exclusion this is, if `author` only added a note to it.
    Column("decided_by", Text),
    # Whose note this is, if one author wrote all of it.
    Column("noted_by", Text),
    Index(None, "campaign_id", "id"),
)

holds = Table(
    "holds",
    metadata,
    primary_id(),
    required("sentence", Text),
    # What the detector, or an author on the page of held sentences, last said.
    Column("ruling", Text),
    # The ids of the items that are excluded for this sentence. It is withheld while there is one.
    Column("exclusions", Json),
    Column("author", Text),
    required("changed_at", Double),
)

# When a worker's answers were last discarded. What they hand in later counts again.
discards = Table(
    "discards",
    metadata,
    Column("worker_id", ForeignKey("workers.id", ondelete="CASCADE"), primary_key=True),
    required("discarded_at", Double),
)
