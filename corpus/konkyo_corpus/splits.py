"""Splits that share no hypothesis and never change. See docs/release.md."""

from collections import defaultdict
from collections.abc import Iterable, Mapping
from functools import cache
from typing import NamedTuple

from konkyo_corpus.japanese.marks import without_marks
from konkyo_corpus.records import SPARE, content_id
from konkyo_corpus.text import normalise

Sentences = tuple[str, ...]
"""`(premise, hypothesis)` or `(text,)`."""

_TENTHS = ("train",) * 8 + ("dev", "test")
_HELD_OUT = ("dev", "test")


class _Keys(NamedTuple):
    """What the memory knows an item by. These are stored, so they must never change."""

    item: str
    reverse: str
    group: str


class Splitter:
    """Gives a split to each item that came without one.

    `items` are all that the project holds, each with the split that its file gave it, if any.
    The unlabelled count too, so that a pair is not put in `test` while its reverse awaits answers.
    `memory` is all that `to_remember` has held before.
    """

    def __init__(
        self, items: Iterable[tuple[Sentences, str | None]], memory: Mapping[str, str]
    ) -> None:
        self.to_remember: dict[str, str] = {}
        """What the memory must gain for the splits given so far to hold for good."""
        self._keys, self._memory = cache(_keys), memory
        self._fixed: dict[str, tuple[str, ...]] = {}
        self._open: dict[str, _Keys] = {}
        given: defaultdict[str, set[str]] = defaultdict(set)
        for sentences, own in items:
            keys = self._keys(sentences)
            if split := own or memory.get(keys.item):
                self._fixed[keys.item] = tuple({*self._fixed.get(keys.item, ()), split})
            else:
                self._open[keys.item] = keys
            if own and own != SPARE:
                given[keys.group].add(own)
        self._groups = {group: _beside(splits) for group, splits in given.items()}
        # A new hypothesis joins a held-out pair that it reverses, which keeps both of use.
        for keys in self._open.values():
            for split in _HELD_OUT:
                if split in self._fixed.get(keys.reverse, ()):
                    self._groups.setdefault(keys.group, split)

    def split(self, sentences: Sentences) -> str:
        """`train`, `dev` or `test` by the hypothesis; `spare` where that would leak."""
        item, reverse, group = self._keys(sentences)
        if item in self._memory:
            return self._memory[item]
        split = self._group_split(group)
        if group not in self._memory:
            self.to_remember[group] = split
        twins = {*self._fixed.get(item, ()), *self._fixed.get(reverse, ())}
        if reverse in self._memory:  # It may have been excluded since it was released.
            twins.add(self._memory[reverse])
        if split not in _HELD_OUT:
            twins.discard(SPARE)
        elif reverse in self._open:
            twins.add(self._group_split(self._open[reverse].group))
        return self.to_remember.setdefault(item, split if twins <= {split} else SPARE)

    def _group_split(self, group: str) -> str:
        return self._memory.get(group) or self._groups.get(group) or _TENTHS[int(group, 16) % 10]


def _keys(sentences: Sentences) -> _Keys:
    # Sentences that differ only in their closing mark are the same to a model.
    gists = [without_marks(normalise(sentence)) for sentence in sentences]
    group = content_id("hypothesis" if len(gists) > 1 else "text", gists[-1])
    return _Keys(content_id("item", *gists), content_id("item", *gists[::-1]), group)


def _beside(splits: set[str]) -> str:
    """The split for a hypothesis that a file has already put in `splits`."""
    if "train" in splits:
        return "train"
    return next(iter(splits)) if len(splits) == 1 else SPARE
