"""Work in child processes, and the orders that it brings to the dashboard."""

import os
import threading
import time
from dataclasses import replace

import numpy as np
import pytest

from konkyo.steps import teaching
from konkyo_corpus.errors import KonkyoError
from konkyo_corpus.records import Record
from konkyo_corpus.tasks import FEATURE
from konkyo_pipeline.models import load
from konkyo_server.db import reading
from konkyo_server.db.tables.campaigns import items
from konkyo_server.services import background
from konkyo_server.services.adjudication.moderation import moderate
from konkyo_server.services.adjudication.ordering import review_order
from konkyo_server.services.campaigns.lifecycle import extend_campaign, start_campaign
from konkyo_server.services.campaigns.rules import Rules
from konkyo_server.services.campaigns.store import find_campaign
from konkyo_server.services.jobs import CROWD, ORDER
from konkyo_server.services.reports.agreement import crowd_report
from konkyo_server.services.vectors import read_vectors
from tests.server.adjudicating import answered, imported, item, settle, voted
from tests.server.conftest import sqlite_only
from tests.server.crowd import make_campaign

NEXT = "/dashboard/campaigns/base/adjudicate/next"
_PATIENCE_SECONDS = 120


def eventually(attempt):
    deadline = time.monotonic() + _PATIENCE_SECONDS
    while not (result := attempt()):
        assert time.monotonic() < deadline
        time.sleep(0.05)
    return result


def ordered(author):
    def attempt():
        reply = author.post(NEXT, json={}).raise_for_status().json()
        return not reply["refreshing"] and reply

    return eventually(attempt)


def solo_campaign(engine, count=120):
    words = ("温泉は広い", "また来ます")
    records = [Record(f"s{n}", text=f"{n // 2}階の{words[n % 2]}") for n in range(count)]
    return start_campaign(
        engine, "base", FEATURE, records, [], Rules(per_item=0, checks_per_task=0)
    )


@sqlite_only
def test_a_slow_report_never_holds_up_a_request(app, engine, monkeypatch):
    campaign, reports = answered(app, engine, 4), app.state.background
    may_finish, results = threading.Semaphore(0), iter(["first", "second", "third"])
    monkeypatch.setattr(reports, "run", lambda *_: may_finish.acquire() and next(results))
    monkeypatch.setattr(background, "REST_SECONDS", 0)

    def latest():
        with reading(engine) as connection:
            return reports.report(connection, campaign, ORDER)

    def finish():
        may_finish.release()
        eventually(lambda: latest().current)
        return latest().value

    assert latest() == background.Report(None)
    assert finish() == "first"
    settle(engine, campaign, "item0", label="entailment")
    assert latest() == background.Report("first", current=False)
    assert finish() == "second"
    make_campaign(engine, name="later")
    assert not latest().current
    assert finish() == "third"
    monkeypatch.setattr(reports, "_refresh", lambda *_: None)
    moderate(engine, campaign, 1, "discard")
    assert latest().value is None


@sqlite_only
def test_a_child_returns_results_and_faults_and_is_replaced_if_it_dies(app, engine, client):
    campaign, reports = answered(app, engine, 4), app.state.background

    def refuse(project, engine, name):
        raise KonkyoError("There is no campaign {name!r}.", name=name)

    with pytest.raises(KonkyoError) as fault:
        reports.run(refuse, "{x}")
    assert fault.value.message.values == {"name": "{x}"}
    with pytest.raises(KonkyoError, match="cut off"):
        reports.run(lambda *_: os._exit(1))
    with reading(engine) as connection:
        assert reports.run(CROWD.make, campaign) == crowd_report(connection, campaign)


def test_the_ranked_order_reaches_the_dashboard(project, engine, author):
    # Every vote is unanimous, so only the model can single out the one that goes against the rest.
    rows = [
        voted(n, 3 * (n % 2 == 0 or n == 31), 3 * (n % 2 and n != 31))
        | {"hypothesis": f"{n}号室から{'花火' if n % 2 else '海'}が見えます。"}
        for n in range(60)
    ]
    imported(project, engine, [{k: v for k, v in row.items() if "token" not in k} for row in rows])
    cards = ordered(author)["items"]
    assert cards[0]["key"] == "item31"
    doubts = [card["doubt"] for card in cards]
    assert doubts == sorted(doubts, reverse=True)


@sqlite_only
def test_wrong_labels_are_estimated_once_thirty_are_read(project, engine):
    imported(project, engine, [voted(n, 2, 1) for n in range(40)])
    with reading(engine) as connection:
        campaign = find_campaign(connection, "base")
    for number in range(30):
        assert number < 29 or review_order(project, engine, campaign).remaining is None
        settle(engine, campaign, f"item{number}", label="entailment")
    assert 0 < review_order(project, engine, campaign).remaining < 1


@sqlite_only
def test_the_kept_features_give_the_same_order_even_when_cut_off(project, engine, app):
    campaign = answered(app, engine, 12)
    first = review_order(project, engine, campaign)
    assert review_order(project, engine, campaign) == first
    for kept in (project.work / "review").iterdir():
        kept.write_bytes(kept.read_bytes()[:100])
    assert review_order(project, engine, campaign) == first


@sqlite_only
def test_an_author_alone_gets_sentences_at_once_and_then_what_teaches_most(engine, author):
    campaign = solo_campaign(engine)
    extend_campaign(engine, campaign, [Record("odd", text="駐車場あり")], [])
    for number in range(50):
        settle(engine, campaign, f"s{number}", label=FEATURE.labels[number % 2])
    at_once = author.post(NEXT, json={}).json()
    assert at_once["items"]
    assert not at_once["ordered"]
    reply = ordered(author)
    assert reply["items"][0]["key"] == "odd"
    assert reply["progress"]["f1"] > 0.9
    assert reply["progress"]["still_helps"] is False


class Lengths:
    """An encoder that notes what it reads."""

    def __init__(self, fingerprint, width):
        self.fingerprint, self.width, self.read = fingerprint, width, []

    def mean_vectors(self, texts):
        self.read += texts
        return np.array([[len(text)] * self.width for text in texts], np.float32)


def test_vectors_are_stored_once_and_never_mixed(project, engine, monkeypatch):
    def store(encoder):
        monkeypatch.setattr(load, "teaching_encoder", lambda _: encoder)
        return teaching.store_vectors(project, "base")

    campaign = solo_campaign(engine, 4)
    assert (store(Lengths("first", 2)), store(Lengths("first", 2))) == (4, 0)
    new = Record("new", text="駐車場あり")
    extend_campaign(engine, campaign, [new, replace(new, id="held", text="a@example.com")], [])
    assert store(Lengths("second", 3)) == 5
    with reading(engine) as connection:
        vectors = read_vectors(connection, items.c.campaign_id == campaign.id)
    assert vectors[item(engine, "new").id].tolist() == [5, 5, 5]
    assert len(review_order(project, engine, campaign).items) == 5
