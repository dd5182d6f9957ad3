"""The schema, its migrations, and transactions."""

from konkyo_server.db.engine import has_database, reading, writing
from konkyo_server.db.upgrade import existing, opened

__all__ = ["existing", "has_database", "opened", "reading", "writing"]
