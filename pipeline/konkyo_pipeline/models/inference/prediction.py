"""Runs a model over any number of records, with progress."""

from collections.abc import Sequence

from konkyo_corpus.japanese.tokens import project_tokeniser
from konkyo_corpus.project import Project
from konkyo_corpus.record_fields import tokenised
from konkyo_corpus.records import Record
from konkyo_corpus.tasks import TaskKind
from konkyo_pipeline.models.inference.entailment import Entailment
from konkyo_pipeline.models.inference.filters import Filters
from konkyo_pipeline.models.metrics import Prediction
from konkyo_pipeline.progress import progress

_BATCH = 2_000


def judge(
    project: Project, model: Filters | Entailment, kind: TaskKind, records: Sequence[Record]
) -> tuple[list[Record], list[Prediction]]:
    """The records, with tokens given to the pairs that had none, and a prediction for each."""
    if kind.paired:
        tokenise = project_tokeniser(project)
        records = [tokenised(record, tokenise) for record in records]
    predictions: list[Prediction] = []
    with progress(f"Judging {kind.name}", len(records)) as advance:
        for start in range(0, len(records), _BATCH):
            batch = records[start : start + _BATCH]
            predictions += (
                model.predict(batch)
                if isinstance(model, Entailment)
                else model.predict(kind, batch)
            )
            advance(len(batch))
    return list(records), predictions
