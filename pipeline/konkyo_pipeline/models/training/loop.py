"""The loop that fine-tuning and pre-training share, and batches of like length for it."""

import logging
import random
import time
from collections.abc import Callable, Sequence
from contextlib import nullcontext
from pathlib import Path
from typing import Any

import torch
from torch import Tensor

from konkyo_corpus.errors import KonkyoError
from konkyo_pipeline.models.batching import like_lengths
from konkyo_pipeline.models.network.checkpoint import (
    parameters_of,
    restore_checkpoint,
    save_checkpoint,
)
from konkyo_pipeline.models.pieces import parts
from konkyo_pipeline.progress import progress

logger = logging.getLogger(__name__)

_SECONDS_BETWEEN_CHECKPOINTS = 15
# A large model is saved less often, so that saving takes 2% of the time at most.
_WORK_FOR_A_SAVE = 50
_BATCHES_SORTED_TOGETHER = 40
_SMALLEST_BATCH, _FEWEST_BATCHES = 8, 20
_WARM_UP = 0.1


def plan(
    passes: Sequence[Sequence[int]], lengths: Sequence[int], most: int, seed: int
) -> list[list[int]]:
    """The batches for each pass over some rows in turn: shuffled, yet with little padding."""
    chance, batches = random.Random(seed), []
    for rows in passes:
        # Few rows get smaller batches, so that they still make enough steps.
        size = min(most, max(_SMALLEST_BATCH, len(rows) // _FEWEST_BATCHES))
        pools = parts(chance.sample(rows, len(rows)), size * _BATCHES_SORTED_TOGETHER)
        made = [
            batch
            for pool in pools
            for batch in like_lengths({row: lengths[row] for row in pool}, rows=size, padding=1)
        ]
        batches += chance.sample(made, len(made))
    return batches


def rate_factor(step: int, steps: int) -> float:
    """The share of the full rate: a straight rise over the first tenth, then a straight fall."""
    return min((step + 1) / (_WARM_UP * steps), (steps - step) / ((1 - _WARM_UP) * steps), 1.0)


def optimise(
    description: str,
    optimiser: torch.optim.Optimizer,
    steps: int,
    backward: Callable[[int], object],
    checkpoint: Path | None = None,
    *,
    leads: bool = True,
) -> None:
    """Take the steps that `checkpoint` lacks, each on the gradients that `backward(step)` leaves.

    If those depend on the step's number alone, resuming gives the same weights. Of several
    processes, only the one that `leads` saves and reports.
    """
    rates = [group["lr"] for group in optimiser.param_groups]
    first = restore_checkpoint(checkpoint, optimiser) if checkpoint else 0
    if first and leads:
        logger.info("Resuming after step %s of %s.", f"{first:,}", f"{steps:,}")
    save_at = time.monotonic() + _SECONDS_BETWEEN_CHECKPOINTS
    with progress(description, steps - first) if leads else nullcontext(lambda _: None) as advance:
        for step in range(first, steps):
            for group, rate in zip(optimiser.param_groups, rates, strict=True):
                group["lr"] = rate * rate_factor(step, steps)
            optimiser.zero_grad()
            backward(step)
            norm = torch.nn.utils.clip_grad_norm_(parameters_of(optimiser), 1.0, foreach=True)
            optimiser.step()
            advance(1)
            done, now = step + 1, time.monotonic()
            if leads and (now > save_at or done == steps):
                # Looking at the norm makes a GPU wait, so it is done only before a save.
                if not norm.isfinite():
                    raise KonkyoError(
                        f"Training diverged by step {done:,}. Give a --rate below {rates[-1]:g}."
                    )
                if checkpoint:
                    save_checkpoint(checkpoint, optimiser, done)
                pause = _WORK_FOR_A_SAVE * (time.monotonic() - now)
                save_at = now + max(_SECONDS_BETWEEN_CHECKPOINTS, pause)


def learn_batches(
    description: str,
    groups: list[dict[str, Any]],
    batches: Sequence[list[int]],
    loss: Callable[[list[int], float], Tensor],
    seed: int,
    checkpoint: Path | None = None,
) -> None:
    """Take a seeded AdamW step for each batch. `loss` gets it, and the share of the steps done."""

    def backward(step: int) -> None:
        torch.manual_seed(seed * len(batches) + step)
        loss(batches[step], step / len(batches)).backward()

    optimise(description, torch.optim.AdamW(groups, fused=True), len(batches), backward, checkpoint)


def padded(rows: Sequence[Sequence[float]], filler: float = 0) -> Tensor:
    width = max(map(len, rows))
    return torch.tensor([[*row, *[filler] * (width - len(row))] for row in rows])
