"""The model of a pair kind: each label's probability, and the tokens of a rationale.

In a trained model, a lexical model answers first. The pairs that leave it unsure, of the label or
of a token, go on to the cross-encoder, and the two opinions are blended. The ready model asks
the cross-encoder about every pair, since words learned from the bundled pairs would not carry over
to a user's.
"""

from collections.abc import Sequence
from functools import cached_property

import numpy as np
from scipy.sparse import csr_array

from konkyo_corpus.features import feature_rows
from konkyo_corpus.japanese.letters import kinship
from konkyo_corpus.records import Record
from konkyo_corpus.tasks import TaskKind
from konkyo_pipeline.models.arrays import Floats
from konkyo_pipeline.models.inference.classifier import Classifier
from konkyo_pipeline.models.inference.cross_encoder import Pair, Reading, read_pairs
from konkyo_pipeline.models.inference.rationales import is_borderline, lexical_opinions, rationale
from konkyo_pipeline.models.lexical.linear import blend
from konkyo_pipeline.models.lexical.overlap import pair_features
from konkyo_pipeline.models.metrics import Prediction, chosen_labels

_PAIRS_AT_ONCE = 4_000
"""A pair's features take 20 kB."""


class PairModel(Classifier):
    @property
    def link_threshold(self) -> float:
        """The probability from which at least nine in ten pairs have the first label."""
        return float(self._calibration["link_threshold"])

    def scores(self, pairs: Sequence[Pair]) -> Floats:
        """The first label's probability, such as P(entailment), for normalised pairs."""
        starts = range(0, len(pairs) or 1, _PAIRS_AT_ONCE)
        return np.hstack([self._answer(pairs[at : at + _PAIRS_AT_ONCE])[0][:, 0] for at in starts])

    def probabilities(self, records: Sequence[Record]) -> Floats:
        return self._answer([(record.premise, record.hypothesis) for record in records])[0]

    def predict(self, records: Sequence[Record]) -> list[Prediction]:
        pairs = [(record.premise, record.hypothesis) for record in records]
        probabilities, readings = self._answer(pairs)
        labels = chosen_labels(self.kind, probabilities, self.threshold)
        lexical = {at: lexical_opinions(self, records[at]) for at in self._marked(records, labels)}
        unsure = [at for at in lexical if at not in readings and is_borderline(self, lexical[at])]
        readings |= zip(unsure, self.read([pairs[at] for at in unsure]), strict=True)
        tokens = {at: readings[at].token_logits(records[at]) for at in lexical if at in readings}
        rationales = {at: rationale(self, lexical[at], tokens.get(at)) for at in lexical}
        return self._predictions(labels, probabilities, rationales)

    def read(self, pairs: Sequence[Pair]) -> list[Reading]:
        """Run the cross-encoder."""
        return read_pairs(self, self._learned, pairs)

    def quick_logits(self, pairs: Sequence[Pair]) -> Floats:
        """The lexical model's logits. The ready one only holds shared letters against neutral."""
        if "pairs" not in self.weights:
            shared = [kinship(*pair) for pair in pairs]
            return np.outer(shared, [1, 1, 0]).astype(np.float32)
        logits: Floats = pair_rows(pairs) @ self.weights["pairs"]
        return logits

    def encoder_logits(self, readings: Sequence[Reading]) -> Floats:
        logits = np.array([reading.labels for reading in readings], np.float32)
        return logits.reshape(-1, len(self._learned.labels))

    @cached_property
    def _learned(self) -> TaskKind:
        """The kind that it was trained for, which is `nli` where that answers for entailment."""
        return self.card.kinds[0]

    def _answer(self, pairs: Sequence[Pair]) -> tuple[Floats, dict[int, Reading]]:
        quick = self.quick_logits(pairs)
        found = blend([quick], self._calibration["quick"])
        unsure = np.flatnonzero(found.max(axis=1) <= self.card.settings["trust"]).tolist()
        readings = self.read([pairs[index] for index in unsure])
        logits = [quick[unsure], self.encoder_logits(readings)]
        found[unsure] = blend(logits, self._calibration["full"])
        last = len(self.kind.labels) - 1
        folded = np.column_stack([found[:, :last], found[:, last:].sum(axis=1)])
        return folded, dict(zip(unsure, readings, strict=True))


def pair_rows(pairs: Sequence[Pair]) -> csr_array:
    return feature_rows([pair_features(*pair) for pair in pairs])
