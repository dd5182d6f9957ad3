import pytest

from konkyo_server.db import reading
from konkyo_server.services.crowd.devices import shared_identities
from tests.server.conftest import sqlite_only
from tests.server.crowd import Worker, careless, make_campaign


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
    worker = Worker(app, make_campaign(engine, platform="crowdworks", prolific_code="GOOD"))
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
