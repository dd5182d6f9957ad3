from concurrent.futures import ThreadPoolExecutor

import pytest
from sqlalchemy import true, update

from konkyo_corpus.errors import KonkyoError
from konkyo_server.db import reading, writing
from konkyo_server.db.tables.campaigns import items
from konkyo_server.services.adjudication.accepting import accept_all
from konkyo_server.services.adjudication.decisions import Decision, decide
from konkyo_server.services.adjudication.history import recent_acts, undo
from konkyo_server.services.adjudication.moderation import moderate
from konkyo_server.services.errors import Conflict
from konkyo_server.services.release.records import labelled_records, settled_pairs
from tests.server.adjudicating import answered, decision_log, imported, item, settle, voted
from tests.server.crowd import Worker, careful, is_check, make_campaign, status


@pytest.fixture
def campaign(project, engine):
    return imported(project, engine, [voted(0), voted(1, 1, 2), voted(2, 1, 1)])


def outcomes(engine):
    records = labelled_records(engine, "base")[1]
    return {r.id: (r.label, r.rationale, r.settled_by) for r in records}


def test_the_label_is_the_authors_else_the_majoritys_and_a_tie_waits(engine, campaign):
    assert outcomes(engine) == {
        "item0": ("entailment", (), "majority"),
        "item1": ("non_entailment", (2,), "majority"),
    }
    settle(engine, campaign, "item2", label="non_entailment", rationale=[4, 0])
    settle(engine, campaign, "item1", label="entailment")
    settle(engine, campaign, "item0", reason="emphasis")
    assert outcomes(engine) == {
        "item1": ("entailment", (), "author"),
        "item2": ("non_entailment", (0, 4), "author"),
    }
    assert [pair.id for pair in settled_pairs(engine)] == ["item2", "item1"]


def test_an_excluded_item_goes_to_no_worker_until_that_is_undone(app, engine):
    campaign = make_campaign(engine, 4)
    batch = settle(engine, campaign, "item1", reason="personal_data")
    for _ in range(3):
        Worker(app, campaign).finish()
    assert (item(engine, "item1").votes, status(engine, campaign).state) == (None, "finished")
    undo(engine, campaign, "ayumi", batch)
    assert status(engine, campaign).state == "open"
    Worker(app, campaign).finish()
    assert sum(item(engine, "item1").votes.values()) == 1


def test_undo_steps_back_through_decisions_and_only_adds_rows(engine, campaign):
    states, batches = [], []
    for verdict in (
        {"label": "non_entailment", "rationale": [0]},
        {"note": "?"},
        {"reason": "other"},
    ):
        states.append((item(engine, "item0"), outcomes(engine)))
        batches.append(settle(engine, campaign, "item0", **verdict))
    written = decision_log(engine)
    with pytest.raises(Conflict):
        undo(engine, campaign, "ayumi", batches[0])
    while batches:
        assert undo(engine, campaign, "botan", batches.pop()) == 1
        assert (item(engine, "item0"), outcomes(engine)) == states.pop()
    log = decision_log(engine)
    assert log[:3] == written
    assert [(row.author, row.action) for row in log[3:]] == [("botan", "undo")] * 3


def test_of_authors_who_decide_at_once_one_wins_and_the_rest_are_told(engine, campaign):
    target = item(engine, "item0").id

    def attempt(author):
        try:
            return decide(engine, campaign, author, target, None, Decision("entailment")) and author
        except Conflict:
            return None

    with ThreadPoolExecutor(6) as pool:
        winners = list(filter(None, pool.map(attempt, "abcdef")))
    assert len(winners) == 1
    assert [row.author for row in decision_log(engine)] == winners


def test_undoing_a_bulk_acceptance_spares_what_was_decided_since(engine, campaign):
    batch = accept_all(engine, campaign, "ayumi", true())
    assert (batch.size, item(engine, "item2").label) == (2, None)
    settle(engine, campaign, "item1", author="botan", label="entailment")
    assert undo(engine, campaign, "ayumi", batch.token) == 1
    assert [item(engine, f"item{n}").label for n in range(2)] == [None, "entailment"]
    with reading(engine) as connection:
        acts = recent_acts(connection, campaign, 9)
    assert [(act.last.action, act.size, act.in_force, act.undone) for act in acts] == [
        ("undo", 1, 0, 0),
        ("decide", 1, 1, 0),
        ("accept", 2, 0, 1),
    ]


def test_a_confirmed_rationale_outlives_the_votes_that_it_came_from(app, engine):
    campaign = answered(app, engine, 2)
    settle(engine, campaign, "item1", label="non_entailment")
    for worker in (1, 2):
        moderate(engine, campaign, worker, "discard")
    elsewhere = {"label": "non_entailment", "tokens": [0]}
    for _ in range(2):
        Worker(app, campaign).finish(lambda q: careful(q) if is_check(q) else elsewhere)
    assert item(engine, "item1").token_votes == [2, 0, 1, 0, 0]
    assert outcomes(engine)["item1"] == ("non_entailment", (2,), "author")


def test_a_discard_withdraws_what_was_accepted_unread(app, engine):
    campaign = answered(app, engine)
    settle(engine, campaign, "item0", label="entailment")
    accept_all(engine, campaign, "ayumi", true())
    moderate(engine, campaign, 1, "discard")
    assert list(outcomes(engine)) == ["item0"]


def test_a_discard_withdraws_an_acceptance_that_a_budget_now_labels_otherwise(app, engine):
    campaign = make_campaign(engine, 10, budget=3)
    for name in ("ann", "ben", "cho"):
        Worker(app, campaign, name).finish()
    # As if the vote that is about to go had outweighed the other.
    with writing(engine) as connection:
        connection.execute(update(items).filter_by(key="item0").values(majority="non_entailment"))
    accept_all(engine, campaign, "ayumi", true())
    moderate(engine, campaign, 1, "discard")
    assert (item(engine, "item0").finished, item(engine, "item0").label) == (True, None)


def test_an_inferred_label_is_accepted_with_the_rationale_that_it_had(project, engine):
    weighed = voted(0, 1, 1, label="non_entailment", settled_by="votes_and_model")
    campaign = imported(project, engine, [weighed, voted(1, 0, 3), voted(2)])
    assert accept_all(engine, campaign, "ayumi", true()).size == 3
    assert outcomes(engine) == {
        "item0": ("non_entailment", (2,), "votes_and_model"),
        "item1": ("non_entailment", (2,), "author"),
        "item2": ("entailment", (), "author"),
    }


@pytest.mark.parametrize(
    "verdict",
    [
        {"label": "unknown"},
        {"label": "entailment", "rationale": [1]},
        {"label": "non_entailment", "rationale": [5]},
        {"label": "non_entailment", "rationale": [-1]},
        {"label": "entailment", "reason": "other"},
        {"reason": "boring"},
        {"note": "長" * 2_001},
    ],
)
@pytest.mark.parametrize("database", ["sqlite"], indirect=True)
def test_a_senseless_decision_is_refused(engine, campaign, verdict):
    with pytest.raises(KonkyoError):
        settle(engine, campaign, "item0", **verdict)
    assert decision_log(engine) == []
