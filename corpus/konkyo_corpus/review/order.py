"""The chance that an author would overturn each item's label, by the label model's scores."""

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np

from konkyo_corpus.linear import Vector, platt_scaled
from konkyo_corpus.tasks import TaskKind

DECISIONS_FOR_AN_ESTIMATE = 30
USUAL_SLOPE = 1.3
"""The model's penalties leave its logits too timid, so Platt's slope starts above 1."""
SLOPE_PENALTY = 25.0
"""Firm, because the decided items are the most doubtful and say little about the rest."""


@dataclass(frozen=True)
class Doubts:
    chances: Vector
    """For each item, the chance that the author will not accept its label; 1 for a tie."""
    calibrated: bool
    """Whether there are enough decisions for the chances to be added up into an estimate."""


def doubts(
    kind: TaskKind, scores: Vector, labels: Sequence[str | None], decisions: Sequence[str | None]
) -> Doubts:
    """Doubt the crowd's `labels`, with Platt scaling on the items that have `decisions`."""
    chosen = np.array([[label == name for name in kind.labels] for label in labels])
    labelled = chosen.any(axis=1)
    against = np.logaddexp.reduce(np.where(chosen, -np.inf, scores), axis=1)
    logits = against - (scores * chosen).sum(axis=1)
    read = np.flatnonzero(labelled & [decision is not None for decision in decisions])
    overturned = np.array([labels[row] != decisions[row] for row in read], float)
    chances = platt_scaled(logits, read, overturned, USUAL_SLOPE, SLOPE_PENALTY)
    return Doubts(np.where(labelled, chances, 1.0), len(read) >= DECISIONS_FOR_AN_ESTIMATE)
