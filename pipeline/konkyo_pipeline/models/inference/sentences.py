"""The model of a sentence kind: one logistic regression on a sentence's vector, words and n-grams.

The encoder is not fine-tuned, so a few hundred labels are enough and are learned in seconds.
"""

from collections.abc import Sequence
from functools import cached_property

from konkyo_corpus.features import sentence_rows
from konkyo_corpus.records import Record
from konkyo_pipeline.models.arrays import Floats
from konkyo_pipeline.models.inference.classifier import Classifier
from konkyo_pipeline.models.inference.encoder import Encoder
from konkyo_pipeline.models.inference.rationales import lexical_opinions, rationale
from konkyo_pipeline.models.lexical.linear import blend
from konkyo_pipeline.models.metrics import Prediction, chosen_labels


class SentenceModel(Classifier):
    def probabilities(self, records: Sequence[Record]) -> Floats:
        texts = [record.text for record in records]
        rows = sentence_rows(texts, self._encoder.mean_vectors(texts), self.weights["centre"])
        return blend([rows @ self.weights["sentences"]], self._calibration["quick"])

    def predict(self, records: Sequence[Record]) -> list[Prediction]:
        probabilities = self.probabilities(records)
        labels = chosen_labels(self.kind, probabilities, self.threshold)
        rationales = {
            at: rationale(self, lexical_opinions(self, records[at]))
            for at in (self._marked(records, labels) if "tokens" in self.weights else ())
        }
        return self._predictions(labels, probabilities, rationales)

    @cached_property
    def _encoder(self) -> Encoder:
        return Encoder(self.folder, self._threads)
