"""Sparse logistic regression that can start from a prior opinion, as scikit-learn's cannot."""

from array import array
from collections.abc import Iterable

import numpy as np
from numpy.typing import NDArray
from scipy.optimize import minimize
from scipy.sparse import csr_array
from scipy.special import expit

Vector = NDArray[np.float64]

_FOLDS = 5
_MOST_ROWS = 25_000
_ITERATIONS = 50
_CODE_POINT_BITS = 21


def character_grams(text: str, longest: int) -> set[int]:
    """The text's runs of up to `longest` (at most 3) characters, each packed into an integer."""
    codes = list(map(ord, text))
    grams, runs = set(codes), codes
    for length in range(1, longest):
        runs = [
            run << _CODE_POINT_BITS | code for run, code in zip(runs, codes[length:], strict=False)
        ]
        grams.update(runs)
    return grams


def indicators(rows: Iterable[Iterable[int]]) -> csr_array:
    """A matrix of ones, with a column for each feature that occurs at least twice."""
    features, ends = array("q"), [0]
    for row in rows:
        features.extend(row)
        ends.append(len(features))
    known, counts = np.unique(features, return_counts=True)
    columns, starts = known.searchsorted(features).astype(np.int32), np.array(ends, np.int32)
    matrix = csr_array(
        (np.ones(len(columns), np.float32), columns, starts), (len(ends) - 1, len(known))
    )
    return matrix[:, counts > 1].sorted_indices()


def fit(
    features: csr_array, targets: Vector, prior: Vector | float = 0.0, penalty: float = 1.0
) -> Vector:
    """The weights w for which `sigmoid(prior + features @ w)` best gives `targets`.

    Targets are shares from 0 to 1. The loss is cross-entropy plus `penalty * |w|² / 2`.
    """
    weights = np.zeros(features.shape[1])
    used = np.flatnonzero(np.bincount(features.indices, minlength=len(weights)))
    if not used.size:
        return weights
    features = features[:, used].astype(float)
    transposed = features.T

    def loss(trial: Vector) -> tuple[float, Vector]:
        logits = features @ trial + prior
        value = (np.logaddexp(0, logits) - targets * logits).sum() + penalty * (trial**2).sum() / 2
        return value, transposed @ (expit(logits) - targets) + penalty * trial

    options = {"maxiter": _ITERATIONS}
    weights[used] = minimize(loss, weights[used], jac=True, method="L-BFGS-B", options=options).x
    return weights


def held_out_logits(
    features: csr_array,
    targets: Vector,
    folds: NDArray[np.int64],
    prior: Vector | None = None,
    penalty: float = 1.0,
) -> Vector:
    """Each row's logit from a model that saw no row of its fold. Many rows are thinned out."""
    logits = np.zeros(len(targets)) if prior is None else prior.copy()
    start = logits.copy()
    for fold in range(_FOLDS):
        held = folds % _FOLDS == fold
        rest = np.flatnonzero(~held)
        rest = rest[:: len(rest) // _MOST_ROWS + 1]
        logits[held] += features[held] @ fit(features[rest], targets[rest], start[rest], penalty)
    return logits
