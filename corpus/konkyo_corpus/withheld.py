"""Sentences that are kept back as personal data, however they are punctuated."""

import re
from collections.abc import Iterable, Iterator, Set

from konkyo_corpus.japanese.marks import FULL_STOP
from konkyo_corpus.text import fold

_NOT_A_LETTER = re.compile(r"\W+")


def sentence_key(sentence: str) -> str:
    """What two spellings of a sentence share: its letters and digits.

    >>> sentence_key("女将の 山田さん、ありがとう!") == sentence_key("女将の山田さんありがとう。")
    True
    """
    return _NOT_A_LETTER.sub("", fold(sentence)).casefold() or sentence


def keys_within(text: str) -> set[str]:
    """The key of a text, and of each sentence in it if it has several."""
    sentences = text.split(FULL_STOP) if FULL_STOP in text[:-1] else ()
    return {sentence_key(part) for part in (text, *sentences) if part}


class Withheld(Set[str]):
    """A set of sentences. `in` also finds one in another spelling, or among other sentences.

    >>> "朝食は和食。花子さんに感謝。" in Withheld(["花子さんに感謝!"])
    True
    """

    def __init__(self, sentences: Iterable[str] = ()) -> None:
        self._by_key = {sentence_key(sentence): sentence for sentence in sentences}

    def __contains__(self, text: object) -> bool:
        if not self._by_key or not isinstance(text, str):
            return False
        return not self._by_key.keys().isdisjoint(keys_within(text))

    def __iter__(self) -> Iterator[str]:
        return iter(self._by_key.values())

    def __len__(self) -> int:
        return len(self._by_key)
