"""A project that 0.2.0 left in mid-campaign opens whole, on either database, and goes on."""

import csv
import json
import shutil
import sqlite3
from contextlib import closing
from dataclasses import replace

import pytest
from fastapi.testclient import TestClient
from sqlalchemy import text

from konkyo import export_release, read_records, read_release
from konkyo_corpus.japanese.tokens import project_tokeniser
from konkyo_server.db import opened, reading
from konkyo_server.db.backup import restore
from konkyo_server.web.app import create_app
from konkyo_server.web.settings import ServeSettings
from tests.server.crowd import answers

PEOPLES_WORK = {
    "items": "id, key, premise, hypothesis, text, tokens, votes, token_votes, label, excluded",
    "checks": "id, key, premise, hypothesis, text, label, rationale",
    "workers": "id, platform_id, pseudonym, blocked, return_code",
    "tasks": "id, worker_id, state, code",
    "judgments": "id, item_id, worker_id, task_id, label, tokens",
    "check_answers": "task_id, check_id, label, tokens",
    "decisions": "id, item_id, author, action, label, reason, note",
    "splits": "key, split",
    "authors": "name, password_hash",
}


@pytest.fixture
def root(project, unpack, database):
    root = unpack("project-0.2.0")
    shutil.copy(project.database, root / "original.db")
    if database == "postgresql":
        project.database.unlink()
        restore(project, root / "original.db")
    return root


def test_every_row_of_peoples_work_is_kept(project, root):
    original = closing(sqlite3.connect(root / "original.db"))
    with original as before, opened(project) as engine, reading(engine) as now:
        for table, columns in PEOPLES_WORK.items():
            query = f"SELECT {columns} FROM {table}"
            assert set(map(tuple, now.execute(text(query)))) >= set(before.execute(query)) > set()


def test_a_new_release_has_the_rows_of_the_old_one(project, root):
    export_release(project, root / "again")
    before, now = (
        {name: [replace(row, extra={}) for row in rows] for name, rows in release.items()}
        for release in map(read_release, (root / "release", root / "again"))
    )
    assert sorted(before) == ["base", "features", "polarity"]
    assert now == before
    for table in (root / "release").glob("*.tsv"):
        assert (root / "again" / table.name).read_bytes() == table.read_bytes()


def test_an_open_task_is_handed_in_with_the_old_cookie(project, root):
    left = json.loads((root / "open_task.json").read_bytes())
    with opened(project) as engine:
        client = TestClient(create_app(project, engine, ServeSettings()), cookies=left["cookies"])
        receipt = client.put(f"/api/tasks/{left['task']['id']}", json=answers(left["task"]))
        assert receipt.raise_for_status().json()["accepted"]


def test_the_same_work_is_there_to_pay_for(konkyo, root):
    before = list(csv.DictReader((root / "payments.csv").read_text("utf-8-sig").splitlines()))
    printed = konkyo("campaign", "payments", "base", "--csv").stdout.removeprefix("\ufeff")
    now = [{key: row[key] for key in before[0]} for row in csv.DictReader(printed.splitlines())]
    assert now == before


def test_the_pairs_open_and_their_tokeniser_cuts_as_it_did(project, unpack):
    pairs = read_records(unpack("project-0.2.0") / "pairs" / "base.jsonl").records
    tokenise = project_tokeniser(project)
    assert len(pairs) == 40
    assert [tokenise(pair.hypothesis) for pair in pairs] == [pair.tokens for pair in pairs]
