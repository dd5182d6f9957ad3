"""Backups. One is a SQLite file whichever database it came from, and restores into either."""

import os
from pathlib import Path

from sqlalchemy import Connection, MetaData, delete, func, insert, select
from sqlalchemy.exc import DBAPIError

from konkyo_corpus.atomic import atomic_file
from konkyo_corpus.errors import KonkyoError
from konkyo_corpus.project import Project
from konkyo_server.db.engine import copy_sqlite, reading, sqlite_url, writing
from konkyo_server.db.tables import metadata
from konkyo_server.db.tables.accounts import setup_links
from konkyo_server.db.tables.crowd import heartbeats
from konkyo_server.db.upgrade import existing, opened, opened_at, schema_revision, temporary_copy

_BATCH = 5_000


def back_up(project: Project, path: str | os.PathLike[str]) -> None:
    """Write one moment of the project's database to a new file. A server may be running."""
    path = Path(path)
    if path.exists():
        raise KonkyoError(f"{path} exists already. Name a new file for the backup.")
    with existing(project) as engine:
        if engine.name == "sqlite":
            copy_sqlite(engine, path)
            return
        with (
            atomic_file(path) as draft,
            opened_at(sqlite_url(draft)) as copy,
            writing(copy) as target,
            reading(engine) as source,
        ):
            _copy_rows(source, target)


def restore(project: Project, path: str | os.PathLike[str]) -> None:
    """Load a backup, of this release or an earlier one, into a database that is still empty."""
    # A copy, since an older backup is migrated first.
    with temporary_copy(path) as copy:
        url = sqlite_url(copy)
        try:
            if not schema_revision(url):
                raise KonkyoError(f"{path} is not a konkyo backup.")
            with (
                opened_at(url, keep_old=False) as backup,
                opened(project) as engine,
                reading(backup) as source,
                writing(engine) as target,
            ):
                _make_room(target)
                if engine.name == "sqlite":
                    _copy_within_sqlite(copy, target)
                else:
                    _copy_rows(source, target)
        except DBAPIError as error:
            raise KonkyoError(f"Cannot restore {path}: {error.orig}.") from None


def _make_room(target: Connection) -> None:
    for table in (setup_links, heartbeats):
        target.execute(delete(table))
    if any(target.execute(select(table).limit(1)).first() for table in metadata.sorted_tables):
        raise KonkyoError(
            "The database is not empty, and a restore overwrites nothing. "
            "Restore into a new project folder with -C, or into a new PostgreSQL database."
        )


def _copy_within_sqlite(source: Path, target: Connection) -> None:
    target.exec_driver_sql("ATTACH ? AS backup", (str(source),))
    for table in metadata.sorted_tables:
        rows = select(table.to_metadata(MetaData(), "backup"))
        target.execute(insert(table).from_select(table.c.keys(), rows))


def _copy_rows(source: Connection, target: Connection) -> None:
    for table in metadata.sorted_tables:
        rows = source.execute(select(table).execution_options(yield_per=_BATCH))
        for batch in rows.partitions():
            target.execute(insert(table), [row._asdict() for row in batch])
        if target.engine.name == "postgresql" and "id" in table.c:
            sequence = func.pg_get_serial_sequence(table.name, "id")
            target.execute(select(func.setval(sequence, func.max(table.c.id))))
