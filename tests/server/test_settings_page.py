"""The settings page, and making, renaming and deleting campaigns in the browser."""

import re

import pytest
from playwright.sync_api import expect

from konkyo_corpus.records import Record
from konkyo_corpus.records.files import write_jsonl
from konkyo_corpus.tasks import BUILT_IN, LANGUAGES
from konkyo_server.db import reading
from konkyo_server.services import accounts
from konkyo_server.services.campaigns.briefing import briefing
from konkyo_server.services.campaigns.lifecycle import campaign_statuses, start_campaign
from konkyo_server.services.campaigns.revising import settings_of, version
from konkyo_server.services.campaigns.rules import Rules
from konkyo_server.services.campaigns.store import find_campaign
from tests.server.conftest import PASSWORD, sqlite_only
from tests.server.crowd import Worker, is_check, make_campaign, pairs
from tests.server.test_steering import BASE, post


def stored(engine, name="base"):
    with reading(engine) as connection:
        return find_campaign(connection, name)


def drawn(engine):
    """The form's fields as the page would draw them now."""
    values = settings_of(stored(engine))
    return values | {f"seen.{key}": version(value) for key, value in values.items()}


def save(author, form, edits):
    return author.post(f"{BASE}/settings", data=form | edits, follow_redirects=False)


def test_a_page_left_open_saves_only_its_own_edits_and_asks_before_replacing_anothers(
    engine, author
):
    make_campaign(engine)
    stale = drawn(engine)
    assert save(author, drawn(engine), {"consent.ja": "同僚の同意文", "task_size": "5"}).is_redirect
    assert save(author, stale, {"pay.en": "50 yen", "max_tasks": "7"}).is_redirect
    now = stored(engine)
    assert (now.rules.task_size, now.rules.max_tasks) == (5, 7)
    assert now.texts == {"consent.ja": "同僚の同意文", "pay.en": "50 yen"}
    assert "50 yen" not in briefing(now, "ja").pay
    refused = save(author, stale, {"consent.ja": "私の同意文"})
    assert refused.status_code == 409
    assert re.search("私の同意文</textarea>.*同僚の同意文", refused.text, re.S)
    seen = dict(re.findall(r'name="(seen\.[\w.]+)" value="(\w+)"', refused.text))
    assert save(author, seen, {"consent.ja": "私の同意文"}).is_redirect
    assert briefing(stored(engine), "ja").consent == "私の同意文"


@sqlite_only
def test_each_language_is_reset_alone(engine, author):
    standard = {code: briefing(make_campaign(engine, name=code), code).pay for code in LANGUAGES}
    make_campaign(engine)
    for edits, ja, en in (
        ({"pay.ja": "50 円"}, "50 円", "50 円"),
        ({"pay.en": ""}, "50 円", standard["en"]),
        ({"pay.en": "50 yen"}, "50 円", "50 yen"),
        ({"pay.ja": " "}, standard["ja"], "50 yen"),
    ):
        assert save(author, drawn(engine), edits).is_redirect
        assert [briefing(stored(engine), code).pay for code in LANGUAGES] == [ja, en]


@sqlite_only
def test_a_refused_form_keeps_every_edit_and_a_saved_one_reaches_workers(app, engine, author):
    worker = Worker(app, campaign := make_campaign(engine))
    worker.do()
    example = "池がある。\r\n庭に[川が]ある。\r\n非含意\r\n<i>川ではありません。"
    edits = {"task_size": "4", "practice": "0", "examples.ja": example}
    author.headers["Accept-Language"] = "ja"
    for fault, said in (
        ({"max_tasks": "0"}, "1 人あたりのタスク数の上限：1 以上"),
        ({"practice.ja": "一行だけ"}, "「一行だけ」で始まる問題：3 行目"),
        ({"platform": "prolific"}, "完了コード"),
    ):
        refused = save(author, drawn(engine), edits | fault)
        problem = re.search('role="alert">(.*?)</p>', refused.text)[1]
        assert said in problem
        assert "--" not in problem
        assert 'name="task_size" value="4"' in refused.text
        assert "庭に[川が]ある。" in refused.text
    assert save(author, drawn(engine), edits).is_redirect
    assert sum(not is_check(question) for question in worker.take()["questions"]) == 4
    page = author.get(f"/join/{campaign.invite}?lang=en").text
    assert "<mark>川が</mark>" in page
    assert "&lt;i&gt;川ではありません" in page


@sqlite_only
def test_a_form_outlives_its_session(new_page, new_author, engine):
    make_campaign(engine)
    page = new_page(account := new_author())
    page.goto(f"{BASE}/settings")
    page.fill("[name='consent.ja']", "一行目\n二行目")
    page.fill("[name=task_size]", "6")
    accounts.sign_out(engine, account.session)
    page.get_by_role("button", name="Save the settings").click()
    page.get_by_label("User name").fill(account.name)
    for password in ("not the password", PASSWORD):
        page.get_by_label("Password").fill(password)
        page.keyboard.press("Enter")
        expect(page.get_by_role("status" if password == PASSWORD else "alert")).to_be_visible()
    assert stored(engine).texts == {"consent.ja": "一行目\n二行目"}
    assert stored(engine).rules == Rules(task_size=6)


@pytest.mark.parametrize("language", LANGUAGES)
@sqlite_only
def test_every_kind_has_examples_and_practice(engine, language):
    for kind in BUILT_IN.values():
        records = pairs(1) if kind.paired else [Record("s", text="文")]
        campaign = start_campaign(engine, kind.name, kind, records, [], Rules(checks_per_task=0))
        texts = briefing(campaign, language)
        for examples in (texts.examples, texts.practice):
            assert {example.label for example in examples} >= set(kind.labels)


def test_a_campaign_is_deleted_only_while_it_holds_nobodys_work(project, app, engine, author):
    Worker(app, make_campaign(engine))
    assert post(author, "delete").is_redirect
    assert campaign_statuses(project) == []
    worker = Worker(app, make_campaign(engine, task_size=3))
    task = worker.take()
    assert len(task["questions"]) == 5
    assert "A worker is doing a task" in post(author, "delete").text
    worker.put(task)
    assert "holds answers" in post(author, "delete").text
    renamed = save(author, drawn(engine), {"name": "第2回"})
    assert author.get(renamed.headers["location"]).is_success
    assert worker.take()


def test_a_campaign_is_made_from_the_projects_pairs_or_an_upload(project, engine, author):
    def create(files=None, **fields):
        return author.post("/dashboard/new", data=fields, files=files)

    project.pairs.mkdir()
    write_jsonl(project.pairs / "base.jsonl", pairs(30))
    assert create(name="x", pairs="../konkyo.db").status_code == 422
    assert "Confirm drafted checks" in create(name="pilot", pairs="base.jsonl", sample="12").text
    assert "Left out 12 of the items" in create(name="rest", pairs="base.jsonl", checks="-").text
    upload = {"upload": ("../文.csv", "文\n庭が広い。\n".encode("cp932"))}
    assert create(upload, name="own", task="polarity", per_item="0").is_success
    found = [(c.state, c.items) for c in campaign_statuses(project)]
    assert found == [("paused", 12), ("open", 18), ("solo", 1)]
    assert campaign_statuses(project, "own")[0].finished == 0
    author.headers["Accept-Language"] = "ja"
    refused = create({"upload": ("表.csv", "甲,乙\n1,2\n".encode())}, name="bad")
    problem = re.search('role="alert">(.*?)</p>', refused.text)[1]
    assert problem.startswith("表.csv")
    assert not re.search("--| the ", problem)


@sqlite_only
def test_a_colleague_is_invited_by_a_link_that_takes_over_no_account(client, engine, author):
    assert author.post("/dashboard/colleagues", data={"name": "Ayumi"}).status_code == 409
    page = author.post("/dashboard/colleagues", data={"name": "kenta"}).text
    client.post(re.search('value="(http[^"]+)"', page)[1], data={"password": PASSWORD})
    assert accounts.author_names(engine) == ["ayumi", "kenta"]
