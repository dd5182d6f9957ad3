"""The training loop: Adam, a moving average of the weights, and early stopping."""

from collections.abc import Callable, Iterator, Sequence
from copy import deepcopy
from typing import Any, TypeVar

import torch
from torch import Tensor, nn
from torch.optim.swa_utils import get_ema_multi_avg_fn

from konkyo_pipeline.argumentation.settings import ArgumentSettings
from konkyo_pipeline.models.device import device_name

M = TypeVar("M", bound=nn.Module)

_BATCH = 16
_FEWEST_STEPS_IN_A_ROUND = 15
_FIRST_ROUND_JUDGED = 3
"""Until then the average still holds much of the random start."""
_PATIENCE = 3
_WEIGHT_DECAY = 0.1
_ENCODER_RATE = 2e-5


def _batches(lengths: Sequence[int]) -> Iterator[list[int]]:
    """Epoch after epoch of batches whose units are of roughly one length."""
    count = -(-len(lengths) // _BATCH)
    while True:
        order = (torch.tensor(lengths) * (1 + torch.rand(len(lengths)))).argsort()
        batches = order.tensor_split(count)
        yield from (batches[k].tolist() for k in torch.randperm(count))


def fit(
    model: M,
    lengths: Sequence[int],
    loss: Callable[[M, list[int]], Tensor],
    quality: Callable[[M], float],
    settings: ArgumentSettings,
) -> M:
    """Train on batches of indices into `lengths`, and return the average of best `quality`.

    That is measured after each epoch or, on little data, after a few.
    """
    model.to(device_name())
    named = dict(model.named_parameters())
    encoder = [named.pop(name) for name in list(named) if name.startswith("encoder.")]
    groups: list[dict[str, Any]] = [
        {"params": list(named.values())},
        {"params": encoder, "lr": _ENCODER_RATE},
    ]
    optimiser = torch.optim.AdamW(
        groups, settings.learning_rate, weight_decay=_WEIGHT_DECAY, fused=True
    )
    epoch = -(-len(lengths) // _BATCH)
    steps = max(epoch, min(_FEWEST_STEPS_IN_A_ROUND, epoch * settings.epochs))
    # Moving the copy lays its LSTM weights out as cuDNN wants them.
    average, blend = deepcopy(model).to(device_name()).eval(), get_ema_multi_avg_fn(1 - 1 / steps)
    averaged, current = list(average.parameters()), list(model.parameters())
    batches = _batches(lengths)
    rounds = epoch * settings.epochs // steps
    best, best_quality, waited = {}, -torch.inf, 0
    model.train()
    for number in range(1, rounds + 1):
        for _ in range(steps):
            optimiser.zero_grad()
            loss(model, next(batches)).backward()
            optimiser.step()
            blend(averaged, current, None)
        if number < min(_FIRST_ROUND_JUDGED, rounds):
            continue
        with torch.no_grad():
            found = quality(average)
        waited = 0 if found > best_quality else waited + 1
        if found >= best_quality:
            best, best_quality = deepcopy(average.state_dict()), found
        if waited == _PATIENCE:
            break
    average.load_state_dict(best)
    return average
