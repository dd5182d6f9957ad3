import re
import subprocess
import sys
import time
from dataclasses import replace
from types import SimpleNamespace

import pytest
from sqlalchemy import update

from konkyo_corpus.suggestions import Suggestion
from konkyo_server.db import reading, writing
from konkyo_server.db.tables.crowd import TaskState, tasks
from konkyo_server.services import background
from konkyo_server.services.adjudication.moderation import moderate
from konkyo_server.services.release.releasing import export_release
from konkyo_server.services.reports.agreement import crowd_report
from konkyo_server.services.reports.statistics import activity, check_table, worker_table
from konkyo_server.services.suggestions import collect_suggestions
from tests.server.adjudicating import answered, imported, item, settle, voted
from tests.server.conftest import sqlite_only
from tests.server.crowd import Worker, careful, careless, is_check, make_campaign, pair, status

BASE = "/dashboard/campaigns/base"
PAGES = (
    "",
    "/workers",
    "/workers?sort=checks",
    "/checks",
    "/audit",
    "/adjudicate",
    "/history",
    "/held",
)


@pytest.fixture
def no_children(monkeypatch):
    monkeypatch.setattr(background.Background, "_refresh", lambda *_: None)


def tables(engine, campaign):
    with reading(engine) as connection:
        report = crowd_report(connection, campaign)
        workers = worker_table(connection, campaign, report.agreement)
        return {w.name: w for w in workers}, check_table(connection, campaign, report.checks)


def found(author, **search):
    reply = author.post(f"{BASE}/adjudicate/next", json=search).raise_for_status()
    return [card["key"] for card in reply.json()["items"]]


def test_every_page_needs_an_author_and_keeps_markup_as_text(
    app, engine, client, author, no_children
):
    campaign = make_campaign(engine)
    for state in ("empty", "answered"):
        for path in ("/dashboard", *(BASE + page for page in PAGES)):
            assert client.get(path, follow_redirects=False).status_code == 303
            for language in ("en", "ja"):
                page = author.get(path, headers={"Accept-Language": language})
                assert page.status_code == 200, (state, path)
                assert "<img src=x>" not in page.text
        Worker(app, campaign, f"<img src=x>{state}").finish()
    assert "&lt;img src=x&gt;" in author.get(f"{BASE}/workers").text
    for path in (f"{BASE}/adjudicate/next", f"{BASE}/adjudicate/accept", f"{BASE}/held"):
        assert client.post(path, json={}).status_code == 401
        assert author.post(path, json={}, headers={"X-CSRF-Token": "stale"}).status_code == 403


def test_pace_time_to_finish_and_acceptance(app, engine):
    campaign = make_campaign(engine, 20)
    Worker(app, campaign).finish()
    Worker(app, campaign).do(careless)
    with reading(engine) as connection:
        soon, later, never = (
            activity(connection, campaign, time.time() + seconds)
            for seconds in (1_800, 36_000, 90_000)
        )
    assert soon.acceptance == pytest.approx(2 / 3)
    assert (soon.per_hour, soon.hours_left) == pytest.approx((40, 1), rel=0.1)
    assert later.per_hour == pytest.approx(2, rel=0.1)
    assert never.hours_left is None
    assert tuple(map(sum, zip(*soon.bars, strict=True))) == (20, 10)


def test_a_workers_agreement_and_what_a_discard_does_to_it(app, engine):
    campaign = make_campaign(engine, 10)
    Worker(app, campaign, "ann").finish()
    Worker(app, campaign, "ben").finish()
    Worker(app, campaign, "lax").finish(lambda q: careful(q) if is_check(q) else careless(q))
    workers, _ = tables(engine, campaign)
    assert [workers[name].agreement for name in ("ann", "lax")] == [0.75, 0.5]
    assert (workers["lax"].accepted, workers["lax"].passed) == (1, 2)
    moderate(engine, campaign, workers["lax"].id, "discard")
    workers, _ = tables(engine, campaign)
    assert [workers[name].agreement for name in ("ann", "lax")] == [1, None]
    assert "discarded" in workers["lax"].flags


def test_an_unblocked_workers_later_tasks_count_in_every_figure(app, engine):
    campaign = make_campaign(engine, 30)
    worker = Worker(app, campaign, "ann")
    worker.do(), worker.do(careless)
    for action in ("discard", "unblock"):
        moderate(engine, campaign, 1, action)
    assert worker.do()["accepted"]
    with reading(engine) as connection:
        work, report = (
            activity(connection, campaign, time.time()),
            crowd_report(connection, campaign),
        )
    assert sum(accepted for accepted, _ in work.bars) == status(engine, campaign).judgments == 10
    assert work.acceptance == 1
    assert sum(check.failed for check in report.checks.values()) == 0 < len(report.checks)


@sqlite_only
def test_a_late_task_is_among_those_whose_checks_were_right(app, engine):
    campaign = make_campaign(engine, 20)
    Worker(app, campaign).do(), Worker(app, campaign).do(careless)
    with writing(engine) as connection:
        connection.execute(update(tasks).filter_by(id=1).values(state=TaskState.LATE))
        assert activity(connection, campaign, time.time()).acceptance == 0.5


@sqlite_only
def test_held_items_do_not_wait_for_workers(app, engine, author, no_children):
    records = [pair(0), replace(pair(1), premise="電話は090-1234-5678です。")]
    Worker(app, make_campaign(engine, records, per_item=1)).finish()
    page = author.get(BASE).text
    assert "Complete" in page and "Waiting for workers" not in page
    assert "Held for personal data<b>1</b>" in page


def test_an_import_is_undone_only_once_confirmed_and_can_be_redone(project, engine, author):
    campaign = imported(project, engine, [voted(n, label="entailment") for n in range(33)])
    for number in range(31):
        settle(engine, campaign, f"item{number}", reason="other")
    older = re.search(r'href="(\?before=\d+)"', author.get(f"{BASE}/history").text)[1]
    page = author.get(f"{BASE}/history{older}").text
    assert "(import)" in page and "Older" not in page
    batch = re.findall(r'name="batch" value="(\w+)"', page)[-1]
    for step, before, after in (("undo", "entailment", None), ("redo", None, "entailment")):
        form = {"batch": batch, "step": step}
        assert "on 2 items?" in author.post(f"{BASE}/history", data=form).text
        assert item(engine, "item32").label == before
        author.post(f"{BASE}/history", data=form | {"confirmed": 1}).raise_for_status()
        assert (item(engine, "item32").label, item(engine, "item0").excluded) == (after, "other")


def test_accept_all_takes_only_what_it_offered(app, engine, author):
    campaign = make_campaign(engine, 4, per_item=1, task_size=2)
    worker = Worker(app, campaign)
    worker.do()
    offer = author.post(f"{BASE}/adjudicate/offer", json={}).json()
    worker.do()
    stale = author.post(f"{BASE}/adjudicate/accept", json={"offer": offer | {"count": 3}})
    assert stale.status_code == 409
    assert author.post(f"{BASE}/adjudicate/accept", json={"offer": offer}).json()["count"] == 2


def test_a_check_that_good_workers_fail_is_flagged(app, engine):
    def stumbling(question):
        faulty = question["premise"].startswith("別館3号室")
        return careless(question) if faulty else careful(question)

    campaign = make_campaign(engine, 8, task_size=1)
    for _ in range(3):
        Worker(app, campaign).finish(stumbling)
    _, checks = tables(engine, campaign)
    assert (
        [check["key"] for check in checks if check["suspect"]] == [checks[0]["key"]] == ["check3"]
    )


def test_search_and_filters(project, engine, author, no_children):
    rows = [voted(0), voted(1, 1, 2), voted(2, 1, 1), voted(3), voted(4), voted(5, 0, 3)]
    rows[0]["premise"] = "Wi-Fiは100%つながります。"
    campaign = imported(project, engine, rows)
    settle(engine, campaign, "item3", label="non_entailment", note="要相談：ＮＧ？")
    settle(engine, campaign, "item4", reason="other")
    opinions = {key: Suggestion("entailment") for key in ("item0", "item5")}
    model = SimpleNamespace(name="m", fingerprint="1", suggest=lambda _: [opinions])
    collect_suggestions(engine, campaign.id, model)
    for search, expected in [
        ({"show": "tied"}, [2]),
        ({"show": "split"}, [1]),
        ({"show": "unanimous"}, [0, 5]),
        ({"show": "overturned"}, [3]),
        ({"show": "excluded"}, [4]),
        ({"show": "noted"}, [3]),
        ({"show": "all", "label": "non_entailment"}, [1, 3, 5]),
        ({"show": "all", "search": "相談"}, [3]),
        ({"search": "ｗｉ-fi つながり"}, [0]),
        ({"show": "all", "search": "ng?"}, [3]),
        ({"show": "all", "ids": ["item", "item4", "item1"]}, [1, 4]),
        ({"show": "contested"}, [5]),
        ({"search": "%"}, [0]),
        ({"search": "item5"}, [5]),
        ({"seen": [item(engine, "item2").id]}, [0, 1, 5]),
    ]:
        assert sorted(found(author, **search)) == [f"item{n}" for n in expected], search
    accepted = author.post(f"{BASE}/adjudicate/accept", json={"search": "花火 5号室"})
    assert accepted.json()["count"] == 1
    assert sorted(found(author)) == ["item0", "item1", "item2"]


def test_items_of_a_blocked_worker_can_be_listed(app, engine, author, no_children):
    campaign = answered(app, engine, 4)
    assert found(author, show="marked") == []
    moderate(engine, campaign, 1, "block")
    assert len(found(author, show="marked")) == 4


@sqlite_only
def test_an_item_is_reached_only_through_its_own_campaign(project, engine, author):
    imported(project, engine, [voted(0)])
    other = imported(project, engine, [voted(1)], "other")
    batch = settle(engine, other, "item1", label="entailment")
    url = f"{BASE}/adjudicate/items/{item(engine, 'item1').id}"
    assert author.get(url).status_code == author.post(url, json={"seen": None}).status_code == 404
    assert author.post(f"{BASE}/adjudicate/undo", json={"batch": batch}).status_code == 404


def test_the_server_loads_no_numerical_library():
    script = "import sys, konkyo_server.web.app; print({'scipy', 'pyarrow'} & set(sys.modules))"
    assert subprocess.check_output([sys.executable, "-c", script]) == b"set()\n"


def test_the_overviews_alphas_leave_out_rows_in_use_as_checks(project, engine, author, tmp_path):
    check = pair(0, check=True)
    lent = voted(3, 2, 1, premise=check.premise, hypothesis=check.hypothesis, tokens=check.tokens)
    imported(project, engine, [voted(0), voted(1, 0, 3), lent])
    make_campaign(engine, 4, name="open")
    part = export_release(project, tmp_path / "out")["campaigns"][0]
    assert (part["left_out"]["check_in_use"], part["label_alpha"], part["token_alpha"]) == (1, 1, 1)
    assert re.findall(r"Alpha for \w+</dt>\s*<dd>([\d.]+)", author.get(BASE).text) == ["1.00"] * 2
