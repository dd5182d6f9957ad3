"""Authors' accounts."""

from sqlalchemy import (
    Column,
    Double,
    Table,
    Text,
)

from konkyo_server.db.tables.columns import metadata, primary_id, reference, required

authors = Table(
    "authors",
    metadata,
    primary_id(),
    required("name", Text, unique=True),
    required("password_hash", Text),
)

# Both tables below hold a token's hash, never the token.
author_sessions = Table(
    "author_sessions",
    metadata,
    Column("token", Text, primary_key=True),
    reference("authors"),
    required("expires_at", Double),
)

setup_links = Table(
    "setup_links",
    metadata,
    Column("token", Text, primary_key=True),
    # The account whose password the link sets. Without one, it makes the first account.
    Column("name", Text),
    required("expires_at", Double),
)
