import unicodedata

import pyarrow as pa
import pytest
from hypothesis import given
from hypothesis import strategies as st

from konkyo_corpus.text import fold, normalise
from konkyo_pipeline.reading import split_sentences
from konkyo_pipeline.reading.batches import split_reviews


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
    ],
)
def test_splits_at_the_bars(marked):
    assert split_sentences(marked.replace("|", "")) == marked.split("|")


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


ALPHABET = "あがとですた庭ベーwA1。、!?.~ \n「」()^_♪😊笑ﾍﾞ１！…\x00\u3099/-+"
reviews = st.text(ALPHABET, max_size=30)


@given(reviews)
def test_nothing_is_lost_and_each_sentence_is_in_normal_form(review):
    sentences = split_sentences(review)
    assert "".join("".join(sentences).split()) == "".join(fold(review).split())
    assert all(sentence and sentence == normalise(sentence) for sentence in sentences)


@given(st.text(st.characters() | st.sampled_from(ALPHABET + "\u200b〜かe\u0301ᄀ\u1161")))
def test_folding_gives_nfkc_and_is_stable(text):
    assert unicodedata.is_normalized("NFKC", fold(text))
    assert fold(fold(text)) == fold(text)


@given(st.text("かカｶﾞ゛\u3099e\u0301\u0316ᄀ\u1161①…！a", max_size=30))
def test_folding_in_runs_equals_nfkc_of_the_whole(text):
    assert fold(text) == unicodedata.normalize("NFKC", text)


def split_batch(texts):
    nothing = pa.nulls(len(texts), pa.string())
    batch = pa.table({"number": range(len(texts)), "id": nothing, "group": nothing, "text": texts})
    return [[s.decode() for s in row] for row in split_reviews(batch)["sentences"].to_pylist()]


@given(st.lists(reviews | st.text("あ庭とですwA1、。/-", max_size=12), min_size=1, max_size=8))
def test_a_batch_splits_as_each_review_does(texts):
    assert split_batch(texts) == [split_sentences(text) for text in texts]


def test_no_character_means_something_else_in_a_batch():
    codes = [*range(0x80), *range(0x3000, 0x3100), *range(0x4DF0, 0xA010, 7)]
    texts = [f"庭です{chr(code)}池。{chr(code)}" for code in codes]
    assert split_batch(texts) == [split_sentences(text) for text in texts]
