from itertools import permutations

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from sklearn.metrics import f1_score

from konkyo_pipeline.argumentation.evaluation.analyses import Accuracy, head_accuracy
from konkyo_pipeline.argumentation.evaluation.matching import end_to_end
from konkyo_pipeline.argumentation.evaluation.scores import bootstrap, score
from tests.pipeline.argumentation.arguments import unit

TEXT = "a b c . so d e f . g h i"
GOLD = unit(TEXT, (0, 3, "Claim"), (5, 8, "Premise", 0, "Support"), (9, 12, "Premise", 1, "Attack"))
GUESS = unit(
    TEXT,
    (0, 3, "Premise", 1, "Attack"),
    (5, 8, "Claim", None, "Support"),
    (9, 12, "Premise", 1, "Attack"),
)


def test_a_reversed_link_is_wrong_twice_and_its_type_still_counts():
    scores = score([GOLD], [GUESS])
    assert scores.classes == {
        "linked": 50,
        "unlinked": 75,
        "Support": 100,
        "Attack": 100,
        "Claim": 0,
        "Premise": 50,
    }
    assert (scores.link, scores.link_type, scores.component_type) == (62.5, 100, 25)
    assert scores.overall == 62.5


@st.composite
def annotated_twice(draw):
    size = draw(st.integers(2, 5))

    def version():
        heads = [
            draw(st.sampled_from([None, *(j for j in range(size) if j != i)])) for i in range(size)
        ]
        return unit(
            TEXT, *((i, i + 1, draw(st.sampled_from("XYZ")), head) for i, head in enumerate(heads))
        )

    return version(), version()


@settings(max_examples=25)
@given(st.lists(annotated_twice(), min_size=1, max_size=4))
def test_pooled_macro_f1_agrees_with_scikit_learn(pairs):
    sides = list(zip(*pairs, strict=True))
    links = [
        [
            u.components[i].head == j
            for u in side
            for i, j in permutations(range(len(u.components)), 2)
        ]
        for side in sides
    ]
    types = [[c.type for u in side for c in u.components] for side in sides]
    scores = score(*sides)
    expected = f1_score(*links, labels=[False, True], average="macro", zero_division=0)
    assert scores.link == pytest.approx(100 * expected)
    assert scores.component_type == pytest.approx(100 * f1_score(*types, average="macro"))


def test_the_bootstrap_needs_more_than_one_win():
    gold = [GOLD] * 20
    assert bootstrap(gold, gold, [GUESS] * 20)["overall"] == 0
    assert bootstrap(gold, gold, [GUESS, *gold[1:]])["link"] == pytest.approx(0.95**20, abs=0.02)


def test_heads_are_analysed_by_connective_depth_and_paragraph():
    assert head_accuracy([GOLD], [GUESS]) == {
        "connective": {"with": Accuracy(1, 0), "without": Accuracy(2, 50)},
        "depth": {"0": Accuracy(1, 0), "1": Accuracy(1, 0), "2": Accuracy(1, 100)},
        "paragraph_type": {"body, claim first": Accuracy(3, 100 / 3)},
    }


def test_end_to_end_links_need_both_spans():
    found = unit(TEXT, (0, 2, "Claim"), (5, 8, "Premise", 0, "Support"))
    assert end_to_end([GOLD], [found]) == {
        "exact": {"span": 40, "component": 40, "relation": 0},
        "half": {"span": 80, "component": 80, "relation": 200 / 3},
    }
