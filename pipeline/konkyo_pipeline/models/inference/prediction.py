"""Runs a model over any number of records, with progress."""

from collections.abc import Sequence

from konkyo_corpus.japanese.tokens import project_tokeniser
from konkyo_corpus.project import Project
from konkyo_corpus.record_fields import tokenised
from konkyo_corpus.records import Record
from konkyo_corpus.tasks import TaskKind
from konkyo_pipeline.models.inference.classifier import Classifier
from konkyo_pipeline.models.metrics import Prediction
from konkyo_pipeline.progress import progress

_BATCH = 1_000


def with_tokens(project: Project, kind: TaskKind, records: Sequence[Record]) -> list[Record]:
    """The records, cut by the project's tokeniser where the kind needs tokens and they had none."""
    if not kind.rationale_labels:
        return list(records)
    tokenise = project_tokeniser(project)
    return [tokenised(record, tokenise, kind) for record in records]


def predict_all(model: Classifier, records: Sequence[Record]) -> list[Prediction]:
    predictions: list[Prediction] = []
    with progress(f"Predicting {model.kind.name}", len(records)) as advance:
        for start in range(0, len(records), _BATCH):
            batch = records[start : start + _BATCH]
            predictions += model.predict(batch)
            advance(len(batch))
    return predictions
