"""The model of a sentence kind: one logistic regression on a sentence's vector, words and n-grams.

The encoder is not fine-tuned, so a few hundred labels are enough and are learned in seconds.
"""

from collections.abc import Sequence
from functools import cached_property

import numpy as np
from scipy.sparse import csr_array, hstack

from konkyo_corpus.records import Record
from konkyo_pipeline.models.arrays import Floats
from konkyo_pipeline.models.inference.classifier import Classifier
from konkyo_pipeline.models.inference.encoder import Encoder
from konkyo_pipeline.models.inference.filters import word_rows
from konkyo_pipeline.models.inference.rationales import lexical_opinions, rationale
from konkyo_pipeline.models.lexical.linear import blend, ngram_rows
from konkyo_pipeline.models.metrics import Prediction


class SentenceModel(Classifier):
    def probabilities(self, records: Sequence[Record]) -> Floats:
        rows = sentence_rows(self._encoder, [record.text for record in records])
        return blend([rows @ self.weights["sentences"]], self._calibration["quick"])

    def predict(self, records: Sequence[Record]) -> list[Prediction]:
        probabilities = self.probabilities(records)
        labels = self._labels(probabilities)
        rationales = {
            at: rationale(self, lexical_opinions(self, records[at]))
            for at in (self._marked(records, labels) if "tokens" in self.weights else ())
        }
        return self._predictions(labels, probabilities, rationales)

    @cached_property
    def _encoder(self) -> Encoder:
        return Encoder(self.folder, self._threads)


def sentence_rows(encoder: Encoder, texts: Sequence[str]) -> csr_array:
    """Each sentence's n-grams, its words and the mean of its token vectors, each of unit length."""
    width = encoder.width
    sums = np.zeros((len(texts), width), np.float32)
    for rows, _, vectors in encoder.token_vectors(texts):
        np.add.at(sums, rows, vectors.sum(axis=1))
    means = sums / np.linalg.norm(sums, axis=1, keepdims=True).clip(1e-9)
    return hstack([ngram_rows(texts), word_rows(texts), csr_array(means)], "csr")
