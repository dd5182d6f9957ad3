"""The schema, its migrations, and transactions."""

from konkyo_server.db.engine import has_database, is_read_only, reading, writing
from konkyo_server.db.upgrade import existing, opened

__all__ = ["existing", "has_database", "is_read_only", "opened", "reading", "writing"]
