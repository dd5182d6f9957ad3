"""Whether a piece of a review is a whole sentence, and whether it stands alone as a claim.

A good sentence that is passed over costs nothing, and a bad one costs three workers' pay. So the
rules are strict, and they name no kind of thing that is reviewed.
"""

import re
from collections.abc import Sequence
from itertools import pairwise

from konkyo_corpus.japanese.claims import NOT, claim_words, is_claim_word
from konkyo_corpus.japanese.marks import without_marks
from konkyo_corpus.japanese.words import Word, listed, words

LONGEST_STATEMENT = 22
"""In characters."""
_CLAIM_WORDS = range(2, 5)
_LONGEST_WITH_NO_VERB = 15

_LETTER = "ぁ-ゖァ-ヺー一-鿿々〆"
# What follows the last word: closing marks, emoji, faces and asides.
_TAIL = re.compile(rf"(?:\([^()]*\)|[^{_LETTER}0-9(◎])*$")
_HEADING = re.compile(
    rf"""
    ^ [^{_LETTER}0-9A-Za-z「『]       # a bullet or an opening bracket
    | ^ \d{{1,2}} (?: [.)、] (?!\d) | \  )
    | [【】〔〕《》<>\[\]|■□◆◇●▼▶→⇒※#]
    | (?<!\d) : | : (?!\d)
    """,
    re.VERBOSE,
)
_BRACKETS = (("「", "」"), ("『", "』"), ("(", ")"))
_CUT_OFF = re.compile(r"\.\.|・・|、、|。。|[、,]$")
_RUN_ON = re.compile(f"[{_LETTER}] [{_LETTER}]")
_POLITE_ENDING = re.compile("(?:です|ます|ません|でした|ました|かった)[ねよ]?$")
_OPENS_MID_SENTENCE = re.compile(
    "[をんっゃゅょー]|[がはもにのと][、 ]|と(?:いう|言う|思)|って|な[どの]"
)
_PLAIN_STATEMENT = re.compile(f"(?:[{_LETTER}]+[がはも]、)?[{_LETTER}A-Za-z]+[。!]?")
# A wish, a request, a guess, hearsay, a comparison, a remark, or just what the writer did.
_NO_ASSERTION = re.compile(
    "(?:たい|たかった|[ほ欲]し(?:い|かった)|そう|よう|(?<![晴ば愛])らしい|みたい|はず|べき|の|(?<!せ)ん)"
    "(?:です|でした|だ|だった|と思います|と思いました)?$"
    "|[下くだ]さい$|しょう$|かも|[ねよなかわ]$|[たすい]ー$|れば|たら|[のた]方が|のほうが|より|ざいました$"
    "|(?<![てで])(?:いただき|頂き|食べ|飲み|頼み|注文し|買い|購入し|行き|(?<!気に)入り)ました$"
)
# These lean on the sentence before, or on the writer's own day.
_CONTEXT = listed(
    "又 唯 只 後 先ず 其の 此の 彼の そんな こんな あんな そう こう 矢張り 勿論 何より 特に 更に "
    "兎に角 何と 寧ろ 因みに 尚 御負け 流石 相変わらず 相変わる 実際 確か 正直 肝心 両方 同様 "
    "他 其の他 以外 次 前回 今回 今度 次回 今日 昨日 先日 今年 去年 最後 最初 結果 結局 一方 逆 "
    "通り 上記 一応 まあ 私 自分 主人 旦那 夫 妻 嫁 家内 母 父 両親 娘 息子 孫 彼 彼女"
    " 友人 友達 連れ 一同 割"
)
_ANYTHING = listed(
    "所 点 旅 旅行 滞在 利用 時間 一時 思い出 機会 気分 気持ち 感じ 印象 期待 以上 全体 内容 "
    "一日 休日 家族 皆んな 総合 総合的 全般 評価 共 度 達"
)
_VERDICTS = listed(
    "良い 最高 満足 大満足 素晴らしい 素敵 嬉しい 有り難い 助かる 楽しい 楽しむ 楽しめる 好き "
    "気に入る 感動 感激 過ごす 過ごせる 喜ぶ 大喜び 悪い 残念 最悪 不満 今一 がっかり 困る 気 "
    "びっくり 驚く 普通"
)
_OPENERS = ("中でも", "なかでも", "てか", "というか")
_CASES = listed("が は も を に")


def fragment_fault(text: str) -> str | None:
    """What keeps a normalised text from being a whole sentence that says something, if anything.

    >>> [fragment_fault(text) for text in ("麺も絶品!", "【夕食】鯛めし", "麺は太めで...")]
    [None, 'a heading or a list mark', 'a sentence that trails off']
    """
    body = _TAIL.sub("", text, count=1)
    tail = text[len(body) :]
    if _HEADING.search(body) or not body:
        return "a heading or a list mark"
    if any(body.count(left) != body.count(right) for left, right in _BRACKETS):
        return "half of a quotation"
    if _OPENS_MID_SENTENCE.match(body):
        return "the end of another sentence"
    if _RUN_ON.search(body):
        return "several pieces run together"
    if "?" in tail:
        return "a question"
    if _CUT_OFF.search(text):
        return "a sentence that trails off"
    if _POLITE_ENDING.search(body):
        return None
    return _ending_fault(words(body))


def _ending_fault(sentence: Sequence[Word]) -> str | None:
    last = sentence[-1]
    if last.subkind.startswith("終助詞") and last.form in ("ね", "よ"):
        return None
    if last.inflection.startswith(("終止形", "連体形")):
        return None
    if last.inflection or last.kind == "助詞":
        return "a sentence that trails off"
    has_subject = any(word.kind == "助詞" and word.form in ("が", "は", "も") for word in sentence)
    is_brief = last.end <= _LONGEST_WITH_NO_VERB
    return (
        None if has_subject and is_brief and _is_verdict(last) else "a heading, with no predicate"
    )


def _is_verdict(word: Word) -> bool:
    """Whether it can close a sentence with no です after it, as in 駅も近くて便利."""
    is_quality = word.kind == "形状詞" or "形状詞" in word.subkind
    return is_quality or word.form in _VERDICTS or word.form in ("◎", "絶品", "抜群", "充実")


def statement_fault(text: str) -> str | None:
    """What keeps a whole sentence from being a short claim that stands alone, if anything.

    >>> [statement_fault(text) for text in ("麺が太いです。", "あと麺が太い。", "最高でした。")]
    [None, 'a word that needs context: あと', 'no claim about a particular thing']
    """
    if len(text) > LONGEST_STATEMENT:
        return f"more than {LONGEST_STATEMENT} characters"
    if not _PLAIN_STATEMENT.fullmatch(text):
        return "numbers, ornaments or commas"
    body = without_marks(text)
    if _NO_ASSERTION.search(body):
        return "a wish, a guess or a remark"
    sentence = words(body)
    for word in sentence:
        if fault := _word_fault(word):
            return f"{fault}: {body[word.start : word.end]}"
    if sentence[0].kind in ("助詞", "助動詞", "接尾辞") or body.startswith(_OPENERS):
        return f"a word that needs context: {body[: sentence[0].end]}"
    claim = {form.removeprefix(NOT) for form in claim_words(sentence)}
    if len(claim) >= _CLAIM_WORDS.stop or sum(word.form == "も" for word in sentence) > 1:
        return "several claims at once"
    if len(claim) not in _CLAIM_WORDS or claim <= _ANYTHING | _VERDICTS or not _has_topic(sentence):
        return "no claim about a particular thing"
    return None


def _word_fault(word: Word) -> str | None:
    if word.form in _CONTEXT or word.kind in ("接続詞", "代名詞", "感動詞"):
        return "a word that needs context"
    if word.subkind.startswith("固有名詞") or not word.is_known:
        return "a name"
    return "a number" if word.subkind.startswith("数詞") else None


def _has_topic(sentence: Sequence[Word]) -> bool:
    """Whether a noun for a thing has a particle that makes it the subject or the object."""
    has_thing = False
    for word, after in pairwise(sentence):
        is_noun = word.kind in ("名詞", "接尾辞")
        has_thing |= word.kind == "名詞" and is_claim_word(word) and word.form not in _ANYTHING
        if has_thing and is_noun and after.kind == "助詞" and after.form in _CASES:
            return True
    return False
