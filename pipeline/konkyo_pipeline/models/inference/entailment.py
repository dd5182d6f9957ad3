"""The entailment model: a probability for a pair, and the tokens that make a "no" a no.

A lexical model judges every pair. Those that leave it unsure, of the label or of a token in the
rationale, go on to the cross-encoder, and the two opinions are blended.
"""

from collections.abc import Sequence
from dataclasses import dataclass
from operator import itemgetter
from pathlib import Path

import numpy as np

from konkyo_corpus.record_fields import token_spans
from konkyo_corpus.records import Record
from konkyo_corpus.tasks import ENTAILMENT
from konkyo_pipeline.models.arrays import Floats
from konkyo_pipeline.models.inference.classifier import Classifier
from konkyo_pipeline.models.lexical.linear import blend, feature_rows
from konkyo_pipeline.models.lexical.overlap import pair_features, token_features
from konkyo_pipeline.models.metrics import THRESHOLD, Prediction
from konkyo_pipeline.models.pieces import Input, Span

Pair = tuple[str, str]
"""A premise and a hypothesis."""

VETO = 0.5
"""How much the least supported piece of a hypothesis counts against the pair."""
_NEAR_THRESHOLD = 0.12
"""How near its threshold a token's probability must be for the encoder to be asked."""


@dataclass(frozen=True)
class Reading:
    """What the cross-encoder makes of one pair."""

    entailed: float
    """A logit."""
    unsupported: Floats
    """A logit for each piece of the hypothesis."""
    spans: list[Span]

    def token_logits(self, record: Record) -> Floats:
        tokens = token_spans(record.tokens, record.hypothesis)
        return two_classes(shares(tokens, self.spans) @ self.unsupported)


class Entailment(Classifier):
    def __init__(self, folder: Path, threads: int | None = None) -> None:
        super().__init__(folder, ENTAILMENT, threads)

    @property
    def threshold(self) -> float:
        """The probability from which a pair is labelled entailment: the best for F1."""
        return float(self.card.calibration["entailment"].get("threshold", THRESHOLD))

    @property
    def link_threshold(self) -> float:
        """The probability from which at least nine in ten pairs are entailments."""
        return float(self.card.calibration["entailment"]["link_threshold"])

    def scores(self, pairs: Sequence[Pair]) -> Floats:
        """P(entailment) for normalised pairs. A pair's score does not depend on the others."""
        return self._judge(pairs)[0]

    def probabilities(self, records: Sequence[Record]) -> Floats:
        scores = self.scores([(record.premise, record.hypothesis) for record in records])
        return np.stack([scores, 1 - scores], axis=1)

    def predict(self, records: Sequence[Record]) -> list[Prediction]:
        """Label records, which need tokens. Each "no" gets at least one of them as rationale."""
        pairs = [(record.premise, record.hypothesis) for record in records]
        scores, readings = self._judge(pairs)
        denied = np.flatnonzero(scores < self.threshold).tolist()
        lexical = {index: self.lexical_token_logits(records[index]) for index in denied}
        unsure = [i for i in denied if i not in readings and self._is_borderline(lexical[i])]
        readings |= zip(unsure, self.read([pairs[index] for index in unsure]), strict=True)
        yes, no = ENTAILMENT.labels
        return [
            Prediction(no, score, self._rationale(record, lexical[index], readings.get(index)))
            if index in lexical
            else Prediction(yes, score, ())
            for index, (record, score) in enumerate(zip(records, scores.tolist(), strict=True))
        ]

    def lexical_logits(self, pairs: Sequence[Pair]) -> Floats:
        logits: Floats = feature_rows([pair_features(*p) for p in pairs]) @ self.weights["pairs"]
        return logits

    def lexical_token_logits(self, record: Record) -> Floats:
        spans = token_spans(record.tokens, record.hypothesis)
        rows = token_features(record.premise, record.hypothesis, spans, self.card.format > 1)
        logits: Floats = feature_rows(rows) @ self.weights["tokens"]
        return logits

    def read(self, pairs: Sequence[Pair]) -> list[Reading]:
        """Run the cross-encoder.

        Beyond its window, each part of the hypothesis must follow from some part of the premise.
        """
        claims = [self.splitter.brief(hypothesis) for _, hypothesis in pairs]
        grids = [
            self.splitter.pair(self.splitter.brief(premise)[0], ids)
            for (premise, _), (ids, _) in zip(pairs, claims, strict=True)
        ]
        self.report_long([p[0] for p, g in zip(pairs, grids, strict=True) if sum(map(len, g)) > 1])
        outputs = iter(self.outputs([item for grid in grids for row in grid for item in row]))
        readings = []
        for grid, (_, spans) in zip(grids, claims, strict=True):
            chosen = [
                max((_read_part(item, next(outputs)) for item in row), key=itemgetter(0))
                for row in grid
            ]
            entailed, unsupported = zip(*chosen, strict=True)
            readings.append(Reading(min(entailed), np.concatenate(unsupported), spans))
        return readings

    def _judge(self, pairs: Sequence[Pair]) -> tuple[Floats, dict[int, Reading]]:
        weights = self.card.calibration["entailment"]
        lexical = self.lexical_logits(pairs)
        found = blend([lexical], weights["quick"])
        unsure = np.flatnonzero(found.max(axis=1) <= self.card.settings["trust"]).tolist()
        readings = self.read([pairs[index] for index in unsure])
        found[unsure] = blend([lexical[unsure], pair_logits(readings)], weights["full"])
        return found[:, 0], dict(zip(unsure, readings, strict=True))

    def _is_borderline(self, lexical: Floats) -> bool:
        weights = self.card.calibration["rationale"]
        marked = blend([lexical], weights["quick"])[:, 0]
        return bool((abs(marked - weights["threshold"]) < _NEAR_THRESHOLD).any())

    def _rationale(
        self, record: Record, lexical: Floats, reading: Reading | None
    ) -> tuple[int, ...]:
        weights = self.card.calibration["rationale"]
        logits = [lexical, reading.token_logits(record)] if reading else [lexical]
        marked = blend(logits, weights["full" if reading else "quick"])[:, 0]
        least = min(weights["threshold"], marked.max(initial=0))
        return tuple(np.flatnonzero(marked >= least).tolist())


def _read_part(item: Input, outputs: Floats) -> tuple[float, Floats]:
    unsupported = outputs[-item.hypothesis :, 1]
    return float(outputs[:, 0].mean() - VETO * np.logaddexp.reduce(unsupported)), unsupported


def pair_logits(readings: Sequence[Reading]) -> Floats:
    return two_classes(np.array([reading.entailed for reading in readings], np.float32))


def two_classes(logits: Floats) -> Floats:
    return np.stack([logits / 2, -logits / 2], axis=1)


def shares(spans: Sequence[Span], others: Sequence[Span]) -> Floats:
    """For each span, the share that each of `others` has in its characters."""
    own, other = np.reshape(spans, (-1, 1, 2)), np.reshape(others, (1, -1, 2))
    common = np.minimum(own[..., 1], other[..., 1]) - np.maximum(own[..., 0], other[..., 0])
    common = common.clip(0).astype(np.float32)
    found: Floats = common / common.sum(axis=1, keepdims=True).clip(1)
    return found
