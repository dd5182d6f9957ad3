"""The lexical models' logistic regression, and the blend that calibrates several models."""

from collections.abc import Sequence
from typing import Any

import numpy as np
from numpy.typing import NDArray
from scipy.sparse import csr_array

from konkyo_pipeline.models.arrays import Floats

SENTENCE_STRENGTH, PAIR_STRENGTH = 35, 0.4
"""The inverse of the penalty, for rows of unit length and for rows of ones."""
ITERATIONS = 100

_BLEND_SPREAD = 0.1


def fit_linear(rows: csr_array, targets: Floats, strength: float) -> Floats:
    """The weights that give a logit for each column of `targets`, which are probabilities.

    Rows whose targets are all 0 are ignored.
    """
    from konkyo_corpus.linear import fit

    return fit(rows, targets.astype(float), 0.0, 1 / strength, ITERATIONS).astype(np.float32)


def blend(logits: Sequence[Floats], weights: Sequence[float]) -> Floats:
    """Probabilities from several models' logits. `weights` has one a model, then one a class."""
    total = np.array(weights[len(logits) :]) + np.zeros(logits[0].shape)
    for weight, each in zip(weights, logits, strict=False):
        total += weight * each.astype(float)
    odds = np.exp(total - total.max(axis=1, keepdims=True))
    probabilities: Floats = (odds / odds.sum(axis=1, keepdims=True)).astype(np.float32)
    return probabilities


def fit_blend(
    logits: Sequence[Floats], classes: NDArray[np.intp], usual: Sequence[float]
) -> list[float]:
    """The most probable weights for `blend`. Few rows move them little from the `usual` ones."""
    from scipy.optimize import minimize

    start = np.array([*usual, *[0.0] * logits[0].shape[1]])

    def cost(weights: Any) -> tuple[float, Any]:
        errors = blend(logits, weights).astype(float)
        rows, away = np.arange(len(classes)), (weights - start) / _BLEND_SPREAD
        loss = (away**2).sum() / 2 - np.log(errors[rows, classes].clip(1e-30)).sum()
        errors[rows, classes] -= 1
        slopes = np.array([*((errors * each).sum() for each in logits), *errors.sum(axis=0)])
        return loss, slopes + away / _BLEND_SPREAD

    return [round(float(weight), 4) for weight in minimize(cost, start, jac=True).x]
