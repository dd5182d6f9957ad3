"""Copies of the database, as SQLite files."""

from pathlib import Path

from sqlalchemy import Engine

from konkyo_corpus.atomic import atomic_file


def back_up(engine: Engine, path: Path) -> None:
    """Write one moment of the database to `path`."""
    with atomic_file(path) as draft, engine.connect() as connection:
        draft.touch(mode=0o600)
        connection.exec_driver_sql("VACUUM INTO ?", (str(draft),))
