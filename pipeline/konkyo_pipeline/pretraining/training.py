"""Pre-training's steps. Each depends on the seed and its number alone, so a run can resume."""

from collections.abc import Callable, Sequence
from contextlib import nullcontext
from dataclasses import dataclass
from pathlib import Path
from typing import Any

import torch
from torch.nn.functional import cross_entropy
from torch.nn.parallel import DistributedDataParallel

from konkyo_pipeline.models.training.loop import optimise
from konkyo_pipeline.pretraining.distributed import ProcessGroup
from konkyo_pipeline.pretraining.examples import NO_ANSWER, Example, Examples
from konkyo_pipeline.pretraining.model import Learner

_MOST_HINTED_STEPS = 2_000
_REPORTS = 10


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
    group: ProcessGroup,
    checkpoint: Path,
    report: Callable[[int], None],
) -> None:
    """Train from `checkpoint`, if there is one. The leader calls `report` at each tenth."""
    learner.to(group.device).train()
    groups: list[dict[str, Any]] = [
        {"params": [weight for weight in learner.parameters() if weight.ndim > 1]},
        {
            "params": [weight for weight in learner.parameters() if weight.ndim <= 1],
            "weight_decay": 0,
        },
    ]
    optimiser = torch.optim.AdamW(
        groups, plan.rate, betas=(0.9, 0.98), eps=1e-6, weight_decay=0.01, fused=True
    )
    shared = DistributedDataParallel(learner) if group.launched else None

    def backward(step: int) -> None:
        if group.leads and step and step % max(100, plan.steps // _REPORTS) == 0:
            report(step)
        numbers = range(step * plan.batch + group.rank, (step + 1) * plan.batch, group.size)
        drawn = examples.draw(plan.seed, numbers, plan.hint(step))
        torch.manual_seed(plan.seed * plan.steps * plan.batch + numbers[0])
        _accumulate_gradients(learner, shared, drawn, group)

    optimise("Pre-training", optimiser, plan.steps, backward, checkpoint, leads=group.leads)


def _accumulate_gradients(
    learner: Learner,
    shared: DistributedDataParallel | None,
    examples: Sequence[Example],
    group: ProcessGroup,
) -> None:
    """The gradient of the two mean losses over the whole group's examples, however they are cut."""
    tokens, relations = group.total(
        [
            sum(int((example.answers != NO_ANSWER).sum()) for example in examples),
            sum(example.relation != NO_ANSWER for example in examples),
        ]
    )
    half = group.device.type == "cuda" and torch.cuda.is_bf16_supported(including_emulation=False)
    batches = list(learner.batches(examples))
    for batch in batches:
        with shared.no_sync() if shared and batch is not batches[-1] else nullcontext():
            with torch.autocast(group.device.type, torch.bfloat16, enabled=half):
                token_logits, relation_logits = (shared or learner)(batch)
                loss = cross_entropy(token_logits, batch.answers, reduction="sum") / max(tokens, 1)
                if relation_logits is not None:
                    summed = cross_entropy(relation_logits, batch.relations, reduction="sum")
                    loss = loss + summed / max(relations, 1)
            # The processes' gradients are averaged, and these losses are meant to be summed.
            (loss * group.size).backward()
