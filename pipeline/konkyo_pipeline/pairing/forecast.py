"""Forecasts a round's share of entailments, and chooses its ranks so that both labels are common.

The paper chose its ranks by trial (footnote 13). Here a model scores a sample, and a regression
on rank, similarity and support extends that to all the pairs. Only whole ranks are then taken or
left: picking pairs by their own scores would hand the model's blind spots to the corpus.
"""

from collections.abc import Callable, Iterable, Iterator, Sequence
from dataclasses import dataclass
from math import ceil

import numpy as np
from numpy.typing import NDArray
from scipy.sparse import csr_array
from scipy.special import expit

from konkyo_corpus.linear import fit
from konkyo_pipeline.pairing.neighbours import Neighbourhood, lot

DEEPEST_RANK = 300
MOST_PREMISES = 25
"""For one hypothesis."""
TARGET_SHARE = 0.41
"""Between the even share that the paper sought, and the 39% of entailments that it got."""

_FEWEST_PREMISES = 5
_FEWEST_HYPOTHESES = 5
_PROBES = 500
_FORECAST_SAMPLE = 400
# Some pairs go to the expert, and count toward no quota.
SPARE = 1.1

Chances = NDArray[np.float64]
Estimate = Callable[[Sequence[tuple[str, str]]], Chances]
"""For each premise and hypothesis, the chance that people call it an entailment."""


@dataclass(frozen=True)
class Plan:
    hypotheses: int
    """How many of the best supported."""
    ranks: tuple[int, ...]
    share: float

    @property
    def pairs(self) -> int:
        return self.hypotheses * len(self.ranks)


def expected_share(estimate: Estimate, shuffled: Sequence[tuple[str, str]]) -> float:
    return round(float(estimate(shuffled[:_FORECAST_SAMPLE]).mean()), 3)


def plan_round(
    around: Neighbourhood, estimate: Estimate, choose: Callable[[Chances], Plan], seed: int
) -> Plan:
    """Score pairs of all ranks to find a plan, then pairs of that plan to make it exact."""
    depth = len(around.ranks)
    # Near ranks come as often as far ones on a log scale.
    cells = {
        (row, int((depth + 1) ** chance) - 1)
        for row, chance in _probes(len(around.hypotheses), seed)
    }
    draft = choose(_fitted_chances(around, estimate, cells))
    cells |= {
        (row, draft.ranks[int(len(draft.ranks) * chance)] - 1)
        for row, chance in _probes(draft.hypotheses, seed)
    }
    return choose(_fitted_chances(around, estimate, cells))


def _probes(hypotheses: int, seed: int) -> Iterator[tuple[int, float]]:
    """Each hypothesis in turn, with a random number from 0 to 1."""
    for number in range(_PROBES):
        yield number * hypotheses // _PROBES, int.from_bytes(lot(seed, number)[:4]) / 2**32


def _fitted_chances(
    around: Neighbourhood, estimate: Estimate, cells: Iterable[tuple[int, int]]
) -> Chances:
    """A chance of entailment for every hypothesis and rank, from the scores of a few cells."""
    support = np.log([[hypothesis.support] for hypothesis in around.hypotheses])
    rank, similarity = np.log([around.ranks]), around.similarities
    terms = np.broadcast_arrays(rank, rank**2, support, rank * support, similarity)
    standard = [(term - term.mean()) / (term.std() or 1) for term in terms]
    features = np.stack([np.ones_like(similarity), *standard], axis=-1)
    rows, columns = np.array(sorted(cells)).T
    scores = estimate([around.pair(*cell).sentences for cell in zip(rows, columns, strict=True)])
    return np.asarray(expit(features @ fit(csr_array(features[rows, columns]), scores)))


def choose_plan(chances: Chances, wanted: int, fewest: int, all_hypotheses: bool) -> Plan:
    """The plan with the most pairs, up to `wanted`, among those with enough entailments.

    Where none of `fewest` pairs or more has enough, it is the one that comes nearest.
    """
    available, depth = chances.shape
    means = chances.cumsum(axis=0) / np.arange(1, available + 1)[:, None]
    plans = [
        Plan(count, tuple(range(1, premises + 1)), means[count - 1, :premises].mean())
        for count in range(
            available if all_hypotheses else min(available, _FEWEST_HYPOTHESES), available + 1
        )
        for premises in range(1, min(depth, _premises_needed(wanted, count)) + 1)
    ]
    fewest = min(fewest, max(plan.pairs for plan in plans))
    plans = [plan for plan in plans if plan.pairs >= fewest]
    if not (balanced := [plan for plan in plans if plan.share >= TARGET_SHARE]):
        return max(plans, key=lambda plan: plan.share)
    best = max(balanced, key=lambda plan: (min(plan.pairs, SPARE * wanted), plan.hypotheses))
    # With entailments to spare, the ranks spread out, so that each hypothesis gets both labels.
    by_rank, premises = means[best.hypotheses - 1], len(best.ranks)
    spans = [(0, last) for last in range(premises - 1, depth)]
    spans += [(first, depth - 1) for first in range(depth - premises + 1)]
    columns = (np.linspace(*span, premises, dtype=int) for span in spans)
    return min(
        (Plan(best.hypotheses, tuple((at + 1).tolist()), by_rank[at].mean()) for at in columns),
        key=lambda plan: abs(plan.share - TARGET_SHARE),
    )


def _premises_needed(wanted: int, hypotheses: int) -> int:
    return min(MOST_PREMISES, max(_FEWEST_PREMISES, ceil(SPARE * wanted / hypotheses)))
