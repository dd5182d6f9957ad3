"""The training loop: seeded, in batches of like length, and resumable."""

import logging
import random
import time
from collections.abc import Callable, Sequence
from pathlib import Path
from typing import Any

import torch
from torch import Tensor

from konkyo_corpus.errors import KonkyoError
from konkyo_pipeline.models.checkpoint import restore_checkpoint, save_checkpoint
from konkyo_pipeline.models.pieces import parts
from konkyo_pipeline.progress import progress

logger = logging.getLogger(__name__)

_SECONDS_BETWEEN_CHECKPOINTS = 20
_BATCHES_SORTED_TOGETHER = 40
_SMALLEST_BATCH, _FEWEST_BATCHES = 8, 20
_WARM_UP = 0.1


def plan(passes: Sequence[range], lengths: Sequence[int], most: int, seed: int) -> list[list[int]]:
    """The batches for each pass over some rows in turn: shuffled, yet with little padding."""
    chance, batches = random.Random(seed), []
    for rows in passes:
        # Few rows get smaller batches, so that they still make enough steps.
        size = min(most, max(_SMALLEST_BATCH, len(rows) // _FEWEST_BATCHES))
        pools = parts(chance.sample(rows, len(rows)), size * _BATCHES_SORTED_TOGETHER)
        made = [b for pool in pools for b in parts(sorted(pool, key=lengths.__getitem__), size)]
        batches += chance.sample(made, len(made))
    return batches


def rate_factor(step: int, steps: int) -> float:
    """The share of the full rate: a straight rise over the first tenth, then a straight fall."""
    return min((step + 1) / (_WARM_UP * steps), (steps - step) / ((1 - _WARM_UP) * steps), 1.0)


def optimise(
    description: str,
    groups: list[dict[str, Any]],
    batches: Sequence[list[int]],
    loss: Callable[[list[int]], Tensor],
    seed: int,
    checkpoint: Path | None = None,
) -> None:
    """Take an AdamW step for each batch. Going on from `checkpoint` gives the same weights."""
    optimiser = torch.optim.AdamW(groups, fused=True)
    rates = [group["lr"] for group in optimiser.param_groups]
    parameters = [parameter for group in optimiser.param_groups for parameter in group["params"]]
    done = restore_checkpoint(checkpoint, optimiser) if checkpoint else 0
    if done:
        logger.info("Resuming from step %d of %d.", done, len(batches))
    saved = time.monotonic()
    with progress(description, len(batches) - done) as advance:
        for step in range(done, len(batches)):
            torch.manual_seed(seed * len(batches) + step)
            for group, rate in zip(optimiser.param_groups, rates, strict=True):
                group["lr"] = rate * rate_factor(step, len(batches))
            optimiser.zero_grad()
            loss(batches[step]).backward()
            if not torch.nn.utils.clip_grad_norm_(parameters, 1.0, foreach=True).isfinite():
                raise KonkyoError(f"Training diverged at step {step + 1}. Give a lower --rate.")
            optimiser.step()
            advance(1)
            due = time.monotonic() - saved > _SECONDS_BETWEEN_CHECKPOINTS
            if checkpoint and (due or step + 1 == len(batches)):
                save_checkpoint(checkpoint, optimiser, step + 1)
                saved = time.monotonic()


def padded(rows: Sequence[Sequence[float]], filler: float = 0) -> Tensor:
    width = max(map(len, rows))
    return torch.tensor([[*row, *[filler] * (width - len(row))] for row in rows])
