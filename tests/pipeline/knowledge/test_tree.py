import tempfile
from itertools import permutations
from pathlib import Path

import numpy as np
import pyarrow as pa
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from konkyo_corpus.records import Record
from konkyo_pipeline.knowledge.claims import Claim, Side
from konkyo_pipeline.knowledge.entailment import Entailments
from konkyo_pipeline.knowledge.grounding import grounded
from konkyo_pipeline.knowledge.passages import read_passages, write_passages
from konkyo_pipeline.knowledge.retrieval import Retriever
from konkyo_pipeline.knowledge.reviews import make_reviews
from konkyo_pipeline.knowledge.search import Search
from konkyo_pipeline.knowledge.tree import Tree
from konkyo_pipeline.pairing.ranking import quantise

A, B, C, D, E = LETTERS = "海山川空森"


def characters(texts):
    """Sentence vectors that count characters."""
    counts = [np.bincount([ord(c) % 61 for c in text], minlength=61) for text in texts]
    return quantise(np.array(counts, float))


def grow(statements, entails, sentences=None, labels=(), budget=28_000, fold=False):
    """Each statement's number of reviews. `entails` is a function, or the pairs that hold."""
    sentences = sentences or dict.fromkeys(statements, 1)
    each = [[text] for text, count in sentences.items() for _ in range(count)]
    unknown = [None] * len(each)
    reviews = make_reviews(pa.table({"sentences": each, "group": unknown, "month": unknown}))
    holds = entails if callable(entails) else lambda *pair: pair in entails
    records = [
        Record("", premise, hypothesis, label="entailment" if label else "non_entailment")
        for premise, hypothesis, label in labels
    ]
    answers = Entailments(lambda pairs: [0.95 if holds(*pair) else 0.1 for pair in pairs], records)
    with tempfile.TemporaryDirectory() as folder:
        write_passages(reviews, characters, Path(folder))
        retriever = Retriever(read_passages(Path(folder), characters))
        tree = Tree([Claim(text, Side.PRAISE) for text in statements], retriever.likeness, answers)
        found = tree.nest(tree.merge(len(statements)))
        Search(reviews.texts, retriever, answers, 0.5, budget).run(found, 0.1)
    found = tree.without_repeats(found) if fold else found
    return {statement: len(reviews.holding(statement.supporters)) for statement in found}


def shape(counts):
    return {"".join(each.wordings): each.parent and each.parent.text for each in counts}


def both_ways(*texts):
    return set(permutations(texts, 2))


def test_statements_that_entail_each_other_merge_and_pool_their_counts():
    counts = grow([A, B], both_ways(A, B), {A: 3, B: 4})
    assert shape(counts) == {A + B: None}
    assert list(counts.values()) == [7]


def test_two_unlike_statements_do_not_merge_through_a_third():
    assert shape(grow([A, B, C], both_ways(A, B) | both_ways(B, C))) == {A + B: None, C: None}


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


@pytest.mark.parametrize(("labels", "expected"), [([], [A + B]), ([(B, A, False)], [A, B])])
def test_statements_with_the_same_supporters_are_one_unless_people_say_not(labels, expected):
    sentences = {f"{A}{B}{n}": 1 for n in range(9)} | {f"{A}の家": 1}
    counts = grow([A, B], lambda premise, text: text in premise, sentences, labels, fold=True)
    assert list(shape(counts)) == expected


@pytest.mark.parametrize(("shared", "expected"), [(8, [A + B]), (3, [A, B])])
def test_a_small_statement_inside_a_larger_one_repeats_it_if_it_is_much_of_it(shared, expected):
    sentences = {f"{A}{B * (number < shared)}{number}": 1 for number in range(20)}
    counts = grow([A, B], lambda premise, text: text in premise, sentences, fold=True)
    assert list(shape(counts)) == expected


def test_a_rare_generalisation_is_left_out_and_a_longer_subject_is_no_new_statement():
    tasty, flavour = Claim("料理が美味しい", Side.PRAISE, 30), Claim("味が良い", Side.PRAISE, 5)
    mood, inside = (
        Claim(f"{of}雰囲気が良い", Side.PRAISE, 4, ("雰囲気", "良い")) for of in ("", "店の")
    )
    holding = {(tasty.text, flavour.text), (inside.text, mood.text)}
    answers = Entailments(lambda pairs: [pair in holding for pair in pairs])
    tree = Tree([tasty, flavour, mood, inside], lambda texts: np.eye(len(texts)), answers)
    assert [each.claims for each in tree.nest(tree.merge(9))] == [[tasty], [mood, inside]]


def test_a_sentence_without_the_statements_words_needs_a_surer_model():
    assert grounded(0.75, "お部屋もせまく、窮屈でした。", ["部屋が狭い"]) > 0.8
    assert grounded(0.93, "どれも美味しかったです。", ["メニューが豊富"]) < 0.8
    assert grounded(0.93, "品数も多かったです。", ["メニューが豊富", "品数が多い"]) > 0.93


def test_a_broad_statement_gets_all_its_thousands_and_a_narrow_one_stops_early():
    sentences = {f"{thing}{n}号": 1 for thing in ("風呂が良い", "部屋が広い") for n in range(2_000)}
    counts = grow(
        ["風呂が良い", "庭がある"], lambda premise, hypothesis: hypothesis in premise, sentences
    )
    (broad, found), (narrow, nothing) = counts.items()
    assert (found, nothing) == (2_000, 0)
    assert len(broad.tried) < 3_200
    assert len(narrow.tried) < 100


def test_a_count_that_the_budget_cut_short_says_so():
    sentences = {f"風呂が良い{n}号": 1 for n in range(500)}
    counts = grow(["風呂が良い", "庭がある"], lambda p, h: h in p, sentences, budget=160)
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
def test_any_answers_give_a_tree_whose_wordings_entail_their_heading(model, labels):
    nodes = grow(LETTERS, model, labels=[(*pair, label) for pair, label in labels.items()])
    assert sorted(text for node in nodes for text in node.wordings) == sorted(LETTERS)
    for node in nodes:
        for text in node.wordings[1:]:
            assert labels.get((text, node.text), (text, node.text) in model)
            assert labels.get((node.text, text), True)
        above = node
        for _ in LETTERS:
            above = above and above.parent
        assert above is None
