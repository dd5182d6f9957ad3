import krippendorff
import numpy as np
import pytest
from hypothesis import assume, given
from hypothesis import strategies as st

from konkyo_corpus.agreement import alpha, label_alpha, token_alpha
from konkyo_corpus.records import Record
from konkyo_corpus.tasks import ENTAILMENT, POLARITY


def reference(units):
    """The `krippendorff` package, on each unit's list of values."""
    data = np.full((max(map(len, units)), len(units)), np.nan)
    for column, values in enumerate(units):
        data[: len(values), column] = values
    return krippendorff.alpha(data, level_of_measurement="nominal")


def can_disagree(units):
    return len({value for values in units if len(values) > 1 for value in values}) > 1


@pytest.mark.parametrize("kind", [ENTAILMENT, POLARITY], ids=lambda kind: kind.name)
@given(data=st.data())
def test_label_alpha_equals_an_independent_implementation(kind, data):
    answers = st.lists(st.sampled_from(kind.answers), min_size=1, max_size=5)
    items = data.draw(st.lists(answers, min_size=2, max_size=20))
    labels = [[kind.unknown_counts_as if a == "unknown" else a for a in item] for item in items]
    units = [[kind.labels.index(label) for label in item if label] for item in labels]
    assume(can_disagree(units))
    tallies = [({answer: item.count(answer) for answer in item}, 1) for item in items]
    assert label_alpha(kind, tallies) == pytest.approx(reference(units))


@given(st.lists(st.lists(st.sets(st.integers(0, 2)), min_size=1, max_size=4), min_size=1))
def test_token_alpha_equals_an_independent_implementation(items):
    units = [[index in marks for marks in item] for item in items for index in range(3)]
    assume(can_disagree(units))
    records = [
        Record(
            "",
            tokens=("朝", "と", "朝"),
            votes={
                "entailment": item.count(set()),
                "non_entailment": sum(map(bool, item)),
                "unknown": 2,
            },
            token_votes=tuple(sum(index in marks for marks in item) for index in range(3)),
        )
        for item in items
    ]
    assert token_alpha(records) == pytest.approx(reference(units))


def test_summed_votes_of_a_repeated_token_are_left_out():
    record = Record(
        "",
        tokens=("もち", "もち", "の", "麺"),
        votes={"non_entailment": 3},
        token_votes=(6, 0, 0, 2),
    )
    assert token_alpha([record], summed=True) == pytest.approx(reference([[0, 0, 0], [1, 1, 0]]))


@pytest.mark.parametrize("units", [{}, {(3, 0): 9}, {(1, 0): 4, (0, 1): 4}])
def test_alpha_is_undefined_where_nobody_could_disagree(units):
    assert alpha(units) is None
