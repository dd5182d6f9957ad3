from itertools import pairwise
from random import Random
from statistics import fmean

import pytest
from hypothesis import given
from hypothesis import strategies as st

from konkyo_corpus.grading import Answer, Check, calibrate, choose_checks, shortfall
from konkyo_corpus.records import Record


def refuted(size, rationale):
    return Record("c", tokens=("語",) * size, label="non_entailment", rationale=tuple(rationale))


@pytest.mark.parametrize(
    ("size", "rationale", "marked", "passes"),
    [
        (6, [2, 3], [2, 3], True),
        (6, [2, 3], [3], True),
        (6, [2, 3], [1, 2, 3, 4], True),
        (6, [2, 3], [1, 2], True),
        (6, [2, 3], [1], False),
        (6, [2, 3], [0, 2], False),
        (6, [2, 3], [0, 1, 2, 3, 4, 5], False),
        (3, [1], [0, 1, 2], False),
    ],
)
def test_marks_must_fall_on_the_rationale_give_or_take_its_edges(size, rationale, marked, passes):
    assert Check(refuted(size, rationale)).passes(Answer("non_entailment", tuple(marked))) is passes


def test_cannot_judge_passes_no_check():
    assert not Check(refuted(3, [1])).passes(Answer("unknown"))


shapes = st.integers(2, 8).flatmap(
    lambda size: st.tuples(st.just(size), st.sets(st.integers(0, size - 1), min_size=1))
)


@given(st.lists(shapes, min_size=1, max_size=20))
def test_a_guesser_passes_under_six_percent_whatever_the_checks(shapes):
    checks = calibrate({key: refuted(*shape) for key, shape in enumerate(shapes)}).values()
    by_one_token = fmean(
        fmean(check.passes(Answer("non_entailment", (i,))) for i in range(len(check.record.tokens)))
        for check in checks
    )
    assert by_one_token / 9 < 0.06
    assert all(check.passes(Answer("non_entailment", check.record.rationale)) for check in checks)


def test_one_wide_rationale_among_narrow_ones_still_passes_on_one_token():
    checks = calibrate({0: refuted(3, [1, 2]), 1: refuted(6, [1]), 2: refuted(6, [4])})
    assert checks[0].passes(Answer("non_entailment", (2,)))


def meetings(sizes, count, seed):
    by_label = {str(n): range(100 * n, 100 * n + size) for n, size in enumerate(sizes)}
    met, tasks, random = [], [], Random(seed)
    for _ in range(30):
        tasks.append(choose_checks(by_label, met, count, random))
        met = [check for check in met if check not in tasks[-1]] + tasks[-1]
    return tasks


@given(st.lists(st.integers(2, 9), min_size=2, max_size=3), st.integers(2, 4), st.integers())
def test_a_task_has_two_answers_and_each_label_is_met_in_rotation(sizes, count, seed):
    tasks = meetings(sizes, count, seed)
    for task in tasks:
        assert len(set(task)) == count
        assert len({check // 100 for check in task}) > 1
    for label, size in enumerate(sizes):
        order = [check for task in tasks for check in task if check // 100 == label]
        assert len(set(order[:size])) == len(order[:size])
        assert order[size:] == order[:-size]


@given(st.sampled_from([(5, 5), (4, 4, 4), (6, 3, 3)]), st.integers())
def test_in_a_balanced_set_a_check_returns_only_after_all_the_others(sizes, seed):
    order = [check for task in meetings(sizes, 2, seed) for check in task]
    for check in set(order):
        places = [place for place, other in enumerate(order) if other == check]
        assert {after - before for before, after in pairwise(places)} == {sum(sizes)}


def test_a_campaign_needs_ten_checks_with_two_answers():
    assert "at least 10" in shortfall(["a", "b"] * 4)
    assert "two different answers" in shortfall(["a"] * 12)
    assert shortfall(["a"] * 9 + ["b"]) is None


@pytest.mark.parametrize(
    ("premise", "rationale", "passes"),
    [
        ("駅から歩いて行けます。", (0, 2), True),
        ("駅から歩いて行けます。", (2,), True),
        ("朝食は七時からです。", (2,), False),
    ],
)
def test_the_whole_sentence_is_right_for_an_unrelated_pair_only(premise, rationale, passes):
    tokens = ("朝食", "が", "豪華", "でし", "た")
    record = Record("c", premise, tokens=tokens, label="non_entailment", rationale=rationale)
    assert Check(record).passes(Answer("non_entailment", (0, 1, 2, 3, 4))) is passes


def test_preferred_checks_come_first_unless_met_or_of_one_label():
    by_label = {"yes": [1, 2, 3], "no": [4, 5, 6]}
    assert choose_checks(by_label, [], 2, Random(0), [5, 3]) == [5, 3]
    assert choose_checks(by_label, [5, 6], 2, Random(0), [5, 3]) == [3, 4]
    assert choose_checks(by_label, [5, 6], 2, Random(0), [2, 3]) == [2, 4]
