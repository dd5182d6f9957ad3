"""Connections to SQLite or PostgreSQL, and the two kinds of transaction."""

import os
import sqlite3
import threading
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path
from weakref import WeakKeyDictionary

from sqlalchemy import URL, Connection, Engine, create_engine, event, make_url
from sqlalchemy.exc import ArgumentError, OperationalError

from konkyo_corpus.atomic import atomic_file
from konkyo_corpus.errors import KonkyoError
from konkyo_corpus.project import Project

URL_VARIABLE = "KONKYO_DATABASE_URL"
WAIT_SECONDS = 120
"""How long a command waits for its turn to write."""
_WRITE_LOCK_KEY = int.from_bytes(b"konkyo")
_turns: WeakKeyDictionary[Engine, threading.Lock] = WeakKeyDictionary()
_read_only: WeakKeyDictionary[Engine, Path] = WeakKeyDictionary()


def sqlite_url(path: Path) -> URL:
    return URL.create("sqlite", database=str(path))


def database_url(project: Project) -> URL:
    """`KONKYO_DATABASE_URL` if it is set, else the project's SQLite file."""
    if not (given := os.environ.get(URL_VARIABLE)):
        return sqlite_url(project.database)
    try:
        url = make_url(given)
        if url.get_backend_name() in ("postgres", "postgresql"):
            return url.set(drivername="postgresql+psycopg")
    except (ArgumentError, ValueError):
        pass
    # The value is left out of the message because it may hold a password.
    raise KonkyoError(
        f"{URL_VARIABLE} is not a PostgreSQL URL. "
        "Write postgresql://USER:PASSWORD@HOST/NAME, or unset it to use SQLite."
    )


def has_database(project: Project) -> bool:
    """Whether there is a database to open, so that a reader need not make an empty one."""
    return bool(os.environ.get(URL_VARIABLE)) or project.database.exists()


def connect(url: URL) -> Engine:
    """An engine whose commits are on disk when they return."""
    if url.get_backend_name() == "sqlite":
        engine = create_engine(url, connect_args={"timeout": WAIT_SECONDS}, max_overflow=-1)
        event.listen(engine, "connect", _configure_sqlite)
    else:
        try:
            engine = create_engine(url, pool_pre_ping=True, connect_args={"connect_timeout": 10})
        except ModuleNotFoundError:
            raise KonkyoError(
                "PostgreSQL needs a driver. In konkyo's checkout, run: pip install '.[postgres]'"
            ) from None
    _turns[engine] = threading.Lock()
    return engine


def _configure_sqlite(connection: sqlite3.Connection, _: object) -> None:
    for pragma in ("journal_mode = WAL", "synchronous = FULL", "foreign_keys = ON"):
        connection.execute(f"PRAGMA {pragma}")


def refuse_writes(engine: Engine, original: Path) -> None:
    """Mark an engine as a copy of a file that cannot be written."""
    _read_only[engine] = original


def is_read_only(engine: Engine) -> bool:
    """Whether `writing` would be refused."""
    return engine in _read_only


def copy_sqlite(engine: Engine, path: Path) -> None:
    """Write one moment of a SQLite database to `path`, whatever its schema."""
    with atomic_file(path) as draft, engine.connect() as connection:
        draft.touch(mode=0o600)
        connection.exec_driver_sql("VACUUM INTO ?", (str(draft),))


@contextmanager
def writing(engine: Engine, wait: float = WAIT_SECONDS) -> Iterator[Connection]:
    """The transaction for every write. It commits if the block succeeds. Do not nest it.

    Writers run one at a time across all processes, on both databases, so what a writer has read
    stays true until it commits. One that has no turn after `wait` seconds gets `OperationalError`.
    """
    if original := _read_only.get(engine):
        raise KonkyoError(f"{original} is read-only. Copy the project to where you can write.")
    # Threads queue on the lock, where SQLite would have them sleep and poll.
    turn, milliseconds = _turns[engine], round(1_000 * wait)
    if not turn.acquire(timeout=wait):
        raise OperationalError(None, None, TimeoutError("another write is taking too long"))
    try:
        with engine.begin() as connection:
            if engine.name == "sqlite":
                connection.exec_driver_sql(f"PRAGMA busy_timeout = {milliseconds}")
                connection.exec_driver_sql("BEGIN IMMEDIATE")
            else:
                connection.exec_driver_sql(
                    f"SELECT set_config('lock_timeout', '{milliseconds}', true), "
                    f"pg_advisory_xact_lock({_WRITE_LOCK_KEY})"
                )
            yield connection
    finally:
        turn.release()


@contextmanager
def reading(engine: Engine) -> Iterator[Connection]:
    """A transaction that sees one moment of the database and never blocks a writer."""
    with engine.connect() as connection:
        if engine.name == "sqlite":
            connection.exec_driver_sql("BEGIN")
        else:
            connection.exec_driver_sql("SET TRANSACTION ISOLATION LEVEL REPEATABLE READ")
        yield connection
