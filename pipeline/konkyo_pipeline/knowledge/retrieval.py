"""Which sentences are the likeliest to entail a statement, and by which passage."""

from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass

import numpy as np
from numpy.typing import NDArray
from scipy.linalg import solve
from scipy.sparse import csr_array
from sklearn.preprocessing import normalize

from konkyo_corpus.japanese.words import words
from konkyo_pipeline.knowledge.passages import Passages, term_rows
from konkyo_pipeline.knowledge.reviews import Ints
from konkyo_pipeline.pairing.ranking import SCALE, Vectors

Floats = NDArray[np.float32]

_TERMS_WEIGHT = 0.6
_FEEDBACK_WEIGHT = 1.0
_RIDGE = 1.0
_LATEST_LEARNED_FROM = 300
_WORDINGS_SEARCHED = 6
_WORDING_PENALTY = 0.05
_NEARLY_ALL_TERMS = 0.8
_LISTED_FOR_A_MATCH = 10
_STATEMENTS_AT_ONCE = 8
_BLOCK = 16_384


@dataclass(frozen=True)
class Shortlist:
    """The sentences that are worth trying for a statement."""

    rows: Ints
    passages: Ints
    """Each one's likeliest passage."""
    likeness: Floats
    matches: int
    """How many passages have nearly all its terms, which foretells its number of supporters."""


class Retriever:
    """Ranks passages by their cosine with a statement, and by the share of its terms they have."""

    def __init__(self, passages: Passages) -> None:
        self._passages = passages
        self._holders = passages.terms.T.tocsr()
        holders = np.diff(self._holders.indptr)
        self._rarity = np.log1p(len(passages.rows) / np.maximum(holders, 1)).astype(np.float32)
        self._starts = np.flatnonzero(np.diff(passages.rows, prepend=-1, append=-1))

    def likeness(self, texts: Sequence[str]) -> Floats:
        """How alike each two of the texts are."""
        if not texts:
            return np.zeros((0, 0), np.float32)
        vectors, weights = self._describe(texts)
        shared = (weights.sign() @ weights.T).toarray()
        return np.asarray(vectors @ vectors.T + _TERMS_WEIGHT * shared)

    def shortlists(self, statements: Sequence[Sequence[str]], least: int) -> Iterator[Shortlist]:
        """For each statement, given as its wordings, `least` sentences or more."""
        for first in range(0, len(statements), _STATEMENTS_AT_ONCE):
            part = statements[first : first + _STATEMENTS_AT_ONCE]
            queries = [self._describe(texts[:_WORDINGS_SEARCHED]) for texts in part]
            vectors, stored = np.vstack([each for each, _ in queries]), self._passages.vectors
            # Whole numbers give exact products, so no number of threads can change a rank.
            cosines = np.empty((len(vectors), len(stored)), np.float32)
            for at in range(0, len(stored), _BLOCK):
                cosines[:, at : at + _BLOCK] = vectors @ _unit(stored[at : at + _BLOCK]).T
            ends = np.cumsum([len(each) for each, _ in queries])
            for own, (_, weights) in zip(np.split(cosines, ends[:-1]), queries, strict=True):
                yield self._shortlist(own, (weights @ self._holders).toarray(), least)

    def next_rows(self, shortlist: Shortlist, tried: Mapping[int, float], size: int) -> list[int]:
        """The likeliest rows that were not yet `tried`, with how surely each entailed it.

        A ridge regression on the latest of them moves the ranking towards the hits.
        """
        is_tried = np.isin(shortlist.rows, list(tried))
        likeness = shortlist.likeness
        if is_tried.any():
            likeness = likeness + _FEEDBACK_WEIGHT * self._feedback(shortlist, tried)
        left = np.flatnonzero(~is_tried)
        return list(
            shortlist.rows[left[np.argsort(-likeness[left], kind="stable")[:size]]].tolist()
        )

    def spans(self, wordings: Sequence[str], rows: Sequence[int]) -> list[tuple[int, int]]:
        """Where each sentence's likeliest passage starts and ends."""
        vectors, weights = self._describe(wordings[:_WORDINGS_SEARCHED])
        ranges = [np.arange(self._starts[row], self._starts[row + 1]) for row in rows]
        passages = np.concatenate([np.zeros(0, np.int64), *ranges])
        cosines = vectors @ _unit(self._passages.vectors[passages]).T
        likeness = _blend(cosines, (self._passages.terms[passages] @ weights.T).toarray().T)
        owners = np.repeat(np.arange(len(rows)), list(map(len, ranges)))
        best = passages[_best_of_each(owners, likeness)]
        return [(start, end) for start, end in self._passages.spans[best].tolist()]

    def _describe(self, texts: Sequence[str]) -> tuple[Floats, csr_array]:
        """Each text's vector, and the weights of its terms, the rarer the heavier."""
        weights = term_rows(map(words, texts))
        weights.data = self._rarity[weights.indices]
        return _unit(self._passages.embed(texts)), csr_array(normalize(weights, "l1"))

    def _shortlist(self, cosines: Floats, shares: Floats, least: int) -> Shortlist:
        likeness = _blend(cosines, shares)
        matches = int((shares.max(axis=0) >= _NEARLY_ALL_TERMS).sum())
        size = least + _LISTED_FOR_A_MATCH * matches
        best = np.maximum.reduceat(likeness, self._starts[:-1])
        lowest = np.partition(best, -size)[-size] if size < len(best) else -np.inf
        passages = np.flatnonzero(likeness >= lowest)
        passages = passages[_best_of_each(self._passages.rows[passages], likeness[passages])]
        return Shortlist(self._passages.rows[passages], passages, likeness[passages], matches)

    def _feedback(self, shortlist: Shortlist, tried: Mapping[int, float]) -> Floats:
        latest = np.array(list(tried))[-_LATEST_LEARNED_FROM:]
        known = np.flatnonzero(np.isin(shortlist.rows, latest))
        if not len(known):
            return np.zeros_like(shortlist.likeness)
        outcomes = np.array([tried[row] for row in shortlist.rows[known].tolist()], np.float32)
        vectors = _unit(self._passages.vectors[shortlist.passages])
        terms = normalize(self._passages.terms[shortlist.passages])
        seen, seen_terms = vectors[known], terms[known]
        kernel = seen @ seen.T + (seen_terms @ seen_terms.T).toarray()
        weights = solve(kernel + _RIDGE * np.eye(len(known)), outcomes - outcomes.mean())
        weights = weights.astype(np.float32)
        return np.asarray(vectors @ (weights @ seen) + terms @ (seen_terms.T @ weights))


def _unit(vectors: Vectors) -> Floats:
    return np.divide(vectors, SCALE, dtype=np.float32)


def _blend(cosines: Floats, shares: Floats) -> Floats:
    """Each passage's likeness to the nearest wording. The heading's own counts a little more."""
    likeness = cosines + _TERMS_WEIGHT * shares
    likeness[1:] -= _WORDING_PENALTY
    return np.asarray(likeness.max(axis=0))


def _best_of_each(owners: Ints, likeness: Floats) -> Ints:
    """For each owner, in rising order, the place of its highest likeness."""
    order = np.lexsort((-likeness, owners))
    return order[np.flatnonzero(np.diff(owners[order], prepend=-1))]
