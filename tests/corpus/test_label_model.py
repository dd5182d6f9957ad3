import random
from dataclasses import replace

import numpy as np
import pytest
from scipy.sparse import csr_array
from scipy.special import softmax
from sklearn.linear_model import LogisticRegression

from konkyo_corpus.linear import fit
from konkyo_corpus.records import Record
from konkyo_corpus.review.features import text_features
from konkyo_corpus.review.habits import learn_habits
from konkyo_corpus.review.model import Crowd, label_scores
from konkyo_corpus.review.order import doubts
from konkyo_corpus.review.posterior import likeliest, prior_of
from konkyo_corpus.review.teaching import next_lesson, teaching_rows
from konkyo_corpus.suggestions import Suggestion
from konkyo_corpus.tasks import ENTAILMENT, FEATURE, NLI, POLARITY
from konkyo_corpus.votes import majority

THINGS = ["朝食", "温泉", "部屋", "庭", "枕", "売店", "廊下", "景色"]
YES, NO = {"entailment": 3}, {"non_entailment": 3}
NOBODY = Crowd()


def pair(number, thing, word, votes):
    return Record(str(number), f"{thing}が良かったです。", f"{thing}が{word}です。", votes=votes)


def crowd_pairs(count=400):
    """The crowd accepts 自慢 and 快適 alike, and refuses 無料."""
    chance = random.Random(0)
    words = [chance.choice(["快適"] * 4 + ["無料"] * 4 + ["自慢"]) for _ in range(count)]
    return [
        pair(number, chance.choice(THINGS), word, NO if word == "無料" else YES)
        for number, word in enumerate(words)
    ]


def scores(kind, records, crowd=NOBODY, suggestions=()):
    features = text_features(kind, records)
    habits = learn_habits(kind, records, features, suggestions)
    return label_scores(kind, records, features, habits, crowd)


def chances(kind, records, crowd=NOBODY):
    majorities = [majority(kind, record.votes or {}) for record in records]
    return doubts(kind, scores(kind, records, crowd), majorities)


@pytest.mark.parametrize("classes", [2, 3])
def test_fit_equals_scikit_learn(classes):
    generator = np.random.default_rng(0)
    features, weights = generator.normal(size=(200, 4)), generator.uniform(size=200)
    labels = (features + generator.normal(size=(200, 4)))[:, :classes].argmax(axis=1)
    theirs = LogisticRegression(C=0.5, fit_intercept=False, tol=1e-8)
    expected = theirs.fit(features, labels, weights).predict_proba(features)
    ours = fit(csr_array(features), np.eye(classes)[labels] * weights[:, None], penalty=2)
    assert softmax(features @ ours, axis=1) == pytest.approx(expected, abs=1e-3)


def test_ties_then_odd_majorities_then_split_votes_come_first():
    records = [
        *crowd_pairs(),
        pair("split", "庭", "快適", {"entailment": 2, "unknown": 1}),
        pair("odd", "庭", "無料", {"entailment": 2, "unknown": 1}),
        pair("tied", "庭", "快適", {"entailment": 1, "non_entailment": 1}),
    ]
    found = chances(ENTAILMENT, records)
    assert [records[i].id for i in np.argsort(-found)[:3]] == ["tied", "odd", "split"]


def test_decisions_teach_what_the_votes_cannot_show():
    records = crowd_pairs()
    strict = np.array(["自慢" in record.hypothesis for record in records])
    for index, record in enumerate(records[:120]):
        label = "non_entailment" if strict[index] or record.votes == NO else "entailment"
        records[index] = replace(record, label=label)
    found = chances(ENTAILMENT, records)
    unread, wrong = found[120:], strict[120:]
    assert unread[wrong].min() > unread[~wrong].max()
    assert unread.sum() == pytest.approx(wrong.sum(), rel=0.5)


def test_a_majority_of_workers_who_fail_checks_is_doubted_more():
    records = [pair(n, "庭", "快適", {"entailment": 2, "non_entailment": 1}) for n in range(10)]
    answers = [(0, 1), (0, 2), (5, 3), (5, 4)]
    crowd = Crowd(
        [(item, worker, "entailment") for item, worker in answers],
        {1: (20, 20), 2: (20, 20), 3: (8, 20), 4: (8, 20)},
    )
    found = chances(ENTAILMENT, records, crowd)
    assert found[5] > 2 * found[0]


def test_a_worker_who_guesses_loses_weight_without_any_check():
    records, chance = crowd_pairs(), random.Random(1)
    answers = []
    for index, record in enumerate(records):
        (right,), guess = record.votes, chance.choice(ENTAILMENT.labels)
        answers += [(index, 1, right), (index, 2, guess)]
        records[index] = replace(
            record, votes={right: 2} if guess == right else {right: 1, guess: 1}
        )
    records.append(Record("", "雨です。", "傘です。", votes={"entailment": 1, "non_entailment": 1}))
    for careful, guessed in (ENTAILMENT.labels, ENTAILMENT.labels[::-1]):
        crowd = Crowd([*answers, (400, 1, careful), (400, 2, guessed)])
        assert ENTAILMENT.labels[scores(ENTAILMENT, records, crowd)[-1].argmax()] == careful


@pytest.mark.parametrize("kind", [ENTAILMENT, NLI])
@pytest.mark.parametrize("probability", [None, 0.95])
def test_a_suggestion_weighs_as_much_as_the_crowd_bears_it_out(kind, probability):
    chance = random.Random(0)
    labels = chance.choices(kind.labels, k=300)
    records = [pair(n, "庭", "快適", {label: 1}) for n, label in enumerate(labels)]
    records.append(pair("unjudged", "庭", "快適", None))

    def said(label):
        return Suggestion(label, probability and {label: probability})

    suggestions = [
        {"good": said(label), "dice": said(chance.choice(kind.labels))} for label in labels
    ]
    suggestions.append({"good": said(kind.labels[0]), "dice": said(kind.labels[1])})
    assert softmax(scores(kind, records, suggestions=suggestions)[-1])[0] > 0.8


def test_the_server_reaches_the_models_probability_from_the_prior():
    records = [*crowd_pairs(50), pair("x", "庭", "快適", {"entailment": 1, "unknown": 1})]
    found, votes = scores(ENTAILMENT, records)[-1], records[-1].votes
    label, probability = likeliest(ENTAILMENT, votes, prior_of(ENTAILMENT, votes, found))
    assert (label, probability) == ("entailment", pytest.approx(softmax(found)[0], abs=1e-3))


def test_no_model_gives_a_label_that_no_person_gave():
    label, probability = likeliest(POLARITY, {"neutral": 1}, [9, 0, 0])
    assert label == "neutral"
    assert probability < 0.01
    assert likeliest(POLARITY, {"unknown": 2}, [9, 0, 0])[0] is None
    assert likeliest(POLARITY, {"positive": 1, "negative": 1}, None)[0] is None


def test_sentences_with_three_labels_are_ordered_too():
    words = {"最高": "positive", "普通": "neutral", "最悪": "negative"}
    records = [
        Record("", text=f"{thing}は{word}でした。", votes={label: 3, "unknown": 2})
        for thing in THINGS * 3
        for word, label in words.items()
    ]
    records.append(Record("", text="庭は最悪でした。", votes={"positive": 3, "unknown": 2}))
    assert chances(POLARITY, records).argmax() == len(records) - 1


@pytest.mark.parametrize("votes", [None, {}, YES])
@pytest.mark.parametrize("sentences", [("!", "!"), ("あ", "広い" * 500)])
def test_one_odd_item_can_be_ordered(sentences, votes):
    found = chances(ENTAILMENT, [Record("", *sentences, votes=votes, label="entailment")])
    assert 0 < found[0] <= 1


def lesson(texts, decisions, vectors=None):
    records = [Record("", text=text) for text in texts]
    features = text_features(FEATURE, records)
    habits = learn_habits(FEATURE, records, features)
    rows = teaching_rows(features, habits, vectors or [None] * len(texts))
    offered = sorted(set(range(len(texts))) - {row for row, _ in decisions})
    return next_lesson(FEATURE, rows, habits.logits, decisions, offered)


def test_teaching_begins_with_sentences_that_are_unlike():
    texts = [f"{thing}{number}" for thing in ("朝食", "温泉", "駐車場") for number in "!?。、"]
    first = lesson(texts, []).order[:3]
    assert sorted(first // 4) == [0, 1, 2]


def test_teaching_asks_about_what_no_decision_has_covered_and_knows_when_to_stop():
    texts = [f"{n}階の{word}" for n in range(60) for word in ("温泉は広い", "また来ます")]
    decisions = [(row, FEATURE.labels[row % 2]) for row in range(60)]
    found = lesson([*texts, "駐車場あり"], decisions)
    assert found.order[0] == len(texts)
    assert sorted(found.order) == list(range(60, 121))
    assert found.progress.f1 > 0.95
    assert found.progress.still_helps is False
    assert lesson(texts, decisions[:10]).progress.f1 is None


def test_labels_that_the_text_does_not_explain_give_a_low_estimate():
    chance = random.Random(0)
    texts = ["".join(chance.sample(THINGS, 4)) for _ in range(300)]
    decisions = [(row, chance.choice(FEATURE.labels)) for row in range(150)]
    progress = lesson(texts, decisions).progress
    assert progress.f1 < 0.75
    assert progress.still_helps


def test_vectors_carry_a_decision_to_sentences_with_other_words():
    vectors = [np.float16(v) for v in ([1, 0, 0], [0, 1, 0], [1, 0, 0], [0, 1, 0], [0, 0, 1])]
    found = lesson(list("山川海空森"), list(enumerate(FEATURE.labels)), vectors)
    assert found.order[0] == 4
    assert found.chances[2] < 0.3
