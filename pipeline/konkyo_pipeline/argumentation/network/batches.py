"""Units as tensors. Markers go round each unit and each component, as words of their own."""

from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass, fields
from itertools import accumulate

import torch
from torch import Tensor
from torch.nn.utils.rnn import pad_sequence

from konkyo_pipeline.argumentation.connectives import SENTENCE_ENDS, conjunctive_expressions
from konkyo_pipeline.argumentation.schema import Schema
from konkyo_pipeline.argumentation.units import LINK_TYPES, PARAGRAPH_TYPES, Unit
from konkyo_pipeline.models.batching import like_lengths
from konkyo_pipeline.models.device import device_name

IGNORED = -100
WORD, _OPENING, _CLOSING, _UNIT_MARKERS = 1, 2, 3, 4
MARKS = _UNIT_MARKERS + 2 * len(PARAGRAPH_TYPES)
AC, CE, ADU = range(3)
_PADDING = 0.15


@dataclass(frozen=True)
class Batch:
    """One unit's tensors or, with a leading dimension and padding, several units'."""

    marks: Tensor
    """For each position: WORD, a marker, or 0 for padding."""
    spans: Tensor
    """For each component, the first and last position of its AC, CE and ADU."""
    sentences: Tensor
    """For each component, the number of the sentence where it starts."""
    paragraph_type: Tensor
    word_ids: Tensor
    owners: Tensor
    """For each word, twice the index of its ADU, plus one if it lies in the CE."""
    heads: Tensor
    """A component at ROOT is its own head."""
    types: Tensor
    links: Tensor

    @property
    def present(self) -> Tensor:
        """Which components are not padding."""
        return self.sentences != IGNORED


def encode(unit: Unit, schema: Schema) -> Batch:
    forms, components, kind = unit.forms, unit.components, schema.paragraph_index(unit)
    marks, spans, owners = [_UNIT_MARKERS + 2 * kind], [], [IGNORED] * len(forms)
    done = 0
    for index, (c, (lead, _)) in enumerate(
        zip(components, conjunctive_expressions(unit), strict=True)
    ):
        marks += [WORD] * (c.start - done)
        opening = len(marks)
        marks += [_OPENING, *[WORD] * (c.end - c.start), _CLOSING]
        # With no CE, the position before the opening marker stands in.
        first, last = opening - max(c.start - lead, 1), len(marks) - 1
        spans.append([(opening, last), (first, opening - 1), (first, last)])
        owners[lead : c.end] = [2 * index + 1] * (c.start - lead) + [2 * index] * (c.end - c.start)
        done = c.end
    marks += [*[WORD] * (len(forms) - done), marks[0] + 1]
    sentences = list(accumulate((form in SENTENCE_ENDS for form in forms), initial=0))
    return Batch(
        marks=torch.tensor(marks),
        spans=torch.tensor(spans),
        sentences=torch.tensor([sentences[c.start] for c in components]),
        paragraph_type=torch.tensor([kind]),
        word_ids=torch.tensor([schema.word_ids.get(form.casefold(), 0) for form in forms]),
        owners=torch.tensor(owners),
        heads=torch.tensor([i if c.head is None else c.head for i, c in enumerate(components)]),
        types=torch.tensor([_index(schema.types, c.type) for c in components]),
        links=torch.tensor([_index(LINK_TYPES, c.link) for c in components]),
    )


def _index(labels: Sequence[str], label: str | None) -> int:
    return labels.index(label) if label is not None and label in labels else IGNORED


def collate(examples: Sequence[Batch]) -> Batch:
    def padded(name: str) -> Tensor:
        padding = 0 if name in ("marks", "spans") else IGNORED
        return pad_sequence([getattr(e, name) for e in examples], True, padding).to(device_name())

    return Batch(*(padded(field.name) for field in fields(Batch)))


def unit_batches(lengths: Mapping[int, int], positions: int = 2_048) -> Iterator[list[int]]:
    return like_lengths(lengths, positions, padding=_PADDING)
