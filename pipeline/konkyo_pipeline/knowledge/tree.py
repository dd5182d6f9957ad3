"""Merges statements that entail each other, and nests the specific under the general."""

from collections import defaultdict
from collections.abc import Mapping, Sequence

from konkyo_pipeline.knowledge.judge import Judge, Pair, Verdict, bare
from konkyo_pipeline.knowledge.retrieval import Retriever
from konkyo_pipeline.knowledge.search import Node

Entailments = dict[Pair, Verdict]

_NEIGHBOURS = 8


def entailments(statements: Sequence[str], retriever: Retriever, judge: Judge) -> Entailments:
    """Which statements entail which, among those that are alike or that people have labelled."""
    likely = retriever.generalisations(statements, _NEIGHBOURS)
    pairs = [
        (text, statements[at]) for text, row in zip(statements, likely, strict=True) for at in row
    ]
    spelled = {bare(text): text for text in statements}
    for general in statements:
        labelled = judge.labels(general).keys() & spelled.keys() - {bare(general)}
        pairs += [(spelled[premise], general) for premise in sorted(labelled)]
    found = _holding(pairs, judge)
    return found | _holding([(general, specific) for specific, general in found], judge)


def _holding(pairs: Sequence[Pair], judge: Judge) -> Entailments:
    return {
        pair: verdict for pair, verdict in zip(pairs, judge(pairs), strict=True) if verdict.holds
    }


def merge(statements: Sequence[str], found: Entailments, judge: Judge) -> list[Node]:
    """Join statements, the surest pairs first, only where every two entail each other.

    So A and C stay apart, however like B each of them is. The order of `statements` is kept.
    """
    place = {text: at for at, text in enumerate(statements)}
    sureness = {
        (first, second): (there.by_people + back.by_people, min(there.score, back.score))
        for (first, second), there in found.items()
        if place[first] < place[second] and (back := found.get((second, first)))
    }
    sets = {text: [text] for text in statements}
    for first, second in sorted(sureness, key=sureness.__getitem__, reverse=True):
        if sets[first] is sets[second]:
            continue
        across = [(one, other) for one in sets[first] for other in sets[second]]
        verdicts = judge(across + [(other, one) for one, other in across])
        if all(verdict.holds for verdict in verdicts):
            joined = sorted(sets[first] + sets[second], key=place.__getitem__)
            sets |= dict.fromkeys(joined, joined)
    return [Node(wordings) for text, wordings in sets.items() if wordings[0] == text]


def nest(counts: Mapping[Node, int], found: Entailments, judge: Judge) -> None:
    """Give each node as parent the narrowest statement that it entails.

    Unless people said so, a parent has at least its child's count, and the child must entail
    every statement above it too, so that a branch cannot drift in meaning.
    """
    node_of = {text: node for node in counts for text in node.wordings}
    generals: dict[Node, dict[Node, bool]] = defaultdict(dict)
    for (specific, general), verdict in found.items():
        child, parent = node_of.get(specific), node_of.get(general)
        if child and parent and child is not parent:
            generals[child][parent] = generals[child].get(parent, False) or verdict.by_people

    def fits(child: Node, parent: Node) -> bool:
        above = parent.lineage
        pairs = [(child.text, node.text) for node in above]
        return (
            counts[parent] >= counts[child]
            and child not in above
            and not any(_denied(child, node, judge) for node in above)
            and all(verdict.holds for verdict in judge(pairs))
        )

    for child, parents in generals.items():
        decided = [node for node in parents if parents[node] and child not in node.lineage]
        child.parent = min(decided, key=counts.__getitem__, default=None)
    # From the top down, so that a parent's own place is settled. Of equals, the earlier leads.
    for child in sorted(counts, key=counts.__getitem__)[::-1]:
        fitting = (
            node for node in sorted(generals[child], key=counts.__getitem__) if fits(child, node)
        )
        child.parent = child.parent or next(fitting, None)


def _denied(specific: Node, general: Node, judge: Judge) -> bool:
    """Whether people said of any two of their wordings that the one does not entail the other."""
    labels = (
        judge.labels(text).get(bare(premise))
        for text in general.wordings
        for premise in specific.wordings
    )
    return any(label and not label[0] for label in labels)
