"""Predictions, and how they are scored against labels."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from typing import Any

import numpy as np
from numpy.typing import ArrayLike

from konkyo_corpus.records import Record
from konkyo_corpus.tasks import TaskKind
from konkyo_corpus.votes import voted_rationale

THRESHOLD = 0.5
"""The probability from which a row gets its task's first label, unless the model has its own."""


@dataclass(frozen=True)
class Prediction:
    label: str
    score: float
    """The probability of the task's first label: entailment, feature or positive."""
    rationale: tuple[int, ...] | None = None
    """For a pair, the indices of the unsupported tokens."""
    probabilities: Mapping[str, float] | None = None
    """For a sentence, every label's probability."""


def f1_scores(truth: ArrayLike, found: ArrayLike) -> dict[str, float]:
    """Precision, recall and F1 of two rows of booleans, each 0 where it is undefined.

    >>> f1_scores([True, True, False], [True, False, False])
    {'precision': 1.0, 'recall': 0.5, 'f1': 0.6667}
    """
    hits, true, said = (int(np.sum(each)) for each in (np.logical_and(truth, found), truth, found))
    return {
        "precision": round(hits / max(said, 1), 4),
        "recall": round(hits / max(true, 1), 4),
        "f1": round(2 * hits / max(said + true, 1), 4),
    }


def true_rationale(kind: TaskKind, record: Record) -> tuple[int, ...] | None:
    """For a "no": the rationale given, else the tokens that most workers marked, else None."""
    if record.label not in kind.rationale_labels:
        return None
    if record.rationale is not None or record.token_votes is None:
        return record.rationale
    return voted_rationale(record)


def measure(
    kind: TaskKind, records: Sequence[Record], predictions: Sequence[Prediction]
) -> dict[str, Any]:
    """Score the first label, all labels and, where the records have them, rationale tokens."""
    rows = list(zip(records, predictions, strict=True))
    truth = np.array([record.label == kind.labels[0] for record in records])
    scores = np.array([prediction.score for prediction in predictions])
    found: dict[str, Any] = {"rows": len(rows)}
    found |= f1_scores(truth, [prediction.label == kind.labels[0] for prediction in predictions])
    found["accuracy"] = round(sum(r.label == p.label for r, p in rows) / len(rows), 4)
    found["calibration_error"] = _calibration_error(truth, scores)
    tokens = [
        (index in marked, index in (prediction.rationale or ()))
        for record, prediction in rows
        if (marked := true_rationale(kind, record)) is not None
        for index in range(len(record.tokens))
    ]
    if tokens:
        marks = f1_scores(*np.array(tokens).T)
        found |= {f"rationale_{name}": value for name, value in marks.items()}
    return found


def _calibration_error(truth: Any, scores: Any) -> float:
    """The mean gap between probability and frequency, over ten equal bins."""
    gaps = np.bincount(np.minimum(scores * 10, 9).astype(int), scores - truth)
    return round(float(np.abs(gaps).sum() / len(scores)), 4)


def f1_threshold(truth: ArrayLike, scores: Any) -> float:
    """The threshold that is best for F1, which for calibrated scores is half that F1.

    (Lipton, Elkan and Narayanaswamy 2014.) Trying each threshold would mostly fit noise.
    """
    return round(max(0.3, f1_scores(truth, scores >= 0.4)["f1"] / 2), 3)


def precision_threshold(truth: ArrayLike, scores: Any, precision: float, doubt: float = 0) -> float:
    """The lowest score from which the rows reach `precision`; if none does, the highest.

    The precision must still hold when it is `doubt` standard errors lower.

    >>> precision_threshold([True, True, False, False], np.array([0.9, 0.7, 0.6, 0.1]), 0.9)
    0.7
    """
    order = np.argsort(-scores, kind="stable")
    ranked, counts = scores[order], np.arange(1, len(order) + 1)
    reached = np.cumsum(np.asarray(truth)[order]) / counts
    reached -= doubt * np.sqrt(reached * (1 - reached) / counts)
    ends_a_tie = np.append(ranked[1:] < ranked[:-1], True)
    return float(ranked[np.flatnonzero((reached >= precision) & ends_a_tie).max(initial=0)])
