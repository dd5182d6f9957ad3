"""What the model of any task kind offers."""

from abc import ABC, abstractmethod
from collections.abc import Sequence
from pathlib import Path

from konkyo_corpus.records import Record
from konkyo_corpus.tasks import TaskKind
from konkyo_pipeline.models.arrays import Floats
from konkyo_pipeline.models.inference.runtime import StoredModel
from konkyo_pipeline.models.metrics import Prediction


class Classifier(StoredModel, ABC):
    """A stored model, as it answers one kind's question. No row's answer depends on the others."""

    def __init__(self, folder: Path, kind: TaskKind, threads: int | None = None) -> None:
        super().__init__(folder, threads)
        self.kind = kind

    @property
    @abstractmethod
    def threshold(self) -> float:
        """The probability from which a row gets the kind's first label."""

    @abstractmethod
    def probabilities(self, records: Sequence[Record]) -> Floats:
        """A row for each record, with a column for each of the kind's labels, in their order."""

    @abstractmethod
    def predict(self, records: Sequence[Record]) -> list[Prediction]:
        """A label for each record, with a rationale if the label takes one and it has tokens."""
