"""Predictions, and how they are scored against labels."""

import math
from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from typing import Any, NotRequired, TypedDict

import numpy as np
from numpy.typing import ArrayLike

from konkyo_corpus.records import Record
from konkyo_corpus.tasks import TaskKind
from konkyo_corpus.votes import voted_rationale
from konkyo_pipeline.models.arrays import Floats

THRESHOLD = 0.5
"""The probability from which a row gets its task's first label, unless the model has its own."""


@dataclass(frozen=True)
class Prediction:
    label: str
    score: float
    """The probability of the kind's first label. NaN where a file of predictions gives none."""
    rationale: tuple[int, ...] | None = None
    """The indices of the marked tokens. None for a kind that has no rationales."""
    probabilities: Mapping[str, float] | None = None
    """Every label's probability."""

    @property
    def confidence(self) -> float:
        if self.probabilities:
            return self.probabilities[self.label]
        return 0 if math.isnan(self.score) else max(self.score, 1 - self.score)


class F1Scores(TypedDict):
    precision: float
    recall: float
    f1: float


class Measures(F1Scores):
    """Fractions. Precision, recall and F1 are those of the kind's first label."""

    rows: int
    accuracy: float
    macro_f1: NotRequired[float]
    """The mean of the labels' F1, where there are more than two."""
    calibration_error: NotRequired[float]
    rationale_precision: NotRequired[float]
    rationale_recall: NotRequired[float]
    rationale_f1: NotRequired[float]


def chosen_labels(kind: TaskKind, probabilities: Floats, threshold: float) -> list[str]:
    """For each row, the first label if it reaches the threshold, and otherwise the likeliest."""
    places = probabilities.argmax(axis=1) * (probabilities[:, 0] < threshold)
    return [kind.labels[place] for place in places]


def f1_scores(truth: ArrayLike, found: ArrayLike) -> F1Scores:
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
    """If the label takes one: the rationale given, else the tokens that most workers marked."""
    if record.label not in kind.rationale_labels:
        return None
    if record.rationale is not None or record.token_votes is None:
        return record.rationale
    return voted_rationale(record)


def measure(
    kind: TaskKind, records: Sequence[Record], predictions: Sequence[Prediction]
) -> Measures:
    """Score the first label, all labels and, where both sides have them, rationale tokens."""
    true, said = (np.array([row.label for row in rows]) for rows in (records, predictions))
    by_label = [f1_scores(true == label, said == label) for label in kind.labels]
    accuracy = round(float(np.mean(true == said)), 4)
    precision, recall, f1 = by_label[0]["precision"], by_label[0]["recall"], by_label[0]["f1"]
    found = Measures(
        rows=len(records), precision=precision, recall=recall, f1=f1, accuracy=accuracy
    )
    if len(kind.labels) > 2:
        found["macro_f1"] = round(float(np.mean([each["f1"] for each in by_label])), 4)
    scores = np.array([prediction.score for prediction in predictions])
    if not np.isnan(scores).any():
        found["calibration_error"] = _calibration_error(true == kind.labels[0], scores)
    tokens = [
        (index in marked, index in prediction.rationale)
        for record, prediction in zip(records, predictions, strict=True)
        if prediction.rationale is not None and (marked := true_rationale(kind, record)) is not None
        for index in range(len(record.tokens))
    ]
    if tokens:
        marks = f1_scores(*np.array(tokens).T)
        found["rationale_precision"], found["rationale_recall"] = (
            marks["precision"],
            marks["recall"],
        )
        found["rationale_f1"] = marks["f1"]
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
