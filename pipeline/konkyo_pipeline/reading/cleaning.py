"""From a review as it was scraped or typed to folded text that says the same."""

import html
import re
import unicodedata

from konkyo_corpus.text import fold

_BLOCK_TAGS = "br|p|div|[uod]l|li|d[td]|t[rdh]|table|tbody|thead|h[1-6r]|blockquote|pre|section|"
_BLOCK_TAGS += "article|header|footer|center|figure|figcaption|html|body"
_INLINE_TAGS = "[abiusq]|em|strong|span|font|img|small|big|su[bp]|mark|del|ins|strike|wbr|nobr|"
_INLINE_TAGS += "ruby|rb|code|cite|abbr|time|label|button|iframe|o:p"
_TAG = re.compile(
    r"<!--[^<]{0,2000}?-->|<(script|style|r[tp])\b[^<>]{0,200}>[^<]{0,5000}</\1>"
    rf"|</?(?:(?P<block>{_BLOCK_TAGS})|{_INLINE_TAGS})(?:\s[^<>]{{0,2000}})?/?>",
    re.IGNORECASE,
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
        review = _ENTITY.sub(lambda entity: html.unescape(f"&{entity[1]}"), review)
        review = _ESCAPE.sub(
            lambda escape: "\n" if escape["line"] else " " * bool(escape["space"]), review
        )
        review = _TAG.sub(lambda tag: "\n" if tag["block"] else "", review)
        review = _NUMERAL.sub(_set_apart, review)
    text = fold(review)
    return fold(_LOOSE_MARKS.sub(_attach, text)) if _HAS_MARK.search(text) else text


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
