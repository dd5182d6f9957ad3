import pytest
from sqlalchemy import select

from konkyo_corpus.errors import KonkyoError
from konkyo_corpus.records import Record
from konkyo_corpus.tasks import BUILT_IN, ENTAILMENT
from konkyo_server.db import reading
from konkyo_server.db.tables.campaigns import checks, items
from konkyo_server.db.tables.crowd import tasks, workers
from konkyo_server.services.campaigns import briefing
from konkyo_server.services.campaigns.lifecycle import start_campaign
from konkyo_server.services.campaigns.rules import Rules
from konkyo_server.services.campaigns.store import known_pairs
from konkyo_server.services.crowd.simulation import simulate
from tests.server.conftest import sqlite_only
from tests.server.crowd import Worker, careless, is_check, make_campaign, pairs, status

BASE = "/dashboard/campaigns/base"


def post(author, page, **fields):
    return author.post(f"{BASE}/{page}", data=fields, follow_redirects=False)


def column(engine, column):
    with reading(engine) as connection:
        return list(connection.scalars(select(column).order_by(column.table.c.id)))


def test_repeated_failure_blocks_and_marks_earlier_tasks_until_an_author_decides(
    app, engine, author
):
    worker = Worker(app, make_campaign(engine, 60), "<b>hana</b>")
    worker.do()
    assert len(worker.finish(careless)) == 3
    assert column(engine, tasks.c.marked_for_review) == [True, False, False, False]
    page = author.get(f"{BASE}/workers/1").text
    assert "&lt;b&gt;hana" in page
    assert "marked for review: 1" in page
    post(author, "workers/1/keep")
    post(author, "workers/1/unblock")
    assert not any(column(engine, tasks.c.marked_for_review))
    worker.do(careless)
    assert worker.take()


def test_a_discard_reopens_items_and_leaves_the_workers_code(app, engine, author):
    campaign = make_campaign(engine, 10)
    crowd = [Worker(app, campaign) for _ in range(4)]
    task = crowd[0].take()
    receipt = crowd[0].put(task).json()
    crowd[1].do(), crowd[2].do()
    assert post(author, "workers/1/discard").status_code == 303
    assert (status(engine, campaign).finished, status(engine, campaign).judgments) == (0, 20)
    assert set(column(engine, items.c.majority)) == {None}
    assert crowd[0].put(task).json() == receipt
    assert [bool(worker.do()) for worker in crowd] == [False, False, False, True]
    assert {sum(votes.values()) for votes in column(engine, items.c.votes)} == {3}


def test_an_item_with_contact_details_waits_for_the_author(app, engine, author):
    private = [
        Record(
            f"p{n}", f"03-1234-567{n}にかけました。", "電話しました。", tokens=("電話", "しました")
        )
        for n in range(2)
    ]
    campaign = make_campaign(engine, private)
    worker = Worker(app, campaign)
    assert worker.take() is None
    assert "03-1234-5670" in author.get(f"{BASE}/held").text
    post(author, "held", item=1, release=1)
    post(author, "held", item=2)
    assert len(worker.take()["questions"]) == 3
    assert (status(engine, campaign).held, status(engine, campaign).withheld) == (0, 1)


def test_checks_written_in_the_dashboard_let_a_paused_campaign_open(engine, author):
    start_campaign(engine, "base", ENTAILMENT, pairs(3), pairs(9, check=True), Rules(), paused=True)
    assert post(author, "pause", paused=0).status_code == 409
    pair = {"premise": "縁側から海が見えた。", "hypothesis": "縁側から山が見える。"}
    assert "<span>山が</span>" in author.get(f"{BASE}/checks/new", params=pair).text
    assert post(author, "checks/new", **pair, label="non_entailment").status_code == 422
    assert (
        post(author, "checks/new", **pair, label="non_entailment", rationale=1).status_code == 303
    )
    assert column(engine, checks.c.rationale)[-1] == [1]
    assert post(author, "pause", paused=0).status_code == 303
    assert post(author, "checks/1/retire").status_code == 409


def test_a_decided_item_becomes_a_check_that_new_workers_meet(app, engine, author):
    campaign = make_campaign(engine, pairs(1, start=1), per_item=1)
    assert author.get(f"{BASE}/checks/new?item=1").status_code == 409
    Worker(app, campaign).do()
    assert 'value="2" checked' in author.get(f"{BASE}/checks/new?item=1").text
    item = pairs(1, start=1)[0]
    fields = {"premise": item.premise, "hypothesis": item.hypothesis, "rationale": 2}
    tokens = '["1号室", "から", "花火", "が", "見えます"]'
    assert post(author, "checks/new", **fields, tokens=tokens, label="non_entailment").is_redirect
    assert column(engine, checks.c.key)[-1] == "item1"
    assert column(engine, workers.c.checks_met)[0][-1] == 11
    assert post(author, "checks/1/retire").is_redirect
    assert status(engine, campaign).checks == {"entailment": 4, "non_entailment": 6}


@sqlite_only
def test_the_authors_words_replace_the_standard_ones_in_both_languages(client, engine, author):
    campaign = make_campaign(engine)
    example = "池がある。\r\n[川が]|ある\r\nnon_entailment\r\n川ではありません。"
    assert post(author, "texts", editing="ja", pay="<i>1 件 50 円", examples=example).is_redirect
    page = client.get(f"/join/{campaign.invite}?lang=en").text
    assert "&lt;i&gt;1 件 50 円" in page
    assert "<mark>川が</mark>" in page
    assert "Taking part is voluntary" in page
    refused = post(author, "texts", editing="ja", examples="一行だけ")
    assert refused.status_code == 422
    assert "一行だけ</textarea>" in refused.text


@pytest.mark.parametrize("language", briefing.LANGUAGES)
@sqlite_only
def test_every_kind_has_examples_and_practice(engine, language):
    for kind in BUILT_IN.values():
        records = pairs(1) if kind.paired else [Record("s", text="文")]
        campaign = start_campaign(engine, kind.name, kind, records, [], Rules(checks_per_task=0))
        texts = briefing.briefing(campaign, language)
        for examples in (texts.examples, texts.practice):
            assert {example.label for example in examples} >= set(kind.labels)


@sqlite_only
def test_a_changed_rule_reaches_a_running_server(app, engine, author):
    worker = Worker(app, make_campaign(engine))
    worker.do()
    rules = Rules().model_dump(exclude_none=True)
    refused = post(author, "rules", **rules | {"task_size": 0, "practice": False})
    assert refused.status_code == 422
    assert 'name="task_size" value="0"' in refused.text
    assert 'name="practice" value="1" >' in refused.text
    assert post(author, "rules", **rules | {"task_size": 4, "prolific_code": " "}).is_redirect
    assert sum(not is_check(question) for question in worker.take()["questions"]) == 4


@sqlite_only
def test_only_a_simulated_campaign_takes_simulated_answers(engine):
    make_campaign(engine, 1)
    with pytest.raises(KonkyoError, match="real campaign"):
        simulate(engine, "base")
    campaign = make_campaign(engine, 100, "demo", simulated=True)
    simulate(engine, "demo", share=0.5)
    assert 150 <= status(engine, campaign).judgments < 160
    assert len(known_pairs(engine)) == 11
