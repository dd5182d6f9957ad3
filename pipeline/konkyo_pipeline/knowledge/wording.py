"""What a sentence says, apart from how politely or warmly it says it."""

import re
import sys
from collections.abc import Iterable, Iterator
from dataclasses import dataclass
from typing import Any

from konkyo_corpus.japanese.dictionary import dictionary

NOT = "¬"


def _words(spaced: str) -> frozenset[str]:
    return frozenset(spaced.split())


# The lists hold Sudachi's normalised forms.
_CONTENT = _words("名詞 動詞 形容詞 形状詞 副詞 連体詞 感動詞 接尾辞 記号")
_NEGATIONS = _words("ない 無い ず")
_LIGHT = _words(
    "為る 致す 居る おる 頂く 下さる 呉れる 貰う 御座る 出来る 成る 仕舞う 思う 感ずる 感じる "
    "こと 事 方 方々 さん 様 達 皆 皆さん 物"
)
_DEGREES = _words(
    "迚も 大変 凄い 物凄い 本当 非常 可成 結構 中々 随分 実に 滅茶 滅茶苦茶 めっちゃ 最も 一番 "
    "少し 一寸 少々 稍 若干 多少 余り 割と 意外 全体的 個人的 矢張り"
)
_ASIDES = _words("も ね よ 、 思う")
# These lean on the sentence before.
_LINKS = _words("又 唯 只 後 先ず 其の 此の 彼の そんな こんな")
_ANYTHING = _words(
    "宿 ホテル 旅館 施設 所 点 旅 旅行 滞在 宿泊 利用 時間 一時 思い出 今回 次回 機会 気分 気持ち "
    "感じ 印象 期待 以上 他 全体 内容"
)
# Of what? These need another noun to say so.
_ASPECTS = _words("味 量 質 数 種類 鮮度 温度 広さ")
_VERDICTS = _words(
    "良い 最高 満足 大満足 素晴らしい 素敵 嬉しい 有り難い 助かる 楽しい 楽しむ 好き 気に入る 感動 "
    "過ごす 有る 悪い 残念 最悪 不満 今一 がっかり 困る 気"
)
# A whole sentence, with a particle, and with nothing after its predicate.
_PLAIN = re.compile("[^。!?]+[がはもにら][^。!?]*[すただいるん]。?")
# A bullet or a "but" in front, two things said at once, a question, or a clause that trails off.
_UNFIT = re.compile(
    r"^\W|^でも|(?<![ても])も.+(?<![ても])も|\?|(?:ので|から|けど|が|し|て|く|かな)\W*$"
)
_NO_DENIAL = re.compile("だけで|だけじゃ|しか|ばかりで|のみな|のでは")
_LONGEST_STATEMENT = 4


@dataclass(frozen=True, slots=True)
class Wording:
    words: frozenset[str]
    """The content words, with NOT before one that is denied. Rewordings have the same ones."""
    places: tuple[str, ...]
    """The nouns that only say from where, as 部屋 does in 部屋からの眺めが良い."""
    frills: int
    """How much it holds that a heading would leave out, such as とても, も or an emoji."""
    is_statement: bool
    """Whether it is short, stands alone, and says something about a particular thing."""


def opposite(word: str) -> str:
    return word.removeprefix(NOT) if word.startswith(NOT) else NOT + word


def wordings(texts: Iterable[str]) -> Iterator[Wording]:
    """Analyse normalised sentences.

    >>> plain, warm = wordings(["部屋がきれいです。", "お部屋もとても綺麗でした!"])
    >>> plain.words == warm.words, plain.frills, warm.frills
    (True, 0, 3)
    >>> sorted(next(wordings(["部屋は広くはありません。"])).words)
    ['¬広い', '部屋']
    """
    tokenizer = dictionary().tokenizer()
    return (_wording(text, tokenizer.tokenize(text)) for text in texts)


def _wording(text: str, morphemes: Iterable[Any]) -> Wording:
    words: list[str] = []
    places: list[str] = []
    frills, stands_alone = int(not _PLAIN.fullmatch(text)), not _UNFIT.search(text)
    has_topic = after_noun = False
    for morpheme in morphemes:
        kind, subkind, detail = morpheme.part_of_speech()[:3]
        word = sys.intern(morpheme.normalized_form())
        if word in _NEGATIONS:
            # 窓はありません and 広くはありません deny the word before ある.
            if len(words) > 1 and words[-1] in ("有る", "言う"):
                words.pop()
            if words and not _NO_DENIAL.search(
                text, max(0, morpheme.begin() - 4), morpheme.end() + 1
            ):
                words[-1] = opposite(words[-1])
        elif word in _LINKS or kind in ("接続詞", "代名詞"):
            stands_alone = False
        elif word in _DEGREES or word in _ASIDES:
            frills += 1
        elif word == "から" and after_noun:
            places.append(words[-1])
        elif kind in _CONTENT and word not in _LIGHT:
            words.append(word)
            is_thing = kind == "名詞" and subkind != "数詞" and "形状詞" not in detail
            has_topic |= is_thing and word not in _ASPECTS
        after_noun = kind == "名詞" and words[-1:] == [word]
    is_statement = (
        has_topic
        and stands_alone
        and 2 <= len(set(words)) <= _LONGEST_STATEMENT
        and not {word.removeprefix(NOT) for word in words} <= _ANYTHING | _VERDICTS
    )
    only_places = tuple(word for word in places if places.count(word) == words.count(word))
    return Wording(frozenset(words), only_places, frills, is_statement)
