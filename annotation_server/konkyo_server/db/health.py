"""Whether the database would take a worker's answers."""

import os

from sqlalchemy import Connection, delete, insert

from konkyo_server.db.tables.crowd import heartbeats

# About what a task writes, since a disk that is full may still have room for one page.
_BALLAST_BYTES = 96 * 1024


def heartbeat(connection: Connection) -> None:
    """A write that changes nothing of the project's."""
    connection.execute(delete(heartbeats))
    connection.execute(insert(heartbeats), {"id": 1, "ballast": os.urandom(_BALLAST_BYTES)})
