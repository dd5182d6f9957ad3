"""From a review as it was scraped or typed to folded text that says the same."""

import html
import re
import unicodedata
from html.entities import html5

from konkyo_corpus.text import fold

_BLOCK_TAG = re.compile(
    "br|p|div|[uod]l|li|d[td]|t[rdh]|table|tbody|thead|h[1-6r]|blockquote|pre|section|article"
    "|header|footer|center|figure|figcaption|html|body",
    re.IGNORECASE,
)
_OFTEN_LEFT_OPEN = {"b", "i", "u", "em", "strong", "span", "font", "wbr"}
_UNSAID = re.compile(
    r"<!--[^<]{0,2000}?-->|<(script|style|r[tp]|del|s|strike)\b[^<>]{0,200}>[^<]{0,5000}</\1>",
    re.IGNORECASE,
)
_TAG = re.compile(
    r"</?(?P<name>[A-Za-z][A-Za-z0-9:-]{0,30})"
    r"(?:\s[\sa-z-]{0,40}[A-Za-z:-]{1,40} ?=[^<>]{0,2000})?\s*/?>"
)
_ENTITY = re.compile(r"&(?:amp;){0,3}(#?\w{2,8};)")
# Japanese Windows shows the backslash as a yen sign. In C:\new it is no escape.
_ESCAPE = re.compile(
    r"(?P<line>(?!(?<=[\w:])(?<=[!-~])\\[nr][a-z])[\\¥]{1,2}[nr]|_x000[AD]_)"
    r"|\\(?:(?P<space>t(?![a-z])|u3000|xa0|u00a0)|(?=\")|(?<=<\\)(?=/))"
)

# NFKC makes plain digits of these, which would join the digits beside them: ①3階, 1½, 10².
_ENCLOSED = "①-⒛⓪-⓿❶-➓㉑-㉟㊱-㊿"
_NUMERAL = re.compile(
    rf"(?P<enclosed>[{_ENCLOSED}]|\d\ufe0f?\u20e3)|(?<=\d)(?P<power>[⁰¹²³⁴-⁹]+)"
    r"|(?<=\d)[¼-¾⅐-⅞]|(?P<unit>[¼-¾⅐-⅞²³㎟-㎦])(?=\d)"
)
_NEEDS_MENDING = re.compile(rf"[<&\\¥_{_ENCLOSED}\u20e3⁰¹²³⁴-⁹¼-¾⅐-⅞㎟-㎦]")

# NFKC makes a space and a combining mark of ゛, ´ and ￣, and leaves ‼️'s selector behind.
_MARKS = "\u0300-\u036f\u3099\u309a\ufe0e\ufe0f"
_HAS_MARK = re.compile(f"[{_MARKS}]")
_LOOSE_MARKS = re.compile(
    rf"(?P<kana>[ぁ-ヾ]) (?P<voicing>[\u3099\u309a])|(?: |(?<![^\n -~、。ぁ-ヾ一-鿿]))[{_MARKS}]+"
    r"|[\u3099\u309a]"
)
# Signs that look the same, and that NFKC leaves alone.
_LOOKALIKES = {"\u0301": "ˊ", "\u0304": "ˉ", "\u0305": "ˉ", "\u309a": "°", "\u030a": "°"}
_LOOKALIKES |= {"\u0306": "ᴗ", "\u0307": "·", "\u0303": "~"}

CLEAN = r"^[ -%'-;=-\[\]^a-~\n、。々「-】ぁ-ゖァ-ー一-鿿♪☆★○◎●■◆※→“”]*$"
"""Text that `clean` would leave as it is, for RE2."""


def clean(review: str) -> str:
    r"""Fold a review, without its markup and without the damage that NFKC does to some signs.

    >>> clean("<b>①3階</b>のヘ゛ット゛\\n最高‼️")
    '(1)3階のベッド\n最高!!'
    """
    if _NEEDS_MENDING.search(review):
        review = _ENTITY.sub(_unescape, review)
        review = _ESCAPE.sub(
            lambda escape: "\n" if escape["line"] else " " * bool(escape["space"]), review
        )
        review = _without_markup(review)
        review = _NUMERAL.sub(_set_apart, review)
    text = fold(review)
    return fold(_LOOSE_MARKS.sub(_attach, text)) if _HAS_MARK.search(text) else text


def _unescape(entity: re.Match[str]) -> str:
    name = entity[1]
    return html.unescape(f"&{name}") if name[0] == "#" else html5.get(name, entity[0])


def _without_markup(review: str) -> str:
    """Take out tags, and what they hide or strike through. <S>サイズ has no tag."""
    closed = {tag["name"].lower() for tag in _TAG.finditer(review) if tag[0][1] == "/"}

    def replacement(tag: re.Match[str]) -> str:
        name = tag["name"]
        if _BLOCK_TAG.fullmatch(name):
            return "\n"
        if tag[0] == "<sup>" and tag.string[tag.start() - 1].isdecimal():
            return "^"
        is_bare = tag[0] == f"<{name}>" and name.lower() not in closed
        return tag[0] if is_bare and name not in _OFTEN_LEFT_OPEN else ""

    return _TAG.sub(replacement, _UNSAID.sub("", review))


def _set_apart(numeral: re.Match[str]) -> str:
    sign = numeral[0]
    if numeral["enclosed"]:
        return f"({unicodedata.numeric(sign[0]):.0f})"
    if numeral["power"]:
        return f"^{sign}"
    return f"{sign} " if numeral["unit"] else f" {sign}"


def _attach(marks: re.Match[str]) -> str:
    kana = marks["kana"] or ""
    if kana and len(voiced := unicodedata.normalize("NFC", kana + marks["voicing"])) == 1:
        return voiced
    return kana + _LOOKALIKES.get(marks[0][-1], "")
