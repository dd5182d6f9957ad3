import pytest
from sqlalchemy import select

from konkyo_corpus.errors import KonkyoError
from konkyo_server.db import reading
from konkyo_server.db.tables.campaigns import items
from konkyo_server.db.tables.crowd import tasks
from konkyo_server.services.campaigns.store import known_pairs
from konkyo_server.services.crowd.simulation import simulate
from tests.server.conftest import sqlite_only
from tests.server.crowd import Worker, careless, make_campaign, status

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


@sqlite_only
def test_only_a_simulated_campaign_takes_simulated_answers(engine):
    make_campaign(engine, 1)
    with pytest.raises(KonkyoError, match="real campaign"):
        simulate(engine, "base")
    campaign = make_campaign(engine, 100, "demo", simulated=True)
    simulate(engine, "demo", share=0.5)
    assert 150 <= status(engine, campaign).judgments < 160
    assert len(known_pairs(engine)) == 11
