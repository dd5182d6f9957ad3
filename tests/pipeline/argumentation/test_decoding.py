from itertools import product

import numpy as np
import pytest

from konkyo_pipeline.argumentation.network.decoding import best_tree
from konkyo_pipeline.argumentation.network.tagger import best_spans
from konkyo_pipeline.argumentation.units import find_cycle


def total(scores, heads):
    return sum(scores[i, i if head is None else head] for i, head in enumerate(heads))


def reaches_root(heads):
    nodes = range(len(heads))
    for _ in heads:
        nodes = [heads[node] for node in nodes if heads[node] is not None]
    return not nodes


@pytest.mark.parametrize("single_root", [False, True])
@pytest.mark.parametrize("size", [1, 2, 3, 4, 5])
def test_the_tree_is_the_best_that_brute_force_finds(size, single_root):
    trees = [
        list(heads)
        for heads in product([None, *range(size)], repeat=size)
        if reaches_root(heads) and (not single_root or heads.count(None) == 1)
    ]
    random = np.random.default_rng(size)
    for trial in range(60):
        scores = random.normal(size=(size, size)) - trial % 3 * np.eye(size)
        scores = scores.round() if trial % 2 else scores
        found = best_tree(scores, single_root)
        assert found in trees
        assert total(scores, found) == pytest.approx(max(total(scores, tree) for tree in trees))


def test_hundreds_of_components_get_a_tree():
    places = np.arange(400)
    scores = np.random.default_rng(0).normal(size=(400, 400)) - abs(places[:, None] - places) / 2
    assert reaches_root(best_tree(scores))


def test_a_cycle_is_reported_without_its_tail():
    assert find_cycle([1, 2, 3, 2, None]) == [2, 3]


def test_tags_become_well_formed_spans():
    outside, begin, inside = (np.eye(3) * 9).tolist()
    spans = best_spans([[0, 8, 9], inside, begin, outside, begin, inside])
    assert [(span.start, span.end) for span in spans] == [(0, 2), (2, 3), (4, 6)]
