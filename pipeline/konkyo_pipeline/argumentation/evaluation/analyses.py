"""The paper's error analyses: how often a component's head is right, by group."""

from collections import defaultdict
from collections.abc import Sequence
from dataclasses import dataclass

from konkyo_pipeline.argumentation.connectives import connective_wordings
from konkyo_pipeline.argumentation.units import BODY, Unit, depth

_DEEPEST = 3


@dataclass(frozen=True)
class Accuracy:
    components: int
    accuracy: float
    """The percentage with the right head, ROOT included."""


def head_accuracy(
    gold: Sequence[Unit], predicted: Sequence[Unit]
) -> dict[str, dict[str, Accuracy]]:
    """By `connective` (the paper's table 4), `depth` (figure 4) and `paragraph_type` (table 5)."""
    groups: dict[str, dict[str, list[bool]]] = defaultdict(lambda: defaultdict(list))
    for truth, guess in zip(gold, predicted, strict=True):
        for index, wording in enumerate(connective_wordings(truth)):
            right = truth.components[index].head == guess.components[index].head
            steps = depth(truth.components, index)
            groups["connective"]["with" if wording else "without"].append(right)
            groups["depth"][f"{_DEEPEST}+" if steps >= _DEEPEST else str(steps)].append(right)
            groups["paragraph_type"][_shape(truth)].append(right)
    return {
        name: {
            group: Accuracy(len(rights), 100 * sum(rights) / len(rights))
            for group, rights in sorted(analysis.items())
        }
        for name, analysis in groups.items()
    }


def _shape(unit: Unit) -> str:
    if unit.paragraph_type != BODY:
        return "introduction or conclusion"
    return "body, claim first" if unit.components[0].head is None else "body, claim later"
