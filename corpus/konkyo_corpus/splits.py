"""Splits that share no hypothesis and never change. See docs/release.md."""

from collections import defaultdict
from collections.abc import Iterable, Mapping, Sequence
from functools import cache

from konkyo_corpus.records import SPARE, Record, content_id
from konkyo_corpus.text import normalise

_TENTHS = ("train",) * 8 + ("dev", "test")
_HELD_OUT = ("dev", "test")


class Splitter:
    """Gives a split to each record that came without one.

    `records` must be all that the project holds, labelled or not, so that a pair is never put in
    `test` while its reverse waits for answers. `memory` is what `to_remember` gave before.
    """

    def __init__(self, records: Sequence[Record], memory: Mapping[str, str]) -> None:
        self._gist = cache(_gist)
        self._memory = memory
        self._fixed: defaultdict[str, set[str]] = defaultdict(set)
        given: defaultdict[str, set[str]] = defaultdict(set)
        for record in records:
            item = self._item(record)
            if split := record.split or memory.get(item):
                self._fixed[item].add(split)
            if record.split and record.split != SPARE:
                given[self._group(record)].add(record.split)
        self._groups = {group: _beside(splits) for group, splits in given.items()}
        ours = [record for record in records if not record.split]
        self._items = set(map(self._item, ours))
        # A new hypothesis joins a held-out pair that it reverses, which keeps both of use.
        for record in ours:
            for split in sorted(self._fixed[self._reverse(record)].intersection(_HELD_OUT)):
                self._groups.setdefault(self._group(record), split)

    def split(self, record: Record) -> str:
        """`train`, `dev` or `test` by the hypothesis; `spare` where that would leak."""
        item, reverse = self._item(record), self._reverse(record)
        if known := record.split or self._memory.get(item):
            return known
        split = self._group_split(self._group(record))
        twins = self._fixed[item] | self._fixed[reverse]
        if split in _HELD_OUT and reverse in self._items and not self._fixed[reverse]:
            twins.add(self._group_split(self._key("hypothesis", record.premise)))
        return split if twins <= ({split} if split in _HELD_OUT else {split, SPARE}) else SPARE

    def to_remember(self, records: Iterable[Record]) -> dict[str, str]:
        """What must be added to the memory for these records to keep their splits for good."""
        entries = {}
        for record in records:
            if not record.split and self._item(record) not in self._memory:
                group = self._group(record)
                entries[group] = self._group_split(group)
                entries[self._item(record)] = self.split(record)
        return {key: split for key, split in entries.items() if key not in self._memory}

    def _group_split(self, group: str) -> str:
        return self._memory.get(group) or self._groups.get(group) or _TENTHS[int(group, 16) % 10]

    def _key(self, role: str, *sentences: str) -> str:
        return content_id(role, *map(self._gist, sentences))

    def _item(self, record: Record) -> str:
        return self._key("item", *record.sentences)

    def _reverse(self, record: Record) -> str:
        return self._key("item", *reversed(record.sentences))

    def _group(self, record: Record) -> str:
        return self._key("text" if record.text else "hypothesis", record.sentences[-1])


def _gist(sentence: str) -> str:
    """Sentences that differ only in their closing mark are the same to a model."""
    return normalise(sentence).rstrip("。.! ")


def _beside(splits: set[str]) -> str:
    """The split for a hypothesis that a file has already put in `splits`."""
    if "train" in splits:
        return "train"
    return next(iter(splits)) if len(splits) == 1 else SPARE
