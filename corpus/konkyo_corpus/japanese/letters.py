"""The characters that carry a text's meaning, found without a dictionary."""

import re

_CONTENT = re.compile(r"[^\Wぁ-ゖ]")


def content_letters(text: str) -> set[str]:
    """Kanji, katakana, letters and digits: what is left of a word when it is inflected."""
    return set(_CONTENT.findall(text))


def kinship(text: str, other: str) -> float:
    """The cosine of two texts' content letters, from 0 to 1.

    >>> kinship("朝の食事です。", "朝食でした!"), kinship("ありがとう", "朝食")
    (0.816, 0.0)
    """
    own, others = content_letters(text), content_letters(other)
    return round(float(len(own & others) / max(len(own) * len(others), 1) ** 0.5), 3)
