"""Personal data is a property of a sentence, throughout the project."""

import os
from dataclasses import replace

import pytest
from sqlalchemy import select

from konkyo_server.db import reading, writing
from konkyo_server.db.tables.campaigns import items
from konkyo_server.services.adjudication import rulings
from konkyo_server.services.adjudication.history import redo, undo
from konkyo_server.services.campaigns.holds import keep_exclusions, read_holds, withheld_sentences
from konkyo_server.services.campaigns.lifecycle import campaign_statuses
from tests.server.adjudicating import imported, item, settle, voted
from tests.server.conftest import sqlite_only
from tests.server.crowd import Worker, make_campaign, pair, pairs, status

HELD = "/dashboard/campaigns/base/held"
NAMED = "仲居の山田花子さんに感謝です。"
UNNOTICED = "髭の番頭は隣町の出だそうです。"
PLAIN = "親切でした。"


def row(key, premise, hypothesis=PLAIN):
    return {"id": key, "premise": premise, "hypothesis": hypothesis, "label": "entailment"}


def holds(engine):
    with reading(engine) as connection:
        held = select(items.c.key, items.c.hold).where(items.c.hold.is_not(None))
        return dict(connection.execute(held).all())


def rule(author, engine, sentence, **form):
    with reading(engine) as connection:
        (hold,) = (one for one in read_holds(connection).values() if one.sentence == sentence)
    return author.post(HELD, data={"sentence": hold.id, **form})


def test_what_the_detector_finds_waits_for_an_author_who_may_change_their_mind(app, engine, author):
    named = [replace(pair(n), premise=NAMED) for n in range(2)]
    campaign = make_campaign(engine, named, per_item=1, task_size=1)
    worker = Worker(app, campaign)
    assert worker.take() is None
    assert NAMED in author.get(HELD).text
    rule(author, engine, NAMED, release=1).raise_for_status()
    assert NAMED in str(worker.take())

    # From a tab that still shows it as waiting.
    rule(author, engine, NAMED, seen="waiting").raise_for_status()
    assert NAMED not in str(worker.take())
    assert (status(engine, campaign).held, status(engine, campaign).withheld) == (0, 2)
    assert rule(author, engine, NAMED, release=1, seen="waiting").status_code == 409
    assert NAMED in withheld_sentences(engine)


def test_an_exclusion_covers_the_sentence_in_every_campaign_until_it_is_undone(project, engine):
    campaign = imported(project, engine, [row("a", UNNOTICED), row("b", "朝食は和食です。")])
    spellings = [UNNOTICED.replace("。", "!!"), "眺めは普通。" + UNNOTICED]
    others = [row(f"c{n}", "静かです。", text) for n, text in enumerate(spellings)]
    imported(project, engine, others, "other", public=True)
    batch = settle(engine, campaign, "a", reason="personal_data", private=["premise"])
    imported(
        project,
        engine,
        [{"id": "d", "text": UNNOTICED, "label": "neutral"}],
        "later",
        task="polarity",
    )
    everywhere = dict.fromkeys(("a", "c0", "c1", "d"), "withheld")
    assert holds(engine) == everywhere

    noted = settle(engine, campaign, "a", note="番頭のこと")
    undo(engine, campaign, "ayumi", noted)
    assert holds(engine) == everywhere
    undo(engine, campaign, "ayumi", batch)
    assert (holds(engine), set(withheld_sentences(engine))) == ({}, set())
    redo(engine, campaign, "ayumi", batch)
    assert holds(engine) == everywhere


@sqlite_only
@pytest.mark.parametrize(
    ("premise", "withheld"), [(NAMED, {NAMED}), (UNNOTICED, {UNNOTICED, PLAIN})]
)
def test_both_sentences_are_withheld_unless_the_detector_can_tell(
    project, engine, author, premise, withheld
):
    rows = [row("a", premise), row("b", "案内が丁寧です。")]
    settle(engine, imported(project, engine, rows, public=True), "a", reason="personal_data")
    assert set(withheld_sentences(engine)) == withheld
    assert ("b" in holds(engine)) == (PLAIN in withheld)
    if PLAIN in withheld:
        rule(author, engine, PLAIN, release=1, seen="withheld").raise_for_status()
    assert (holds(engine), item(engine, "a").excluded) == ({"a": "withheld"}, "personal_data")


@sqlite_only
def test_a_sentence_stays_withheld_while_any_item_is_excluded_for_it(project, engine):
    campaign = imported(project, engine, [row("a", NAMED), row("b", NAMED, "丁寧でした。")])
    first, second = (settle(engine, campaign, key, reason="personal_data") for key in "ab")
    undo(engine, campaign, "ayumi", first)
    assert holds(engine) == {"a": "withheld", "b": "withheld"}
    undo(engine, campaign, "ayumi", second)
    assert holds(engine) == {"a": "waiting", "b": "waiting"}

    third = settle(engine, campaign, "a", reason="personal_data")
    with writing(engine) as connection:
        keep_exclusions(connection, campaign)
    undo(engine, campaign, "ayumi", third)
    assert holds(engine) == {"a": "withheld", "b": "withheld"}


@sqlite_only
def test_published_rows_are_not_held_beside_others_that_are(project, engine):
    imported(project, engine, [row("a", NAMED), row("rteX0q00001", NAMED, "丁寧でした。")])
    imported(project, engine, [row("b", NAMED)], "open", public=True)
    assert holds(engine) == {"a": "waiting"}


def test_withheld_checks_reach_no_worker_and_too_few_pause_the_campaign(project, app, engine):
    campaign, checks = make_campaign(engine, 12, task_size=1), pairs(10, check=True)
    early = Worker(app, campaign)
    shown = {question["premise"] for question in early.take()["questions"]}
    gone = next(check.premise for check in checks if check.premise in shown)
    rulings.withhold_text(engine, "ayumi", gone)
    while task := early.take():
        assert gone not in str(task)
        early.put(task).raise_for_status()
    assert status(engine, campaign).judgments >= 11

    for check in checks[::2]:
        rulings.withhold_text(engine, "ayumi", check.premise)
    assert campaign_statuses(project)[0].state == "paused"
    assert Worker(app, campaign).take() is None


@sqlite_only
def test_a_long_list_says_how_much_of_it_is_shown(project, engine, author):
    rows = [voted(n, premise=f"電話は090-1234-5{n:03}です。") for n in range(236)]
    imported(project, engine, rows)
    assert "1 to 100 of 236" in author.get(HELD).text
    last = author.get(HELD, params={"page": 3}).text
    assert "201 to 236 of 236" in last and "090-1234-5235" in last


@sqlite_only
def test_files_written_before_a_sentence_was_withheld_are_named(project, engine, author):
    imported(project, engine, [voted(0)])
    project.knowledge.mkdir()
    for name, text in (("report.html", UNNOTICED), ("links.jsonl", PLAIN), ("empty.csv", "")):
        (project.knowledge / name).write_text(text, encoding="utf-8")
        os.utime(project.knowledge / name, (0, 0))
    page = author.post(f"{HELD}/new", data={"text": f"　{UNNOTICED}"}).text
    assert "report.html" in page and "links.jsonl" not in page


def test_the_sentences_of_a_longer_text_are_withheld_wherever_they_stand(project, engine):
    rows = [
        row("a", f"朝食は和食です!{UNNOTICED}"),
        row("b", UNNOTICED),
        row("c", f"また行きたい!{UNNOTICED}"),
        row("d", f"庭が広い。{NAMED}"),
        row("e", "庭が広い。"),
    ]
    campaign = imported(project, engine, rows)
    batch = settle(engine, campaign, "a", reason="personal_data", private=["premise"])
    settle(engine, campaign, "d", reason="personal_data")
    assert holds(engine).keys() == {"a", "b", "c", "d"}
    undo(engine, campaign, "ayumi", batch)
    assert holds(engine).keys() == {"d"}
    rulings.withhold_text(engine, "ayumi", f"駅に近い。{UNNOTICED}")
    assert holds(engine).keys() == {"a", "b", "c", "d"}


@sqlite_only
def test_excluding_an_item_again_withholds_what_was_released_since(project, engine, author):
    campaign = imported(project, engine, [row("a", UNNOTICED), row("b", UNNOTICED, "静かです。")])
    settle(engine, campaign, "a", reason="personal_data", private=["premise"])
    rule(author, engine, UNNOTICED, release=1, seen="withheld").raise_for_status()
    assert holds(engine) == {}
    settle(engine, campaign, "a", reason="personal_data", private=["premise"])
    assert holds(engine).keys() == {"a", "b"}
