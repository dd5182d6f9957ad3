"""Low-rank adapters (Hu et al. 2022): a small product is learned beside each frozen matrix.

On a CPU a step then takes half the time, and what was learned is small enough to ship.
"""

import re
from collections.abc import Mapping

import torch
from torch import Tensor, nn
from torch.nn import functional

_ALPHA = 32
"""The product is scaled by this over the rank, so that one learning rate suits every rank."""


class Adapted(nn.Module):
    def __init__(self, frozen: nn.Linear, rank: int, dtype: torch.dtype) -> None:
        super().__init__()
        self.frozen, self.scale = frozen, _ALPHA / rank
        self.weight = nn.Buffer(frozen.weight.detach().to(dtype))
        self.down = nn.Linear(frozen.in_features, rank, bias=False).weight
        self.up = nn.Parameter(torch.zeros(frozen.out_features, rank))

    def forward(self, vectors: Tensor) -> Tensor:
        rows = vectors.flatten(0, -2).to(self.weight.dtype)
        found = functional.linear(rows, self.weight, self.frozen.bias)
        found = torch.addmm(found, rows @ self.down.T, self.up.T, alpha=self.scale)
        return torch.unflatten(found, 0, vectors.shape[:-1])


def layer_number(name: str) -> int | None:
    """Which of an encoder's layers a module or parameter is in, if any."""
    number = re.search(r"\.(\d+)\.", name)
    return int(number[1]) if number else None


def add_adapters(encoder: nn.Module, first_layer: int, rank: int, dtype: torch.dtype) -> None:
    """Freeze the encoder, and adapt each matrix from `first_layer` up. Products are in `dtype`."""
    encoder.requires_grad_(False)
    for name, module in list(encoder.named_modules()):
        layer = layer_number(name)
        if isinstance(module, nn.Linear) and layer is not None and layer >= first_layer:
            encoder.set_submodule(name, Adapted(module, rank, dtype))


def remove_adapters(encoder: nn.Module, share: float = 1) -> dict[str, Tensor]:
    """Put the frozen matrices back, and return a `share` of what was learned beside them."""
    learned = {}
    for name, module in list(encoder.named_modules()):
        if isinstance(module, Adapted):
            learned[f"{name}.down"] = module.down.detach()
            learned[f"{name}.up"] = share * module.scale * module.up.detach()
            encoder.set_submodule(name, module.frozen)
    return learned


def merge_adapters(encoder: nn.Module, learned: Mapping[str, Tensor]) -> None:
    """Add what `remove_adapters` gave to the matrices of the layers that the encoder has."""
    for name, module in encoder.named_modules():
        if isinstance(module, nn.Linear) and f"{name}.up" in learned:
            module.weight.data += learned[f"{name}.up"].float() @ learned[f"{name}.down"].float()
