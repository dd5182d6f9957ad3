"""The order in which an author who labels alone teaches a model most, and how well it has learned.

The model is a logistic regression on the decisions. First come the items that it is least sure
of (Lewis and Gale, SIGIR 1994). Among those, each is picked for how much its label would reduce
the variance of the others' logits (Cohn, Ghahramani and Jordan, JAIR 1996), so that a batch holds
typical items and no two alike.
"""

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np
from numpy.typing import NDArray
from scipy.sparse import csr_array
from scipy.special import softmax

from konkyo_corpus.features import TAUGHT_STRENGTH, Vectors, unit_rows
from konkyo_corpus.linear import Vector, fit, held_out_logits, platt_scaled, side_by_side
from konkyo_corpus.review.features import Features
from konkyo_corpus.review.habits import Habits
from konkyo_corpus.review.model import MEASURE_SCALE
from konkyo_corpus.review.results import Progress
from konkyo_corpus.tasks import TaskKind

VECTOR_SCALE = 2**0.5
"""The encoder's vector weighs as much as n-grams and words together, as in a trained model."""
CANDIDATES = 500
PICKED = 100
"""Of the least sure `CANDIDATES`, this many are put in order one by one."""
DECISIONS_FOR_AN_ESTIMATE = 40
EXAMPLES_FOR_AN_ESTIMATE = 5
"""With and without the first label."""
USUAL_SLOPE = 2.5
"""The penalty leaves the logits far too timid, so Platt's slope starts above 1."""
SLOPE_PENALTY = 20.0
"""Firm, because the decided items all lie near the boundary and say little about the slope."""
RECENT_SHARE = 0.25
STABLE_F1 = 0.975
"""More labels still help until the model agrees this well with the one that lacked the latest
`RECENT_SHARE` of them (after Bloodgood and Vijay-Shanker, CoNLL 2009)."""

_PENALTY = 1 / TAUGHT_STRENGTH

Indices = NDArray[np.int64]


@dataclass(frozen=True)
class Rows:
    """The items' features. The encoder's are kept apart, since they are dense."""

    sparse: csr_array
    dense: Vectors

    def __getitem__(self, chosen: Indices) -> csr_array:
        return side_by_side([self.sparse[chosen], self.dense[chosen]])

    def __matmul__(self, weights: Vector) -> Vector:
        first, second = np.split(weights.astype(np.float32), [self.sparse.shape[1]])
        product: Vector = self.sparse @ first + self.dense @ second
        return product

    def similarities(self, chosen: Indices) -> Vector:
        sparse, dense = self.sparse[chosen], self.dense[chosen]
        return np.asarray((sparse @ sparse.T).toarray() + dense @ dense.T, float)


@dataclass(frozen=True)
class Lesson:
    order: Indices
    """The items that were offered, the most instructive first."""
    chances: Vector
    """For each item, the chance that the model has it wrong."""
    progress: Progress


def teaching_rows(
    features: Features, habits: Habits, vectors: Sequence[NDArray[np.float16] | None]
) -> Rows:
    """`vectors` are an encoder's, for those items that have one."""
    known = [row for row, vector in enumerate(vectors) if vector is not None]
    stored = np.array([vectors[row] for row in known], np.float32, ndmin=2)
    dense = np.zeros((len(vectors), stored.shape[1]), np.float32)
    dense[known] = VECTOR_SCALE * unit_rows(stored - stored.mean(axis=0))
    bias = np.ones((len(vectors), 1))
    return Rows(side_by_side([features.evened, MEASURE_SCALE * habits.measures, bias]), dense)


def next_lesson(
    kind: TaskKind,
    rows: Rows,
    prior: Vector,
    decisions: Sequence[tuple[int, str]],
    offered: Sequence[int],
) -> Lesson:
    """`decisions` are rows with their labels, oldest first. `prior` is suggestions' logits."""
    decided = np.array([row for row, _ in decisions], np.int64)
    truth = np.eye(len(kind.labels))[[kind.labels.index(label) for _, label in decisions]]
    logits = prior + rows @ fit(rows[decided], truth, prior[decided], _PENALTY)
    unsure = 1 - softmax(logits, axis=1).max(axis=1)
    order = _most_instructive(rows, unsure, np.array(offered, np.int64))
    return Lesson(order, unsure, _progress(rows, prior, logits, decided, truth))


def _most_instructive(rows: Rows, unsure: Vector, offered: Indices) -> Indices:
    # Shuffled, since at first every item is as unsure as the next.
    shuffled = np.random.default_rng(0).permutation(offered)
    ranked = shuffled[np.argsort(-unsure[shuffled], kind="stable")]
    candidates = ranked[:CANDIDATES]
    covariance = TAUGHT_STRENGTH * rows.similarities(candidates)
    # Fisher's information in each one's label.
    information = (unsure * (1 - unsure))[candidates].clip(np.finfo(float).eps)
    free, picks = np.ones(len(candidates), bool), []
    for _ in range(min(PICKED, len(candidates))):
        variances = covariance.diagonal() + 1 / information
        gains = covariance**2 @ (information * free) / variances
        picks.append(best := int(np.where(free, gains, -1).argmax()))
        covariance -= np.outer(covariance[best], covariance[best] / variances[best])
        free[best] = False
    return np.concatenate([candidates[picks], np.delete(ranked, picks)])


def _progress(
    rows: Rows, prior: Vector, logits: Vector, decided: Indices, truth: Vector
) -> Progress:
    """F1 is an expectation over all the items: the decided ones alone are too hard to go by."""
    count, is_first = len(decided), truth[:, 0]
    rarer = min(is_first.sum(), count - is_first.sum())
    if count < DECISIONS_FOR_AN_ESTIMATE or rarer < EXAMPLES_FOR_AN_ESTIMATE:
        return Progress()
    seen, start, older = rows[decided], prior[decided], round((1 - RECENT_SHARE) * count)
    earlier = prior + rows @ fit(seen[:older], truth[:older], start[:older], _PENALTY)
    stability = _f1(logits, (earlier.argmax(axis=1) == 0).astype(float))

    unseen = logits.copy()
    unseen[decided] = held_out_logits(seen, truth, np.arange(count), start, _PENALTY)
    margins = unseen[:, 0] - np.logaddexp.reduce(unseen[:, 1:], axis=1)
    chances = platt_scaled(margins, decided, is_first, USUAL_SLOPE, SLOPE_PENALTY)
    chances[decided] = is_first
    return Progress(_f1(unseen, chances), stability < STABLE_F1)


def _f1(logits: Vector, chances: Vector) -> float:
    """The expected F1 of the first label, given each item's chance of having it."""
    said = logits.argmax(axis=1) == 0
    return round(float(2 * chances[said].sum() / max(said.sum() + chances.sum(), 1)), 3)
