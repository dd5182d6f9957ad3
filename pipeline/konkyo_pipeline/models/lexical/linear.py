"""Logistic regression on hashed features, and the blend that calibrates several models."""

from collections.abc import Mapping, Sequence
from typing import Any
from zlib import crc32

import numpy as np
from numpy.typing import NDArray
from scipy.sparse import csr_array

from konkyo_pipeline.models.arrays import Floats

BUCKETS = 1 << 19
SENTENCE_STRENGTH, PAIR_STRENGTH = 35, 0.4
"""scikit-learn's C, for rows of unit length and for rows of ones."""

_LONGEST_NGRAM = 3
_MIXER = np.uint64(0x9E3779B97F4A7C15)
_BLEND_SPREAD = 0.1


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


def fit_linear(rows: csr_array, targets: Floats, strength: float) -> Floats:
    """The weights that give a logit for each column of `targets`, which are probabilities.

    Rows whose targets are all 0 are ignored.
    """
    from sklearn.linear_model import LogisticRegression

    weights = np.zeros((BUCKETS, targets.shape[1]), np.float32)
    examples, classes = np.nonzero(targets)
    if len(set(classes)) == targets.shape[1]:
        used = np.unique(rows.indices)
        model = LogisticRegression(C=strength, fit_intercept=False, max_iter=500)
        model.fit(rows[examples][:, used].astype(float), classes, targets[examples, classes])
        found = model.coef_.T
        weights[used] = np.hstack([-found / 2, found / 2]) if found.shape[1] == 1 else found
    return weights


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
