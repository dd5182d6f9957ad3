from itertools import permutations

import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from konkyo_corpus.records import Record
from konkyo_pipeline.knowledge.judge import Judge
from konkyo_pipeline.knowledge.organizing import grow_tree
from konkyo_pipeline.knowledge.pool import make_pool
from konkyo_pipeline.knowledge.retrieval import Retriever
from konkyo_pipeline.knowledge.settings import OrganizeSettings
from konkyo_pipeline.pairing.ranking import quantise

A, B, C, D, E = LETTERS = "甲乙丙丁戊"


class Characters:
    """Sentence vectors that count characters."""

    def __init__(self, texts):
        self.texts = texts

    def __len__(self):
        return len(self.texts)

    def __getitem__(self, rows):
        return self.embed(self.texts[rows])

    def embed(self, texts):
        counts = [np.bincount([ord(c) % 61 for c in text], minlength=61) for text in texts]
        return quantise(np.array(counts, float))


def grow(statements, entails, sentences=None, labels=(), **options):
    """The counts of the tree's nodes. `entails` is a function, or the pairs that hold."""
    sentences = sentences or dict.fromkeys(statements, 1)
    pool = make_pool(list(sentences), list(sentences.values()), len(sentences))
    holds = entails if callable(entails) else lambda *pair: pair in entails
    records = [
        Record("", premise, hypothesis, label="entailment" if label else "non_entailment")
        for premise, hypothesis, label in labels
    ]
    judge = Judge(lambda pairs: [0.9 if holds(*pair) else 0.1 for pair in pairs], 0.5, records)
    retriever = Retriever(pool, Characters(pool.texts))
    return grow_tree(list(statements), [], pool, retriever, judge, OrganizeSettings(**options))


def shape(counts):
    return {"".join(node.wordings): node.parent and node.parent.text for node in counts}


def both_ways(*texts):
    return set(permutations(texts, 2))


def test_statements_that_entail_each_other_merge_and_pool_their_counts():
    counts = grow([A, B], both_ways(A, B), {A: 3, B: 4})
    assert shape(counts) == {A + B: None}
    assert list(counts.values()) == [7]


def test_two_unlike_statements_do_not_merge_through_a_third():
    assert shape(grow([B, A, C], both_ways(A, B) | both_ways(B, C))) == {B + A: None, C: B}


def test_a_statement_nests_under_the_narrowest_that_it_entails():
    assert shape(grow([A, B, C], {(C, B), (C, A), (B, A)})) == {A: None, B: A, C: B}


def test_a_branch_does_not_drift_to_what_its_leaf_does_not_entail():
    assert shape(grow([A, B, C], {(C, B), (B, A)}, {A: 5, B: 2, C: 1})) == {A: None, B: A, C: None}


@pytest.mark.parametrize(
    ("model", "labels", "expected"),
    [
        (both_ways(A, B), [(A, B, False)], {A: None, B: A}),
        (both_ways(A, B), [(A, B, False), (B, A, False)], {A: None, B: None}),
        (set(), [(A, B, True), (B, A, True)], {A + B: None}),
        (set(), [(A + "。", B, True)], {A: B, B: None}),
        ({(B, A)}, [(B, A, True), (B, A, False)], {A: None, B: None}),
    ],
)
def test_labels_outrank_the_model_in_merging_and_nesting(model, labels, expected):
    assert shape(grow([A, B], model, labels=labels)) == expected


def test_a_label_about_a_merged_wording_counts_for_its_statement():
    counts = grow(
        [A, B],
        both_ways(A, B) | {(C, A)},
        {A: 1, B: 1, C: 10, D: 100},
        [(C, B, False), (D, B, True)],
    )
    assert list(counts.values()) == [102]


def test_a_broad_statement_gets_all_its_thousands_and_a_narrow_one_stops_early():
    sentences = {f"{thing}{n}号": 1 for thing in ("風呂が良い", "部屋が広い") for n in range(2_000)}
    counts = grow(
        ["風呂が良い", "庭がある"], lambda premise, hypothesis: hypothesis in premise, sentences
    )
    (broad, found), (narrow, nothing) = counts.items()
    assert (found, nothing) == (2_000, 0)
    assert len(broad.verdicts) < 3_200
    assert len(narrow.verdicts) < 50


def test_a_count_that_the_budget_cut_short_says_so():
    sentences = {f"風呂が良い{n}号": 1 for n in range(500)}
    counts = grow(["風呂が良い", "庭がある"], lambda p, h: h in p, sentences, effort=0.002)
    assert [node.complete for node in counts] == [False, True]
    assert 100 < max(counts.values()) < 200


def test_a_childs_supporters_are_tried_against_its_parent_however_unlike_it():
    sentences = {f"風呂{n}": 5 for n in range(100)} | {"星空の湯": 1}
    entails = {
        ("星空の湯", "露天の湯"),
        ("星空の湯", "風呂"),
        ("露天の湯", "風呂"),
        ("風呂1", "風呂"),
    }
    assert list(grow(["風呂", "露天の湯"], entails, sentences).values()) == [6, 1]


PAIRS = st.sampled_from(sorted(both_ways(*LETTERS)))


@settings(max_examples=40)
@given(st.sets(PAIRS, min_size=6), st.dictionaries(PAIRS, st.booleans(), max_size=6))
def test_any_verdicts_give_a_tree_of_mutually_entailing_sets(model, labels):
    nodes = grow(LETTERS, model, labels=[(*pair, label) for pair, label in labels.items()])
    assert sorted(text for node in nodes for text in node.wordings) == sorted(LETTERS)
    for node in nodes:
        assert all(labels.get(pair, pair in model) for pair in both_ways(*node.wordings))
        above = node
        for _ in LETTERS:
            above = above and above.parent
        assert above is None


def test_a_word_that_the_model_overlooks_keeps_its_statement_apart_and_narrow():
    general, specific = "朝食が美味しい", "朝食のパンが美味しい"
    counts = grow([specific, general], lambda *_: True, {general: 5, specific: 2})
    assert shape(counts) == {general: None, specific: general}
    assert list(counts.values()) == [7, 2]
