"""Finds the components in raw text, which the paper takes as given."""

from collections.abc import Sequence
from dataclasses import replace

import torch
from torch import Tensor, nn
from torch.nn.utils.rnn import pad_sequence

from konkyo_pipeline.argumentation.network.batches import IGNORED, unit_batches
from konkyo_pipeline.argumentation.network.layers import Context, Projection, cross_entropy
from konkyo_pipeline.argumentation.schema import Schema
from konkyo_pipeline.argumentation.settings import ArgumentSettings
from konkyo_pipeline.argumentation.units import PARAGRAPH_TYPES, Component, Unit

_OUTSIDE, _BEGIN, _INSIDE = _TAGS = range(3)
_FORERUNNERS = (_TAGS, _TAGS, (_BEGIN, _INSIDE))
_TOLL = 2.0


class Tagger(nn.Module):
    """A BiLSTM that tags each word as outside, beginning or inside a component."""

    def __init__(self, settings: ArgumentSettings, schema: Schema, inputs: int) -> None:
        super().__init__()
        self.schema = schema
        self.projection = Projection(inputs, settings.width, settings.dropout)
        self.paragraph = nn.Embedding(len(PARAGRAPH_TYPES), settings.width)
        self.context = Context(settings.width, dropout=0)
        self.tags = nn.Linear(settings.width, len(_TAGS))

    def forward(self, units: Sequence[Unit], vectors: Sequence[Tensor]) -> Tensor:
        words = self.projection(vectors)
        rows = words.split([len(unit.words) for unit in units])
        kinds = torch.tensor([[self.schema.paragraph_index(unit)] for unit in units])
        inputs = pad_sequence(list(rows), True) + 0.3 * self.paragraph(kinds.to(words.device))
        present = pad_sequence([row.new_ones(len(row), dtype=torch.bool) for row in rows], True)
        logits: Tensor = self.tags(self.context(inputs, present))
        return logits

    def loss(self, units: Sequence[Unit], vectors: Sequence[Tensor]) -> Tensor:
        logits = self(units, vectors)
        gold = pad_sequence([_gold_tags(unit) for unit in units], True, IGNORED)
        return cross_entropy(logits, gold.to(logits.device))

    @torch.no_grad()
    def tag(self, units: Sequence[Unit], vectors: Sequence[Tensor]) -> list[Unit]:
        """The units with the components found, which have no types or links yet."""
        results = list(units)
        for batch in unit_batches({i: len(unit.words) for i, unit in enumerate(units)}):
            logits = self([units[i] for i in batch], [vectors[i] for i in batch])
            for i, rows in zip(batch, logits.tolist(), strict=True):
                results[i] = replace(units[i], components=best_spans(rows[: len(units[i].words)]))
        return results


def _gold_tags(unit: Unit) -> Tensor:
    tags = torch.full((len(unit.words),), _OUTSIDE)
    for component in unit.components:
        tags[component.start : component.end] = _INSIDE
        tags[component.start] = _BEGIN
    return tags


def best_spans(scores: Sequence[Sequence[float]]) -> tuple[Component, ...]:
    """Viterbi over well-formed tags. Each component pays a toll, which discourages scraps."""
    totals, trail = [0.0, -torch.inf, -torch.inf], []
    for row in scores:
        before = [max(tags, key=totals.__getitem__) for tags in _FORERUNNERS]
        totals = [totals[before[tag]] + row[tag] - _TOLL * (tag == _BEGIN) for tag in _TAGS]
        trail.append(before)
    tag, end, found = max(_TAGS, key=totals.__getitem__), len(scores), []
    for at in reversed(range(len(scores))):
        if tag == _BEGIN:
            found.append(Component(at, end))
        if tag != _INSIDE:
            end = at
        tag = trail[at][tag]
    return tuple(reversed(found))
