"""The one normal form in which sentences are counted, compared and stored."""

import re
import unicodedata

# Controls and invisible format characters. The zero-width joiner stays: emoji are built with it.
_INVISIBLE = re.compile(
    "[\x00-\x08\x0e-\x1b\x7f-\x84\x86-\x9f\xad\u200b\u200c\u200e\u200f\u202a-\u202e\u2060\ufeff]"
)
# A trip through CP932 changes each of these, and NFKC does not bring the two forms together.
_CP932_TWINS = (("〜", "~"), ("−", "-"), ("‖", "∥"), ("—", "―"))


def fold(text: str) -> str:
    """Apply NFKC, drop invisible characters and merge CP932's twins. White space stays.

    >>> fold("ﾍﾞｯﾄﾞ〜！")
    'ベッド~!'
    """
    text = unicodedata.normalize("NFKC", _INVISIBLE.sub("", text))
    for twin, usual in _CP932_TWINS:
        text = text.replace(twin, usual)
    return text


def normalise(text: str) -> str:
    r"""Fold a sentence and put it on one line, with single spaces.

    >>> normalise(" 部屋が　 広い\n")
    '部屋が 広い'
    """
    return " ".join(fold(text).split())


def fold_name(name: str) -> str:
    """Reduce a typed name to what matters, ignoring case, width and word separators.

    >>> fold_name(" Ｒｅｖｉｅｗ ID") == fold_name("review_id")
    True
    """
    return re.sub(r"[\s_-]+", "", fold(name).casefold())
