"""The paper's model: a vector for each ADU, and three classifiers over those vectors."""

from collections.abc import Sequence
from dataclasses import dataclass

import torch
from torch import Tensor, nn
from torch.nn import functional

from konkyo_pipeline.argumentation.network.batches import AC, ADU, CE, IGNORED, MARKS, WORD, Batch
from konkyo_pipeline.argumentation.network.layers import (
    BiLstm,
    Context,
    Projection,
    cross_entropy,
    pick,
)
from konkyo_pipeline.argumentation.schema import Schema
from konkyo_pipeline.argumentation.settings import ArgumentSettings, Task
from konkyo_pipeline.argumentation.units import LINK_TYPES, PARAGRAPH_TYPES

_WORD_DROPOUT = 0.1
_FARTHEST = 8
"""Places and distances beyond this are read as this, so any number of components fits."""


@dataclass(frozen=True)
class Logits:
    heads: Tensor
    """[unit, source, head]. The diagonal stands for ROOT."""
    types: Tensor
    links: Tensor
    """[unit, source, head, link type]."""
    connectives: Tensor | None

    def loss(self, batch: Batch, tasks: dict[Task, float]) -> Tensor:
        at_gold = pick(self.links.flatten(0, 1), batch.heads.clamp(min=0).view(-1, 1))
        terms = {
            "link": (self.heads, batch.heads),
            "link_type": (at_gold, batch.links),
            "component_type": (self.types, batch.types),
        }
        return torch.stack([w * cross_entropy(*terms[task]) for task, w in tasks.items()]).sum()


def _pool(words: Tensor, owners: Tensor, batch: Batch, how: str) -> Tensor:
    """Reduce the words that each component owns. A negative owner is none."""
    units, size = batch.present.shape
    rows = torch.arange(units, device=words.device)[:, None] * size
    slots = torch.where(owners < 0, units * size, rows + owners)[batch.word_ids != IGNORED]
    empty = words.new_zeros(units * size + 1, words.shape[1])
    if how == "mean":
        counts = slots.bincount(minlength=len(empty)).clamp(min=1)
        pooled = empty.index_add(0, slots, words) / counts[:, None]
    else:
        pooled = empty.scatter_reduce(
            0, slots[:, None].expand_as(words), words, how, include_self=False
        )
    return pooled[:-1].view(units, size, -1)


class BagOfWords(nn.Module):
    """An ADU as its word counts and the mean, maximum and minimum of its word vectors."""

    def __init__(self, settings: ArgumentSettings, schema: Schema) -> None:
        super().__init__()
        self.counts = nn.Embedding(len(schema.vocabulary) + 1, settings.width)
        nn.init.zeros_(self.counts.weight)
        self.pooled = nn.Linear(3 * settings.width, settings.width)

    def forward(self, words: Tensor, batch: Batch) -> tuple[Tensor, None]:
        owners = batch.owners // 2
        counts = self.counts(batch.word_ids[batch.word_ids != IGNORED])
        pooled = [_pool(words, owners, batch, how) for how in ("mean", "amax", "amin")]
        return self.pooled(torch.cat(pooled, -1)) + _pool(counts, owners, batch, "sum"), None


class Spans(nn.Module):
    """Span vectors from a BiLSTM over the words and markers."""

    def __init__(self, settings: ArgumentSettings) -> None:
        super().__init__()
        self.markers = nn.Embedding(MARKS, settings.width)
        self.lstm = BiLstm(settings.width)
        self.dropout = nn.Dropout(settings.dropout)
        self.papers = settings.span_vector == "paper"
        self.size = (5 if self.papers else 3) * settings.width

    def forward(self, words: Tensor, batch: Batch, kinds: Sequence[int]) -> list[Tensor]:
        inputs = self.markers(batch.marks).index_put((batch.marks == WORD,), words)
        states = self.lstm(inputs, batch.marks > 0)
        vectors = []
        for kind in kinds:
            own = (batch.owners % 2 == (kind == CE)) | (kind == ADU)
            mean = _pool(words, torch.where(own, batch.owners // 2, -1), batch, "mean")
            edges = self._edges(states, *batch.spans[:, :, kind].unbind(-1))
            vectors.append(self.dropout(torch.cat([*edges, mean], -1)))
        return vectors

    def _edges(self, states: Tensor, first: Tensor, last: Tensor) -> list[Tensor]:
        if self.papers:
            left, right = pick(states, first), pick(states, last)
            return [left, right, left - right, right - left]
        # The padding gives the zero states beyond both ends, and moves each position by one.
        forward, backward = functional.pad(states, (0, 0, 1, 1)).chunk(2, -1)
        forward, backward = forward.contiguous(), backward.contiguous()
        before, after = pick(forward, first), pick(backward, last + 2)
        return [pick(forward, last + 1) - before, pick(backward, first + 1) - after, before, after]


class OneSpan(nn.Module):
    """The ADU model: one span over the CE and the AC together."""

    def __init__(self, settings: ArgumentSettings, schema: Schema) -> None:
        super().__init__()
        self.spans = Spans(settings)
        self.linear = nn.Linear(self.spans.size, settings.width)

    def forward(self, words: Tensor, batch: Batch) -> tuple[Tensor, None]:
        return self.linear(self.spans(words, batch, [ADU])[0]), None


class TwoSpans(nn.Module):
    """The AC-CE-ADU model: ACs and CEs each get spans and a context of their own."""

    def __init__(self, settings: ArgumentSettings, schema: Schema) -> None:
        super().__init__()
        width = settings.width
        self.spans = Spans(settings)
        self.ac, self.ce = nn.Linear(self.spans.size, width), nn.Linear(self.spans.size, width)
        self.ac_context = Context(width, settings.dropout, settings.ac_context)
        self.ce_context = Context(width, settings.dropout, settings.ce_context)
        self.joined = nn.Sequential(nn.Dropout(settings.dropout), nn.Linear(2 * width, width))

    def forward(self, words: Tensor, batch: Batch) -> tuple[Tensor, Tensor]:
        ac, ce = self.spans(words, batch, [AC, CE])
        ac = self.ac_context(self.ac(ac), batch.present)
        ce = self.ce_context(self.ce(ce), batch.present)
        return self.joined(torch.cat([ac, ce], -1)), ce


_REPRESENTATIONS = {"bow": BagOfWords, "adu": OneSpan, "ac-ce-adu": TwoSpans}
"""Each maps words to a vector for each ADU and, if it has them, one for each CE."""


def _embedding(count: int, width: int) -> nn.Embedding:
    embedding = nn.Embedding(count, width)
    nn.init.normal_(embedding.weight, std=0.2)
    return embedding


class Network(nn.Module):
    def __init__(self, settings: ArgumentSettings, schema: Schema, inputs: int) -> None:
        super().__init__()
        width, dropout = settings.width, settings.dropout
        self.projection = Projection(inputs, width, dropout)
        self.representation = _REPRESENTATIONS[settings.representation](settings, schema)
        self.from_start = _embedding(_FARTHEST + 1, width)
        self.from_end = _embedding(_FARTHEST + 1, width)
        self.paragraph = _embedding(len(PARAGRAPH_TYPES), width)
        self.adu_context = Context(width, dropout, settings.adu_context)
        self.link_context = Context(width, dropout)
        self.dropout = nn.Dropout(dropout)
        self.types = nn.Linear(width, len(schema.types))
        self.links = nn.Linear(width, len(LINK_TYPES))
        self.root = nn.Parameter(torch.zeros(width))
        self.source, self.head, self.product = (nn.Linear(width, width) for _ in range(3))
        self.distance = nn.Embedding(2 * (2 * _FARTHEST + 1), width)
        self.link_score = nn.Linear(width, 1)
        # What a link's type owes to its head can be used only if heads are predicted.
        self.pair_links = nn.Linear(width, len(LINK_TYPES)) if "link" in settings.tasks else None

    def forward(self, vectors: Sequence[Tensor], batch: Batch) -> Logits:
        present = batch.present
        words = self.projection(vectors)
        words = words * functional.dropout(
            words.new_ones(len(words), 1), _WORD_DROPOUT, self.training
        )
        adus, connectives = self.representation(words, batch)
        places = torch.arange(present.shape[1], device=present.device)
        to_end = present.sum(1, keepdim=True) - 1 - places
        adus = adus + self.paragraph(batch.paragraph_type)
        adus = adus + self.from_start(places.clamp(max=_FARTHEST))
        adus = self.adu_context(adus + self.from_end(to_end.clamp(0, _FARTHEST)), present)
        pairs = self._pairs(self.dropout(self.link_context(adus, present)), batch, places)
        adus = self.dropout(adus)
        links = self.links(adus)[:, :, None].expand(-1, -1, len(places), -1)
        return Logits(
            heads=self.link_score(pairs)[..., 0].masked_fill(~present[:, None], -1e4),
            types=self.types(adus),
            links=links + self.pair_links(pairs) if self.pair_links else links,
            connectives=connectives,
        )

    def _pairs(self, adus: Tensor, batch: Batch, places: Tensor) -> Tensor:
        distances = (places[:, None] - places).clamp(-_FARTHEST, _FARTHEST) + _FARTHEST
        together = batch.sentences[:, :, None] == batch.sentences[:, None]
        is_root = (places[:, None] == places)[..., None]
        heads = torch.where(is_root, self.root, adus[:, None])
        return functional.gelu(
            self.source(adus)[:, :, None]
            + torch.where(is_root, self.head(self.root), self.head(adus)[:, None])
            + self.product(adus[:, :, None] * heads)
            + self.distance(2 * distances + together)
        )
