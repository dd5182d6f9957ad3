"""What stands in a review and is no sentence of its writer's."""

import re
from enum import StrEnum

from konkyo_pipeline.reading.cleaning import clean
from konkyo_pipeline.reading.sentences import PARTICLE, STARS_GIVEN, has_words, split_clean


class LeftOut(StrEnum):
    SITE_WORDS = "site_words"
    PLACEHOLDER = "placeholders"
    STUMP = "stumps"
    HEADING = "headings"
    NO_WORDS = "symbols"
    TRANSLATION = "translations"


LONGEST_PLACEHOLDER = 60
NOTICE_INITIALS = "こレ口クコ投本テ"
"""The first characters of the placeholders that look like sentences."""
_SHORTEST_EXCERPT = 50
"""A shorter review that ends in dots, with no "read more", trails off of its writer's will."""

_REVIEW = "(?:レビュー|口コミ|クチコミ|コメント|投稿|本文|テキスト)"
_BLANK = (
    r"#?n/?a|nan|null|none|nil|undefined|#(?:name\?|value!|ref!)|deleted|removed|nothing"
    r"|no (?:comments?|reviews?|text|positive|negative)|(?:特に|とくに)?(?:なし|無し|ナシ)"
    r"|(?:特に|とくに)(?:ありません|[な無]い(?:です)?)|未(?:記入|入力|回答)|無(?:回答|記入)"
    rf"|(?:{_REVIEW}|記[載入]|該当)(?:なし|無し)|評価のみ|空[白欄]"
)
_NOTICE = (
    rf"(?:この)?{_REVIEW}(?:に)?は?{_REVIEW}?[はが]?"
    r"(?:ありません|削除されました|削除されています|非表示です|非公開です|表示できません)"
    rf"|この(?:ユーザー?|ゲスト|お客様|宿泊者)は.{{0,20}}{_REVIEW}.{{0,12}}(?:ません|ませんでした)"
    r"|there are no comments available for this review|this guest did not leave a comment"
)
PLACEHOLDER = re.compile(rf"\s*[(\[<]?(?:{_BLANK}|(?:{_NOTICE})[。.]?)[)\]>]?\s*", re.IGNORECASE)

_DAY = r"\d{2,4}[年/.-] ?\d\d?(?:[月/.-] ?\d\d?日?|月)?"
_OUT_OF_FIVE = r"5つ星のうち ?[\d.]++"
_SITE_LINE = "|".join(
    (
        rf"この{_REVIEW}は.{{0,8}}(?:参考になり|役に立ち)ましたか\??",
        r"(?:参考になった|役に立った|いいね) ?[:(]?[\d ]*[人件]?\)?",
        r"\d+ ?人(?:中.{1,8}人)?(?:の(?:お客様|方|ユーザー))?が"
        r".{0,16}(?:参考になった|役に立った).{0,12}",
        r"(?:違反|不適切な.{1,6})を報告(?:する)?|レポート",
        rf"Amazonで購入|{_DAY}.{{0,12}}レビュー済み|{_OUT_OF_FIVE}|iPhoneから送信",
        r"Vine先取りプログラム.{0,30}|食事の種類|1 ?人あたりの料金|おすすめの料理",
        r"(?:[^\W\d]{1,8} ?: ?[1-5](?:\.\d)?(?:/5)?[ |/,、]*+){2,8}",
        r"(?:投稿|訪問|宿泊|利用|更新)(?:日時?|時期) ?: ?(?:令和|平成)?\d.{0,24}",
        rf"{_DAY} ?(?:訪問|投稿)?",
        r"(?:原文|翻訳|元の言語)を(?:表示|見る)(?:する)?|一部を表示|閉じる",
        r"[A-Za-z ]{1,12}(?:翻訳)? ?(?:により|によって|で)(?:自動)?翻訳されました",
        r"https?://[!-~]+",
    )
)
_TOPIC = (
    r"(?:良|よ|悪|わる)(?:かった|い)(?:点|所|ところ|こと)|(?:気になった|残念だった|残念な|不満な?|改善|満足な?)点"
    r"|長所|短所|デ?メリット|総[評合括](?:評価)?|まとめ|追[記伸]|以上|感想|その他|最後に|[Pp]\.?[Ss]\.?"
    r"|お?(?:部屋|風呂|食事|料理|値段)|[朝夕昼]食|温泉|立地|接客|サービス|設備|アメニティー?|雰囲気|味|価格"
    r"|ロケーション|アクセス|清潔[さ感]|コスパ|デザイン|品質|機能|操作性|使い心地|配送|梱包"
)
_BULLET = "■□●○〇◆◇◎▼▽▲△▶►▫▪※*・•>→★☆-"
_SCORE = "[ :]*(?:[★☆⭐\ufe0f]{1,20} ?[0-9.]{0,5}|[0-9.]{1,5}(?:点|/[0-9]+)?)"
_NO_SENTENCE = re.compile(
    rf"(?P<{LeftOut.PLACEHOLDER}>(?i:{PLACEHOLDER.pattern}))|(?P<{LeftOut.SITE_WORDS}>{_SITE_LINE})"
    rf"|(?P<{LeftOut.HEADING}>[{_BULLET}]*(?:{_TOPIC})(?:について|編)?(?:{_SCORE}|[ :{_BULLET}]*)"
    r"|[【<≪《\[][^】>≫》\]]{1,30}[】>≫》\]]|[■□◆◇▼][^ぁ-ん]{1,12}|[^:]{1,15}:)"
)
# What follows may show that it is a word of the sentence: 【松の間】に泊まった, (1)番線, ★三つ.
# Only a known topic is a label before a colon, as 昔:綺麗だった says something else without it.
_COUNTER = "[印号]|番(?!組)|[人名階時](?![一-鿿])"
_LABEL = re.compile(
    r"(?:[【<≪《\[][^】>≫》\]。]{1,20}[】>≫》\]]"
    rf"|(?:\(\d\d?\)|\d\d?[.)](?!\d))(?!{_COUNTER})"
    rf"|[■□◆◇●★☆][^ ■□◆◇●★☆。、]{{1,10}}[■□◆◇★☆]"
    rf"|(?![★☆-]\.?{STARS_GIVEN}|[○〇●◎](?:{_COUNTER}))"
    rf"(?P<bullet>[{_BULLET}])(?![○〇●×]|(?P=bullet))\ufe0f?"
    rf")[ :]*+(?!{PARTICLE.pattern}|さん)"
    rf"|(?:[・•](?![・•])|{_OUT_OF_FIVE} |(?:{_TOPIC})(?:について)? ?(?::|・・+|\.\.+|→))"
    r"[ :]*+(?![\d./]+ )"
)

_REPLY = (
    r"(?:オーナー|宿|ホテル|(?:宿泊)?施設|お?店|店舗|ショップ|出品者|販売者|メーカー"
    r"|開発[者元]|デベロッパー?)(?:から|より)の(?:返信|回答|コメント)"
    r"|デベロッパー?の(?:返信|回答)|Response from the owner"
)
# Rakuten Travel appends the plan and the room, and some sites the owner's reply.
_APPENDIX = re.compile(
    r"【ご利用の(?:宿泊プラン|お部屋)】|^ *ご利用の(?:宿泊プラン|お部屋) *(?::|$)"
    rf"|(?:^ *|[【\[(<■])(?:{_REPLY})(?:[】\])>:]|[ ,(]*(?:\d|$)| (?![ぁ-ん])| [ごおあこ])",
    re.MULTILINE,
)
_PLAN_ABOVE = re.compile(r"(?:\s*+【?ご利用の(?:宿泊プラン|お部屋) *[】:] *\S.*\n)+")
_TRANSLATED = re.compile(r"\((?:Google ?(?:による|で)?翻訳|Translated by Google)\)", re.IGNORECASE)
_ORIGINAL = re.compile(r"\((?:原文|元の言語)\)|\B\((?:オリジナル|Original)\)", re.IGNORECASE)
_READ_MORE = re.compile(
    r"(?:^|(?<=[。!?. ・>»\[(【▼]))(?:続き|つづき|全文|もっと|さらに|すべて|全て|詳細|詳しく)"
    r"[をは]?(?:読む|よむ|見る|みる|表示(?:する)?|こちら)[\])】>»→▼▶. ]*$"
    r"|(?<=[ぁ-ヾ一-鿿、])続きを読む$|(?<=\.\.\.) ?(?:詳細|その他)$"
    r"|(?:^|(?<=[. ]))(?i:(?:read|see|show) more|(?<=\.\.)more|(?<=\.\. )more)[>». ]*$",
    re.MULTILINE,
)
_FINISHED = re.compile(
    r"(?:です|ます|ません|[しっ]た|残念|か[なも]|な[あぁ]|[すたん][ねよ]"
    r"|(?:[なたし良旨安高早速遅重軽広狭近遠多悪]|[だ下]さ|やす|にく|づら)い)$"
)
_KANA = re.compile("[ぁ-ゖァ-ヺ]")
_KANA_OR_KANJI = re.compile("[ぁ-ゖァ-ヺ一-鿿]")

_LINE_ENDS = (
    *("読む", "よむ", "見る", "みる", "表示", "表示する", "こちら"),
    *("の返信", "の回答", "のコメント"),
)
_SITE_HINT = re.compile(
    "ご利用の|ranslated|more|More|翻訳|Response from|[.…] ?(?:詳細|その他)|"
    + "|".join(f"{word}(?:[^ぁ-ヾ一-鿿、。]|$)" for word in _LINE_ENDS)
)
REACHES_FAR = rf"{_SITE_HINT.pattern}|[<&][/!#A-Za-z]|://|[.…‥]\s*$"
"""Finds whatever in a part of a review may change how the rest is read. RE2 can run it."""


def own_sentences(review: str) -> tuple[list[str], list[LeftOut]]:
    """The writer's own sentences, and a reason for each thing that was left out.

    >>> own_sentences("【庭】池が見えました。朝の粥がとても… 続きを読む")[0]
    ['池が見えました。']
    """
    text = "\n".join(clean(review).splitlines())
    if PLACEHOLDER.fullmatch(text):
        return [], [LeftOut.PLACEHOLDER]
    left_out = []
    sentences: list[str] = []
    appendix = None
    if _SITE_HINT.search(text):
        if plan := _PLAN_ABOVE.match(text):
            text = text[plan.end() :]
            left_out.append(LeftOut.SITE_WORDS)
        if appendix := _APPENDIX.search(text):
            text = text[: appendix.start()]
            left_out.append(LeftOut.SITE_WORDS)
        if _TRANSLATED.search(text):
            text = _japanese_side(text)
            left_out.append(LeftOut.TRANSLATION)
        *excerpts, text = _READ_MORE.split(text)
        for excerpt in excerpts:
            sentences += _without_stump(excerpt.rstrip(" \n>»[(【▼"), left_out)
            left_out.append(LeftOut.SITE_WORDS)
    if len(rest := text.rstrip()) >= _SHORTEST_EXCERPT and rest.endswith("...") and not appendix:
        sentences += _without_stump(rest, left_out)
    else:
        sentences += split_clean(rest)
    return without_labels(sentences, left_out), left_out


def without_labels(sentences: list[str], left_out: list[LeftOut]) -> list[str]:
    """Take off headings and list marks, and leave out the lines that hold nothing else."""
    kept = []
    for sentence in sentences:
        while (label := _LABEL.match(sentence)) and has_words(sentence[label.end() :]):
            sentence = sentence[label.end() :]
        if sentence[-1] not in "。!" and (reason := why_no_sentence(sentence)):
            left_out.append(reason)
        else:
            kept.append(sentence)
    return kept


def why_no_sentence(line: str) -> LeftOut | None:
    """What a line with no closing 。 or ! is, if it is no sentence."""
    if other := _NO_SENTENCE.fullmatch(line):
        return LeftOut(other.lastgroup or "")
    return None if has_words(line) else LeftOut.NO_WORDS


def _japanese_side(text: str) -> str:
    """Of a review that Google gives in two languages, the original unless it is foreign."""
    before, after = _TRANSLATED.split(text, maxsplit=1)
    translation, *original = _ORIGINAL.split(after, maxsplit=1)
    written = "".join(original) or before
    is_foreign = not _KANA.search(written) and _KANA_OR_KANJI.search(translation)
    return translation if is_foreign or not written.strip() else written


def _without_stump(excerpt: str, left_out: list[LeftOut]) -> list[str]:
    """The sentences of a review that a site cut short, less the one that it cut through."""
    text = excerpt.rstrip(".・ \n")
    sentences = split_clean(text)
    if not sentences or text.endswith(tuple("。!?")):
        return sentences
    if _FINISHED.search(text):
        return split_clean(excerpt)
    # Had the last one been whole, anything after it would have begun another.
    if split_clean(f"{text}次")[-1] == "次":
        return sentences
    left_out.append(LeftOut.STUMP)
    return sentences[:-1]
