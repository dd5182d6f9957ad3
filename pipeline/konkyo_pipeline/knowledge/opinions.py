"""The opinion in a clause: a subject, and what is said of it, worded as a plain statement.

Few reviewers write 部屋が狭いです as a sentence of its own, but many say it within a longer one.
"""

import re
from collections.abc import Sequence
from dataclasses import dataclass
from itertools import groupby

from konkyo_corpus.japanese.claims import DEGREES, NOT, claim_words, is_claim_word
from konkyo_corpus.japanese.marks import without_stop
from konkyo_corpus.japanese.words import Word, listed, words

GOOD, BAD, EXISTS = "良い", "悪い", "有る"
# These praise or blame a thing without saying why, so each side's are one claim.
BARE_VERDICTS = dict.fromkeys(
    listed("良い 最高 満足 大満足 素晴らしい 素敵 抜群 良好 嬉しい 有り難い 完璧 楽しむ ¬悪い"),
    GOOD,
) | dict.fromkeys(listed("悪い 残念 最悪 不満 今一 今一つ 酷い 微妙 ¬良い"), BAD)
_SUBJECT_MARKS = listed("が は も")
_MANNERS = _SUBJECT_MARKS | listed("御 です ます だ た")
_NAMES_IN_A_SUBJECT = 2
# These name no thing: they begin an idiom (好感が持てる), or leave one asking "of what?".
_NO_SUBJECTS = listed(
    "好感 テンション 満足度 ポイント 疲れ 御腹 腹 心 注意 必要 不便 不満 問題 感 可 不可 気 文句 "
    "仕方 仕様 しょう 申し分 甲斐 はず 筈 評判 感動 中 外 上 下 種類 数 質 温度 鮮度 広さ "
    "全て 全部 放題 便利 勝手 目"
)
# 子供も満足 tells who was pleased, and not with what.
_COMPANIONS = listed("子供 家族 妻 夫 両親 母 父 息子 娘 孫 彼 彼女 友人 友達 連れ")
_FAVOURS = listed("頂く 頂ける 貰う 貰える 呉れる 下さる")
_POTENTIALS = listed("られる 出来る")
_NOMINAL = ("名詞", "接頭辞", "接尾辞")
_PEOPLE = re.compile("(?:の(?:方々?|人|皆さん|皆様)|さん|方|達|たち)+(?=の|$)")
_POLITE_END = re.compile("(?:です|でした|ます|ました|ません)$")
_ADJECTIVE_END = re.compile("(?:い|く|かっ|けれ)$")
_SUPPOSING = re.compile("たら|れば|なら|[いだる]と|そう|[ほ欲]し|たい")


@dataclass(frozen=True, slots=True)
class Opinion:
    subject: str
    """As written, such as お部屋 or 朝食の種類."""
    about: str
    """The subject in normal spelling, with a space for its の."""
    says: str
    """The predicate's words. With `about`, it is what rewordings share."""
    statement: str | None
    """A sentence that says just this. None if it says more, or a verb would need conjugating."""


def has_subject(clause: Sequence[Word]) -> bool:
    return any(_marks_subject(clause, at) for at in range(len(clause)))


def opinion(text: str, clause: Sequence[Word]) -> Opinion | None:
    """What a clause of `text` says of its last subject, if it has one.

    >>> opinion(text := "ただ、麺の量もかなり多くて", words(text)).statement
    '麺の量が多いです。'
    """
    marks = [at for at in range(len(clause)) if _marks_subject(clause, at, "から")]
    if not marks:
        return None
    mark = marks[-1]
    subject = _subject(clause[:mark])
    predicate = _predicate(clause[mark + 1 :])
    if not subject or not predicate or _SUPPOSING.search(text, predicate[0].start, clause[-1].end):
        return None
    name = _PEOPLE.sub("", text[subject[0].start : subject[-1].end])
    parts = (list(run) for _, run in groupby(subject, _is_nominal))
    names = ("".join(word.form for word in part if is_claim_word(word)) for part in parts)
    about = " ".join(filter(None, names))
    says = " ".join(sorted(claim_words(predicate)))
    ending = _ending(text, predicate)
    if not says:
        is_denied = any(word.is_negation for word in predicate)
        if predicate[0].form not in (EXISTS, "無い"):
            return None
        says, ending = (NOT + EXISTS, "ありません") if is_denied else (EXISTS, "あります")
    elif says in BARE_VERDICTS:
        says = BARE_VERDICTS[says]
        ending = says + "です"
    particle = "から" if clause[mark].form == "から" else "が"
    statement = ending and f"{name}{particle}{ending}。"
    names_a_thing = (
        about and about not in _NO_SUBJECTS and about.removesuffix("達") not in _COMPANIONS
    )
    return Opinion(name, about, says, statement) if names_a_thing else None


def _marks_subject(clause: Sequence[Word], at: int, *others: str) -> bool:
    word = clause[at]
    is_mark = word.kind == "助詞" and (word.form in _SUBJECT_MARKS or word.form in others)
    return is_mark and at > 0 and _is_nominal(clause[at - 1])


def _is_nominal(word: Word) -> bool:
    return word.kind in _NOMINAL and not word.inflection and word.form not in DEGREES


def _subject(before: Sequence[Word]) -> Sequence[Word]:
    """The nouns that end `before`, with those that one の ties to them."""
    start, names = len(before) + 1, 0
    while names < _NAMES_IN_A_SUBJECT:
        end, start = start - 1, _nouns_start(before, start - 1)
        # The 方 of 係の方の説明 names nothing.
        names += any(word.kind == "名詞" and is_claim_word(word) for word in before[start:end])
        if start < 2 or before[start - 1].form != "の" or not _is_nominal(before[start - 2]):
            break
    return before[start:] if before[start].kind != "接尾辞" else ()


def _nouns_start(clause: Sequence[Word], end: int) -> int:
    while end and _is_nominal(clause[end - 1]):
        end -= 1
    return end


def _predicate(after: Sequence[Word]) -> Sequence[Word]:
    """The words from the first that is no adverb or particle, less any closing marks."""
    said = [
        at
        for at, word in enumerate(after)
        if word.kind not in ("副詞", "助詞", "助動詞", "補助記号", "空白")
        and word.form not in DEGREES
    ]
    if not said:
        return ()
    marks = (at for at in range(said[0], len(after)) if after[at].kind in ("補助記号", "空白"))
    return after[said[0] : next(marks, None)]


def _ending(text: str, predicate: Sequence[Word]) -> str | None:
    """The predicate as it would end a polite sentence."""
    head, *rest = predicate
    spelled = text[head.start : head.end]
    is_denied = any(word.is_negation for word in rest)
    if not any(map(is_claim_word, rest)):
        if head.kind == "形容詞" and _ADJECTIVE_END.search(spelled):
            return _ADJECTIVE_END.sub("くないです" if is_denied else "いです", spelled)
        if head.kind == "形状詞" or "形状詞" in head.subkind:
            return spelled + ("ではありません" if is_denied else "です")
    written = text[head.start : predicate[-1].end]
    has_verb = any(word.kind in ("動詞", "形容詞") for word in predicate)
    says_more = any(is_claim_word(word) and word.kind != "接尾辞" for word in rest)
    # In 荷物も預かって頂きました the thing is the object, which が would make the subject.
    is_favour = any(word.form in _FAVOURS for word in rest)
    # That one can eat or use a thing follows from any mention of it.
    can_be_had = not is_denied and any(word.form in _POTENTIALS for word in rest)
    is_plain = has_verb and not (says_more or is_favour or can_be_had)
    return written if is_plain and _POLITE_END.search(written) else None


def topic_noun(statement: str) -> str:
    """The first thing that a statement names, or all of it if it names none.

    >>> topic_noun("お部屋の窓が広いです。"), topic_noun("広い露天風呂がある")
    ('お部屋', '露天風呂')
    """
    for is_nominal, run in groupby(words(statement), _is_nominal):
        if is_nominal and any(map(is_claim_word, nouns := list(run))):
            return statement[nouns[0].start : nouns[-1].end]
    return without_stop(statement)


def wording_key(sentence: str) -> tuple[str, ...]:
    """What sentences share that differ only in spelling, tense, politeness or が, は and も.

    >>> wording_key("お部屋もきれいでした!") == wording_key("部屋が綺麗です。")
    True
    """
    said = (word for word in words(sentence) if word.kind not in ("補助記号", "空白"))
    return tuple(word.form for word in said if word.form not in _MANNERS) or (sentence,)
