"""A budget, as workers meet it through the API."""

from dataclasses import replace
from random import Random

import pytest
from sqlalchemy import func, select

from konkyo.steps.suggesting import suggest
from konkyo_corpus.errors import KonkyoError
from konkyo_corpus.records.files import record_to_dict
from konkyo_corpus.release.folder import read_release
from konkyo_corpus.suggestions import Suggestion
from konkyo_corpus.tasks import ENTAILMENT, NLI, POLARITY
from konkyo_server.db import reading
from konkyo_server.db.tables.campaigns import items
from konkyo_server.db.tables.crowd import COUNTED_JUDGMENTS, judgments
from konkyo_server.services.adjudication.moderation import moderate
from konkyo_server.services.adjudication.refitting import refit_budget
from konkyo_server.services.campaigns.budget import spending
from konkyo_server.services.campaigns.lifecycle import extend_campaign
from konkyo_server.services.release.releasing import export_release
from konkyo_server.web.app import create_app
from konkyo_server.web.settings import ServeSettings
from tests.server.adjudicating import settle
from tests.server.conftest import sqlite_only
from tests.server.crowd import (
    Worker,
    as_written,
    campaign_of,
    careful,
    is_check,
    lapse,
    make_campaign,
    pairs,
    status,
)
from tests.server.test_background import eventually


def split_pairs(count, tests=0, start=0):
    return [
        replace(record, split="test" if number < tests else "train")
        for number, record in enumerate(pairs(count, start=start))
    ]


class Knowing:
    name = fingerprint = "knowing"

    def suggest(self, records):
        yield {r.id: Suggestion(ENTAILMENT.labels["花火" in r.tokens]) for r in records}


def contrary(question):
    """Wrong on every item, and right on the checks."""
    if is_check(question):
        return careful(question)
    if "花火" in question["tokens"]:
        return {"label": "entailment", "tokens": []}
    return {"label": "non_entailment", "tokens": [0]}


def slipping(seed):
    def answer(question):
        # By the question, since a task may ask one again to see whether the answer stays.
        slips = Random(f"{seed}{question['premise']}").random() < 0.25
        return (contrary if slips else careful)(question)

    return answer


def rows(engine):
    """Each item, with the number of accepted judgments that the log holds for it."""
    count = select(func.count()).select_from(COUNTED_JUDGMENTS)
    judged = count.where(judgments.c.item_id == items.c.id).scalar_subquery().label("judged")
    with reading(engine) as connection:
        return connection.execute(select(items, judged)).all()


def take_turns(workers, how=lambda _: careful, after_each=lambda: None):
    """Until none of them is given a task. `how` gives each one's way of answering."""
    busy = True
    while busy:
        busy = False
        for number, worker in enumerate(workers):
            busy |= bool(worker.do(how(number)))
            after_each()


@pytest.mark.parametrize("budget", [1.2, 1.55, 3])
def test_the_budget_holds_and_test_rows_get_a_majority_of_people(app, engine, budget):
    campaign = make_campaign(engine, split_pairs(40, tests=4), budget=budget)
    with reading(engine) as connection:
        assert spending(connection, campaign).left == round(40 * budget)
    totals = []

    def note_if_finished():
        if (now := status(engine, campaign)).state == "finished":
            totals.append(now.judgments)

    take_turns([Worker(app, campaign) for _ in range(4)], slipping, note_if_finished)
    found = rows(engine)
    spent = sum(row.judged for row in found)
    assert set(totals) == {spent}, "it was called finished before it was"
    assert all(row.finished and 1 <= row.judged <= 3 for row in found)
    assert spent == round(40 * budget) or all(max(row.votes.values()) == 2 for row in found)
    assert spent <= 40 * budget
    for row in found:
        assert row.reserved == row.judged
        if row.split == "test":
            assert (row.votes[row.majority], row.probability) == (2, None)
        elif row.majority:
            assert row.votes[row.majority]
            assert 0 < row.probability <= 1
    with reading(engine) as connection:
        figures = spending(connection, campaign)
    assert (figures.judgments, figures.saved, figures.left) == (spent, 120 - spent, 0)


@sqlite_only
def test_a_budget_that_cannot_pay_for_the_test_rows_is_refused(engine):
    with pytest.raises(KonkyoError, match=r"too small.* 1\.4 an item"):
        make_campaign(engine, split_pairs(20, tests=4), budget=1.3)
    campaign = make_campaign(engine, split_pairs(20), budget=1.3)
    with pytest.raises(KonkyoError, match="too small"):
        extend_campaign(engine, campaign, split_pairs(10, tests=10, start=20), [])
    assert len(rows(engine)) == 20


@sqlite_only
def test_splits_are_fixed_before_any_worker_begins(engine):
    make_campaign(engine, 60, budget=2)
    found = rows(engine)
    assert {row.split for row in found} == {"train", "dev", "test"}
    assert all(row.needed == (2 if row.split == "test" else 1) for row in found)


@sqlite_only
def test_a_restart_and_a_discard_keep_the_count(project, engine, app):
    campaign = make_campaign(engine, split_pairs(30), budget=1.5)
    for _ in range(4):
        Worker(app, campaign).do()
    moderate(engine, campaign, 1, "discard")
    restarted = create_app(project, engine, ServeSettings())
    take_turns([Worker(restarted, campaign) for _ in range(3)])
    found = rows(engine)
    assert sum(row.judged for row in found) == 45
    assert all(row.judged and row.reserved == row.judged for row in found)


def test_more_judgments_go_where_a_worker_and_the_model_disagree(project, engine, app):
    campaign = make_campaign(engine, split_pairs(40), budget=1.1)
    suggest(project, "base", source=Knowing())
    slips = {"3号室", "4号室"}

    def slipping_twice(question):
        return (contrary if question["tokens"][0] in slips else careful)(question)

    Worker(app, campaign).finish(slipping_twice)
    take_turns([Worker(app, campaign) for _ in range(2)])
    found = {row.key: row for row in rows(engine)}
    assert sum(row.judged for row in found.values()) == 44
    assert found["item3"].judged >= 2 <= found["item4"].judged
    assert all(found[f"item{n}"].majority == ENTAILMENT.labels[n % 2] for n in range(40))


@sqlite_only
def test_no_suggestion_has_a_part_in_a_test_row(project, engine, app, tmp_path):
    campaign = make_campaign(engine, split_pairs(20, tests=4), budget=1.5)
    suggest(project, "base", source=Knowing())
    take_turns([Worker(app, campaign) for _ in range(2)], lambda _: contrary)
    export_release(project, tmp_path / "release")
    assert not any(row.unfitted for row in rows(engine)), "the export did not wait for the model"
    released = [record_to_dict(r) for r in read_release(tmp_path / "release")["base"]]
    assert len(released) == 20
    for row in released:
        assert row["label"] != ENTAILMENT.labels[int(row["id"].removeprefix("item")) % 2]
        by_people = max(row["votes"].values()) == 2
        assert row["settled_by"] == ("majority" if by_people else "votes_and_model")
        assert (row.get("probability") is None) == (row["split"] == "test")
        assert by_people or row["split"] != "test"


@sqlite_only
def test_a_worker_who_has_met_the_doubtful_items_does_not_spend_it_on_sure_ones(
    project, engine, app
):
    campaign = make_campaign(engine, split_pairs(40), budget=1.25)
    suggest(project, "base", source=Knowing())
    first, second = Worker(app, campaign), Worker(app, campaign)
    first.do(contrary)
    for _ in range(3):
        second.do()
    assert first.take() is None
    assert len(second.take()["questions"]) > 10


@sqlite_only
def test_a_refit_keeps_the_label_that_an_author_saw(project, engine, app):
    campaign = make_campaign(engine, split_pairs(2), budget=2)
    Worker(app, campaign).do()
    Worker(app, campaign).do(contrary)
    settle(engine, campaign, "item0", label="entailment")
    suggest(project, "base", source=Knowing())
    assert [row.majority for row in rows(engine)] == ["non_entailment"] * 2


@sqlite_only
def test_a_running_server_refits_by_itself(engine, app, client):
    campaign = make_campaign(engine, split_pairs(10), budget=1.5)
    Worker(app, campaign).do()
    eventually(lambda: all(row.prior and not row.unfitted for row in rows(engine)))


@sqlite_only
@pytest.mark.parametrize(("kind", "per_item", "budget"), [(POLARITY, 5, 2.2), (NLI, 3, 1.8)])
def test_any_kind_keeps_to_its_budget_through_lapses_and_refits(
    project, engine, app, kind, per_item, budget
):
    campaign = campaign_of(engine, kind, 40, per_item=per_item, budget=budget, checks_per_task=0)
    workers, chance, taken = [Worker(app, campaign) for _ in range(7)], Random(0), {}

    def answer(question):
        label = chance.choice([as_written(kind, question)["label"]] * 5 + list(kind.answers))
        return {"label": label, "tokens": [1] if label in kind.rationale_labels else []}

    for _ in range(60):
        worker = chance.choice(workers)
        if task := taken.pop(worker, None):
            worker.put(task, answer).raise_for_status()
        else:
            taken[worker] = worker.take()
        if chance.random() < 0.1:
            lapse(engine)
        if chance.random() < 0.1:
            refit_budget(project, engine, campaign)
        assert sum(row.judged for row in rows(engine)) <= 40 * budget
    take_turns(workers, lambda _: answer)
    found = rows(engine)
    assert status(engine, campaign).state == "finished"
    assert sum(row.judged for row in found) == round(40 * budget)
    assert all(1 <= row.judged == row.reserved <= per_item for row in found)
    tested = [row for row in found if row.split == "test"]
    assert tested
    assert all(2 * row.votes[row.majority] > per_item for row in tested if row.majority)


def test_a_worker_is_told_when_the_last_of_the_budget_is_out_with_others(app, engine):
    campaign = make_campaign(
        engine, split_pairs(20), budget=1.5, platform="prolific", prolific_code="DONE"
    )
    first, second, third, last = (Worker(app, campaign, name) for name in "abcd")
    assert first.do() and second.do() and third.take()
    told = last.standing()
    assert (last.take(), told["shortage"], told["must_return"]) == (None, "all_taken", True)


def test_a_refit_sends_no_item_that_became_a_check_back_to_workers(project, engine):
    campaign = make_campaign(engine, split_pairs(20), budget=1.5)
    extend_campaign(engine, campaign, [], [replace(pairs(1)[0], label="entailment")])
    refit_budget(project, engine, campaign)
    assert status(engine, campaign).finished == 1
