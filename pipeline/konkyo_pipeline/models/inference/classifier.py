"""What the model of any task kind offers."""

from abc import ABC, abstractmethod
from collections.abc import Mapping, Sequence
from pathlib import Path
from typing import Any

from numpy.typing import NDArray

from konkyo_corpus.records import Record
from konkyo_corpus.tasks import TaskKind
from konkyo_pipeline.models.arrays import Floats
from konkyo_pipeline.models.inference.runtime import StoredModel
from konkyo_pipeline.models.metrics import THRESHOLD, Prediction


class Classifier(StoredModel, ABC):
    """A stored model, as it answers one kind's question. No row's answer depends on the others."""

    def __init__(self, folder: Path, kind: TaskKind, threads: int | None = None) -> None:
        super().__init__(folder, threads)
        self.kind = kind

    @property
    def threshold(self) -> float:
        """The probability from which a row gets the first label: with two, the best for F1."""
        if len(self.kind.labels) > 2:
            return THRESHOLD
        return float(self._calibration.get("threshold", THRESHOLD))

    @property
    def seen(self) -> NDArray[Any]:
        """A key for each row that shaped the model."""
        return self.weights["seen"]

    @abstractmethod
    def probabilities(self, records: Sequence[Record]) -> Floats:
        """A row for each record, with a column for each of the kind's labels, in their order."""

    @abstractmethod
    def predict(self, records: Sequence[Record]) -> list[Prediction]:
        """A label for each record, with a rationale if the label takes one and it has tokens."""

    @property
    def _calibration(self) -> dict[str, Any]:
        # Up to format 2 it is stored under the kind's name.
        found: dict[str, Any] = self.card.calibration[
            "labels" if "labels" in self.card.calibration else self.kind.name
        ]
        return found

    def _marked(self, records: Sequence[Record], labels: Sequence[str]) -> list[int]:
        """Which records are to get a rationale."""
        rows = enumerate(zip(records, labels, strict=True))
        return [at for at, (r, label) in rows if r.tokens and label in self.kind.rationale_labels]

    def _predictions(
        self,
        labels: Sequence[str],
        probabilities: Floats,
        rationales: Mapping[int, tuple[int, ...]],
    ) -> list[Prediction]:
        unmarked = () if self.kind.rationale_labels else None
        names, rows = self.kind.labels, zip(labels, probabilities.tolist(), strict=True)
        return [
            Prediction(
                label, row[0], rationales.get(at, unmarked), dict(zip(names, row, strict=True))
            )
            for at, (label, row) in enumerate(rows)
        ]
