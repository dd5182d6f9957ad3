"""Both accuracies on held-out reviews, each beside what a model that knows nothing would get."""

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np
import torch

from konkyo_pipeline.pretraining.examples import NO_ANSWER, Example
from konkyo_pipeline.pretraining.model import Learner


@dataclass(frozen=True)
class Accuracies:
    """Percentages. `next_sentence` is None where the model or the reviews do not allow it."""

    masked_token: float
    next_sentence: float | None

    def __str__(self) -> str:
        rest = "" if self.next_sentence is None else f", next sentence {self.next_sentence:.1f}%"
        return f"masked token {self.masked_token:.1f}%{rest}"


@torch.no_grad()
def score(learner: Learner, examples: Sequence[Example]) -> Accuracies:
    tokens, relations = [], []
    learner.eval()
    for batch in learner.batches(examples):
        token_logits, relation_logits = learner(batch)
        tokens += (token_logits.argmax(1) == batch.answers).tolist()
        if relation_logits is not None:
            right = relation_logits.argmax(1) == batch.relations
            relations += right[batch.relations != NO_ANSWER].tolist()
    learner.train()
    return Accuracies(_percent(tokens), _percent(relations) if relations else None)


def baselines(examples: Sequence[Example], mask_id: int, commonest_id: int) -> Accuracies:
    """The accuracies of two trivial rules.

    One answers the commonest token for a mask and copies any other; one always answers the more
    frequent relation.
    """
    ids = np.concatenate([example.ids for example in examples])
    answers = np.concatenate([example.answers for example in examples])
    right = np.where(ids == mask_id, commonest_id, ids) == answers
    relations = [example.relation for example in examples if example.relation != NO_ANSWER]
    return Accuracies(
        _percent(right[answers != NO_ANSWER].tolist()),
        max(_percent(relations), 100 - _percent(relations)) if relations else None,
    )


def _percent(outcomes: Sequence[int]) -> float:
    return round(100 * sum(outcomes) / len(outcomes), 2)
