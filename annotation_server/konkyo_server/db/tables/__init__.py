"""The schema. Times are seconds since the epoch. A change here needs a migration."""

from konkyo_server.db.tables import accounts, adjudication, campaigns, crowd, release, suggestions
from konkyo_server.db.tables.columns import metadata

# Importing each module is what puts its tables in `metadata`.
__all__ = ["accounts", "adjudication", "campaigns", "crowd", "metadata", "release", "suggestions"]
