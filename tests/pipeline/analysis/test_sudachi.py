import pytest
from hypothesis import given
from hypothesis import strategies as st

from konkyo_pipeline.analysis.sudachi import SudachiAnalyzer

ANALYZER = SudachiAnalyzer()


def analysis(text):
    return ANALYZER.analyze([text])[0]


@pytest.mark.parametrize(
    ("text", "predicates"),
    [
        ("中庭が広い。", 1),
        ("名物は釜飯。", 1),
        ("縁側で涼むことができました。", 1),
        ("浴衣を貸していただきました。", 1),
        ("廊下も寒くなかったです。", 1),
        ("枕が非常に柔らかい。", 1),
        ("掃除についても満足です。", 1),
        ("天井の高さに驚きました。", 1),
        ("甘酒が飲み放題です。", 1),
        ("送迎の予約は電話です。", 1),
        ("綺麗な中庭です。", 2),
        ("快適に眠れました。", 2),
        ("釜飯は絶品だと思います。", 2),
        ("中庭が広くて、池もある。", 2),
        ("寝室は和室で、窓が大きい。", 2),
        ("港から近く便利です。", 2),
        ("貸切なので静かに泳げた。", 3),
    ],
)
def test_predicates_are_counted_as_the_paper_did(text, predicates):
    assert analysis(text).predicates == predicates


@pytest.mark.parametrize(
    ("one", "other"),
    [
        ("釜飯はおいしかったです。", "お釜飯も美味しい!"),
        ("縁側から池が見えます。", "池が縁側から見えました。"),
    ],
)
def test_rewordings_have_one_structure(one, other):
    assert analysis(one) == analysis(other)


@pytest.mark.parametrize(
    "other", ["縁側から山が見えます。", "縁側で池が見えます。", "縁側から池がすぐ見えます。"]
)
def test_another_word_case_or_adverb_is_another_structure(other):
    one = analysis("縁側から池が見えます。")
    assert analysis(other).main_predicate == one.main_predicate == "見える"
    assert analysis(other).structure != one.structure


def test_a_wish_is_another_main_predicate():
    assert analysis("離れに泊まりたい。").main_predicate == "泊まる+たい"


@given(st.lists(st.text("庭がはでに広いくなるとっ言うおバツ1二、」…!a ", min_size=1), max_size=4))
def test_a_result_does_not_depend_on_what_came_before(texts):
    assert ANALYZER.analyze(texts) == [SudachiAnalyzer().analyze([text])[0] for text in texts]
