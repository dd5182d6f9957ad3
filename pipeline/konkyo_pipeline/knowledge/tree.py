"""Merges claims that entail each other into statements, and nests the specific in the general."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass, field
from itertools import permutations

import numpy as np
from numpy.typing import NDArray

from konkyo_corpus.japanese.marks import without_stop
from konkyo_pipeline.knowledge.claims import Claim, Side
from konkyo_pipeline.knowledge.entailment import Entailments, Support

Likeness = Callable[[Sequence[str]], NDArray[np.float32]]
"""How alike each two of some texts are."""

_LARGEST_TRIED = 5
_NEAREST_TRIED = 4
_LEADING_CLAIMS, _LARGEST_TRIED_BY_THEM = 100, 40
"""These fill the first screen, where a repeat in other words (立地, ロケーション) shows most."""
_SAME = 0.63
"""The least geometric mean of the two ways' probabilities."""
_SURE = 0.85
_NESTED = 0.7
_PROBABLE = 0.5
_SHARE_TO_LEAD = 0.5
_SHARE_OF_A_PARENT = 1 / 3
_SHARED = 0.3
_SHARED_IF_NESTED = 0.7
"""The share of the larger statement's supporters from which the smaller repeats it."""
_SHARED_OF_ITS_OWN = 0.5
_SHARED_BY_CHANCE = 2
"""So many sentences may well say two things."""


@dataclass(eq=False)
class Statement:
    """Claims that mean the same, and what is known of each sentence that was tried against them."""

    claims: list[Claim]
    """The first stands for all."""
    topic: str = ""
    parent: "Statement | None" = None
    tried: dict[int, Support] = field(default_factory=dict)
    """By the sentence's row."""
    supporters: list[int] = field(default_factory=list)
    complete: bool = True
    """False if the search was still finding supporters when it had to end."""

    @property
    def text(self) -> str:
        return self.claims[0].text

    @property
    def wordings(self) -> list[str]:
        return [claim.text for claim in self.claims]

    @property
    def side(self) -> Side:
        return self.claims[0].side

    @property
    def own(self) -> bool:
        return self.claims[0].own

    @property
    def said(self) -> int:
        return sum(claim.said for claim in self.claims)

    @property
    def lineage(self) -> list["Statement"]:
        """Itself, its parent, and so on up."""
        return [self, *(self.parent.lineage if self.parent else ())]


class Tree:
    def __init__(self, claims: Sequence[Claim], likeness: Likeness, entails: Entailments) -> None:
        """`claims` are in order: the user's own, then the weightiest."""
        self._entails = entails
        self._place = {claim: at for at, claim in enumerate(claims)}
        self._likeness = likeness([claim.text for claim in claims])

    def merge(self, most: int) -> list[Statement]:
        """The user's statements and up to `most` others, of which none repeats another."""
        statements: list[Statement] = []
        for claim in self._place:
            if not claim.own and (same := self._same(claim, statements)):
                leads = not (same.own or same.claims[0].is_bare) and claim.is_bare
                # 対応が良い is true of all that 対応が丁寧 is merged with, so it leads if common.
                leads &= claim.said >= _SHARE_TO_LEAD * same.claims[0].said
                same.claims.insert(0 if leads else len(same.claims), claim)
            elif claim.own or most > 0:
                statements.append(Statement([claim]))
                most -= not claim.own
        return statements

    def nest(self, statements: Sequence[Statement]) -> list[Statement]:
        """Put each under the narrowest that it entails, if it entails all above that one too.

        One that follows from a far commoner one (味が良い from 料理が美味しい) only says that more
        vaguely, and is left out.
        """
        entailed = {child: self._entailed(child, statements) for child in statements}
        vague = {
            other
            for child, others in entailed.items()
            for other in others
            if other.said < _SHARE_OF_A_PARENT * child.said and self._may_fold(other, child)
        }
        kept = [each for each in statements if each not in vague]
        # The broadest entail the fewest, so a parent's own place is settled before its child's.
        for child in sorted(kept, key=lambda each: len(entailed[each])):
            deepest = sorted(entailed[child], key=lambda other: -len(other.lineage))
            fitting = (
                other for other in deepest if other not in vague and self._fits(child, other)
            )
            child.parent = next(fitting, None)
        return kept

    def without_repeats(self, statements: Sequence[Statement]) -> list[Statement]:
        """Fold into a larger statement each that turned out to have mostly the same supporters."""
        kept: dict[Statement, set[int]] = {}
        for each in sorted(statements, key=lambda each: -len(each.supporters)):
            rows = set(each.supporters)
            for larger, others in kept.items():
                is_nested = larger in each.lineage or each in larger.lineage
                least = len(others) * (_SHARED_IF_NESTED if is_nested else _SHARED)
                least = max(least, len(rows) * _SHARED_OF_ITS_OWN, _SHARED_BY_CHANCE + 1)
                if len(rows & others) >= least and self._may_fold(each, larger):
                    larger.claims += each.claims
                    break
            else:
                kept[each] = rows
        return list(kept)

    def _may_fold(self, smaller: Statement, larger: Statement) -> bool:
        pairs = permutations((smaller.text, larger.text))
        is_labelled = any(without_stop(p) in self._entails.labels(h) for p, h in pairs)
        return smaller.side is larger.side and not smaller.own and not is_labelled

    def _same(self, claim: Claim, statements: Sequence[Statement]) -> Statement | None:
        """The statement that the claim repeats, if any.

        They must entail each other. The way back may start from another of the statement's
        wordings, but the way there ends at its heading, so that unlike claims do not chain.
        One way is enough between 店の雰囲気が良い and 雰囲気が良い, which share their gist.
        """
        tried = _LARGEST_TRIED_BY_THEM if self._place[claim] < _LEADING_CLAIMS else _LARGEST_TRIED
        rivals = self._rivals(claim, statements, tried)
        there = self._entails([(claim.text, other.text) for other in rivals])
        best, surest = None, _SAME
        for other, forth in zip(rivals, there, strict=True):
            shares_gist = claim.gist and claim.gist in (each.gist for each in other.claims)
            if forth.label is False or (forth.belief < _SAME**2 and not shares_gist):
                continue
            nearest = max(other.claims, key=lambda each: self._alike(claim, [each])).text
            starts = [other.text, nearest] if forth.belief >= _SURE else [other.text]
            backs = self._entails([(start, claim.text) for start in starts])
            back = max(support.belief for support in backs)
            belief = max(forth.belief, back) if shares_gist else (forth.belief * back) ** 0.5
            if belief >= surest and all(support.label is not False for support in backs):
                best, surest = other, belief
        return best

    def _entailed(self, child: Statement, statements: Sequence[Statement]) -> list[Statement]:
        """Those that it entails, the nearest first."""
        rivals = self._rivals(child.claims[0], [each for each in statements if each is not child])
        beliefs = self._entails.beliefs([(child.text, other.text) for other in rivals])
        found = (other for other, belief in zip(rivals, beliefs, strict=True) if belief >= _NESTED)
        return sorted(found, key=lambda other: -self._alike(child.claims[0], other.claims))

    def _rivals(
        self, claim: Claim, statements: Sequence[Statement], tried: int = _LARGEST_TRIED
    ) -> list[Statement]:
        """Those worth asking about: its side's largest and nearest, and any that people named."""
        allies = [other for other in statements if other.side is claim.side]
        largest = sorted(allies, key=lambda other: -other.said)
        nearest = sorted(allies, key=lambda other: -self._alike(claim, other.claims))
        bare = without_stop(claim.text)
        labelled = [other for other in statements if bare in self._entails.labels(other.text)]
        return list(dict.fromkeys(labelled + largest[:tried] + nearest[:_NEAREST_TRIED]))

    def _alike(self, claim: Claim, others: Sequence[Claim]) -> float:
        row = self._likeness[self._place[claim]]
        return max(float(row[self._place[other]]) for other in others)

    def _fits(self, child: Statement, parent: Statement) -> bool:
        above = parent.lineage
        pairs = [(child.text, other.text) for other in above]
        return child not in above and min(self._entails.beliefs(pairs)) >= _PROBABLE
