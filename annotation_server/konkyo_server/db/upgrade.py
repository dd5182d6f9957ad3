"""Opens a project's database and brings its schema up to date."""

import logging
from collections.abc import Iterator
from contextlib import AbstractContextManager, contextmanager
from pathlib import Path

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
    writing,
)

log = logging.getLogger(__name__)

MIGRATIONS = Path(__file__).with_name("migrations")


def opened(project: Project) -> AbstractContextManager[Engine]:
    """The project's database, made or migrated as needed, and closed again after the block."""
    return opened_at(database_url(project))


def existing(project: Project) -> AbstractContextManager[Engine]:
    """`opened`, for work that makes no sense on a new database."""
    if not has_database(project):
        raise KonkyoError(
            f"{project.root} has no campaigns yet. Make one with `konkyo campaign create` or "
            "`konkyo import`, or name another project with -C."
        )
    return opened(project)


@contextmanager
def opened_at(url: URL) -> Iterator[Engine]:
    engine = _open(url)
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


def _open(url: URL) -> Engine:
    engine = connect(url)
    if engine.name == "sqlite" and not (file := Path(str(url.database))).exists():
        file.parent.mkdir(parents=True, exist_ok=True)
        # It will hold password hashes, workers' ids and their codes.
        file.touch(mode=0o600)
    try:
        _upgrade(engine)
    except DBAPIError as error:
        raise _fault(engine, error) from None
    return engine


def _fault(engine: Engine, error: DBAPIError) -> KonkyoError:
    reason = str(error.orig).partition("\n")[0]
    return KonkyoError(f"Cannot use the database {_place(engine)}: {reason}.")


def _place(engine: Engine) -> str:
    return str(engine.url.database if engine.name == "sqlite" else engine.url.set(query={}))


def _upgrade(engine: Engine) -> None:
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
        if revision not in (None, known[-1]) and engine.name == "sqlite":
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
