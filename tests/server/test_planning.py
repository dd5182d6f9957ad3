import pytest
from sqlalchemy import update

from konkyo_corpus.errors import KonkyoError
from konkyo_corpus.records.files import write_jsonl
from konkyo_server.db import writing
from konkyo_server.db.tables.crowd import tasks
from konkyo_server.services.campaigns.planning import plan_campaign
from tests.server.crowd import Worker, careless, make_campaign, pairs


@pytest.mark.parametrize(
    ("items", "options", "tasks", "workers"),
    [
        (8_065, {}, 2_420, 25),
        (8_065, {"platform": "prolific"}, 2_420, 2_420),
        (8_065, {"budget": 1.5}, 1_210, 13),
        (4, {}, 3, 3),
        (100, {"budget": 1.5}, 15, 3),
        (100, {"task": "polarity"}, 50, 5),
    ],
)
def test_a_plan_counts_the_people_that_the_rules_call_for(project, items, options, tasks, workers):
    plan = plan_campaign(project, items=items, **options)
    assert (plan.tasks, plan.workers, plan.pay) == (tasks, workers, None)
    assert not project.database.exists()


def test_after_a_pilot_the_plan_goes_by_its_times_and_rejections(project, app, engine):
    pilot = make_campaign(engine, 10, "pilot", price=20)
    with pytest.raises(KonkyoError, match="no pace"):
        plan_campaign(project, items=100, pilot="pilot")
    Worker(app, pilot).do(careless), Worker(app, pilot).do(), Worker(app, pilot).do()
    assert plan_campaign(project, "pilot").judgments == 10
    Worker(app, pilot).do()
    with writing(engine) as connection:
        connection.execute(update(tasks).values(seconds=90))
    project.pairs.mkdir()
    write_jsonl(project.pairs / "base.jsonl", pairs(110))
    plan = plan_campaign(project, price=30)
    assert (plan.items, plan.tasks, plan.rejected_tasks, plan.workers) == (100, 40, 10, 4)
    assert (plan.hours, plan.pay, plan.hourly_rate) == (1, 1_200, 1_200)
    assert plan_campaign(project, price=30, code_when_rejected=False).pay == 900
