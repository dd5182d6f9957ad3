"""What releases have fixed for good."""

from sqlalchemy import (
    Column,
    Table,
    Text,
)

from konkyo_server.db.tables.columns import metadata, required

splits = Table("splits", metadata, Column("key", Text, primary_key=True), required("split", Text))
