"""The chance that an author would overturn each item's label, by the label model's scores."""

from collections.abc import Sequence

import numpy as np
from scipy.special import softmax

from konkyo_corpus.linear import Vector
from konkyo_corpus.tasks import TaskKind

DECISIONS_FOR_AN_ESTIMATE = 30
"""From this many, the doubts may be added up into the number of wrong labels."""


def doubts(kind: TaskKind, scores: Vector, labels: Sequence[str | None]) -> Vector:
    """For each item, the chance that its label is wrong; 1 where it has none.

    These are not rescaled to the decided items, which are the most doubtful and unlike the rest.
    """
    chosen = np.array([[label == name for name in kind.labels] for label in labels])
    chances: Vector = (softmax(scores, axis=1) * ~chosen).sum(axis=1)
    return np.where(chosen.any(axis=1), chances, 1.0)
