"""Sparse logistic regression that can start from a prior opinion, as scikit-learn's cannot."""

from array import array
from collections.abc import Iterable, Sequence

import numpy as np
from numpy.typing import NDArray
from scipy.optimize import minimize
from scipy.sparse import csr_array, hstack
from scipy.special import expit

Vector = NDArray[np.float64]

_FOLDS = 5
_MOST_ROWS = 25_000
_ITERATIONS = 50
_CODE_POINT_BITS = 21
_LEAST_SLOPE = 0.5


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
    known = np.unique(features)
    columns, starts = known.searchsorted(features).astype(np.int32), np.array(ends, np.int32)
    matrix = csr_array(
        (np.ones(len(columns), np.float32), columns, starts), (len(ends) - 1, len(known))
    )
    return recurring(matrix)


def recurring(matrix: csr_array) -> csr_array:
    """Only the columns that occur at least twice. No other can tell one row of another."""
    return matrix[:, np.bincount(matrix.indices, minlength=matrix.shape[1]) > 1].sorted_indices()


def fit(
    features: csr_array,
    targets: Vector,
    prior: Vector | float = 0.0,
    penalty: float = 1.0,
    iterations: int = _ITERATIONS,
) -> Vector:
    """The weights w for which `prior + features @ w` are the best logits for `targets`.

    The loss is cross-entropy plus `penalty * |w|² / 2`, so `penalty` is scikit-learn's 1 / C.
    With one dimension, `targets` are shares from 0 to 1. With a column for each class the logits
    are a softmax's, w has a column for each class too, and a row weighs as much as its sum.
    """
    if targets.ndim == 1:
        both = np.column_stack([targets, 1 - targets])
        return _minimise(features, both, np.reshape(prior, (-1, 1)), penalty, iterations)[:, 0]
    start = np.broadcast_to(prior, targets.shape)
    if targets.shape[1] > 2:
        return _minimise(features, targets, start, penalty, iterations)
    # Of two classes only the difference counts, which halves the work.
    difference = _minimise(features, targets, start[:, :1] - start[:, 1:], penalty, iterations)
    return np.hstack([difference / 2, -difference / 2])


def _minimise(
    features: csr_array, targets: Vector, prior: Vector, penalty: float, iterations: int
) -> Vector:
    """`prior` has a column for each class, or one alone for the first of two."""
    weights = np.zeros((features.shape[1], prior.shape[1]))
    used = np.flatnonzero(np.bincount(features.indices, minlength=len(weights)))
    if not used.size:
        return weights
    features = features[:, used].astype(float)
    transposed, totals = features.T, targets.sum(axis=1, keepdims=True)
    wanted = targets[:, : prior.shape[1]]

    def loss(flat: Vector) -> tuple[float, Vector]:
        trial = flat.reshape(len(used), -1)
        logits = features @ trial + prior
        if logits.shape[1] == 1:
            norms = np.logaddexp(0, logits)
        else:
            norms = np.logaddexp.reduce(logits, axis=1, keepdims=True)
        value = (totals * norms).sum() - (wanted * logits).sum() + penalty * (flat**2).sum() / 2
        slopes = transposed @ (totals * np.exp(logits - norms) - wanted) + penalty * trial
        return value, slopes.ravel()

    options = {"maxiter": iterations}
    found = minimize(loss, weights[used].ravel(), jac=True, method="L-BFGS-B", options=options)
    weights[used] = found.x.reshape(len(used), -1)
    return weights


def held_out_logits(
    features: csr_array,
    targets: Vector,
    folds: NDArray[np.int64],
    prior: Vector | None = None,
    penalty: float = 1.0,
    iterations: int = _ITERATIONS,
) -> Vector:
    """Each row's logits from a model that saw no row of its fold. Many rows are thinned out.

    `targets` has a column for each class. A row of zeros is only predicted.
    """
    start = np.zeros(targets.shape) if prior is None else prior
    logits, known = start.copy(), targets.any(axis=1)
    for fold in range(_FOLDS):
        held = folds % _FOLDS == fold
        rest = np.flatnonzero(known & ~held)
        rest = rest[:: len(rest) // _MOST_ROWS + 1]
        weights = fit(features[rest], targets[rest], start[rest], penalty, iterations)
        logits[held] += features[held] @ weights
    return logits


def platt_scaled(
    logits: Vector, known: NDArray[np.int64], truth: Vector, slope: float, penalty: float
) -> Vector:
    """Probabilities for `logits`, by a line that starts at `slope` and is fitted where `known`."""
    line = csr_array(np.column_stack([logits[known], np.ones(len(known))]))
    steeper, shift = fit(line, truth, slope * logits[known], penalty)
    chances: Vector = expit(max(slope + steeper, _LEAST_SLOPE) * logits + shift)
    return chances


def side_by_side(parts: Sequence[csr_array | Vector]) -> csr_array:
    # SciPy joins matrices of one format without a costly detour through another.
    return hstack([csr_array(part, dtype=np.float32) for part in parts], "csr")
