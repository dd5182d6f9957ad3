"""The reviews on disk, where any one can be read at once, parted into training and held-out."""

import hashlib
from collections.abc import Iterable, Iterator
from dataclasses import dataclass
from functools import cached_property
from itertools import islice
from pathlib import Path

import numpy as np
import pyarrow as pa
from numpy.typing import NDArray

from konkyo_corpus.errors import KonkyoError
from konkyo_pipeline.progress import progress

Ints = NDArray[np.int64]

FEWEST_REVIEWS = 20
_MOST_HELD_OUT = 2_000
_LONGEST_SENTENCE = 100
_REVIEWS_IN_A_BATCH = 10_000
_SCHEMA = pa.schema(
    {
        "key": pa.uint64(),
        "count": pa.int64(),
        "characters": pa.int64(),
        "sentences": pa.list_(pa.string()),
    }
)


def store_reviews(reviews: Iterable[list[str]], path: Path) -> None:
    """Write reviews, each a list of sentences, as the file that `open_corpus` takes."""
    remaining = filter(None, reviews)
    with pa.ipc.new_file(str(path), _SCHEMA) as file, progress("Reading reviews") as advance:
        while batch := list(islice(remaining, _REVIEWS_IN_A_BATCH)):
            file.write_table(pa.table(list(zip(*map(_row, batch), strict=True)), schema=_SCHEMA))
            advance(len(batch))


def _row(sentences: list[str]) -> tuple[int, int, int, list[str]]:
    text = "".join(sentences)
    # A run-on sentence goes in parts, so that the window cuts none of it away for good.
    parts = [
        sentence[start : start + _LONGEST_SENTENCE]
        for sentence in sentences
        for start in range(0, len(sentence), _LONGEST_SENTENCE)
    ]
    key = int.from_bytes(hashlib.blake2b(text.encode(), digest_size=8).digest())
    return key, len(parts), len(text), parts


@dataclass(frozen=True)
class Part:
    """Some of the stored reviews."""

    table: pa.Table
    rows: Ints

    def __len__(self) -> int:
        return len(self.rows)

    def __getitem__(self, index: int) -> list[str]:
        sentences: list[str] = self.table["sentences"][int(self.rows[index])].as_py()
        return sentences

    @cached_property
    def counts(self) -> Ints:
        """The number of sentences in each review."""
        return np.asarray(self.table["count"])[self.rows]

    @cached_property
    def characters(self) -> int:
        return int(np.asarray(self.table["characters"])[self.rows].sum())

    def sample(self, size: int) -> Iterator[str]:
        """Up to `size` sentences. Reviews are in the order of their hashes, so it is a fair one."""
        return islice((text for index in range(len(self)) for text in self[index]), size)


@dataclass(frozen=True)
class Corpus:
    training: Part
    held_out: Part
    fingerprint: str
    """The same for the same reviews, whatever their files, order and repeats."""


def open_corpus(path: Path) -> Corpus:
    """Map a stored file into memory. A repeated review counts once, so none is on both sides."""
    table = pa.ipc.open_file(pa.memory_map(str(path))).read_all()
    keys, rows = np.unique(np.asarray(table["key"]), return_index=True)
    if len(rows) < FEWEST_REVIEWS:
        raise KonkyoError(
            f"Pre-training needs at least {FEWEST_REVIEWS} different reviews, and the input has "
            f"{len(rows)}. Give more, one on each row or line."
        )
    held_out = min(len(rows) // 10, _MOST_HELD_OUT)
    fingerprint = hashlib.sha256(keys.tobytes()).hexdigest()[:16]
    return Corpus(Part(table, rows[held_out:]), Part(table, rows[:held_out]), fingerprint)
