"""Finds each statement's supporters, widening the search for as long as it keeps finding them."""

from collections import defaultdict
from collections.abc import Iterable, Mapping, Sequence
from dataclasses import dataclass, field, replace

from konkyo_corpus.japanese.marks import without_stop
from konkyo_pipeline.knowledge.judge import Judge, Support
from konkyo_pipeline.knowledge.pool import Pool
from konkyo_pipeline.knowledge.retrieval import Query, Retriever

_SMALLEST_ROUND = 16
_GROWTH = 0.25
_STATEMENTS_IN_A_ROUND = 32
_SHARE_FOR_SEARCHING = 0.85
_RULED_OUT = Support(holds=False, score=0.0)


@dataclass(eq=False)
class Node:
    """A statement, and the verdict on each row of the pool that was tried against it."""

    wordings: list[str]
    """Sentences that entail each other. The first stands for all."""
    required: frozenset[str] = frozenset()
    """Words that a supporter must have, unless people say otherwise."""
    verdicts: dict[int, Support] = field(default_factory=dict)
    parent: "Node | None" = None
    complete: bool = True
    """False if the budget ran out while its search was still finding supporters."""

    @property
    def text(self) -> str:
        return self.wordings[0]

    @property
    def supporters(self) -> list[int]:
        return [row for row, verdict in self.verdicts.items() if verdict.holds]

    @property
    def lineage(self) -> list["Node"]:
        """Itself, its parent, and so on up."""
        nodes = [self]
        while parent := nodes[-1].parent:
            nodes.append(parent)
        return nodes


class Search:
    def __init__(self, pool: Pool, retriever: Retriever, judge: Judge, budget: int) -> None:
        """`budget` is about how many pairs may be judged, rewordings counting once."""
        self._budget = budget
        self._judged: set[tuple[Node, frozenset[str]]] = set()
        self._pool = pool
        self._retriever = retriever
        self._judge = judge
        self._rows_of: dict[str, list[int]] = defaultdict(list)
        for row, text in enumerate(pool.texts):
            self._rows_of[without_stop(text)].append(row)

    def count(self, node: Node) -> int:
        """How often the reviews hold a sentence that supports it."""
        return int(self._pool.counts[node.supporters].sum())

    def find_supporters(self, nodes: Sequence[Node], min_hit_rate: float) -> None:
        """Try sentences in rounds, until fewer than `min_hit_rate` of a round's are supporters.

        No depth is fixed: a broad statement goes on through thousands, and a narrow one stops
        after a few dozen. Those that gain the most mentions for a pair go first, so that if the
        budget runs out, what is missed is the thinnest part of any statement's support.
        """
        self._try({node: self._rows([*node.wordings, *self._labels(node)]) for node in nodes})
        gains = self._round(nodes, min_hit_rate)
        while gains and len(self._judged) < _SHARE_FOR_SEARCHING * self._budget:
            best = sorted(gains, key=gains.__getitem__, reverse=True)[:_STATEMENTS_IN_A_ROUND]
            gains = {node: gain for node, gain in gains.items() if node not in best}
            gains |= self._round(best, min_hit_rate)
        for node in gains:
            node.complete = False

    def hand_up(self, nodes: Sequence[Node]) -> None:
        """Try each statement's supporters against the statements above it too."""
        wanted: dict[Node, set[int]] = defaultdict(set)
        for node in nodes:
            for above in node.lineage[1:]:
                wanted[above].update(node.supporters)
        for node in sorted(wanted, key=self.count, reverse=True):
            if len(self._judged) < self._budget:
                self._try({node: wanted[node]})
            elif wanted[node] - node.verdicts.keys():
                node.complete = False

    def _round(self, nodes: Sequence[Node], min_hit_rate: float) -> dict[Node, float]:
        """Try more rows. Gives the mentions gained for a pair, by each node that should go on."""
        rounds = dict(zip(nodes, self._retriever.next_rows(list(map(_query, nodes))), strict=True))
        self._try(rounds)
        gains = {}
        for node, rows in rounds.items():
            hits = [row for row in rows if node.verdicts[row].holds]
            if rows and len(hits) >= min_hit_rate * len(rows):
                gains[node] = float(self._pool.counts[hits].sum()) / len(rows)
        return gains

    def _try(self, wanted: Mapping[Node, Iterable[int]]) -> None:
        new = {node: sorted(set(rows) - node.verdicts.keys()) for node, rows in wanted.items()}
        texts = self._pool.texts
        asked = [
            (node, row)
            for node, rows in new.items()
            for row in rows
            if node.required <= self._pool.wordings[row].words
        ]
        self._judged.update((node, self._pool.wordings[row].words) for node, row in asked)
        given = self._judge([(texts[row], node.text) for node, row in asked])
        verdicts = dict(zip(asked, given, strict=True))
        for node, rows in new.items():
            labels = self._labels(node)
            for row in rows:
                verdict = verdicts.get((node, row), _RULED_OUT)
                if label := labels.get(without_stop(texts[row])):
                    verdict = replace(verdict, holds=label[0], settled_by=label[1])
                node.verdicts[row] = verdict

    def _labels(self, node: Node) -> dict[str, tuple[bool, str]]:
        """What people decided about any of its wordings, the first wording's outranking."""
        labels = map(self._judge.labels, reversed(node.wordings))
        return {premise: label for each in labels for premise, label in each.items()}

    def _rows(self, texts: Iterable[str]) -> list[int]:
        return [row for text in texts for row in self._rows_of.get(without_stop(text), ())]


def _query(node: Node) -> Query:
    seen = {
        row: float(verdict.holds) if verdict.by_people else verdict.score
        for row, verdict in node.verdicts.items()
    }
    return Query(node.text, seen, max(_SMALLEST_ROUND, int(_GROWTH * len(seen))))
