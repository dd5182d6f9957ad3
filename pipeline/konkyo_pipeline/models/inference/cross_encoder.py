"""Runs the encoder that reads a pair: logits for its labels, and for each piece's mark."""

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np

from konkyo_corpus.records import Record
from konkyo_corpus.records.fields import token_spans
from konkyo_corpus.tasks import ENTAILMENT, NLI, TaskKind
from konkyo_pipeline.models.arrays import Floats
from konkyo_pipeline.models.inference.runtime import StoredModel
from konkyo_pipeline.models.pieces import Input, Span

Pair = tuple[str, str]
"""A premise and a hypothesis."""

VETO = 0.5
"""How much a hypothesis's most marked piece counts against the labels that take no rationale."""


@dataclass(frozen=True)
class Reading:
    """What the cross-encoder makes of one pair."""

    labels: Floats
    """A logit for each of the kind's labels."""
    marks: Floats
    """A logit for each piece of the hypothesis."""
    spans: list[Span]

    def token_logits(self, record: Record) -> Floats:
        """For each token, the logits of being marked and of not."""
        marked = shares(token_spans(record.tokens, record.hypothesis), self.spans) @ self.marks
        return np.stack([marked / 2, -marked / 2], axis=1)


def output_labels(kind: TaskKind) -> tuple[str, ...]:
    """What a network tells apart. A "no" in entailment is either of `nli`'s other two labels."""
    return (NLI if kind == ENTAILMENT else kind).labels


def vetoed(kind: TaskKind) -> Floats:
    """1 for each of the outputs that a marked piece counts against."""
    marking = (NLI if kind == ENTAILMENT else kind).rationale_labels
    against = [bool(marking) and label not in marking for label in output_labels(kind)]
    return np.array(against, np.float32)


def read_pairs(model: StoredModel, kind: TaskKind, pairs: Sequence[Pair]) -> list[Reading]:
    """Beyond the window, each part of the hypothesis must follow from some part of the premise."""
    splitter, against = model.splitter, VETO * vetoed(kind)
    claims = [splitter.brief(hypothesis) for _, hypothesis in pairs]
    grids = [
        splitter.pair(splitter.brief(premise)[0], ids)
        for (premise, _), (ids, _) in zip(pairs, claims, strict=True)
    ]
    model.report_long([p[0] for p, g in zip(pairs, grids, strict=True) if sum(map(len, g)) > 1])
    outputs = iter(model.outputs([item for grid in grids for row in grid for item in row]))

    def read_part(item: Input) -> tuple[Floats, Floats]:
        found = next(outputs)
        logits, marks = found[:, :-1].mean(axis=0), found[-item.hypothesis :, -1]
        if len(logits) == 1:  # Up to format 2 there is one logit, of a "yes" against a "no".
            logits = np.array([logits[0], 0, -np.inf], np.float32)
        logits = logits - against * np.logaddexp.reduce(marks)
        last = len(kind.labels) - 1
        return np.append(logits[:last], np.logaddexp.reduce(logits[last:])), marks

    readings = []
    for grid, (_, spans) in zip(grids, claims, strict=True):
        chosen = [max(map(read_part, row), key=_first_label) for row in grid]
        marks = np.concatenate([marks for _, marks in chosen])
        readings.append(Reading(min(chosen, key=_first_label)[0], marks, spans))
    return readings


def _first_label(part: tuple[Floats, Floats]) -> float:
    return float(part[0][0] - np.logaddexp.reduce(part[0]))


def shares(spans: Sequence[Span], others: Sequence[Span]) -> Floats:
    """For each span, the share that each of `others` has in its characters."""
    own, other = np.reshape(spans, (-1, 1, 2)), np.reshape(others, (1, -1, 2))
    common = np.minimum(own[..., 1], other[..., 1]) - np.maximum(own[..., 0], other[..., 0])
    common = common.clip(0).astype(np.float32)
    found: Floats = common / common.sum(axis=1, keepdims=True).clip(1)
    return found
