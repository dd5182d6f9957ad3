import unicodedata

import pytest
from hypothesis import given
from hypothesis import strategies as st

from konkyo_corpus.text import fold, normalise
from konkyo_pipeline.reading import split_sentences
from konkyo_pipeline.reading.cleaning import clean


@pytest.mark.parametrize(
    "marked",
    [
        "庭が広い。|池もある。|また来たい",
        "庭が広い!|池もある?|驚いた!?!|本当。。。|また来たい",
        "「また来たい。」|息子も笑顔でした。",
        "「庭が広い。池もある!」と妻が喜んだ。|私も満足。",
        "「おかえりなさい。』と迎えてくれた。",
        "離れ(別料金です。)は静かでした。",
        "(湯上がり処もあります。)|次は冬に来ます。",
        "庭が広い!と思いました。|はまぐりが絶品です!|もちもちの麺も。",
        "縁側が快適でした♪|とても静かでした☆☆|また来ます😊👨\u200d👩\u200d👧|ではまた",
        "庭が広い。♪|池もある! 😊|以上",
        "★5つの宿です。|縁側が快適。|窓の外に🗻見えました。|温泉♨が三つ。",
        "食べすぎました(笑)|反省。(汗)|また来ます(笑)。|必ず",
        "快適でした(^_^)v|庭も広い(*^^*)|感謝m(_ _)m|残念(T_T)|満足です(^ ^)|また^^|では",
        "別館(A棟)と無線(Wi-Fi)と和室(10畳)が良い。",
        "駅から1.5kmです.|評価は4.5。|No.1の宿です。",
        "詳細はhttps://example.com/a.html?b=1!c を参照。|良い宿です。",
        "見ましたかhttps://example.com/?|良い宿です。",
        "古い宿ですが...掃除は丁寧。|名残惜しいです...|また来ます。",
        "楽しかったです~|ゆ~っくり過ごせた。",
        "最高!|にんじんが甘い!|でっかい湯船?がある。|www.example.comの写真.jpgを見た。",
        "「閉じ忘れた。|次の文。",
        "苔が見事でしたo(^-^)o|門も立派(^^;|松も良いです(^_-)-☆|また来ますヽ(^o^)ノ|ノートを置いた。",
        "満腹です。p(^_^)q|礼<(_ _)>|満足(-.-)|次回こそ(笑",
        "Yahoo!ショッピングとY!mobileで払った。|Good!|二.五畳の次の間。",
        "雨で残念でしたね・・・|でも苔は見事。|坂がきつかった...|駅は近いですよ~|以上",
        "古いですが・・・清潔です・・・と言える。",
        "坂は急でした、、、|眺めは良いです。",
        "飲みすぎました笑|朝は粥でした。|若女将の笑顔と、こぼれた笑みが良い。",
        "ヤフオク!に出した。|じゃらん.NETとver. 3で見た。|ますます 良い。",
        "出汁が旨かった |また頼む。|★2にした。",
        "下駄がありました◎|朝食は◎です。|◎門も立派です|【庭】苔が見事でした|■池もある。",
    ],
)
def test_splits_at_the_bars(marked):
    assert split_sentences(marked.replace("|", "")) == [*map(str.strip, marked.split("|"))]


@pytest.mark.parametrize("line_end", ["\n", "\r\n", "\r", "\n\n", "\u2028", "<br>", "<BR />"])
def test_a_line_break_ends_a_sentence(line_end):
    assert split_sentences(f"庭が広い{line_end}池もある") == ["庭が広い", "池もある"]


def test_html_is_read_but_other_angle_brackets_stay():
    review = '<p class="a"><b>庭</b>が広い&amp;静か</p><朝食>は&quot;B&B&quot;式&#33;'
    assert split_sentences(review) == ["庭が広い&静か", '<朝食>は"B&B"式!']


def test_a_line_wrapped_at_a_comma_goes_on():
    assert split_sentences("庭が広く、\r\n池もある。") == ["庭が広く、池もある。"]


def test_a_space_ends_only_a_finished_sentence():
    assert split_sentences("庭が　 広いです　池もある") == ["庭が 広いです", "池もある"]


def test_width_and_cp932_twins_make_no_difference():
    assert split_sentences("ﾍﾞｯﾄﾞが２台〜！静か．") == split_sentences("ベッドが2台～!静か.")


@pytest.mark.parametrize(
    ("review", "sentences"),
    [
        ("苔が見事⁉️門も立派‼️松❤️", ["苔が見事!?", "門も立派!!", "松❤️"]),
        ("棟は②5階と❸2階と1️⃣3階", ["棟は(2)5階と(3)2階と(1)3階"]),
        ("1½畳と20㎡2室と10²", ["1 1⁄2畳と20m2 2室と10^2"]),
        ("ハ゜ンとこ゛はんあ゛", ["パンとごはんあ"]),
        ("和む(￣▽￣)また(ﾟ∀ﾟ)次(´・ω・`)", ["和む(ˉ▽ˉ)", "また(°∀°)", "次(ˊ・ω・`)"]),
        ("苔\\r\\n門¥n松_x000D_池 C:\\new", ["苔", "門", "松", "池 C:\\new"]),
        ('<ul><li><a href="/a">苔</a>の庭</li><li>門<img src="a"></li></ul>', ["苔の庭", "門"]),
        ("幅<A と 奥行>B、型は<M>、&notice;", ["幅<A と 奥行>B、型は<M>、&notice;"]),
        ('<svg><path d="M"/></svg><del>900</del>800円、10<sup>3</sup>個', ["800円、10^3個"]),
        ("苔&lt;br&gt;門&amp;amp;松<script>var a;</script>", ["苔", "門&松"]),
    ],
)
def test_folding_and_markup_change_no_fact(review, sentences):
    assert split_sentences(review) == sentences


def test_the_normal_form_that_keys_stored_text_is_plain_nfkc():
    assert normalise("①3階のヘ゛") == "13階のヘ \u3099"


ALPHABET = "あがとですた庭ベーwA1。、!?.~ \n「」()^_♪😊笑ﾍﾞ１！…\x00\u3099/-+・゛"


@given(st.text(ALPHABET, max_size=30))
def test_nothing_is_lost_and_each_sentence_is_in_normal_form(review):
    sentences = split_sentences(review)
    assert "".join("".join(sentences).split()) == "".join(clean(review).split())
    assert all(sentence and sentence == normalise(sentence) for sentence in sentences)


@given(st.text(st.characters() | st.sampled_from(ALPHABET + "\u200b〜かe\u0301ᄀ\u1161")))
def test_folding_gives_nfkc_and_is_stable(text):
    assert unicodedata.is_normalized("NFKC", fold(text))
    assert fold(fold(text)) == fold(text)


@given(st.text("かカｶﾞ゛\u3099e\u0301\u0316ᄀ\u1161①…！a", max_size=30))
def test_folding_in_runs_equals_nfkc_of_the_whole(text):
    assert fold(text) == unicodedata.normalize("NFKC", text)
