"""Merges statements that entail each other, and nests the specific under the general."""

from collections import defaultdict
from collections.abc import Collection, Mapping, Sequence
from itertools import permutations, product

from konkyo_corpus.japanese.marks import without_stop
from konkyo_pipeline.knowledge.judge import Judge, Pair, Support
from konkyo_pipeline.knowledge.retrieval import Retriever
from konkyo_pipeline.knowledge.search import Node
from konkyo_pipeline.knowledge.wording import wordings

_NEIGHBOURS = 8
_PROBABLE = 0.5
_COST_OF_A_FRILL = 0.02
_WORTH_OF_A_VERDICT = 0.1


class Hierarchy:
    """Which of some statements entail which, among those that are alike or that people labelled."""

    def __init__(self, statements: Sequence[str], retriever: Retriever, judge: Judge) -> None:
        self._judge = judge
        self._wordings = dict(zip(statements, wordings(statements), strict=True))
        self._overlooked: dict[str, frozenset[str]] = defaultdict(frozenset)
        likely = zip(statements, retriever.generalisations(statements, _NEIGHBOURS), strict=True)
        pairs = [(text, statements[at]) for text, others in likely for at in others]
        spelled = {without_stop(text): text for text in statements}
        for general in statements:
            labelled = (judge.labels(general).keys() & spelled.keys()) - {without_stop(general)}
            pairs += [(spelled[premise], general) for premise in sorted(labelled)]
        self._found = self._holding(pairs)
        self._found |= self._holding([(general, specific) for specific, general in self._found])

    def merge(self, own: Collection[str]) -> list[Node]:
        """Join statements, the surest pairs first, only where every two entail each other.

        So A and C stay apart, however like B each of them is.
        """
        place = {text: at for at, text in enumerate(self._wordings)}
        sureness = {
            (first, second): (there.by_people + back.by_people, min(there.score, back.score))
            for (first, second), there in self._found.items()
            if place[first] < place[second] and (back := self._found.get((second, first)))
        }
        sets = {text: [text] for text in place}
        for first, second in sorted(sureness, key=sureness.__getitem__, reverse=True):
            if sets[first] is not sets[second]:
                across = [*product(sets[first], sets[second]), *product(sets[second], sets[first])]
                if len(holding := self._holding(across)) == len(across):
                    self._found |= holding
                    joined = sorted(sets[first] + sets[second], key=place.__getitem__)
                    sets |= dict.fromkeys(joined, joined)
        merged = (self._headed(texts, own) for text, texts in sets.items() if texts[0] == text)
        return [
            Node(texts, self._overlooked[texts[0]] if len(texts) == 1 else frozenset())
            for texts in merged
        ]

    def nest(self, counts: Mapping[Node, int], share: float) -> None:
        """Give each node a parent: of those that it entails, the nearest in words, the narrowest.

        Unless people said so, a parent has at least `share` of its child's count, and the child
        probably entails every statement above it too, so that a branch cannot drift in meaning.
        """
        node_of = {text: node for node in counts for text in node.wordings}
        generals: dict[Node, dict[Node, bool]] = defaultdict(dict)
        for (specific, general), verdict in self._found.items():
            child, parent = node_of.get(specific), node_of.get(general)
            if child and parent and child is not parent:
                generals[child][parent] = generals[child].get(parent, False) or verdict.by_people

        def nearest_first(child: Node) -> list[Node]:
            words = self._wordings[child.text].words
            return sorted(
                generals[child],
                key=lambda node: (len(self._wordings[node.text].words - words), counts[node]),
            )

        for child in counts:
            child.parent = None
        for child in counts:
            decided = (node for node in nearest_first(child) if generals[child][node])
            child.parent = next((node for node in decided if child not in node.lineage), None)
        # From the top down, so that a parent's own place is settled. Of equals, the earlier leads.
        for child in sorted(counts, key=counts.__getitem__)[::-1]:
            larger = (
                node for node in nearest_first(child) if counts[node] >= share * counts[child]
            )
            child.parent = child.parent or next((n for n in larger if self._fits(child, n)), None)

    def _holding(self, pairs: Sequence[Pair]) -> dict[Pair, Support]:
        """The pairs that hold. The model may not let 朝食が良い entail 朝食のパンが良い.

        Where it would, it has overlooked パン, which that statement's supporters must then have.
        """
        holding = {}
        for (premise, hypothesis), verdict in zip(pairs, self._judge(pairs), strict=True):
            said, claimed = self._wordings[premise].words, self._wordings[hypothesis].words
            if verdict.holds and said < claimed and not verdict.by_people:
                self._overlooked[hypothesis] |= claimed - said
            elif verdict.holds:
                holding[premise, hypothesis] = verdict
        return holding

    def _headed(self, texts: list[str], own: Collection[str]) -> list[str]:
        """Put first the user's wording, else the plain one that the others entail most surely.

        That is the most general (良い rather than 親切), and so is true of all its supporters.
        """
        merit = {
            text: _WORTH_OF_A_VERDICT * ("良い" in self._wordings[text].words)
            - _COST_OF_A_FRILL * self._wordings[text].frills
            for text in texts
        }
        for other, text in permutations(texts, 2):
            merit[text] += self._found[other, text].score / (len(texts) - 1)
        head = texts[0] if texts[0] in own else max(texts, key=merit.__getitem__)
        return [head, *(text for text in texts if text != head)]

    def _fits(self, child: Node, parent: Node) -> bool:
        above = parent.lineage
        labels = (
            self._judge.labels(general).get(without_stop(specific))
            for node in above
            for specific, general in product(child.wordings, node.wordings)
        )
        verdicts = self._judge([(child.text, node.text) for node in above])
        return (
            child not in above
            and all(label[0] for label in labels if label)
            and all(verdict.holds or verdict.score >= _PROBABLE for verdict in verdicts)
        )
