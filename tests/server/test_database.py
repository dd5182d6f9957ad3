import shutil
import sqlite3
import threading
from contextlib import closing
from functools import partial

import pytest
from alembic.autogenerate import compare_metadata
from alembic.migration import MigrationContext
from fastapi.testclient import TestClient
from sqlalchemy import bindparam, delete, event, func, insert, select, text, update
from sqlalchemy.exc import IntegrityError, OperationalError

from konkyo import export_release, read_release
from konkyo_corpus.errors import KonkyoError
from konkyo_corpus.project import Project
from konkyo_server.db import group_commit, opened, reading, upgrade, writing
from konkyo_server.db.backup import back_up, restore
from konkyo_server.db.group_commit import GroupCommit
from konkyo_server.db.prepared import IDS, Prepared
from konkyo_server.db.tables import metadata
from konkyo_server.db.tables.campaigns import items
from konkyo_server.db.tables.crowd import COUNTED_JUDGMENTS, judgments, tasks
from konkyo_server.db.tables.release import splits
from konkyo_server.services.campaigns.lifecycle import campaign_statuses, pause_campaign
from konkyo_server.web.app import create_app
from konkyo_server.web.settings import ServeSettings
from tests.server.conftest import sqlite_only
from tests.server.crowd import Worker, make_campaign, status


def test_the_migrations_build_the_schema_that_the_code_uses(engine):
    with reading(engine) as connection:
        assert compare_metadata(MigrationContext.configure(connection), metadata) == []


def test_judgments_are_append_only(app, engine):
    Worker(app, make_campaign(engine)).do()
    for change in (delete(judgments), update(judgments).values(label="unknown")):
        with pytest.raises(IntegrityError, match="append-only"), writing(engine) as connection:
            connection.execute(change)


def test_in_a_shared_commit_a_failing_write_leaves_no_trace_and_harms_no_other(engine):
    def write(key, connection):
        for name in (key, "second" if key == "clashing" else f"{key} too"):
            connection.execute(insert(splits), {"key": name, "split": "train"})
        return key

    writes = GroupCommit(engine)
    with writing(engine):  # Hold them up, so that they gather.
        keys = ("first", "second", "clashing", "last")
        futures = {key: writes.submit(partial(write, key)) for key in keys}
    assert isinstance(futures.pop("clashing").exception(), IntegrityError)
    assert [future.result() for future in futures.values()] == list(futures)
    with reading(engine) as connection:
        stored = set(connection.scalars(select(splits.c.key)))
    assert stored == {name for key in futures for name in (key, f"{key} too")}


def test_no_write_is_acknowledged_if_the_transaction_is_lost(engine):
    def lose(connection):
        raise OperationalError("", None, OSError("the disk is full"))

    def write(key, connection):
        connection.execute(insert(splits), {"key": key, "split": "train"})

    writes = GroupCommit(engine)
    with writing(engine):
        futures = {key: writes.submit(partial(write, key)) for key in "abc"}
        lost = writes.submit(lose)
    assert isinstance(lost.exception(), OperationalError)
    acknowledged = {key for key, future in futures.items() if not future.exception()}
    with reading(engine) as connection:
        assert set(connection.scalars(select(splits.c.key))) == acknowledged


def test_a_prepared_statement_reads_and_fails_as_a_plain_one_does(engine):
    make_campaign(engine, 5)
    chosen = select(items).where(items.c.id.in_(bindparam(IDS, expanding=True))).order_by("id")
    prepared = Prepared(chosen)
    with reading(engine) as connection:
        for ids in ([], [3], [1, 4, 9]):
            plain = [row._asdict() for row in connection.execute(chosen, {IDS: ids})]
            assert [row._asdict() for row in prepared.all(connection, {IDS: ids})] == plain
    with pytest.raises(IntegrityError), writing(engine) as connection:
        Prepared(insert(splits)).run(connection, *[{"key": "twice", "split": "train"}] * 2)


def test_a_newer_database_is_refused(project, engine):
    with writing(engine) as connection:
        connection.execute(text("UPDATE alembic_version SET version_num = '9999'"))
    with pytest.raises(KonkyoError, match="newer konkyo"), opened(project):
        pass


def test_an_upgrade_migrates_after_backing_up_sqlite(project, engine, tmp_path, monkeypatch):
    make_campaign(engine)
    later = shutil.copytree(upgrade.MIGRATIONS, tmp_path / "migrations")
    old = max(later.glob("versions/*.py")).name[:4]
    (later / "versions" / "9000_later.py").write_text(
        f"from alembic import op\nrevision, down_revision = '9000', '{old}'\n"
        "def upgrade(): op.execute('ALTER TABLE items ADD COLUMN later integer')"
    )
    monkeypatch.setattr(upgrade, "MIGRATIONS", later)
    with opened(project) as upgraded, reading(upgraded) as connection:
        assert len(connection.execute(text("SELECT later FROM items")).all()) == 20
    if engine.name == "sqlite":
        with closing(sqlite3.connect(project.root / f"konkyo.schema-{old}.db")) as copy:
            assert copy.execute("SELECT * FROM alembic_version").fetchall() == [(old,)]
            assert copy.execute("SELECT count(*) FROM items").fetchall() == [(20,)]


@pytest.mark.parametrize("target", ["sqlite", "postgresql"])
def test_a_backup_taken_under_load_restores_and_work_goes_on(
    project, app, engine, postgres, tmp_path, monkeypatch, target
):
    campaign = make_campaign(engine, 100, per_item=2)
    worker, busy = Worker(app, campaign), Worker(app, campaign)
    receipt, task = worker.do(), worker.take()
    load = threading.Thread(target=busy.finish)
    load.start()
    back_up(project, tmp_path / "backup.db")
    load.join()
    with pytest.raises(KonkyoError, match="exists already"):
        back_up(project, tmp_path / "backup.db")
    with pytest.raises(KonkyoError, match="not empty"):
        restore(project, tmp_path / "backup.db")

    monkeypatch.setenv("KONKYO_DATABASE_URL", "" if target == "sqlite" else postgres.new_database())
    restore(new := Project(tmp_path / "new"), tmp_path / "backup.db")
    with opened(new) as restored:
        for one in (worker, busy):
            one.client = TestClient(
                create_app(new, restored, ServeSettings()), cookies=one.client.cookies
            )
        assert worker.standing()["tasks"][0]["code"] == receipt["code"]
        assert worker.take() == task
        worker.finish(), busy.finish()
        assert (status(restored, campaign).finished, status(restored, campaign).judgments) == (
            100,
            200,
        )


@sqlite_only
def test_a_database_that_was_never_closed_restores_with_its_latest_answers(
    project, app, engine, tmp_path
):
    Worker(app, campaign := make_campaign(engine)).do()
    restore(new := Project(tmp_path / "new"), project.database)
    with opened(new) as restored:
        assert status(restored, campaign) == status(engine, campaign)


@pytest.mark.parametrize("content", [b"", b"not a database, but long enough to have a header"])
def test_what_is_no_backup_is_not_restored(project, tmp_path, content):
    (tmp_path / "file").write_bytes(content)
    with pytest.raises(KonkyoError, match="file"):
        restore(project, tmp_path / "file")
    assert not project.database.exists()


@sqlite_only
def test_commits_are_durable_and_the_file_is_private(project, engine):
    with reading(engine) as connection:
        assert connection.exec_driver_sql("PRAGMA synchronous").scalar() == 2
    assert project.database.stat().st_mode & 0o077 == 0


def test_a_stuck_writer_gives_workers_and_the_health_check_a_503(project, app, engine, monkeypatch):
    monkeypatch.setattr(group_commit, "WAIT_SECONDS", 0.05)
    worker = Worker(app, make_campaign(engine))
    with opened(project) as another_program, writing(another_program):
        assert worker.client.post("/api/tasks").status_code == 503
        assert worker.client.get("/healthz").status_code == 503
    with writing(engine):
        assert worker.client.get("/healthz").status_code == 503
    assert worker.client.get("/healthz").status_code == 200
    assert worker.do()["accepted"]


@sqlite_only
def test_the_health_check_fails_on_a_full_disk(client, engine):
    engine.dispose()
    event.listen(engine, "connect", lambda raw, _: raw.execute("PRAGMA max_page_count = 1"))
    assert client.get("/healthz").status_code == 503


@sqlite_only
def test_a_read_only_project_is_listed_exported_and_backed_up_but_not_changed(
    project, app, engine, tmp_path, monkeypatch
):
    Worker(app, make_campaign(engine, per_item=1)).finish()
    before = {path: path.read_bytes() for path in project.root.glob("konkyo.db*")}
    # Permissions would not stop a test that runs as root.
    monkeypatch.setattr(upgrade.os, "access", lambda path, mode: path != project.root)
    assert campaign_statuses(project)[0].judgments == 20
    export_release(project, tmp_path / "release")
    assert len(read_release(tmp_path / "release")["base"]) == 20
    back_up(project, tmp_path / "backup.db")
    with pytest.raises(KonkyoError, match="read-only"):
        pause_campaign(project, "base")
    assert before == {path: path.read_bytes() for path in project.root.glob("konkyo.db*")}


def test_a_wrong_database_url_is_named_without_its_password(project, monkeypatch, tmp_path):
    for url in ("mysql://me:hunter2@db/x", f"postgresql://me:hunter2@/x?host={tmp_path}"):
        monkeypatch.setenv("KONKYO_DATABASE_URL", url)
        with pytest.raises(KonkyoError) as raised, opened(project):
            pass
        assert "hunter2" not in str(raised.value)


def test_counting_a_campaigns_judgments_reads_no_table_once_for_each_task(project):
    counted = select(func.count()).select_from(COUNTED_JUDGMENTS).where(tasks.c.campaign_id == 1)
    with opened(project) as engine, reading(engine) as connection:
        query = counted.compile(engine, compile_kwargs={"literal_binds": True})
        plan = [row.detail for row in connection.exec_driver_sql(f"EXPLAIN QUERY PLAN {query}")]
    assert all(step.startswith("SEARCH") for step in plan), plan
