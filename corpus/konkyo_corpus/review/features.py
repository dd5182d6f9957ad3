"""What the label model reads in the items' text. It holds for as long as the items do."""

import re
import zlib
from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass
from functools import cache
from itertools import chain
from math import log

import numpy as np
from numpy.typing import NDArray
from scipy.sparse import csr_array

from konkyo_corpus.features import ngram_rows, word_rows
from konkyo_corpus.japanese.words import words
from konkyo_corpus.linear import Vector, character_grams, indicators, recurring, side_by_side
from konkyo_corpus.records import Record
from konkyo_corpus.tasks import TaskKind

SCALES = {
    "missing": 1.0,
    "spare": 0.5,
    "shared": 0.5,
    "crossed": 0.7,
    "hypothesis": 0.7,
    "premise": 0.5,
    "missing grammar": 0.3,
    "spare grammar": 0.3,
    "missing characters": 0.3,
}
"""How far the weights of each group of a pair's features are expected to stray from 0.

Content words go by the side that has them. "Crossed" is each missing word with each spare one.
"""
SENTENCE_SCALE = 4.0
"""The same for a sentence's n-grams and words, whose rows have unit length."""

_MEANINGFUL_CHARACTER = re.compile("[一-鿿ァ-ヶ]")
_MOST_CROSSED = 12
_MOST_COUNTED = 4
"""More missing or shared words than this tell nothing further."""


@dataclass(frozen=True)
class Features:
    groups: csr_array
    """A row for each item: which words, pairs of words and characters it has."""
    evened: csr_array
    """The same, with each group at a length that does not grow with the sentence's."""
    measures: Vector
    """A row for each item: lengths and overlaps."""
    missing: csr_array
    """A row for each content word of a hypothesis that its premise lacks."""
    places: NDArray[np.int64]
    """For each of those: the item's row, and the word's start and end."""


@dataclass(frozen=True, slots=True)
class _Content:
    start: int
    end: int
    kind: int
    synonyms: frozenset[int]


@dataclass(frozen=True, slots=True)
class _Sentence:
    text: str
    content: dict[int, _Content]
    grammar: frozenset[int]
    synonyms: frozenset[int]
    is_negated: bool


def text_features(kind: TaskKind, records: Sequence[Record]) -> Features:
    if kind.paired:
        read = _reader()
        return _pair_features([(read(r.premise), read(r.hypothesis)) for r in records])
    texts = [record.text for record in records]
    rows = side_by_side([recurring(ngram_rows(texts)), recurring(word_rows(texts))])
    lengths = np.log([[len(text)] for text in texts])
    nowhere = np.empty((0, 3), np.int64)
    return Features(SENTENCE_SCALE * rows, rows, lengths, indicators([]), nowhere)


def _joined(groups: dict[str, csr_array]) -> tuple[csr_array, csr_array]:
    scaled = [SCALES[name] * group for name, group in groups.items()]
    plain = side_by_side(scaled)
    for group in scaled:
        counts = np.diff(group.indptr)
        group.data /= np.sqrt(np.repeat(counts, counts))
    return plain, side_by_side(scaled)


def _number(text: str) -> int:
    return zlib.crc32(text.encode()) >> 1


def _reader() -> Callable[[str], _Sentence]:
    # Sentences are many and their parts few, so equal parts are kept once.
    number, shared = cache(_number), cache(lambda part: part)

    @cache
    def read(text: str) -> _Sentence:
        found = words(text)
        content = {
            number(w.form): shared(_Content(w.start, w.end, number(w.kind), w.synonyms))
            for w in found
            if w.is_content
        }
        grammar = frozenset(number(word.form) for word in found if not word.is_content)
        synonyms = frozenset().union(*(word.synonyms for word in content.values()))
        is_negated = any(word.is_negation for word in found)
        return _Sentence(text, content, shared(grammar), shared(synonyms), is_negated)

    return read


def _crossed(left: Sequence[int], right: Sequence[int]) -> list[int]:
    return [a << 31 | b for a in left[:_MOST_CROSSED] for b in right[:_MOST_CROSSED]]


def _pair_features(pairs: Sequence[tuple[_Sentence, _Sentence]]) -> Features:
    missing = [[word for word in h.content if word not in p.content] for p, h in pairs]
    spare = [[word for word in p.content if word not in h.content] for p, h in pairs]
    groups = {
        "missing": indicators(missing),
        "spare": indicators(spare),
        "shared": indicators(h.content.keys() & p.content for p, h in pairs),
        "crossed": indicators(map(_crossed, missing, spare)),
        "hypothesis": indicators([_number(h.text)] for _, h in pairs),
        "premise": indicators([_number(p.text)] for p, _ in pairs),
        "missing grammar": indicators(h.grammar - p.grammar for p, h in pairs),
        "spare grammar": indicators(p.grammar - h.grammar for p, h in pairs),
        "missing characters": indicators(
            character_grams(h.text, 2) - character_grams(p.text, 2) for p, h in pairs
        ),
    }
    places = [
        (row, h.content[word].start, h.content[word].end)
        for row, (_, h) in enumerate(pairs)
        for word in missing[row]
    ]
    return Features(
        *_joined(groups),
        np.array([_overlap(*pair) for pair in pairs], float),
        indicators(chain.from_iterable(map(_missing_word_features, pairs, missing))),
        np.array(places, np.int64).reshape(-1, 3),
    )


def _overlap(premise: _Sentence, hypothesis: _Sentence) -> list[float]:
    shared = len(hypothesis.content.keys() & premise.content)
    missing = len(hypothesis.content) - shared
    characters = set(_MEANINGFUL_CHARACTER.findall(hypothesis.text))
    return [
        missing / max(len(hypothesis.content), 1),
        min(missing / _MOST_COUNTED, 1),
        not missing,
        min(shared / _MOST_COUNTED, 1),
        1 - shared / max(len(premise.content), 1),
        len(characters.difference(premise.text)) / max(len(characters), 1),
        log(len(hypothesis.text) / len(premise.text)),
        premise.is_negated != hypothesis.is_negated,
    ]


def _missing_word_features(
    pair: tuple[_Sentence, _Sentence], missing: Sequence[int]
) -> Iterator[list[int]]:
    premise, hypothesis = pair
    for number in missing:
        word = hypothesis.content[number]
        letters = _MEANINGFUL_CHARACTER.findall(hypothesis.text, word.start, word.end)
        traits = (
            f"echoed {any(letter in premise.text for letter in letters)}",
            f"synonym {not word.synonyms.isdisjoint(premise.synonyms)}",
            f"among {min(len(missing), _MOST_COUNTED)}",
        )
        yield [number, word.kind, *map(_number, traits), *_crossed([number], list(premise.content))]
