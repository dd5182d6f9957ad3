import random
from dataclasses import replace

import numpy as np
import pytest
from scipy.sparse import csr_array
from sklearn.linear_model import LogisticRegression

from konkyo_corpus.linear import fit
from konkyo_corpus.records import Record
from konkyo_corpus.review.evidence import gather_evidence
from konkyo_corpus.review.order import Crowd, doubts
from konkyo_corpus.tasks import ENTAILMENT, POLARITY

THINGS = ["朝食", "温泉", "部屋", "庭", "枕", "売店", "廊下", "景色"]
YES, NO = {"entailment": 3}, {"non_entailment": 3}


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


def chances(kind, records, crowd=None):
    return doubts(kind, records, gather_evidence(kind, records), crowd or Crowd())


def test_fit_equals_scikit_learn():
    generator = np.random.default_rng(0)
    features = generator.normal(size=(200, 4))
    targets = (features[:, 0] + generator.normal(size=200) > 0).astype(float)
    theirs = LogisticRegression(C=0.5, fit_intercept=False).fit(features, targets).coef_[0]
    assert fit(csr_array(features), targets, penalty=2) == pytest.approx(theirs, abs=1e-3)


def test_ties_then_odd_majorities_then_split_votes_come_first():
    records = [
        *crowd_pairs(),
        pair("split", "庭", "快適", {"entailment": 2, "unknown": 1}),
        pair("odd", "庭", "無料", {"entailment": 2, "unknown": 1}),
        pair("tied", "庭", "快適", {"entailment": 1, "non_entailment": 1}),
    ]
    found = chances(ENTAILMENT, records)
    assert [records[i].id for i in np.argsort(-found.chances)[:3]] == ["tied", "odd", "split"]
    assert not found.calibrated


def test_decisions_teach_what_the_votes_cannot_show():
    records = crowd_pairs()
    strict = np.array(["自慢" in record.hypothesis for record in records])
    for index, record in enumerate(records[:120]):
        label = "non_entailment" if strict[index] or record.votes == NO else "entailment"
        records[index] = replace(record, label=label)
    found = chances(ENTAILMENT, records)
    unread, wrong = found.chances[120:], strict[120:]
    assert unread[wrong].min() > unread[~wrong].max()
    assert found.calibrated
    assert unread.sum() == pytest.approx(wrong.sum(), rel=0.5)


def test_a_majority_of_workers_who_fail_checks_is_doubted_more():
    records = [pair(n, "庭", "快適", {"entailment": 2, "non_entailment": 1}) for n in range(10)]
    answers = [(0, 1), (0, 2), (5, 3), (5, 4)]
    crowd = Crowd(
        [(item, worker, "entailment") for item, worker in answers],
        {1: (20, 20), 2: (20, 20), 3: (8, 20), 4: (8, 20)},
    )
    found = chances(ENTAILMENT, records, crowd).chances
    assert found[5] > 2 * found[0]


def test_sentences_with_three_labels_are_ordered_too():
    words = {"最高": "positive", "普通": "neutral", "最悪": "negative"}
    records = [
        Record("", text=f"{thing}は{word}でした。", votes={label: 3, "unknown": 2})
        for thing in THINGS * 3
        for word, label in words.items()
    ]
    records.append(Record("", text="庭は最悪でした。", votes={"positive": 3, "unknown": 2}))
    assert chances(POLARITY, records).chances.argmax() == len(records) - 1


@pytest.mark.parametrize("votes", [None, {}, YES])
@pytest.mark.parametrize("sentences", [("!", "!"), ("あ", "広い" * 500)])
def test_one_odd_item_can_be_ordered(sentences, votes):
    found = chances(ENTAILMENT, [Record("", *sentences, votes=votes, label="entailment")])
    assert 0 < found.chances[0] <= 1
