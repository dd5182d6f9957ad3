"""From a unit's scores to its tree and labels."""

from dataclasses import dataclass, replace

import networkx
import numpy as np
from numpy.typing import NDArray

from konkyo_pipeline.argumentation.schema import Schema
from konkyo_pipeline.argumentation.units import ATTACK, SUPPORT, Unit, find_cycle

Floats = NDArray[np.float64]
_OUTSIDE = -1
_MOST_UNDER_ONE_ROOT = 30
"""A longer text is no microtext, whatever the model learned from: it may make several claims."""


@dataclass(frozen=True)
class Beliefs:
    """Logits for one unit."""

    heads: Floats
    """[source, head]. The diagonal stands for ROOT."""
    types: Floats
    links: Floats
    """[source, head, link type]."""


def best_tree(scores: Floats, single_root: bool = False) -> list[int | None]:
    """The heads with the highest sum of `scores[source, head]`, by Chu-Liu/Edmonds.

    `scores[i, i]` is for ROOT, which the result gives as None.
    """
    heads = [None if head == i else int(head) for i, head in enumerate(scores.argmax(1))]
    # networkx is slow on dense graphs, so it gets only the components that have been in a cycle
    # together. Groups solved apart score no less than the best tree; once they form one, it is.
    groups = [{i} for i in range(len(scores))]
    while cycle := find_cycle(heads):
        group = set().union(*(groups[i] for i in cycle))
        for source, head in _best_heads(scores, sorted(group)).items():
            heads[source], groups[source] = head, group
    if single_root and heads.count(None) > 1:
        # With this toll on links to ROOT, a second one can never pay.
        toll = np.eye(len(scores)) * (len(scores) * np.ptp(scores) + 1)
        return list(_best_heads(scores - toll, list(range(len(scores)))).values())
    return heads


def _best_heads(scores: Floats, group: list[int]) -> dict[int, int | None]:
    """The best heads that leave no cycle within `group`."""
    graph, exits = networkx.DiGraph(), {}
    for source in group:
        row, outside = scores[source], scores[source].copy()
        outside[[other for other in group if other != source]] = -np.inf
        best = exits[source] = int(outside.argmax())
        graph.add_edge(_OUTSIDE, source, weight=row[best])
        graph.add_weighted_edges_from((h, source, row[h]) for h in group if row[h] > row[best])
    chosen = {source: head for head, source in networkx.maximum_spanning_arborescence(graph).edges}
    heads = ((i, exits[i] if chosen[i] == _OUTSIDE else chosen[i]) for i in group)
    return {source: None if head == source else head for source, head in heads}


def decode(unit: Unit, beliefs: Beliefs, schema: Schema, tree_first: bool) -> Unit:
    """Label a unit's components. Each gets a link type, as scoring needs.

    If `tree_first`, a type must suit its place in the tree: no premise hangs from ROOT unless
    one did in training.
    """
    single_root = schema.single_root and len(unit.components) <= _MOST_UNDER_ONE_ROOT
    components = []
    for index, head in enumerate(best_tree(beliefs.heads, single_root)):
        suited = schema.root_types if head is None else schema.child_types
        types = dict(zip(schema.types, beliefs.types[index], strict=True))
        kind = max(suited if tree_first and suited else types, key=types.__getitem__)
        support, attack = beliefs.links[index, index if head is None else head]
        # Macro F1 weighs the rare attacks like supports, so half of their handicap is made up.
        link = ATTACK if attack - support > np.log(schema.attack_odds) / 2 else SUPPORT
        components.append(replace(unit.components[index], type=kind, head=head, link=link))
    return replace(unit, components=tuple(components))
