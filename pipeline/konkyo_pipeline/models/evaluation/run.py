"""`konkyo predict` and `konkyo evaluate`: a project's models on rows of the user's choosing."""

import logging
import os
from collections.abc import Sequence
from dataclasses import dataclass
from typing import Any

import numpy as np

from konkyo_corpus.errors import KonkyoError
from konkyo_corpus.japanese.tokens import project_tokeniser
from konkyo_corpus.project import Project
from konkyo_corpus.record_files import read_records
from konkyo_corpus.records import Record
from konkyo_corpus.tasks import task_kind
from konkyo_pipeline.models.inference.prediction import predict_all, with_tokens
from konkyo_pipeline.models.load import Classifier, load_model
from konkyo_pipeline.models.metrics import Prediction, measure, true_rationale
from konkyo_pipeline.models.training.data import Labelled, Source, content_keys, read_labelled

logger = logging.getLogger(__name__)


@dataclass(frozen=True)
class Evaluation:
    task: str
    model: str
    overall: dict[str, Any]
    """Rows, precision, recall, F1, accuracy and more, as fractions, over all the sources."""
    sources: list[dict[str, Any]]
    """The same for each source, with its name."""
    errors: list[dict[str, Any]]
    """The rows that got the wrong label, the most confident first."""


def predict(project: Project, task: str, path: str | os.PathLike[str]) -> list[dict[str, Any]]:
    """A label and a score for each row of a file, in order, and for a pair its rationale."""
    kind = task_kind(task, project)
    records = read_records(path, kind, project_tokeniser(project)).records
    records = with_tokens(project, kind, records)
    rows = zip(records, predict_all(load_model(project, kind), records), strict=True)
    return [_row(record, prediction) for record, prediction in rows]


def evaluate(project: Project, task: str, sources: Sequence[Source]) -> Evaluation:
    """Score the project's model on the `test` rows. Of a file with no splits, all rows count.

    Rows that the model learned from never count.
    """
    kind = task_kind(task, project)
    labelled = [read_labelled(project, source, kind) for source in sources]
    return evaluate_model(project, load_model(project, kind), labelled)


def evaluate_model(project: Project, model: Classifier, sources: Sequence[Labelled]) -> Evaluation:
    kind = sources[0].kind
    records, predictions, scores = [], [], []
    errors: list[dict[str, Any]] = []
    for source in sources:
        own = with_tokens(project, kind, _test_rows(model, source))
        found = predict_all(model, own)
        scores.append({"name": source.name} | measure(kind, own, found))
        wrong = (both for both in zip(own, found, strict=True) if both[0].label != both[1].label)
        errors += (_error(source, *both) for both in wrong)
        records += own
        predictions += found
    errors.sort(key=lambda error: -abs(error["score"] - 0.5))
    overall = measure(kind, records, predictions)
    return Evaluation(kind.name, model.description, overall, scores, errors)


def _test_rows(model: Classifier, source: Labelled) -> list[Record]:
    rows = [r for r in source.records if r.split == "test" or not source.has_splits]
    if not rows:
        raise KonkyoError(
            f"{source.name} has no test rows. Give some rows the split test, "
            "or remove the split column to score them all."
        )
    seen = np.isin(content_keys(rows), model.weights["seen"])
    if seen.all():
        raise KonkyoError(
            f"{source.name}: the model learned from all {len(rows)} rows that would be scored. "
            "Give rows that it has not seen."
        )
    if seen.any():
        logger.warning(
            "%s: %d rows that the model learned from are left out.", source.name, seen.sum()
        )
    return [row for row, known in zip(rows, seen, strict=True) if not known]


def _row(record: Record, prediction: Prediction) -> dict[str, Any]:
    row = {"id": record.id, "label": prediction.label, "score": prediction.score}
    if prediction.rationale is None:
        return row | {"probabilities": prediction.probabilities, "text": record.text}
    return row | {
        "rationale": list(prediction.rationale),
        "tokens": list(record.tokens),
        "premise": record.premise,
        "hypothesis": record.hypothesis,
    }


def _error(source: Labelled, record: Record, prediction: Prediction) -> dict[str, Any]:
    error = {"source": source.name, "true_label": record.label} | _row(record, prediction)
    if source.kind.paired:
        error["true_rationale"] = list(true_rationale(source.kind, record) or ())
    return error
