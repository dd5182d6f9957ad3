"""Opens a project's database and brings its schema up to date."""

import logging
import os
import shutil
from collections.abc import Iterator
from contextlib import AbstractContextManager, contextmanager
from pathlib import Path
from tempfile import TemporaryDirectory

from sqlalchemy import URL, Connection, Engine, inspect, text
from sqlalchemy.exc import DBAPIError, OperationalError

from konkyo_corpus.errors import KonkyoError
from konkyo_corpus.project import Project
from konkyo_server.db.engine import (
    connect,
    copy_sqlite,
    database_url,
    has_database,
    reading,
    refuse_writes,
    sqlite_url,
    writing,
)

log = logging.getLogger(__name__)

MIGRATIONS = Path(__file__).with_name("migrations")


def opened(project: Project) -> AbstractContextManager[Engine]:
    """The project's database, made or migrated as needed, and closed again after the block.

    A SQLite file that cannot be written opens for reading only.
    """
    url, file = database_url(project), project.database
    writable = not file.exists() or all(os.access(path, os.W_OK) for path in (file, file.parent))
    return opened_at(url) if writable or url != sqlite_url(file) else _read_only(file)


@contextmanager
def _read_only(file: Path) -> Iterator[Engine]:
    # A copy, since SQLite needs files beside the database, and an older one must be migrated.
    with temporary_copy(file) as copy, opened_at(sqlite_url(copy), keep_old=False) as engine:
        refuse_writes(engine, file)
        yield engine


@contextmanager
def temporary_copy(file: str | os.PathLike[str]) -> Iterator[Path]:
    """A copy of a SQLite file that nothing is writing to."""
    with TemporaryDirectory() as folder:
        copy = Path(shutil.copyfile(file, Path(folder, "copy.db")))
        # The konkyo.db of a server that was killed has its latest answers in the log beside it.
        if (latest := Path(f"{os.fspath(file)}-wal")).exists():
            shutil.copyfile(latest, f"{copy}-wal")
        yield copy


def existing(project: Project) -> AbstractContextManager[Engine]:
    """`opened`, for work that makes no sense on a new database."""
    if not has_database(project):
        raise KonkyoError(
            f"{project.root} has no campaigns yet. Make one with `konkyo campaign create` or "
            "`konkyo import`, or name another project with -C."
        )
    return opened(project)


@contextmanager
def opened_at(url: URL, *, keep_old: bool = True) -> Iterator[Engine]:
    """With `keep_old`, a SQLite file is saved beside itself before it is migrated."""
    engine = _open(url, keep_old)
    try:
        yield engine
    except OperationalError as error:
        raise _fault(engine, error) from None
    finally:
        engine.dispose()


def schema_revision(url: URL) -> str | None:
    """The last migration that a database has had; None if it is not konkyo's."""
    engine = connect(url)
    try:
        with reading(engine) as connection:
            return _revision(connection)
    finally:
        engine.dispose()


def _open(url: URL, keep_old: bool) -> Engine:
    engine = connect(url)
    if engine.name == "sqlite" and not (file := Path(str(url.database))).exists():
        file.parent.mkdir(parents=True, exist_ok=True)
        # It will hold password hashes, workers' ids and their codes.
        file.touch(mode=0o600)
    try:
        _upgrade(engine, keep_old)
    except DBAPIError as error:
        raise _fault(engine, error) from None
    return engine


def _fault(engine: Engine, error: DBAPIError) -> KonkyoError:
    reason = str(error.orig).partition("\n")[0]
    return KonkyoError(f"Cannot use the database {_place(engine)}: {reason}.")


def _place(engine: Engine) -> str:
    return str(engine.url.database if engine.name == "sqlite" else engine.url.set(query={}))


def _upgrade(engine: Engine, keep_old: bool) -> None:
    # A migration's file name begins with its revision, so the usual case needs no Alembic.
    known = sorted(path.name.partition("_")[0] for path in MIGRATIONS.glob("versions/*.py"))
    with reading(engine) as connection:
        revision = _revision(connection)
    if revision == known[-1]:
        return
    if revision and revision not in known:
        raise KonkyoError(
            f"The database {_place(engine)} is from a newer konkyo (schema {revision}). "
            "Upgrade konkyo to open it."
        )

    from alembic import command
    from alembic.config import Config

    with writing(engine) as connection:
        revision = _revision(connection)
        if keep_old and revision not in (None, known[-1]) and engine.name == "sqlite":
            copy = Path(_place(engine)).with_suffix(f".schema-{revision}.db")
            copy_sqlite(engine, copy)
            log.info("Upgrading the database. The old one is saved as %s.", copy)
        config = Config(attributes={"connection": connection})
        config.set_main_option("script_location", str(MIGRATIONS).replace("%", "%%"))
        command.upgrade(config, "head")


def _revision(connection: Connection) -> str | None:
    if not inspect(connection).has_table("alembic_version"):
        return None
    return connection.execute(text("SELECT version_num FROM alembic_version")).scalar()
