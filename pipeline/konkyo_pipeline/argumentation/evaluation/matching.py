"""End-to-end scores, where the components too are predicted."""

from collections import Counter
from collections.abc import Iterator, Sequence

from konkyo_pipeline.argumentation.units import Component, Unit

_LEVELS = {"exact": 1.0, "half": 0.5}
_KINDS = ("span", "component", "relation")


def end_to_end(gold: Sequence[Unit], predicted: Sequence[Unit]) -> dict[str, dict[str, float]]:
    """Micro F1 in percent, with spans that are exact or share over half of the longer one.

    A `component` needs its span and type. A `relation` is a link between two components, and
    needs both spans and the link type.
    """
    results = {}
    for level, share in _LEVELS.items():
        hits, items = Counter[str](), Counter[str]()
        for truth, guess in zip(gold, predicted, strict=True):
            for component in (*truth.components, *guess.components):
                items.update(_KINDS[: 2 + (component.head is not None)])
            match = dict(_matches(truth.components, guess.components, share))
            for i, j in match.items():
                true, found = truth.components[i], guess.components[j]
                hits["span"] += 1
                hits["component"] += true.type == found.type
                if true.head in match and match[true.head] == found.head:
                    hits["relation"] += true.link == found.link
        results[level] = {kind: 200 * hits[kind] / max(items[kind], 1) for kind in _KINDS}
    return results


def _matches(
    gold: Sequence[Component], predicted: Sequence[Component], share: float
) -> Iterator[tuple[int, int]]:
    """Components never overlap, so each has one match at most."""
    for i, true in enumerate(gold):
        for j, found in enumerate(predicted):
            shared = min(true.end, found.end) - max(true.start, found.start)
            longer = max(true.end - true.start, found.end - found.start)
            if shared == longer or shared > share * longer:
                yield i, j
