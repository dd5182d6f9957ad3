"""The schema, its migrations, and transactions."""

from konkyo_server.db.engine import reading, writing
from konkyo_server.db.upgrade import open_database, opened

__all__ = ["open_database", "opened", "reading", "writing"]
