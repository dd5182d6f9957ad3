import pytest
from hypothesis import given
from hypothesis import strategies as st

from konkyo_corpus.japanese.statements import fragment_fault, statement_fault


@pytest.mark.parametrize(
    "text",
    [
        "スープが濃厚です。",
        "電池の持ちが良い!",
        "境内の紅葉が素晴らしい。",
        "広告が多すぎる",
        "通知が来ません。",
        "画面が綺麗",
        "デザインが気に入りました。",
    ],
)
def test_a_short_claim_stands_alone_in_any_domain(text):
    assert (fragment_fault(text), statement_fault(text)) == (None, None)


@pytest.mark.parametrize(
    ("text", "fault"),
    [
        ("・麺が太いです。", "list mark"),
        ("2) 麺が太いです。", "list mark"),
        ("【期間限定】味噌つけ麺セット", "heading"),
        ("味:とても良いです。", "heading"),
        ("春の特別ご優待プラン♪", "no predicate"),
        ("麺の太さ とても良いです", "run together"),
        ("麺はとても太くて", "trails off"),
        ("麺は太いのですが。", "trails off"),
        ("麺が太いです...", "trails off"),
        ("麺は太いですか?", "question"),
        ("麺が太い」と思いました。", "quotation"),
        ("という店でした。", "another sentence"),
    ],
)
def test_a_fragment_is_no_sentence(text, fault):
    assert fault in fragment_fault(text)


@pytest.mark.parametrize(
    ("text", "fault"),
    [
        ("あと麺が太いです。", "context: あと"),
        ("でも麺が太いです。", "context"),
        ("ですが麺は太いです。", "context"),
        ("その麺が太いです。", "context: その"),
        ("娘が麺を気に入りました。", "context: 娘"),
        ("京都の夜景が綺麗です。", "name: 京都"),
        ("麺が300グラムです。", "numbers"),
        ("麺が太いです♪", "ornaments"),
        ("太い麺が食べたいです。", "wish"),
        ("麺が太ければ良かった。", "wish"),
        ("味噌味の麺を注文しました。", "remark"),
        ("麺もスープも旨いです。", "several"),
        ("とても美味しかったです。", "no claim"),
        ("旅行は最高でした。", "no claim"),
    ],
)
def test_a_sentence_that_leans_on_its_review_is_no_statement(text, fault):
    assert fragment_fault(text) is None
    assert fault in statement_fault(text)


@given(st.lists(st.sampled_from([*"麺が太い。!?(「」)、 ー♪1a", "です"]), min_size=1).map("".join))
def test_any_text_gets_an_answer(text):
    assert fragment_fault(text) != "" != statement_fault(text)
