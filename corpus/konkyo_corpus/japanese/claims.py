"""What a sentence or clause claims, apart from how politely or warmly it says it."""

import re
from collections.abc import Sequence

from konkyo_corpus.japanese.words import Word, listed

NOT = "¬"

DEGREES = listed(
    "迚も 大変 凄い 物凄い 本当 非常 可成 結構 中々 随分 実に 滅茶 滅茶苦茶 めっちゃ 最も 一番 "
    "少し 一寸 少々 稍 若干 多少 余り 割と 意外 全体的 個人的 矢張り 兎に角 特に 比較的 超 又"
)
"""Words that say only how much."""
_COURTESIES = listed("おる 御座る 仕舞う 思う 感ずる 感じる こと 方々 様 達 皆 皆さん 物 頂ける")
# The negation in these denies nothing: 朝食だけでなく, 歩くしかない.
_NO_DENIAL = listed("だけ しか ばかり のみ")
_REACH_OF_NO_DENIAL = 3
_ASIDES = DEGREES | listed("も ね よ 、 思う")
_POLITE_CLOSE = re.compile("(?:です|ます|でした|ました|ません)。$")


def claim_words(clause: Sequence[Word]) -> frozenset[str]:
    """The words that a claim rests on, with NOT before a denied one. Rewordings share them.

    >>> from konkyo_corpus.japanese.words import words
    >>> claim_words(words("お部屋もとても綺麗でした!")) == claim_words(words("部屋がきれい。"))
    True
    >>> sorted(claim_words(words("部屋は広くはありません。")))
    ['¬広い', '部屋']
    """
    found: list[str] = []
    for at, word in enumerate(clause):
        if word.is_negation:
            before = clause[max(0, at - _REACH_OF_NO_DENIAL) : at]
            if found and not any(other.form in _NO_DENIAL for other in before):
                found[-1] = opposite(found[-1])
        elif is_claim_word(word):
            found.append(word.form)
    return frozenset(found)


def is_claim_word(word: Word) -> bool:
    """Whether leaving the word out would change what is claimed."""
    return (
        word.is_content
        and word.kind != "接続詞"
        and word.form not in DEGREES
        and word.form not in _COURTESIES
    )


def frills(text: str, sentence: Sequence[Word]) -> int:
    """How much a sentence holds that its plainest wording would not: とても, も, a casual end.

    >>> from konkyo_corpus.japanese.words import words
    >>> [frills(text, words(text)) for text in ("麺が太いです。", "麺もとても太い!")]
    [0, 3]
    """
    return sum(word.form in _ASIDES for word in sentence) + (not _POLITE_CLOSE.search(text))


def opposite(form: str) -> str:
    return form.removeprefix(NOT) if form.startswith(NOT) else NOT + form
