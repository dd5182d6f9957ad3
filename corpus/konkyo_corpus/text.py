"""The one normal form in which sentences are counted, compared and stored."""

import re
import unicodedata
from functools import lru_cache

# Controls and invisible format characters. The zero-width joiner stays: emoji are built with it.
_INVISIBLE = re.compile(
    "[\x00-\x08\x0e-\x1b\x7f-\x84\x86-\x9f\xad\u200b\u200c\u200e\u200f\u202a-\u202e\u2060\ufeff]"
)
# A trip through CP932 changes each of these, and NFKC does not bring the two forms together.
_CP932_TWINS = (("〜", "~"), ("−", "-"), ("‖", "∥"), ("—", "―"))
_LONGEST_RUN = 32
_NOT_USUAL = "[^\n -~、。「」々ぁ-ゖァ-ー一-鿿]"
# Spelled with the class first, which `re` searches for faster than it does for a repeat.
_UNUSUAL = re.compile(f"{_NOT_USUAL}{_NOT_USUAL}{{0,{_LONGEST_RUN - 1}}}")


def fold(text: str) -> str:
    """Apply NFKC, drop invisible characters and merge CP932's twins. White space stays.

    >>> fold("ﾍﾞｯﾄﾞ〜！")
    'ベッド~!'
    """
    # NFKC is quick to see that text needs nothing, but slow on all of it if one character does.
    # So the unusual runs go first, and the whole again only for marks that join across them.
    return unicodedata.normalize("NFKC", _UNUSUAL.sub(lambda run: _fold_run(run[0]), text))


@lru_cache(maxsize=10_000)
def _fold_run(run: str) -> str:
    run = unicodedata.normalize("NFKC", _INVISIBLE.sub("", run))
    for twin, usual in _CP932_TWINS:
        run = run.replace(twin, usual)
    # No language piles up so many marks, and putting them in order takes quadratic time.
    return "" if len(run) >= _LONGEST_RUN and all(map(unicodedata.combining, run)) else run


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
