"""Whole crowds under the default rules: honest work counts, and junk stays within bounds."""

import time
from functools import partial

import pytest

from konkyo_corpus.tasks import ENTAILMENT
from konkyo_server.db import reading
from konkyo_server.services.campaigns.lifecycle import start_campaign
from konkyo_server.services.campaigns.rules import Rules
from konkyo_server.services.crowd.devices import items_on_one_device
from konkyo_server.services.crowd.stalls import stall_of
from tests.server.conftest import sqlite_only
from tests.server.crowd import (
    Worker,
    careful,
    careless,
    is_check,
    lapse,
    make_campaign,
    overlap,
    pairs,
    status,
)
from tests.server.personas import SKIMMED, WINDOWED, mixed_crowd, seeded_crowd

OFFICE = "192.0.2.1"


def premises(task, checks):
    return {one["premise"] for one in task["questions"] if is_check(one) == checks}


def states(worker):
    return [task["state"] for task in worker.standing()["tasks"]]


def spoil(app, campaign):
    """Have three newcomers in a row fail at the tests' address."""
    for _ in range(3):
        Worker(app, campaign).do(careless)


@sqlite_only
def test_a_mixed_crowd_finishes_with_three_answers_an_item_and_little_junk(app, engine):
    campaign = make_campaign(engine, 500)
    with seeded_crowd(app, campaign) as crowd:
        crowd.run(*mixed_crowd(crowd))
    assert overlap(engine) == {3: 500}
    assert status(engine, campaign).state == "finished"
    assert crowd.blocked().keys().isdisjoint({"careful", "slow"})
    assert crowd.blocked()["skimming"] == 1
    assert crowd.accepted["slow"] > 0
    assert crowd.junk()[WINDOWED] <= 30
    assert 0 < crowd.junk()[SKIMMED] <= 100


@sqlite_only
def test_three_people_who_slip_finish_900_items_one_after_another(app, engine):
    campaign = make_campaign(engine, 900)
    with seeded_crowd(app, campaign) as crowd:
        for _ in range(3):
            crowd.run(crowd.reader(address=OFFICE))
    assert status(engine, campaign).tasks["rejected"] > 5
    assert overlap(engine) == {3: 900}


@sqlite_only
def test_windows_that_guess_get_nowhere_and_300_people_at_their_address_still_work(app, engine):
    campaign = make_campaign(engine, 1_100)
    app.state.joins.spend = lambda address: None  # The test is quicker than a minute.
    with seeded_crowd(app, campaign) as crowd:
        crowd.run(*(crowd.windows(5, OFFICE) for _ in range(67)))
        assert crowd.junk()[WINDOWED] <= 30
        person = partial(crowd.reader, fails=0, most=1, address=OFFICE)
        for _ in range(10):
            crowd.run(*(person() for _ in range(30)))
    assert crowd.accepted["careful"] == 300


@sqlite_only
@pytest.mark.parametrize("checks", [10, 40])
def test_reading_only_what_repeats_soon_stops_counting(app, engine, checks):
    questions = pairs(400), pairs(checks, check=True)
    campaign = start_campaign(engine, "base", ENTAILMENT, *questions, Rules())
    with seeded_crowd(app, campaign) as crowd:
        crowd.run(crowd.skimmer())
    assert crowd.junk()[SKIMMED] <= 100
    assert crowd.blocked() == {"skimming": 1}


def test_a_task_that_passes_at_a_doubted_address_waits_and_then_counts(app, engine):
    campaign = make_campaign(engine, 40)
    worker = Worker(app, campaign)
    task = worker.take()
    spoil(app, campaign)
    receipt = worker.put(task).json()
    assert (receipt["accepted"], bool(receipt["code"]), overlap(engine)) == (False, True, {})
    assert len(premises(worker.take(), checks=True)) == 8
    assert len(premises(Worker(app, campaign, address=OFFICE).take(), checks=True)) == 2
    worker.do()
    assert (states(worker), overlap(engine)) == (["accepted"] * 2, {1: 20})


@sqlite_only
def test_one_slip_among_many_checks_is_no_rejection_and_an_author_can_count_it(app, engine, author):
    campaign = make_campaign(engine)
    spoil(app, campaign)
    worker = Worker(app, campaign)
    missed = min(premises(worker.take(), checks=True))
    worker.do(lambda one: {"label": "unknown"} if one["premise"] == missed else careful(one))
    assert states(worker) == ["unconfirmed"]
    page = "/dashboard/campaigns/base/workers/4"
    assert "Count their unconfirmed tasks" in author.get(page).text
    author.post(f"{page}/confirm").raise_for_status()
    assert (states(worker), overlap(engine)) == (["accepted"], {1: 10})


@sqlite_only
def test_two_windows_with_the_same_items_have_the_same_checks(app, engine):
    campaign = make_campaign(engine, 60)
    windows = [Worker(app, campaign, address=address) for address in (OFFICE, "192.0.2.2")]
    for _ in range(5):
        first, second = (window.take() for window in windows)
        for checks in (True, False):
            assert premises(first, checks) == premises(second, checks)
        windows[0].put(first), windows[1].put(second)


@sqlite_only
def test_a_faulty_check_does_not_stay_with_its_items_for_ever(app, engine):
    campaign, met = make_campaign(engine), set()
    for number in range(15):
        worker = Worker(app, campaign, address=f"192.0.2.{number}")
        met |= premises(worker.take(), checks=True)
        worker.do(careless)
    assert len(met) > 2


def test_labels_that_rest_on_one_device_are_found(app, engine):
    campaign = make_campaign(engine)
    Worker(app, campaign).finish()
    Worker(app, campaign).do()
    Worker(app, campaign, address=OFFICE).finish()
    with reading(engine) as connection:
        assert items_on_one_device(connection, campaign.id) == set(range(1, 11))


def test_a_stall_is_named_with_what_to_do(app, engine, author):
    def stall(name, later=0):
        with reading(engine) as connection:
            found = stall_of(connection, campaigns[name], time.time() + later)
        return found and (found.reason, found.items)

    campaigns = {"team": make_campaign(engine, name="team")}
    campaigns["capped"] = make_campaign(engine, name="capped", max_tasks=1)
    assert stall("team") is None
    first, second = Worker(app, campaigns["team"]), Worker(app, campaigns["team"])
    first.finish(), second.do()
    assert (stall("team"), stall("team", later=3_600)) == (None, ("idle", 20))
    second.finish()
    assert stall("team") == ("people", 20)
    third = Worker(app, campaigns["team"])
    third.take()
    assert stall("team") is None
    lapse(engine)
    author.post("/dashboard/campaigns/team/workers/3/block")
    assert stall("team") == ("blocked", 20)
    Worker(app, campaigns["team"]).finish()
    assert stall("team") is None
    Worker(app, campaigns["capped"]).finish()
    assert stall("capped") == ("cap_reached", 20)
