"""The training loop. A step depends on the seed and its number alone, so a run can resume."""

import logging
import time
from collections.abc import Callable, Sequence
from contextlib import nullcontext
from dataclasses import dataclass
from pathlib import Path
from typing import Any

import torch
from torch.nn.functional import cross_entropy
from torch.nn.parallel import DistributedDataParallel

from konkyo_corpus.errors import KonkyoError
from konkyo_pipeline.models.checkpoint import restore_checkpoint, save_checkpoint
from konkyo_pipeline.models.loop import rate_factor
from konkyo_pipeline.pretraining.examples import NO_ANSWER, Example, Examples
from konkyo_pipeline.pretraining.model import Learner
from konkyo_pipeline.pretraining.team import Team
from konkyo_pipeline.progress import progress

logger = logging.getLogger(__name__)

_MOST_HINTED_STEPS = 2_000
_REPORTS = 10
_SECONDS_BETWEEN_CHECKPOINTS = 15
_WORK_FOR_A_SAVE = 50


@dataclass(frozen=True)
class Plan:
    steps: int
    batch: int
    rate: float
    window: int
    seed: int
    from_scratch: bool

    def hint(self, step: int) -> float:
        """How much a true pair's passages are made to overlap: much at first, and soon not at all.

        Neither passage alone says whether they follow on, so a new model gets no gradient towards
        comparing them until some comparison is obvious.
        """
        return self.from_scratch * max(0, 1 - step / min(0.4 * self.steps, _MOST_HINTED_STEPS))


def train(
    learner: Learner,
    examples: Examples,
    plan: Plan,
    team: Team,
    checkpoint: Path,
    report: Callable[[int], None],
) -> None:
    """Train from `checkpoint`, if there is one. The leader calls `report` at each tenth."""
    learner.to(team.device).train()
    groups: list[dict[str, Any]] = [
        {"params": [weight for weight in learner.parameters() if weight.ndim > 1]},
        {
            "params": [weight for weight in learner.parameters() if weight.ndim <= 1],
            "weight_decay": 0,
        },
    ]
    optimiser = torch.optim.AdamW(
        groups, betas=(0.9, 0.98), eps=1e-6, weight_decay=0.01, fused=True
    )
    first = restore_checkpoint(checkpoint, optimiser)
    if first and team.leads:
        logger.info("Resuming after step %s of %s.", f"{first:,}", f"{plan.steps:,}")
    shared = DistributedDataParallel(learner) if team.launched else None
    save_at = time.monotonic() + _SECONDS_BETWEEN_CHECKPOINTS
    bar = (
        progress("Pre-training", plan.steps - first) if team.leads else nullcontext(lambda _: None)
    )
    with bar as advance:
        for step in range(first, plan.steps):
            numbers = range(step * plan.batch + team.rank, (step + 1) * plan.batch, team.size)
            drawn = examples.draw(plan.seed, numbers, plan.hint(step))
            torch.manual_seed(plan.seed * plan.steps * plan.batch + numbers[0])
            optimiser.zero_grad()
            _accumulate_gradients(learner, shared, drawn, team)
            norm = torch.nn.utils.clip_grad_norm_(learner.parameters(), 1.0)
            for group in optimiser.param_groups:
                group["lr"] = plan.rate * rate_factor(step, plan.steps)
            optimiser.step()
            advance(1)
            if not team.leads:
                continue
            done, now = step + 1, time.monotonic()
            if now > save_at or done == plan.steps:
                # Looking at the norm makes a GPU wait, so it is done only before a save.
                if not norm.isfinite():
                    raise KonkyoError(
                        f"Training diverged by step {done:,}. Give a --rate below {plan.rate:g}."
                    )
                save_checkpoint(checkpoint, optimiser, done)
                # A large model is saved less often, so that saving takes 2% of the time at most.
                pause = _WORK_FOR_A_SAVE * (time.monotonic() - now)
                save_at = now + max(_SECONDS_BETWEEN_CHECKPOINTS, pause)
            if done % max(100, plan.steps // _REPORTS) == 0 and done < plan.steps:
                report(done)


def _accumulate_gradients(
    learner: Learner,
    shared: DistributedDataParallel | None,
    examples: Sequence[Example],
    team: Team,
) -> None:
    """The gradient of the two mean losses over the whole team's examples, however they are cut."""
    tokens, relations = team.total(
        [
            sum(int((example.answers != NO_ANSWER).sum()) for example in examples),
            sum(example.relation != NO_ANSWER for example in examples),
        ]
    )
    half = team.device.type == "cuda" and torch.cuda.is_bf16_supported(including_emulation=False)
    batches = list(learner.batches(examples))
    for batch in batches:
        with shared.no_sync() if shared and batch is not batches[-1] else nullcontext():
            with torch.autocast(team.device.type, torch.bfloat16, enabled=half):
                token_logits, relation_logits = (shared or learner)(batch)
                loss = cross_entropy(token_logits, batch.answers, reduction="sum") / max(tokens, 1)
                if relation_logits is not None:
                    summed = cross_entropy(relation_logits, batch.relations, reduction="sum")
                    loss = loss + summed / max(relations, 1)
            # The processes' gradients are averaged, and these losses are meant to be summed.
            (loss * team.size).backward()
