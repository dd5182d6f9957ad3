import re
from concurrent.futures import ThreadPoolExecutor
from functools import partial

import pytest
from sqlalchemy import event, select, update

from konkyo_corpus.records import Record
from konkyo_corpus.tasks import FEATURE, NLI, POLARITY, TaskKind
from konkyo_server.db import opened, reading, writing
from konkyo_server.db.tables.campaigns import checks, items
from konkyo_server.db.tables.crowd import judgments
from konkyo_server.services.campaigns import lifecycle
from konkyo_server.services.campaigns.rules import Rules
from konkyo_server.services.campaigns.store import revise_campaign
from konkyo_server.web.app import create_app
from konkyo_server.web.settings import ServeSettings
from tests.server.conftest import sqlite_only
from tests.server.crowd import (
    Worker,
    answers,
    as_written,
    campaign_of,
    careful,
    careless,
    is_check,
    lapse,
    make_campaign,
    overlap,
    pairs,
    status,
)


def test_three_workers_finish_a_campaign_with_a_short_last_task(app, engine):
    campaign = make_campaign(engine, 13)
    for _ in range(3):
        worker, sizes = Worker(app, campaign), []
        while task := worker.take():
            assert worker.take() == task
            sizes.append((len(task["questions"]), sum(map(is_check, task["questions"]))))
            assert worker.put(task).json()["accepted"]
        assert sizes == [(12, 2), (5, 2)]
    assert Worker(app, campaign).take() is None
    assert overlap(engine) == {3: 13}
    with reading(engine) as connection:
        item = connection.execute(select(items).filter_by(key="item1")).one()
    assert (item.majority, item.token_votes) == ("non_entailment", [0, 0, 3, 0, 0])
    assert status(engine, campaign).state == "finished"


def test_overlap_is_exact_with_two_servers_racing(project, app, engine):
    campaign = make_campaign(engine, 47)
    with opened(project) as second:
        apps = [app, create_app(project, second, ServeSettings())]
        workers = [Worker(apps[number % 2], campaign) for number in range(8)]
        with ThreadPoolExecutor(8) as pool:
            list(pool.map(Worker.finish, workers))
    assert overlap(engine) == {3: 47}


def test_drawing_items_reads_only_the_index_of_vacant_ones(app, engine):
    make_campaign(engine, 3_000, "other")
    worker, plans = Worker(app, make_campaign(engine, 3)), []
    with writing(engine) as connection:
        connection.exec_driver_sql("ANALYZE items")

    @event.listens_for(engine, "before_cursor_execute")
    def explain(connection, cursor, statement, parameters, *_):
        if "needed > leased" in statement:
            prefix = "EXPLAIN QUERY PLAN" if engine.name == "sqlite" else "EXPLAIN"
            plans.append(str(cursor.execute(f"{prefix} {statement}", parameters).fetchall()))

    assert len(worker.take()["questions"]) == 5
    assert len(plans) == 2
    assert all(re.search(r"ix_items_vacant.*\bid ?>", plan) for plan in plans), plans


def test_a_task_is_graded_once(app, engine):
    worker = Worker(app, make_campaign(engine))
    task = worker.take()
    first = worker.put(task, careless).json()
    assert first["accepted"] is False
    assert first["code"]
    assert worker.put(task, careful).json() == first
    assert not overlap(engine)


def test_a_worker_redoes_rejected_items_once_nothing_new_is_left(app, engine):
    worker = Worker(app, make_campaign(engine, 20, per_item=1))
    given = []
    for how in (careless, careful, careful):
        given.append({one["premise"] for one in worker.take()["questions"] if not is_check(one)})
        worker.do(how)
    assert given[0] == given[2] != given[1]
    assert (worker.take(), overlap(engine)) == (None, {1: 20})


def test_late_answers_count_wherever_their_place_is_still_free(app, engine):
    campaign = make_campaign(engine, 20)
    first, second, slow = (Worker(app, campaign) for _ in range(3))
    first.finish(), second.finish(), slow.do()
    task = slow.take()
    lapse(engine)
    assert first.take() is None
    with writing(engine) as connection:
        revise_campaign(connection, campaign, rules=Rules(task_size=4).model_dump())
    assert Worker(app, campaign).do()["accepted"]
    assert slow.client.get(f"/api/tasks/{task['id']}").json() == task
    assert slow.put(task).json()["accepted"]
    assert overlap(engine) == {3: 20}


@sqlite_only
def test_an_open_task_no_longer_shows_what_has_been_held_since(app, engine):
    campaign = make_campaign(engine, 10)
    worker = Worker(app, campaign)
    asked = worker.take()["questions"]
    private = [next(one for one in asked if is_check(one) == check) for check in (True, False)]
    with writing(engine) as connection:
        for table, question in zip((checks, items), private, strict=True):
            held = update(table).filter_by(premise=question["premise"])
            connection.execute(held.values(hold="withheld"))
        revise_campaign(connection, campaign)
    assert worker.take()["questions"] == [one for one in asked if one not in private]
    assert worker.do()["accepted"]
    assert overlap(engine) == {1: 9}


@sqlite_only
def test_a_check_that_is_retired_while_its_task_is_out_fails_nobody(app, engine):
    campaign = make_campaign(engine)
    worker = Worker(app, campaign)
    faulty = next(filter(is_check, worker.take()["questions"]))
    with writing(engine) as connection:
        connection.execute(update(checks).filter_by(premise=faulty["premise"]).values(retired=True))
        revise_campaign(connection, campaign)
    assert worker.do(lambda one: {"label": "unknown"} if one == faulty else careful(one))[
        "accepted"
    ]


@sqlite_only
def test_a_worker_is_told_why_there_is_no_task(app, engine):
    campaign = make_campaign(engine, 10, per_item=2)
    first, second, third = (Worker(app, campaign) for _ in range(3))
    first.do(), second.take()
    assert [one.standing()["shortage"] for one in (first, third)] == ["all_seen", "all_taken"]
    lapse(engine)
    assert [one.standing()["shortage"] for one in (first, third)] == ["all_seen", None]
    second.do()
    assert third.standing()["shortage"] == "finished"


def test_a_lapsed_task_is_kept_until_another_worker_needs_it(app, engine):
    campaign = make_campaign(engine, 20, per_item=1)
    slow, slower, quick = (Worker(app, campaign) for _ in range(3))
    first, second = slow.take(), slower.take()
    lapse(engine)
    assert slow.put(first).json()["accepted"]
    assert quick.do()["accepted"]
    late = slower.put(second).json()
    assert not late["accepted"]
    assert slower.standing()["tasks"] == [
        {"id": second["id"], "state": "late", "code": late["code"]}
    ]
    assert overlap(engine) == {1: 20}


@sqlite_only
def test_a_worker_stops_at_the_cap(app, engine):
    worker = Worker(app, make_campaign(engine, 40, max_tasks=2))
    assert len(worker.finish()) == 2
    assert worker.standing()["status"] == "cap_reached"


def test_a_pause_stops_new_tasks_only_and_items_can_be_added(app, engine):
    campaign = make_campaign(engine, 10)
    worker = Worker(app, campaign)
    task = worker.take()
    lifecycle.set_paused(engine, "base", True)
    assert lifecycle.extend_campaign(engine, campaign, pairs(14), []) == (4, 0)
    assert worker.put(task).json()["accepted"]
    assert worker.take() is None
    lifecycle.set_paused(engine, "base", False)
    assert len(worker.take()["questions"]) == 6


def test_early_stopping_asks_a_third_worker_only_after_a_disagreement(app, engine):
    campaign = make_campaign(engine, 10, early_stop=True)
    first, second, third = (Worker(app, campaign) for _ in range(3))
    doubted = "4号室から海が見えます。"

    def doubting(question):
        if question["hypothesis"] == doubted and not is_check(question):
            return {"label": "unknown"}
        return careful(question)

    first.do()
    task = second.take()
    assert third.take() is None
    second.put(task, doubting)
    assert [one["hypothesis"] for one in third.take()["questions"] if not is_check(one)] == [
        doubted
    ]
    third.do()
    assert overlap(engine) == {2: 9, 3: 1}


@sqlite_only
def test_nothing_but_the_sentences_tells_a_check(app, engine):
    worker, places, met = Worker(app, make_campaign(engine, 200)), set(), []
    while task := worker.take():
        for place, question in enumerate(task["questions"]):
            assert list(question) == ["id", "premise", "hypothesis", "tokens"]
            assert question["id"] == f"{task['id'][:8]}-{place + 1:03}"
            places |= {place} if is_check(question) else set()
        met.append({one["premise"] for one in task["questions"] if is_check(one)})
        worker.put(task)
    assert len(places) > 6
    assert len(set().union(*met[:5])) == 10
    assert met[:15] == met[5:]


@sqlite_only
def test_answers_that_contradict_themselves_are_refused_and_leave_the_task_open(app, engine):
    worker = Worker(app, make_campaign(engine))
    task = worker.take()
    for answer in [
        {"label": "entailment", "tokens": [0]},
        {"label": "unknown", "tokens": [0]},
        {"label": "non_entailment", "tokens": []},
        {"label": "non_entailment", "tokens": [5]},
        {"label": "non_entailment", "tokens": [-1]},
        {"label": "non_entailment", "tokens": [True]},
        {"label": "positive"},
    ]:
        assert worker.put(task, lambda _, answer=answer: answer).status_code == 422
    good = answers(task)["answers"]
    for wrong in (good[1:], [*good, good[0]], [good[1], *good[1:]]):
        reply = worker.client.put(f"/api/tasks/{task['id']}", json={"answers": wrong})
        assert reply.status_code == 422
    assert worker.put(task).json()["accepted"]


@sqlite_only
@pytest.mark.parametrize(
    "blind",
    [
        {"label": "entailment"},
        {"label": "unknown"},
        {"label": "non_entailment", "tokens": [0]},
        {"label": "non_entailment", "tokens": [0, 1, 2, 3, 4]},
    ],
)
def test_one_answer_to_everything_never_passes_and_ends_in_a_block(app, engine, blind):
    worker = Worker(app, make_campaign(engine, 50))
    assert [receipt["accepted"] for receipt in worker.finish(lambda _: blind)] == [False] * 3
    assert worker.standing()["status"] == "blocked"


@sqlite_only
def test_occasional_slips_do_not_block(app, engine):
    worker = Worker(app, make_campaign(engine, 130))
    for how in [careful, careful, careless] * 4:
        worker.do(how)
    assert worker.take()


@sqlite_only
def test_a_sentence_task_sends_text_and_records_the_time_on_each(app, engine):
    labels = POLARITY.labels * 4
    known = [Record(f"c{n}", text=f"{label} {n}", label=label) for n, label in enumerate(labels)]
    sentences = [Record("s", text="neutral 文")]
    campaign = lifecycle.start_campaign(engine, "pn", POLARITY, sentences, known, Rules(per_item=5))
    assert list(Worker(app, campaign).take()["questions"][0]) == ["id", "text"]
    lapse(engine)
    for _ in range(6):
        Worker(app, campaign).do(lambda one: {"label": one["text"].split()[0], "seconds": 2.5})
    assert overlap(engine) == {5: 1}
    with reading(engine) as connection:
        assert set(connection.scalars(select(judgments.c.seconds))) == {2.5}


MARKED_SENTENCE = TaskKind.of(
    "noise", {"question": "騒音？", "labels": [{"name": "yes", "rationale": True}, "no"]}
)


@sqlite_only
@pytest.mark.parametrize(
    ("kind", "sizes"), [(NLI, [12, 12]), (MARKED_SENTENCE, [12, 12]), (FEATURE, [14, 12])]
)
def test_any_kind_is_asked_and_two_bare_labels_begin_with_more_checks(app, engine, kind, sizes):
    campaign = campaign_of(engine, kind, 20)
    worker = Worker(app, campaign)
    for size in sizes:
        task = worker.take()
        assert len(task["questions"]) == size
        assert worker.put(task, partial(as_written, kind)).json()["accepted"]
    assert overlap(engine) == {1: 20}
