"""The layers that the parser and the tagger share."""

from collections.abc import Sequence

import torch
from torch import Tensor, nn
from torch.nn import functional

from konkyo_pipeline.argumentation.network.batches import IGNORED

_SAMPLED_UNITS = 256


class Projection(nn.Module):
    """Standardises an encoder's word vectors and narrows them, which makes training cheap."""

    mean: Tensor
    scale: Tensor

    def __init__(self, inputs: int, width: int, dropout: float) -> None:
        super().__init__()
        self.register_buffer("mean", torch.zeros(inputs))
        self.register_buffer("scale", torch.ones(inputs))
        self.linear = nn.Linear(inputs, width)
        self.dropout = dropout

    def calibrate(self, vectors: Sequence[Tensor]) -> None:
        sample = torch.cat(list(vectors[:: len(vectors) // _SAMPLED_UNITS + 1])).float()
        self.mean.copy_(sample.mean(0))
        self.scale.copy_(1 / sample.std(0, correction=0).clamp(min=1e-2))

    def forward(self, vectors: Sequence[Tensor]) -> Tensor:
        """One row for each word of each unit, with no padding."""
        # One dropout mask for a whole unit: drawing one for each word would double the cost.
        masks = functional.dropout(self.scale.expand(len(vectors), -1), self.dropout, self.training)
        rows = [
            (v.to(mask.device) - self.mean) * mask for v, mask in zip(vectors, masks, strict=True)
        ]
        projected: Tensor = self.linear(torch.cat(rows))
        return projected


class BiLstm(nn.Module):
    """A BiLSTM that padding does not reach. Packed sequences are several times slower on a CPU."""

    def __init__(self, width: int) -> None:
        super().__init__()
        self.rightward = nn.LSTM(width, width // 2, batch_first=True)
        self.leftward = nn.LSTM(width, width // 2, batch_first=True)

    def forward(self, inputs: Tensor, present: Tensor) -> Tensor:
        places = torch.arange(inputs.shape[1], device=inputs.device)
        mirror = torch.where(present, present.sum(1, keepdim=True) - 1 - places, places)
        backward = pick(self.leftward(pick(inputs, mirror))[0], mirror)
        return torch.cat([self.rightward(inputs)[0], backward], -1) * present[..., None]


def pick(rows: Tensor, places: Tensor) -> Tensor:
    """`rows[b, places[b, n]]` for every b and n."""
    starts = torch.arange(len(rows), device=rows.device)[:, None] * rows.shape[1]
    return rows.flatten(0, 1).index_select(0, (starts + places).flatten()).view(*places.shape, -1)


def cross_entropy(logits: Tensor, labels: Tensor) -> Tensor:
    """The mean over the items that have a label, or zero if none has."""
    total = functional.cross_entropy(logits.flatten(0, -2), labels.flatten(), reduction="sum")
    return total / (labels != IGNORED).sum().clamp(min=1)


class Context(nn.Module):
    """A BiLSTM whose output is added to its input. Switched off, it is left out."""

    def __init__(self, width: int, dropout: float, on: bool = True) -> None:
        super().__init__()
        self.norm = nn.LayerNorm(width)
        self.dropout = nn.Dropout(dropout)
        self.lstm = BiLstm(width) if on else None

    def forward(self, inputs: Tensor, present: Tensor) -> Tensor:
        normal: Tensor = self.norm(inputs)
        return normal + 2 * self.lstm(self.dropout(normal), present) if self.lstm else normal
