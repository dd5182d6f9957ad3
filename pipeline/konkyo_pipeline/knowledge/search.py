"""Finds each statement's supporters, widening the search for as long as it keeps finding them."""

from collections import defaultdict
from collections.abc import Iterable, Mapping, Sequence
from dataclasses import dataclass, field, replace

from konkyo_pipeline.knowledge.judge import Judge, Verdict, bare
from konkyo_pipeline.knowledge.pool import Pool
from konkyo_pipeline.knowledge.retrieval import Query, Retriever

_SMALLEST_ROUND = 16
_GROWTH = 0.25
_RULED_OUT = Verdict(holds=False, score=0.0)


@dataclass(eq=False)
class Node:
    """A statement, and the verdict on each row of the pool that was tried against it."""

    wordings: list[str]
    """Sentences that entail each other. The first stands for all."""
    required: frozenset[str] = frozenset()
    """Words that a supporter must have, unless people say otherwise."""
    verdicts: dict[int, Verdict] = field(default_factory=dict)
    parent: "Node | None" = None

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
    def __init__(self, pool: Pool, retriever: Retriever, judge: Judge) -> None:
        self._pool = pool
        self._retriever = retriever
        self._judge = judge
        self._rows_of: dict[str, list[int]] = defaultdict(list)
        for row, text in enumerate(pool.texts):
            self._rows_of[bare(text)].append(row)

    def count(self, node: Node) -> int:
        """How often the reviews hold a sentence that supports it."""
        return int(self._pool.counts[node.supporters].sum())

    def find_supporters(self, nodes: Sequence[Node], min_hit_rate: float) -> None:
        """Try sentences in rounds, until fewer than `min_hit_rate` of a round's are supporters.

        No depth is fixed: a broad statement goes on through thousands, and a narrow one stops
        after a few dozen.
        """
        self._try({node: self._rows([*node.wordings, *self._labels(node)]) for node in nodes})
        while nodes:
            found = self._retriever.next_rows(list(map(_query, nodes)))
            rounds = dict(zip(nodes, found, strict=True))
            self._try(rounds)
            nodes = [
                node
                for node, rows in rounds.items()
                if rows
                and sum(node.verdicts[row].holds for row in rows) >= min_hit_rate * len(rows)
            ]

    def hand_up(self, nodes: Sequence[Node]) -> None:
        """Try each statement's supporters against the statements above it too."""
        wanted: dict[Node, set[int]] = defaultdict(set)
        for node in nodes:
            for above in node.lineage[1:]:
                wanted[above].update(node.supporters)
        self._try(wanted)

    def _try(self, wanted: Mapping[Node, Iterable[int]]) -> None:
        new = {node: sorted(set(rows) - node.verdicts.keys()) for node, rows in wanted.items()}
        texts = self._pool.texts
        asked = [
            (node, row)
            for node, rows in new.items()
            for row in rows
            if node.required <= self._pool.wordings[row].words
        ]
        given = self._judge([(texts[row], node.text) for node, row in asked])
        verdicts = dict(zip(asked, given, strict=True))
        for node, rows in new.items():
            labels = self._labels(node)
            for row in rows:
                verdict = verdicts.get((node, row), _RULED_OUT)
                if label := labels.get(bare(texts[row])):
                    verdict = replace(verdict, holds=label[0], settled_by=label[1])
                node.verdicts[row] = verdict

    def _labels(self, node: Node) -> dict[str, tuple[bool, str]]:
        """What people decided about any of its wordings, the first wording's outranking."""
        labels = map(self._judge.labels, reversed(node.wordings))
        return {premise: label for each in labels for premise, label in each.items()}

    def _rows(self, texts: Iterable[str]) -> list[int]:
        return [row for text in texts for row in self._rows_of.get(bare(text), ())]


def _query(node: Node) -> Query:
    seen = {
        row: float(verdict.holds) if verdict.by_people else verdict.score
        for row, verdict in node.verdicts.items()
    }
    return Query(node.text, seen, max(_SMALLEST_ROUND, int(_GROWTH * len(seen))))
