"""Runs a model over any number of records, with progress."""

from collections.abc import Callable, Sequence
from itertools import chain
from typing import TypeVar

from konkyo_corpus.japanese.tokens import project_tokeniser
from konkyo_corpus.project import Project
from konkyo_corpus.records import Record
from konkyo_corpus.records.fields import tokenised
from konkyo_corpus.tasks import TaskKind
from konkyo_pipeline.models.inference.classifier import Classifier
from konkyo_pipeline.models.metrics import Prediction
from konkyo_pipeline.progress import progress

Row = TypeVar("Row")
Result = TypeVar("Result")

_BATCH = 1_000


def with_tokens(project: Project, kind: TaskKind, records: Sequence[Record]) -> list[Record]:
    """The records, cut by the project's tokeniser where the kind needs tokens and they had none."""
    if not kind.rationale_labels:
        return list(records)
    tokenise = project_tokeniser(project)
    return [tokenised(record, tokenise, kind) for record in records]


def predict_all(model: Classifier, records: Sequence[Record]) -> list[Prediction]:
    return list(chain(*in_batches(f"Predicting {model.kind.name}", model.predict, records)))


def in_batches(
    description: str, work: Callable[[Sequence[Row]], Result], rows: Sequence[Row]
) -> list[Result]:
    """The result of `work` on each batch of the rows."""
    results = []
    with progress(description, len(rows)) as advance:
        for start in range(0, len(rows), _BATCH):
            batch = rows[start : start + _BATCH]
            results.append(work(batch))
            advance(len(batch))
    return results
