from itertools import accumulate

import pytest
import regex
from hypothesis import given
from hypothesis import strategies as st

from konkyo_corpus.errors import KonkyoError
from konkyo_corpus.japanese.dictionary import dictionary
from konkyo_corpus.japanese.tokens import Tokeniser, project_tokeniser, tokeniser_path, train_pieces

FREQUENT = "縁側から庭園が見えます。"
CORPUS = [FREQUENT] * 200 + [f"{n}階の縁側から庭園が見えます。" for n in range(50)]
TOKENISERS = {
    "no model": Tokeniser(),
    "one letter": Tokeniser(train_pieces(["あ"], 8_000)),
    "trained": Tokeniser(train_pieces(CORPUS, 8_000)),
}
each_tokeniser = pytest.mark.parametrize("tokenise", TOKENISERS.values(), ids=TOKENISERS)
FRAGMENTS = [
    *"。、 !…ー~が部屋広いたバツ1aZ",
    "\u3099",
    "\u200d",
    "👩",
    "🏻",
    "🇯",
    "\ufe0f",
    "\U000e0100",
]
ANY_BUT_RARE_KANJI = st.characters(codec="utf-8", max_codepoint=0x1FFFF)


def cuts(tokens):
    return set(accumulate(map(len, tokens)))


@each_tokeniser
@given(text=st.lists(st.sampled_from(FRAGMENTS) | ANY_BUT_RARE_KANJI, min_size=1).map("".join))
def test_tokens_join_back_and_cut_no_character_or_morpheme(tokenise, text):
    tokens = tokenise(text)
    body = text.removesuffix("。") or text
    assert "".join(tokens) == body
    assert all(tokens)
    assert cuts(tokens) <= cuts(regex.findall(r"\X", body))
    assert cuts(tokens) <= {m.end() for m in dictionary().tokenizer().tokenize(body)} | {len(body)}


@each_tokeniser
@pytest.mark.parametrize(
    ("text", "word"),
    [
        ("湯加減はバツグンでした。", "バツグン"),
        ("枕がフワモコリンで快適。", "フワモコリン"),
        ("お布団が暖かかった。", "お布団"),
        ("お布団が暖かかった。", "暖かかった"),
        ("館内でWiFi6が使える。", "WiFi6"),
        ("港まで15分です。", "15分"),
    ],
)
def test_a_word_stays_in_one_token(tokenise, text, word):
    assert any(word in token for token in tokenise(text))


@each_tokeniser
def test_each_content_word_of_a_frequent_sentence_can_be_clicked_alone(tokenise):
    words = ("縁側", "庭園", "見え")
    assert all(sum(word in token for word in words) <= 1 for token in tokenise(FREQUENT))


@each_tokeniser
def test_no_token_is_only_a_space_or_comma(tokenise):
    assert all(token.strip(" 、") for token in tokenise(" 縁側、 庭園 、どちらも 良い"))


def test_a_closing_mark_other_than_the_full_stop_stays():
    assert "".join(Tokeniser()("庭が広い!")) == "庭が広い!"


def test_a_vocabulary_smaller_than_the_alphabet_still_trains():
    alphabet = ["".join(map(chr, range(0x4E00 + at, 0x4E14 + at))) for at in range(0, 400, 20)]
    assert "".join(Tokeniser(train_pieces(alphabet, 100))(FREQUENT)) == FREQUENT[:-1]


def test_a_project_uses_its_model_once_it_has_one(project):
    assert project_tokeniser(project)("庭が広い。") == ("庭が", "広い")
    project.pairs.mkdir()
    tokeniser_path(project).write_bytes(train_pieces(["庭", "が"], 100))
    assert project_tokeniser(project)("庭が広い。") == ("庭", "が", "広い")


def test_a_damaged_model_is_named(project):
    project.pairs.mkdir()
    tokeniser_path(project).write_bytes(b"not a model")
    with pytest.raises(KonkyoError, match=r"tokeniser\.model is not"):
        project_tokeniser(project)


@pytest.mark.parametrize(
    "cut",
    [
        "玄関や|縁側など|共用部の|造りが|凝っていた",
        "友人と|𡈽屋の|庭を|見ました",
        "𠮷田の|庭です",
        "キッズルームが|気持ち良かった",
        "池が|広いです(*´∀`*)",
        "庭が|広いですm(_ _)m",
        "名物の|「鯛めし」を|食べることが|できました",
        "離れ|(別館)で|ゆっくりできた",
    ],
)
def test_with_no_model_tokens_are_phrases(cut):
    assert "|".join(Tokeniser()(cut.replace("|", ""))) == cut
