"""`konkyo predict` and `konkyo evaluate`: a model on rows of the user's choosing."""

import logging
import os
from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from itertools import islice
from pathlib import Path
from typing import Required, TypedDict, cast

import numpy as np

from konkyo_corpus.errors import KonkyoError
from konkyo_corpus.japanese.tokens import project_tokeniser
from konkyo_corpus.project import Project
from konkyo_corpus.records import Record
from konkyo_corpus.records.files import read_records
from konkyo_corpus.records.options import AS_WRITTEN, ReadOptions
from konkyo_corpus.tasks import TaskKind, task_kind
from konkyo_pipeline.models.evaluation.predictions_file import PredictionsFile
from konkyo_pipeline.models.inference.opening import learned_kinds
from konkyo_pipeline.models.inference.prediction import predict_all, with_tokens
from konkyo_pipeline.models.load import Classifier, load_model
from konkyo_pipeline.models.metrics import Measures, Prediction, measure, true_rationale
from konkyo_pipeline.models.training.data import Labelled, Source, content_keys, read_labelled

logger = logging.getLogger(__name__)

PathLike = str | os.PathLike[str]


class PredictedRow(TypedDict, total=False):
    """A line of `predict`'s output. It has the fields that its kind has."""

    id: Required[str]
    label: Required[str]
    score: Required[float | None]
    probabilities: Mapping[str, float]
    rationale: list[int]
    tokens: list[str]
    premise: str
    hypothesis: str
    text: str


class WrongRow(PredictedRow, total=False):
    source: Required[str]
    true_label: Required[str | None]
    true_rationale: list[int]


class SourceMeasures(Measures):
    name: str


@dataclass(frozen=True)
class Evaluation:
    task: str
    model: str
    overall: Measures
    sources: list[SourceMeasures]
    errors: list[WrongRow]
    """The rows that got the wrong label, the most confident first."""


def predict(
    project: Project,
    task: str,
    path: PathLike,
    *,
    model: PathLike | None = None,
    read_options: ReadOptions = AS_WRITTEN,
) -> list[PredictedRow]:
    """A label and a score for each row of a file, in order, and a rationale where there is one.

    `model` is a model's folder, to use in place of the project's.
    """
    kind, tokenise = _kind(project, task, model), project_tokeniser(project)
    file = read_records(path, kind, tokenise, options=read_options, ignore_labels=True)
    records = with_tokens(project, kind, file.records)
    return list(map(_row, records, predict_all(_open(project, kind, model), records)))


def evaluate(
    project: Project,
    task: str,
    sources: Sequence[Source],
    *,
    model: PathLike | None = None,
    predictions: PathLike | None = None,
    read_options: ReadOptions = AS_WRITTEN,
) -> Evaluation:
    """Score a model, or a file of `predictions`, on the `test` rows.

    Of a file with no splits, all rows count. Rows that the model learned from never do.
    """
    if model and predictions:
        raise KonkyoError("Give --model or --predictions, but not both.")
    kind = _kind(project, task, model)
    labelled = [read_labelled(project, source, kind, read_options) for source in sources]
    if not predictions:
        return evaluate_model(project, _open(project, kind, model), labelled)
    file = PredictionsFile.read(predictions, kind, read_options)
    everything = [with_tokens(project, kind, source.records) for source in labelled]
    tested = [_test_rows(s.name, rows) for s, rows in zip(labelled, everything, strict=True)]
    found = file.matched(_joined(tested), _joined(everything))
    return _evaluation(f"the predictions in {predictions}", labelled, tested, found)


def evaluate_model(project: Project, model: Classifier, sources: Sequence[Labelled]) -> Evaluation:
    tested = [with_tokens(project, model.kind, _unseen(model, source)) for source in sources]
    return _evaluation(model.description, sources, tested, predict_all(model, _joined(tested)))


def _evaluation(
    model: str,
    sources: Sequence[Labelled],
    tested: Sequence[list[Record]],
    predictions: Sequence[Prediction],
) -> Evaluation:
    kind, remaining = sources[0].kind, iter(predictions)
    scores: list[SourceMeasures] = []
    wrong = []
    for source, records in zip(sources, tested, strict=True):
        found = list(islice(remaining, len(records)))
        scores.append({"name": source.name, **measure(kind, records, found)})
        wrong += [(source, r, p) for r, p in zip(records, found, strict=True) if r.label != p.label]
    wrong.sort(key=lambda error: -error[2].confidence)
    errors = [_error(*error) for error in wrong]
    return Evaluation(kind.name, model, measure(kind, _joined(tested), predictions), scores, errors)


def _kind(project: Project, task: str, model: PathLike | None) -> TaskKind:
    """A colleague's model brings its kind along, so the project need not define it."""
    brought = [kind for kind in learned_kinds(Path(model)) if kind.name == task] if model else []
    return brought[0] if brought else task_kind(task, project)


def _open(project: Project, kind: TaskKind, model: PathLike | None) -> Classifier:
    found = load_model(project, kind, Path(model) if model else None)
    if found.name == "starter" and not model:
        logger.info("This project has no filters of its own, so this is %s.", found.description)
    return found


def _joined(parts: Sequence[list[Record]]) -> list[Record]:
    return [record for part in parts for record in part]


def _test_rows(name: str, records: Sequence[Record]) -> list[Record]:
    has_splits = any(record.split for record in records)
    if rows := [record for record in records if record.split == "test" or not has_splits]:
        return rows
    raise KonkyoError(
        f"{name} has no test rows. Give some rows the split test, "
        "or remove the split column to score them all."
    )


def _unseen(model: Classifier, source: Labelled) -> list[Record]:
    rows = _test_rows(source.name, source.records)
    seen = np.isin(content_keys(rows), model.seen)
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


def _row(record: Record, prediction: Prediction) -> PredictedRow:
    score = None if np.isnan(prediction.score) else prediction.score
    row: PredictedRow = {"id": record.id, "label": prediction.label, "score": score}
    if prediction.probabilities:
        row["probabilities"] = prediction.probabilities
    if prediction.rationale is not None:
        row["rationale"], row["tokens"] = list(prediction.rationale), list(record.tokens)
    if record.text:
        row["text"] = record.text
    else:
        row["premise"], row["hypothesis"] = record.premise, record.hypothesis
    return row


def _error(source: Labelled, record: Record, prediction: Prediction) -> WrongRow:
    truth = {"source": source.name, "true_label": record.label}
    error = cast(WrongRow, {**truth, **_row(record, prediction)})
    if source.kind.rationale_labels:
        error["tokens"] = list(record.tokens)
        error["true_rationale"] = list(true_rationale(source.kind, record) or ())
    return error
