"""Which sentences are the likeliest to entail a statement."""

from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass

import numpy as np
from numpy.typing import NDArray
from scipy.sparse import csr_matrix
from sklearn.feature_extraction.text import CountVectorizer
from sklearn.linear_model import ridge_regression
from sklearn.preprocessing import normalize

from konkyo_pipeline.knowledge.pool import Pool
from konkyo_pipeline.knowledge.wording import wordings
from konkyo_pipeline.pairing.ranking import SCALE, Vectors
from konkyo_pipeline.pairing.vectors import SentenceVectors

Floats = NDArray[np.float32]

_WORDS_WEIGHT = 0.3
_FREQUENCY_WEIGHT = 0.03
_FEEDBACK_WEIGHT = 1.0
_RIDGE = 1.0
_BLOCK = 8_192
_STATEMENTS_AT_ONCE = 32


@dataclass(frozen=True)
class Query:
    statement: str
    seen: Mapping[int, float]
    """The rows that were tried, each with how surely it entails the statement."""
    size: int


class Retriever:
    """Ranks a pool by cosine, by the share of a statement's words that a sentence has, and by
    frequency, since missing a frequent sentence costs a count the most.
    """

    def __init__(self, pool: Pool, vectors: SentenceVectors) -> None:
        self._embed = vectors.embed
        blocks = [vectors[start : start + _BLOCK] for start in range(0, len(vectors), _BLOCK)]
        self._vectors = _unit(np.vstack(blocks))
        self._counter = CountVectorizer(analyzer=lambda wording: wording.words or [""])
        self._words = self._counter.fit_transform(pool.wordings).T.tocsr().astype(np.float32)
        self._rarity = np.log1p(len(pool.texts) / self._words.getnnz(axis=1))
        self._frequency = (_FREQUENCY_WEIGHT * np.log(pool.counts)).astype(np.float32)

    def next_rows(self, queries: Sequence[Query]) -> Iterator[list[int]]:
        """For each query, the likeliest rows that it has not seen, the likeliest first.

        What it has seen bends its vector towards the hits and away from the misses.
        """
        for start in range(0, len(queries), _STATEMENTS_AT_ONCE):
            part = queries[start : start + _STATEMENTS_AT_ONCE]
            vectors, weights = self._describe([query.statement for query in part])
            bent = np.array(list(map(self._bend, vectors, part)), np.float32)
            likeness = bent @ self._vectors.T + (weights @ self._words).toarray() + self._frequency
            for query, row in zip(part, likeness, strict=True):
                row[list(query.seen)] = -np.inf
                yield _best(row, min(query.size, len(row) - len(query.seen)))

    def generalisations(self, statements: Sequence[str], size: int) -> list[list[int]]:
        """For each statement, the `size` others that it is the likeliest to entail."""
        vectors, weights = self._describe(statements)
        likeness = vectors @ vectors.T + (weights.sign() @ weights.T).toarray()
        np.fill_diagonal(likeness, -np.inf)
        return [_best(row, min(size, len(row) - 1)) for row in likeness]

    def _describe(self, statements: Sequence[str]) -> tuple[Floats, csr_matrix]:
        """Each statement's vector, and the weights of its words, the rarer the heavier."""
        rarities = self._counter.transform(wordings(statements)).multiply(self._rarity)
        weights = _WORDS_WEIGHT * normalize(rarities, "l1")
        return _unit(self._embed(statements)), weights.astype(np.float32)

    def _bend(self, vector: Floats, query: Query) -> Floats:
        if not query.seen:
            return vector
        tried, outcomes = self._vectors[list(query.seen)], np.array(list(query.seen.values()))
        bend: Floats = ridge_regression(tried - tried.mean(axis=0), outcomes, _RIDGE)
        return vector + _FEEDBACK_WEIGHT * bend


def _unit(vectors: Vectors) -> Floats:
    return np.divide(vectors, SCALE, dtype=np.float32)


def _best(likeness: Floats, size: int) -> list[int]:
    rows = np.argpartition(-likeness, size - 1)[:size]
    return sorted(rows.tolist(), key=lambda row: (-likeness[row], row))
