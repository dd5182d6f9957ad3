"""Checks in the dashboard: drafted, written, promoted, mended, retired and brought back."""

import re
from dataclasses import replace

import pytest
from playwright.sync_api import expect
from sqlalchemy import delete
from sqlalchemy.exc import DBAPIError

from konkyo_corpus.errors import KonkyoError
from konkyo_corpus.records import Record
from konkyo_corpus.suggestions import Suggestion
from konkyo_corpus.tasks import ENTAILMENT, POLARITY
from konkyo_server.db import reading, writing
from konkyo_server.db.tables.adjudication import decisions
from konkyo_server.db.tables.campaigns import checks, items
from konkyo_server.db.tables.crowd import workers
from konkyo_server.services.adjudication.decisions import Decision, decide
from konkyo_server.services.campaigns.checks import set_retired
from konkyo_server.services.campaigns.drafts import next_drafts, unasked_pool
from konkyo_server.services.campaigns.lifecycle import extend_campaign, set_paused, start_campaign
from konkyo_server.services.campaigns.rules import Rules
from konkyo_server.services.check_editing import confirm_draft, take_back_draft
from konkyo_server.services.release.selection import select_release
from konkyo_server.services.suggestions import collect_suggestions
from tests.server.conftest import sqlite_only
from tests.server.crowd import Worker, careful, make_campaign, pairs, status
from tests.server.test_steering import BASE, column, post


class Reader:
    """A model that reads as `careful` does."""

    name = fingerprint = "a careful reader"

    def suggest(self, records):
        answers = {record.id: careful({"tokens": record.tokens}) for record in records}
        yield {
            key: Suggestion(answer["label"], {answer["label"]: 0.99}, tuple(answer["tokens"]))
            for key, answer in answers.items()
        }


def drafted(engine, count=30, **rules):
    campaign = start_campaign(
        engine, "base", ENTAILMENT, pairs(count), [], Rules(**rules), paused=True
    )
    collect_suggestions(engine, campaign.id, Reader(), unasked_pool(campaign))
    return campaign


def drafts(engine, campaign, count=100):
    with reading(engine) as connection:
        return next_drafts(connection, campaign, count)


def confirm(author, draft):
    answer = {"label": draft.record.label, "rationale": list(draft.record.rationale or ())}
    return post(author, f"drafts/{draft.item}/confirm", **answer)


def released(engine):
    with reading(engine) as connection:
        return list(select_release(connection, [])[0][0].records.values())


def test_confirmed_drafts_guard_the_campaign_and_join_its_release_once_it_is_over(
    app, engine, author
):
    campaign = drafted(engine, per_item=1)
    assert post(author, "pause", paused=0).status_code == 409
    offered = drafts(engine, campaign, 11)
    assert post(author, f"drafts/{offered[0].item}/reject").is_redirect
    assert all(confirm(author, draft).is_redirect for draft in offered[1:])
    assert confirm(author, offered[1]).status_code == 409
    assert status(engine, campaign).checks == {"entailment": 5, "non_entailment": 5}
    assert set(column(engine, checks.c.drafted_by)) == {Reader.name}
    assert post(author, "pause", paused=0).is_redirect
    worker = Worker(app, campaign)
    worker.do()
    secret = {draft.record.id for draft in offered[1:]}
    assert len(released(engine)) == 10
    assert not secret & {record.id for record in released(engine)}
    worker.finish()
    assert status(engine, campaign).judgments == 20
    assert len(released(engine)) == 30
    assert {r.id for r in released(engine) if r.settled_by == "author"} == secret


def test_a_confirmation_can_be_taken_back_whole(engine, author):
    campaign = drafted(engine, budget=2)
    first, before = drafts(engine, campaign)[0], column(engine, items.c.needed)
    batch = confirm(author, first).headers["location"].partition("batch=")[2]
    assert post(author, f"drafts/{first.item}/undo", batch=batch).is_redirect
    assert drafts(engine, campaign)[0] == first
    assert (column(engine, items.c.needed), column(engine, checks.c.id)) == (before, [])
    assert not any(column(engine, items.c.label))


def test_items_that_all_workers_agreed_on_are_offered_but_not_used(app, engine):
    campaign = make_campaign(engine, pairs(10, start=20))

    def dissent(question):
        return {"label": "unknown"} if "本館23号室" in question["premise"] else careful(question)

    for how in (careful, careful, dissent):
        Worker(app, campaign).do(how)
    offered = {draft.record.id: draft.record for draft in drafts(engine, campaign)}
    assert offered.keys() == {f"item{n}" for n in range(20, 30)} - {"item23"}
    assert (offered["item21"].label, offered["item21"].rationale) == ("non_entailment", (2,))
    assert len(column(engine, checks.c.id)) == 10


@sqlite_only
def test_drafts_are_confirmed_mended_rejected_and_undone_by_key(new_page, new_author, engine):
    campaign, page = drafted(engine), new_page(new_author())
    first, second, third = drafts(engine, campaign, 3)

    def press(key, then):
        page.keyboard.press(key)
        page.wait_for_url(re.compile(then))

    page.goto(f"{BASE}/drafts")
    press("a", f"last={first.item}&batch")
    expect(page.get_by_role("checkbox", name="花火")).to_be_checked()
    for key in ("ArrowRight", "Space"):
        page.keyboard.press(key)
    press("a", f"last={second.item}&batch")
    press("x", f"last={third.item}$")
    press("u", "drafts$")
    page.dblclick("#confirm")
    page.wait_for_url(re.compile(f"last={third.item}&batch"))
    assert column(engine, checks.c.rationale) == [[], [0, 2], []]


@sqlite_only
def test_with_no_model_a_draft_has_no_answer_until_a_key_gives_one(new_page, new_author, engine):
    sentences = [Record(f"s{n}", text=f"{n}番の席は静かでした。") for n in range(3)]
    start_campaign(engine, "base", POLARITY, sentences, [], Rules(), paused=True)
    page = new_page(new_author())
    page.goto(f"{BASE}/drafts")
    expect(page.locator("[name=label]:checked")).to_have_count(0)
    for key in "a3":
        page.keyboard.press(key)
    page.wait_for_url(re.compile("batch"))
    assert column(engine, checks.c.label) == ["negative"]


def test_checks_written_in_the_dashboard_let_a_paused_campaign_open(engine, author):
    start_campaign(engine, "base", ENTAILMENT, pairs(3), pairs(9, check=True), Rules(), paused=True)
    pair = {"premise": "縁側から海が見えた。", "hypothesis": "縁側から山が見える。"}
    assert "<span>山が</span>" in post(author, "checks/new", **pair).text
    pair |= {"tokens": '["縁側から", "山が", "見える"]', "label": "non_entailment"}
    assert post(author, "checks/new", **pair).status_code == 422
    private = pair | {"premise": "03-1234-5678に電話した。", "rationale": 1}
    assert "personal data" in post(author, "checks/new", **private).text
    assert post(author, "checks/new", **pair, rationale=1).is_redirect
    assert column(engine, checks.c.rationale)[9:] == [[1]]
    assert post(author, "pause", paused=0).is_redirect
    assert post(author, "checks/1/retire").status_code == 409


def test_a_decided_item_becomes_a_check_and_its_label_follows_a_mending(app, engine, author):
    campaign = make_campaign(engine, pairs(1, start=1), per_item=1)
    assert author.get(f"{BASE}/checks/new?item=1").status_code == 409
    Worker(app, campaign).do()
    assert 'value="2" checked' in author.get(f"{BASE}/checks/new?item=1").text
    item = pairs(1, start=1)[0]
    fields = {"premise": item.premise, "hypothesis": item.hypothesis, "rationale": 2}
    fields["tokens"] = '["1号室", "から", "花火", "が", "見えます"]'
    assert post(author, "checks/new", **fields, label="non_entailment").is_redirect
    assert column(engine, checks.c.key)[-1] == "item1"
    assert column(engine, workers.c.checks_met)[0][-1] == 11
    for outcome in (303, 409):
        mended = post(author, "checks/new?replacing=11", **fields, label="entailment")
        assert mended.status_code == outcome
    assert column(engine, items.c.label) == ["entailment"]
    assert status(engine, campaign).checks == {"entailment": 6, "non_entailment": 5}
    assert post(author, "checks/11/restore").status_code == 409
    assert "otherwise" not in author.get(f"{BASE}/checks").text
    in_force = column(engine, items.c.decision_id)[0]
    decide(engine, campaign, "kenta", 1, in_force, Decision(reason="other"))
    assert "decided the flagged checks otherwise" in author.get(f"{BASE}/checks").text


@sqlite_only
def test_the_heading_counts_the_checks_in_use_as_they_go_and_come_back(engine, author):
    start_campaign(engine, "base", ENTAILMENT, pairs(3), pairs(11, check=True), Rules())
    for act, count in (("retire", 10), ("restore", 11), ("restore", 11)):
        assert post(author, f"checks/1/{act}").is_redirect
        assert f'<h1>Checks <span class="badge">{count}<' in author.get(f"{BASE}/checks").text


def test_confirmed_drafts_do_not_stop_a_deletion_and_decisions_stay_append_only(engine, author):
    for deleted in (True, False):
        assert confirm(author, drafts(engine, drafted(engine))[0]).is_redirect
        if deleted:
            assert post(author, "delete").is_redirect
            assert column(engine, items.c.id) == column(engine, decisions.c.id) == []
    with pytest.raises(DBAPIError, match="append-only"), writing(engine) as connection:
        connection.execute(delete(decisions))


def with_answer(record):
    answer = careful({"tokens": record.tokens})
    return replace(record, label=answer["label"], rationale=tuple(answer["tokens"]))


def test_a_waiting_campaign_opens_on_a_file_that_labels_its_own_items(app, engine):
    campaign, labelled = drafted(engine, 20), [with_answer(record) for record in pairs(20)]
    assert extend_campaign(engine, campaign, [], labelled[:10]) == (0, 10)
    set_paused(engine, "base", False)
    assert len(Worker(app, campaign).finish()) == 1
    with pytest.raises(KonkyoError, match="still judging"):
        extend_campaign(engine, campaign, [], labelled[10:11])


def test_a_check_that_is_brought_back_is_not_asked_as_an_item_too(app, engine):
    campaign = make_campaign(engine, pairs(11, start=10))
    Worker(app, campaign).take()
    (draft,) = drafts(engine, campaign)
    known = with_answer(draft.record)
    batch = confirm_draft(engine, campaign, "ayumi", draft.item, known.label, known.rationale)
    take_back_draft(engine, campaign, "ayumi", draft.item, batch)
    assert status(engine, campaign).finished == 0
    set_retired(engine, "base", max(column(engine, checks.c.id)), retired=False)
    assert status(engine, campaign).finished == 1
