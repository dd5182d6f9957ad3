import pytest
from hypothesis import given
from hypothesis import strategies as st

from konkyo_corpus.japanese.claims import claim_words
from konkyo_corpus.japanese.clauses import clauses
from konkyo_corpus.japanese.words import words


@pytest.mark.parametrize(
    "cut",
    [
        "麺が太くて|スープも濃いです。",
        "店内は静かで、|席も広く|窓も大きい。",
        "駅から遠いですが、|送迎があるので|困りません。",
        "店員さんが説明してくれました。",
        "画面は見やすくはない。",
        "家族で夕食を食べた。",
    ],
)
def test_clauses_are_cut_after_their_linking_words(cut):
    assert "|".join(clauses(cut.replace("|", ""))) == cut


@given(st.lists(st.sampled_from([*"庭が広くて、で。 …!", "ので", "いる", "👩"])).map("".join))
def test_clauses_join_back(text):
    assert "".join(clauses(text)) == text


@pytest.mark.parametrize(
    ("text", "claim"),
    [
        ("スープがとってもおいしかったと思います♪", "スープ 美味しい"),
        ("電池が長持ちしません。", "電池 ¬長持ち"),
        ("席は狭くなかった。", "席 ¬狭い"),
        ("麺だけでなくスープも旨い。", "麺 スープ 旨い"),
    ],
)
def test_a_claim_is_its_words_less_degree_and_courtesy(text, claim):
    assert claim_words(words(text)) == set(claim.split())
