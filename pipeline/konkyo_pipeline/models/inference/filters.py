"""The feature and polarity classifiers.

Three quick models judge every sentence. Those that leave them unsure go on to the fine-tuned
encoder, in one pass for both questions, and all four opinions are blended.
"""

from collections.abc import Sequence
from dataclasses import dataclass
from functools import cached_property
from pathlib import Path

import numpy as np

from konkyo_corpus.features import ngram_rows, word_rows
from konkyo_corpus.records import Record
from konkyo_corpus.tasks import FEATURE, POLARITY, TaskKind
from konkyo_pipeline.models.arrays import Floats
from konkyo_pipeline.models.inference.classifier import Classifier
from konkyo_pipeline.models.inference.convolution import convolution_logits
from konkyo_pipeline.models.inference.runtime import StoredModel
from konkyo_pipeline.models.lexical.linear import blend
from konkyo_pipeline.models.metrics import THRESHOLD, Prediction

HEADS = {FEATURE: slice(0, 2), POLARITY: slice(2, 5)}
"""Which of a model's logits belong to each task, in the order of its labels."""
OUTPUTS = 5


@dataclass(frozen=True)
class Scores:
    feature: Floats
    """P(feature) for each sentence."""
    polarity: Floats
    """A row for each sentence: P(positive), P(neutral), P(negative)."""


class Filters(StoredModel):
    def scores(self, texts: Sequence[str]) -> Scores:
        """Score normalised sentences. A sentence's scores do not depend on the others."""
        found = self.probabilities(texts)
        for kind, earlier in self._earlier.items():
            found[kind] = earlier.probabilities(texts)[kind]
        return Scores(found[FEATURE][:, 0], found[POLARITY])

    def probabilities(self, texts: Sequence[str]) -> dict[TaskKind, Floats]:
        """Each sentence's probabilities, for each kind that this model itself learned."""
        if not texts:
            return {kind: np.zeros((0, len(kind.labels)), np.float32) for kind in self._kinds}
        pieces = [self.splitter.brief(text)[0] for text in texts]
        self.report_long(
            [t for t, p in zip(texts, pieces, strict=True) if len(p) > self.splitter.room]
        )
        quick = self.quick_logits(texts, pieces)
        found = [self._blend(kind, "quick", quick) for kind in self._kinds]
        # The probability that both answers are right.
        confidence = np.prod([each.max(axis=1) for each in found], axis=0)
        unsure = np.flatnonzero(confidence <= self.card.settings["trust"])
        logits = [each[unsure] for each in quick]
        logits.append(self.encoder_logits([pieces[index] for index in unsure]))
        for kind, each in zip(self._kinds, found, strict=True):
            each[unsure] = self._blend(kind, "full", logits)
        return dict(zip(self._kinds, found, strict=True))

    def predict(self, kind: TaskKind, records: Sequence[Record]) -> list[Prediction]:
        """Label each record. The first label wins if its probability reaches the threshold."""
        rows = self._earlier.get(kind, self).probabilities([r.text for r in records])[kind]
        return [
            Prediction(
                kind.labels[0 if row[0] >= THRESHOLD else 1 + int(row[1:].argmax())],
                float(row[0]),
                probabilities=dict(zip(kind.labels, row.tolist(), strict=True)),
            )
            for row in rows
        ]

    def quick_logits(self, texts: Sequence[str], pieces: Sequence[list[int]]) -> list[Floats]:
        logits = [
            ngram_rows(texts) @ self.weights["ngrams"],
            convolution_logits(self.weights, pieces),
        ]
        if self.card.format > 1:
            logits.append(word_rows(texts, signed=self.card.format > 2) @ self.weights["words"])
        return logits

    def encoder_logits(self, pieces: Sequence[list[int]]) -> Floats:
        sentences = [self.splitter.sentence(ids) for ids in pieces]
        outputs = iter(self.outputs([part for sentence in sentences for part in sentence]))
        means = [np.vstack([next(outputs) for _ in each]).mean(axis=0) for each in sentences]
        return np.array(means, np.float32).reshape(-1, OUTPUTS)

    @cached_property
    def _kinds(self) -> list[TaskKind]:
        return self.card.kinds

    @cached_property
    def _earlier(self) -> dict[TaskKind, "Filters"]:
        others = (kind for kind in HEADS if kind not in self._kinds)
        return {kind: Filters(head_folder(self.folder, kind), self._threads) for kind in others}

    def _blend(self, kind: TaskKind, stage: str, logits: Sequence[Floats]) -> Floats:
        weights = self.card.calibration[kind.name][stage]
        return blend([each[:, HEADS[kind]] for each in logits], weights)


class FilterHead(Classifier):
    """The filters, as the model of one of their two kinds."""

    @cached_property
    def _filters(self) -> Filters:
        return Filters(self.folder, self._threads)

    def probabilities(self, records: Sequence[Record]) -> Floats:
        return self._filters.probabilities([record.text for record in records])[self.kind]

    def predict(self, records: Sequence[Record]) -> list[Prediction]:
        return self._filters.predict(self.kind, records)


def head_folder(folder: Path, kind: TaskKind) -> Path:
    """The model that answers for `kind`. Filters that learned one kind hold the other's inside."""
    return folder / kind.name if (folder / kind.name).is_dir() else folder
