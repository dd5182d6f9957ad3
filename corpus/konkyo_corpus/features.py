"""Text as rows of features for a logistic regression.

Stored models hold a weight for each column, so no feature's name or hash may ever change.
"""

from collections.abc import Mapping, Sequence
from functools import cache
from importlib.metadata import version
from itertools import pairwise
from math import hypot
from zlib import crc32

import numpy as np
from numpy.typing import NDArray
from scipy.sparse import csr_array, hstack

from konkyo_corpus.japanese.claims import NOT, claim_words
from konkyo_corpus.japanese.marks import without_stop
from konkyo_corpus.japanese.words import words

Features = dict[str, float]
Vectors = NDArray[np.float32]

BUCKETS = 1 << 19
TAUGHT_STRENGTH = 5
"""The inverse of the penalty that suits `sentence_rows`."""

_LONGEST_NGRAM = 3
_LONGEST_ENDING = 4
_MIXER = np.uint64(0x9E3779B97F4A7C15)
_VECTOR_WEIGHT = 2**0.5
_SIGNED_WEIGHT = 3.0


@cache
def dictionary_version() -> str:
    """Sudachi's words, normalised forms and synonym ids change with it, and so do features."""
    return version("sudachidict-core")


def ngram_rows(texts: Sequence[str]) -> csr_array:
    """A row of unit length for each text: which character 1- to 3-grams it has, and a bias."""
    framed = "".join(f"\x02{text}\x03" for text in texts).encode("utf-32-le", "replace")
    codes = np.frombuffer(framed, np.uint32).astype(np.uint64)
    owners = np.repeat(np.arange(len(texts)), [len(text) + 2 for text in texts])
    keys, hashes = [np.arange(len(texts)) * BUCKETS], np.zeros_like(codes)
    for reach in range(_LONGEST_NGRAM):
        hashes = (hashes[: len(codes) - reach] + codes[reach:]) * _MIXER
        inside = owners[: len(hashes)] == owners[reach:]
        buckets = (hashes[inside] >> np.uint64(32)).astype(np.int64) % BUCKETS
        keys.append(owners[reach:][inside] * BUCKETS + buckets)
    rows, columns = np.divmod(np.unique(np.concatenate(keys)), BUCKETS)
    values = np.where(columns, np.bincount(rows)[rows] ** -0.5, 1).astype(np.float32)
    return csr_array((values, (rows, columns)), (len(texts), BUCKETS))


def feature_rows(rows: Sequence[Mapping[str, float]]) -> csr_array:
    """A row for each mapping of feature names to values."""
    columns = [crc32(name.encode(errors="replace")) % BUCKETS for row in rows for name in row]
    values = np.array([value for row in rows for value in row.values()], np.float32)
    ends = np.cumsum([0, *map(len, rows)])
    return csr_array((values, np.array(columns, np.int64), ends), (len(rows), BUCKETS))


def sentence_features(text: str, signed: bool = True) -> Features:
    """What tells a sentence's topic and verdict. Less the bias, the values have unit length.

    `signed` adds each word again, as -1 if it is denied. So 広くない gets the opposite of what
    広い has taught, even if it was never seen.
    """
    found = words(without_stop(text))
    forms = [word.form for word in found]
    keys = [word.form for word in found if word.is_key]
    names = [f"opens {keys[:1]}", f"closes {keys[-1:]}", *(f"late {form}" for form in keys[-2:])]
    names += (f"ends {' '.join(forms[-size:])}" for size in range(1, _LONGEST_ENDING + 1))
    names += (f"pair {first} {second}" for first, second in pairwise(["^", *forms, "$"]))
    for word in found:
        names += (f"word {word.form}", f"kind {word.kind} {word.subkind}")
        names += (f"group {group}" for group in word.synonyms)
        names += (f"root {root}" for root in word.roots if word.is_key)
    values = dict.fromkeys(names, 1.0)
    for claim in sorted(claim_words(found)) if signed else ():
        form = claim.removeprefix(NOT)
        values[f"says {form}"] = _SIGNED_WEIGHT if form == claim else -_SIGNED_WEIGHT
    length = hypot(*values.values())
    return {name: value / length for name, value in values.items()} | {"bias": 1.0}


def word_rows(texts: Sequence[str], signed: bool = True) -> csr_array:
    return feature_rows([sentence_features(text, signed) for text in texts])


def sentence_rows(texts: Sequence[str], vectors: Vectors, centre: Vectors) -> csr_array:
    """Each sentence's n-grams, its words, and its encoder vector's direction from `centre`."""
    directions = _VECTOR_WEIGHT * unit_rows(vectors - centre)
    return hstack([ngram_rows(texts), word_rows(texts), csr_array(directions)], "csr")


def unit_rows(vectors: Vectors) -> Vectors:
    lengths = np.linalg.norm(vectors, axis=1, keepdims=True)
    units: Vectors = vectors / lengths.clip(np.finfo(np.float32).tiny)
    return units
