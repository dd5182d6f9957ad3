"""The feature and polarity classifiers.

Three quick models judge every sentence. Those that leave them unsure go on to the fine-tuned
encoder, in one pass for both questions, and all four opinions are blended.
"""

from collections.abc import Sequence
from dataclasses import dataclass
from functools import cached_property

import numpy as np
from scipy.sparse import csr_array

from konkyo_corpus.records import Record
from konkyo_corpus.tasks import FEATURE, POLARITY, TaskKind
from konkyo_pipeline.models.arrays import Floats
from konkyo_pipeline.models.inference.classifier import Classifier
from konkyo_pipeline.models.inference.convolution import convolution_logits
from konkyo_pipeline.models.inference.runtime import StoredModel
from konkyo_pipeline.models.lexical.linear import blend, feature_rows, ngram_rows
from konkyo_pipeline.models.lexical.sentence import sentence_features
from konkyo_pipeline.models.metrics import THRESHOLD, Prediction

HEADS = {FEATURE: slice(0, 2), POLARITY: slice(2, 5)}
"""Which of a model's logits belong to each task, in the order of its labels."""
OUTPUTS = 5


@dataclass(frozen=True)
class Thresholds:
    """The probabilities from which a sentence counts as a feature, and as positive."""

    feature: float
    positive: float


@dataclass(frozen=True)
class Scores:
    feature: Floats
    """P(feature) for each sentence."""
    polarity: Floats
    """A row for each sentence: P(positive), P(neutral), P(negative)."""


class Filters(StoredModel):
    thresholds = Thresholds(THRESHOLD, THRESHOLD)

    def scores(self, texts: Sequence[str]) -> Scores:
        """Judge normalised sentences. A sentence's scores do not depend on the others."""
        if not texts:
            return Scores(np.zeros(0, np.float32), np.zeros((0, 3), np.float32))
        pieces = [self.splitter.brief(text)[0] for text in texts]
        self.report_long(
            [t for t, p in zip(texts, pieces, strict=True) if len(p) > self.splitter.room]
        )
        quick = self.quick_logits(texts, pieces)
        found = [self._blend(kind, "quick", quick) for kind in HEADS]
        # The probability that both answers are right.
        confidence = np.prod([each.max(axis=1) for each in found], axis=0)
        unsure = np.flatnonzero(confidence <= self.card.settings["trust"])
        logits = [each[unsure] for each in quick]
        logits.append(self.encoder_logits([pieces[index] for index in unsure]))
        for kind, each in zip(HEADS, found, strict=True):
            each[unsure] = self._blend(kind, "full", logits)
        return Scores(found[0][:, 0], found[1])

    def predict(self, kind: TaskKind, records: Sequence[Record]) -> list[Prediction]:
        """Label each record. The first label wins if its probability reaches the threshold."""
        scores = self.scores([record.text for record in records])
        rows = scores.polarity if kind == POLARITY else np.c_[scores.feature, 1 - scores.feature]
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
            logits.append(word_rows(texts) @ self.weights["words"])
        return logits

    def encoder_logits(self, pieces: Sequence[list[int]]) -> Floats:
        sentences = [self.splitter.sentence(ids) for ids in pieces]
        outputs = iter(self.outputs([part for sentence in sentences for part in sentence]))
        means = [np.vstack([next(outputs) for _ in each]).mean(axis=0) for each in sentences]
        return np.array(means, np.float32).reshape(-1, OUTPUTS)

    def _blend(self, kind: TaskKind, stage: str, logits: Sequence[Floats]) -> Floats:
        weights = self.card.calibration[kind.name][stage]
        return blend([each[:, HEADS[kind]] for each in logits], weights)


class FilterHead(Classifier):
    """The filters, as the model of one of their two kinds."""

    @cached_property
    def _filters(self) -> Filters:
        return Filters(self.folder, self._threads)

    def probabilities(self, records: Sequence[Record]) -> Floats:
        scores = self._filters.scores([record.text for record in records])
        if self.kind == POLARITY:
            return scores.polarity
        return np.stack([scores.feature, 1 - scores.feature], axis=1)

    def predict(self, records: Sequence[Record]) -> list[Prediction]:
        return self._filters.predict(self.kind, records)


def word_rows(texts: Sequence[str]) -> csr_array:
    return feature_rows([sentence_features(text) for text in texts])
