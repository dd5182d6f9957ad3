"""The paper's scores, in percent, and its significance test."""

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np
from numpy.typing import NDArray

from konkyo_pipeline.argumentation.units import LINK_TYPES, Unit

MEASURES = ("overall", "link", "link_type", "component_type")
_LINK_CLASSES = ("linked", "unlinked")
_RESAMPLES = 10_000


@dataclass(frozen=True)
class Scores:
    """Macro F1 for each task, and their mean."""

    overall: float
    link: float
    link_type: float
    component_type: float
    classes: dict[str, float]
    """The F1 of each class."""


def _types(*sets: Sequence[Unit]) -> list[str]:
    return sorted({c.type for units in sets for unit in units for c in unit.components})


def _counts(
    gold: Sequence[Unit], predicted: Sequence[Unit], types: list[str]
) -> NDArray[np.float64]:
    """[unit, class]: twice the true positives, and the gold plus the predicted items."""
    counts = np.zeros((len(gold), 4 + len(types), 2))
    for own, truth, guess in zip(counts, gold, predicted, strict=True):
        for true, found in zip(truth.components, guess.components, strict=True):
            others = len(truth.components) - 1
            linked = (true.head is not None) + (found.head is not None)
            both = true.head is not None and true.head == found.head
            own[0] += 2 * both, linked
            own[1] += 2 * (others - linked + both), 2 * others - linked
            labels = [(4 + types.index(true.type), 4 + types.index(found.type))]
            if true.link and found.link:
                labels.append((2 + LINK_TYPES.index(true.link), 2 + LINK_TYPES.index(found.link)))
            for right, given in labels:
                own[right] += 2 * (right == given), 1
                own[given, 1] += 1
    return counts


def _f1(totals: NDArray[np.float64]) -> NDArray[np.float64]:
    return 100 * totals[..., 0] / np.maximum(totals[..., 1], 1)


def _macro(f1: NDArray[np.float64]) -> NDArray[np.float64]:
    """The MEASURES, along the first axis."""
    tasks = np.stack([part.mean(-1) for part in np.split(f1, [2, 4], axis=-1)])
    return np.concatenate([tasks.mean(0, keepdims=True), tasks])


def score(gold: Sequence[Unit], predicted: Sequence[Unit]) -> Scores:
    """Score predictions over the gold components, with counts pooled over all units.

    Links are scored over all ordered pairs in a unit, never ROOT. A link's type is scored
    whether or not its head is right.
    """
    types = _types(gold, predicted)
    f1 = _f1(_counts(gold, predicted, types).sum(0))
    overall, link, link_type, component_type = _macro(f1).tolist()
    classes = dict(zip([*_LINK_CLASSES, *LINK_TYPES, *types], f1.tolist(), strict=True))
    return Scores(overall, link, link_type, component_type, classes)


def bootstrap(
    gold: Sequence[Unit], first: Sequence[Unit], second: Sequence[Unit]
) -> dict[str, float]:
    """Koehn's paired test: the share of resampled test sets where `first` is not the better."""
    types, random = _types(gold, first, second), np.random.default_rng(0)
    counts = np.stack([_counts(gold, predicted, types) for predicted in (first, second)], axis=1)
    evenly = np.full(len(gold), 1 / len(gold))
    draws = (random.multinomial(len(gold), evenly) for _ in range(_RESAMPLES))
    macro = _macro(_f1(np.stack([np.tensordot(draw, counts, 1) for draw in draws])))
    return dict(zip(MEASURES, (macro[..., 0] <= macro[..., 1]).mean(1).tolist(), strict=True))
