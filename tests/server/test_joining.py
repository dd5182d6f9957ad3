import pytest

from konkyo_server.db import reading, writing
from konkyo_server.services.campaigns.rules import Rules
from konkyo_server.services.campaigns.store import revise_campaign
from konkyo_server.services.crowd.devices import shared_identities
from tests.server.conftest import sqlite_only
from tests.server.crowd import Worker, careless, make_campaign, overlap


def test_knowing_a_workers_id_or_task_gives_nothing_of_theirs(app, engine):
    campaign = make_campaign(engine)
    early = Worker(app, campaign, "hana")
    hana, other = Worker(app, campaign, "hana"), Worker(app, campaign, "taro")
    task = hana.take()
    code = hana.put(task).json()["code"]
    late = Worker(app, campaign, "ｈａｎａ ")
    assert late.joined.status_code == 409
    for stranger in (early, late):
        assert stranger.put(task).status_code == 401
        assert stranger.client.get("/api/worker").status_code == 401
    assert other.put(task).status_code == 404
    assert other.join(worker="hana", code=other.do()["code"]).status_code == 409
    assert code not in str(other.standing())


@pytest.mark.parametrize("proof", ["return code", "completion code"])
def test_a_worker_goes_on_in_another_browser_with_a_code(app, engine, proof):
    campaign = make_campaign(engine)
    name = "hana" if proof == "completion code" else None
    old = Worker(app, campaign, name)
    code, task = old.do()["code"], old.take()
    code = code if name else old.standing()["return_code"]
    new = Worker(app, campaign, name, code=f" {code[:4]}-{code[4:]}".lower())
    assert new.take() == task
    assert new.standing() == old.standing()


def test_a_browser_is_known_again_in_each_campaign(app, engine):
    first, second = make_campaign(engine), make_campaign(engine, name="append")
    worker = Worker(app, first)
    task = worker.take()
    worker.join(invite=second.invite)
    assert worker.take()["id"] != task["id"]
    worker.join(worker="named later")
    assert worker.take() == task
    assert worker.standing()["worker"] == "named later"


def test_a_browser_meets_an_item_once_under_any_id(app, engine):
    worker = Worker(app, make_campaign(engine), "a")
    first = worker.take()
    worker.join(worker="b")
    assert len(worker.finish()) == 1
    assert worker.put(first).json()["accepted"]
    worker.join(worker="c")
    assert worker.take() is None
    assert overlap(engine) == {1: 20}


def test_a_block_follows_the_browser_and_the_id_in_any_case(app, engine):
    campaign = make_campaign(engine, 50)
    worker = Worker(app, campaign)
    for name in ("taro123", "taro456", "taro789"):
        worker.join(worker=name)
        worker.do(careless)
    worker.join(worker="hana")
    assert (worker.take(), worker.standing()["status"]) == (None, "blocked")
    assert Worker(app, campaign, "Taro123").joined.status_code == 409
    # The blocked browser has only typed her id, which is no fault of hers.
    assert Worker(app, campaign, "hana", address="192.0.2.1").do()["accepted"]


def test_a_return_code_makes_one_person_of_two_browsers_work(app, engine):
    campaign = make_campaign(engine)
    phone, desk = Worker(app, campaign, "Jiro_S"), Worker(app, campaign, "jiro2")
    phone.do(careless), desk.do()
    desk.join(worker="jiro_s", code=phone.standing()["return_code"])
    assert desk.join(worker="JIRO_S").is_success
    assert desk.standing() == phone.standing()
    assert len(phone.finish()) == 1
    assert overlap(engine) == {1: 20}


@sqlite_only
@pytest.mark.parametrize("platform", ["crowdworks", "lancers"])
def test_a_platform_that_pays_by_id_needs_one_even_of_who_began_without(app, engine, platform):
    campaign = make_campaign(engine)
    worker = Worker(app, campaign)
    code = worker.do()["code"]
    with writing(engine) as connection:
        revise_campaign(connection, campaign, rules=Rules(platform=platform).model_dump())
    assert Worker(app, campaign, " ").joined.status_code == worker.join().status_code == 422
    worker.join(worker="hana")
    assert worker.standing()["tasks"][0]["code"] == code


@sqlite_only
def test_prolifics_link_comes_only_when_no_more_can_be_done(app, engine):
    codes = {"prolific_code": "GOOD", "prolific_review_code": "LOOK", "tasks_per_submission": 5}
    campaign = make_campaign(engine, platform="prolific", **codes)
    worker = Worker(app, campaign, "pid", submission="first")
    worker.do()
    assert worker.standing()["completion_url"] is None
    worker.do()
    assert worker.standing()["completion_url"].endswith("cc=LOOK")


def test_likely_shared_identities_are_flagged(app, engine):
    campaign = make_campaign(engine)
    Worker(app, campaign, "one").join(worker="two")
    apart = Worker(app, campaign, "private window")
    apart.client.cookies.clear()
    apart.client.headers["User-Agent"] = "another make"
    apart.join(worker="someone else")
    with reading(engine) as connection:
        assert shared_identities(connection, campaign.id) == {
            1: "browser",
            2: "browser",
            3: "device",
        }


def test_a_prolific_submission_is_one_task_and_ends_at_its_code(app, engine):
    codes = {"prolific_code": "GOOD", "prolific_review_code": "LOOK"}
    campaign = make_campaign(engine, 30, platform="prolific", **codes)
    for missing in (None, " ", "{{%PROLIFIC_PID%}}"):
        assert Worker(app, campaign, missing).joined.status_code == 422
    worker = Worker(app, campaign, "pid", submission="first")
    assert worker.standing()["completion_url"] is None
    assert len(worker.finish()) == 1
    url = worker.standing()["completion_url"]
    assert url == "https://app.prolific.com/submissions/complete?cc=GOOD"
    worker.join(worker="pid", submission="second")
    assert len(worker.finish(careless)) == 1
    assert worker.standing()["completion_url"].endswith("cc=LOOK")


@sqlite_only
def test_a_leftover_prolific_code_sends_no_other_platforms_worker_to_prolific(app, engine):
    worker = Worker(app, make_campaign(engine, platform="crowdworks", prolific_code="GOOD"), "hana")
    assert worker.do()["code"]
    assert worker.standing()["completion_url"] is None


@sqlite_only
def test_a_campaign_may_give_no_code_for_a_rejected_task(app, engine):
    worker = Worker(app, make_campaign(engine, code_when_rejected=False))
    assert worker.do(careless) == {"accepted": False, "code": None}


@sqlite_only
def test_people_cannot_join_a_simulated_campaign_or_with_a_wrong_invitation(app, engine):
    worker = Worker(app, make_campaign(engine, simulated=True))
    assert worker.joined.status_code == 409
    assert worker.join(invite="guess").status_code == 404
