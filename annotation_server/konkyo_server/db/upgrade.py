"""Opens a project's database and brings its schema up to date."""

import logging
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path

from sqlalchemy import Connection, Engine, inspect, text
from sqlalchemy.exc import DBAPIError

from konkyo_corpus.errors import KonkyoError
from konkyo_corpus.project import Project
from konkyo_server.db.backup import back_up
from konkyo_server.db.engine import connect, database_url, reading, writing

log = logging.getLogger(__name__)

MIGRATIONS = Path(__file__).with_name("migrations")


def open_database(project: Project) -> Engine:
    """Open the project's database, making or migrating it as needed. Dispose of it when done."""
    project.root.mkdir(parents=True, exist_ok=True)
    engine = connect(database_url(project))
    if engine.name == "sqlite" and not project.database.exists():
        # It will hold password hashes, workers' ids and their codes.
        project.database.touch(mode=0o600)
    try:
        _upgrade(engine, project)
    except DBAPIError as error:
        engine.dispose()
        reason = str(error.orig).partition("\n")[0]
        raise KonkyoError(f"Cannot open the database {engine.url}: {reason}.") from None
    return engine


@contextmanager
def opened(project: Project) -> Iterator[Engine]:
    """`open_database`, closed again after the block."""
    engine = open_database(project)
    try:
        yield engine
    finally:
        engine.dispose()


def _upgrade(engine: Engine, project: Project) -> None:
    # A migration's file name begins with its revision, so the usual case needs no Alembic.
    known = sorted(path.name.partition("_")[0] for path in MIGRATIONS.glob("versions/*.py"))
    with reading(engine) as connection:
        revision = _revision(connection)
    if revision == known[-1]:
        return
    if revision and revision not in known:
        raise KonkyoError(
            f"The database {engine.url} is from a newer konkyo (schema {revision}). Upgrade konkyo."
        )

    from alembic import command
    from alembic.config import Config

    with writing(engine) as connection:
        revision = _revision(connection)
        if revision not in (None, known[-1]) and engine.name == "sqlite":
            copy = project.root / f"konkyo.schema-{revision}.db"
            back_up(engine, copy)
            log.info("Upgrading the database. The old one is saved as %s.", copy)
        config = Config(attributes={"connection": connection})
        config.set_main_option("script_location", str(MIGRATIONS).replace("%", "%%"))
        command.upgrade(config, "head")


def _revision(connection: Connection) -> str | None:
    if not inspect(connection).has_table("alembic_version"):
        return None
    return connection.execute(text("SELECT version_num FROM alembic_version")).scalar()
