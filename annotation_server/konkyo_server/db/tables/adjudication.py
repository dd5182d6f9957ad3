"""Authors' decisions."""

from sqlalchemy import (
    Column,
    Double,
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
    Index(None, "campaign_id", "id"),
)
