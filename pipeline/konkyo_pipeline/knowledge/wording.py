"""What a sentence says, apart from how politely or warmly it says it."""

import re
import sys
from collections.abc import Iterable, Iterator
from dataclasses import dataclass

from konkyo_corpus.tokens import dictionary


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
_VERDICTS = _words(
    "良い 最高 満足 大満足 素晴らしい 素敵 嬉しい 有り難い 助かる 楽しい 楽しむ 好き 気に入る 感動 "
    "過ごす 有る 無い 悪い 残念 最悪 不満 今一 がっかり 困る 気"
)
_PLAIN = re.compile("[^。!?]*[^。!?\\W]。?")
# A bullet or a "but" in front, two things said at once, a question, or a clause that trails off.
_UNFIT = re.compile(
    r"^\W|^でも|(?<![ても])も.+(?<![ても])も|\?|(?:ので|から|けど|が|し|て|かな)\W*$"
)
_LONGEST_STATEMENT = 4


@dataclass(frozen=True, slots=True)
class Wording:
    words: frozenset[str]
    """The content words. Two sentences with the same ones mostly say the same."""
    frills: int
    """How much it holds that a heading would leave out, such as とても, も or an emoji."""
    is_statement: bool
    """Whether it is short, and says something about a particular thing."""


def wordings(texts: Iterable[str]) -> Iterator[Wording]:
    """Analyse normalised sentences.

    >>> plain, warm = wordings(["部屋がきれいです。", "お部屋もとても綺麗でした!"])
    >>> plain.words == warm.words, plain.frills, warm.frills
    (True, 0, 3)
    """
    tokenizer = dictionary().tokenizer()
    for text in texts:
        words, frills = set(), int(not _PLAIN.fullmatch(text))
        has_topic, stands_alone = False, not _UNFIT.search(text)
        for morpheme in tokenizer.tokenize(text):
            kind, subkind, detail = morpheme.part_of_speech()[:3]
            word = sys.intern(morpheme.normalized_form())
            if word in _NEGATIONS:
                words.add("無い")
            elif word in _LINKS or kind in ("接続詞", "代名詞"):
                stands_alone = False
            elif word in _DEGREES or word in _ASIDES:
                frills += 1
            elif kind in _CONTENT and word not in _LIGHT:
                words.add(word)
                has_topic |= kind == "名詞" and subkind != "数詞" and "形状詞" not in detail
        is_statement = (
            has_topic
            and stands_alone
            and 2 <= len(words) <= _LONGEST_STATEMENT
            and not words <= _ANYTHING | _VERDICTS
        )
        yield Wording(frozenset(words), frills, is_statement)
