"""Finds each statement's supporters, widening the search for as long as it keeps finding them."""

from collections import defaultdict
from collections.abc import Iterable, Mapping, Sequence
from dataclasses import replace

from konkyo_corpus.japanese.marks import without_stop
from konkyo_pipeline.knowledge.entailment import Entailments
from konkyo_pipeline.knowledge.grounding import grounded
from konkyo_pipeline.knowledge.retrieval import Retriever
from konkyo_pipeline.knowledge.tree import Statement

_SMALLEST_ROUND = 12
_LARGEST_FIRST_ROUND = 48
_SHARE_FOR_FIRST_ROUNDS = 0.05
_GROWTH = 0.3
_STATEMENTS_IN_A_ROUND = 16
_LEAST_LISTED = 1_500
_LEAST_MATCHES = 10
_SHARE_FOR_SEARCHING = 0.9
"""The rest of the budget is for trying each statement's supporters against those above it."""


class Search:
    """Puts about `budget` pairs to the model at most."""

    def __init__(
        self,
        texts: Sequence[str],
        retriever: Retriever,
        entails: Entailments,
        threshold: float,
        budget: int,
    ) -> None:
        self._texts = texts
        self._retriever = retriever
        self._entails = entails
        self._threshold = threshold
        self._budget = budget
        self._spent = 0
        self._rows_of: dict[str, list[int]] = defaultdict(list)
        for row, text in enumerate(texts):
            self._rows_of[without_stop(text)].append(row)

    def run(self, statements: Sequence[Statement], min_hit_rate: float) -> None:
        """Fill in each statement's `tried`, `supporters` and `complete`."""
        self._widen(statements, min_hit_rate)
        self._hand_up(statements)

    def _widen(self, statements: Sequence[Statement], min_hit_rate: float) -> None:
        """Try sentences in rounds, until fewer than `min_hit_rate` of a round's are supporters.

        No depth is fixed: a broad statement goes on through thousands, and a narrow one stops
        after a dozen or two. The next rounds go to those that have seen the least of their likely
        supporters, so if the budget runs out, the counts fall short by about the same share.
        """
        self._try({each: self._labelled_rows(each) for each in statements})
        allowance = self._budget // max(len(statements), 1)
        wordings = [each.wordings for each in statements]
        shortlists = self._retriever.shortlists(wordings, max(_LEAST_LISTED, allowance))
        lists = dict(zip(statements, shortlists, strict=True))
        least = int(_SHARE_FOR_FIRST_ROUNDS * allowance)
        least = min(max(least, _SMALLEST_ROUND), _LARGEST_FIRST_ROUND)
        promise: dict[Statement, float] = {}
        turn = list(statements)
        while turn:
            rounds = {
                each: self._retriever.next_rows(
                    lists[each],
                    {row: support.belief for row, support in each.tried.items()},
                    max(least, int(_GROWTH * len(each.tried))),
                )
                for each in turn
            }
            self._try(rounds)
            for each, rows in rounds.items():
                promise.pop(each, None)
                hits = sum(each.tried[row].belief >= self._threshold for row in rows)
                if not rows:
                    each.complete = len(each.tried) == len(self._texts)
                elif hits >= min_hit_rate * len(rows):
                    likely = _LEAST_MATCHES + lists[each].matches
                    promise[each] = hits / len(rows) * likely / len(each.tried)
            turn = sorted(promise, key=promise.__getitem__, reverse=True)[:_STATEMENTS_IN_A_ROUND]
            if self._spent >= _SHARE_FOR_SEARCHING * self._budget:
                break
        for each in promise:
            each.complete = False

    def _hand_up(self, statements: Sequence[Statement]) -> None:
        """Try each statement's supporters against the statements above it too."""
        wanted: dict[Statement, set[int]] = defaultdict(set)
        for each in statements:
            for above in each.lineage[1:]:
                wanted[above].update(set(each.supporters) - above.tried.keys())
        needed = sum(map(len, wanted.values()))
        share = min(1, max(0, self._budget - self._spent) / max(needed, 1))
        self._try({each: sorted(rows)[: int(share * len(rows))] for each, rows in wanted.items()})
        for each, rows in wanted.items():
            each.complete &= rows <= each.tried.keys()

    def _try(self, wanted: Mapping[Statement, Iterable[int]]) -> None:
        asked = [(each, row) for each, rows in wanted.items() for row in rows]
        found = self._entails([(self._texts[row], each.text) for each, row in asked])
        labels = {each: self._labels(each) for each in wanted}
        for (each, row), support in zip(asked, found, strict=True):
            support = replace(
                support, score=grounded(support.score, self._texts[row], each.wordings)
            )
            if label := labels[each].get(without_stop(self._texts[row])):
                support = replace(support, label=label[0], settled_by=label[1])
            each.tried[row] = support
            if support.belief >= self._threshold:
                each.supporters.append(row)
        self._spent += len(asked)

    def _labels(self, statement: Statement) -> dict[str, tuple[bool, str]]:
        """What people decided about any of its wordings, the heading's outranking."""
        labels = map(self._entails.labels, reversed(statement.wordings))
        return {premise: label for each in labels for premise, label in each.items()}

    def _labelled_rows(self, statement: Statement) -> list[int]:
        return [row for text in self._labels(statement) for row in self._rows_of.get(text, ())]
