"""Sentences that are kept back as personal data, however they are punctuated."""

import re
from collections.abc import Iterable, Iterator, Set

from konkyo_corpus.text import fold

_NOT_A_LETTER = re.compile(r"\W+")
_BETWEEN_SENTENCES = re.compile(r"(?<=[。!?])(?=[^。!?」』)])")


def sentence_key(sentence: str) -> str:
    """What two spellings of a sentence share: its letters and digits.

    >>> sentence_key("女将の 山田さん、ありがとう!") == sentence_key("女将の山田さんありがとう。")
    True
    """
    return _NOT_A_LETTER.sub("", fold(sentence)).casefold() or sentence


def with_its_sentences(text: str) -> list[str]:
    """A normalised text, and then each sentence in it if it has several.

    >>> with_its_sentences("最高!!「また来て!」と言われた。")
    ['最高!!「また来て!」と言われた。', '最高!!', '「また来て!」と言われた。']
    """
    if len(pieces := _BETWEEN_SENTENCES.split(text)) == 1:
        return [text] if text else []
    return [text, *(piece.strip() for piece in pieces if any(map(str.isalnum, piece)))]


def keys_within(text: str) -> set[str]:
    return set(map(sentence_key, with_its_sentences(text)))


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
