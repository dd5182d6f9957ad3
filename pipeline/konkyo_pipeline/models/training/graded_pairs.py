"""Pairs from the bundled groups of like sentences, each with how far it is an entailment.

In a real round both sentences were written apart, and readers often disagree. So here every
sentence of a group meets every other, and many answers lie between yes and no.
"""

import random
from collections.abc import Iterator
from pathlib import Path

from konkyo_corpus.records import Record, content_id
from konkyo_corpus.text import normalise
from konkyo_pipeline.models.training.restyling import restyled

GROUPS = Path(__file__).with_name("starter_data") / "groups"

_CHANCES = {">": 1.0, "~": 0.7, "?": 0.35}
"""That a reader says yes, where it surely follows, where most would agree, and where some would."""
_PREMISE_ONLY = "-"
_SHARE_DRAWN, _SHARE_OF_CLEAR_NO = 0.52, 0.26
"""A sentence is in twenty pairs or more, and most of those are a clear no."""


def bundled_groups() -> Iterator[str]:
    for path in sorted(GROUPS.glob("*.txt")):
        yield from path.read_text(encoding="utf-8").strip().split("\n\n")


def graded_pairs(seed: int) -> Iterator[tuple[Record, float]]:
    """A sample of the groups' pairs, each with its chance of being called an entailment."""
    draw = random.Random(seed).random
    for group in bundled_groups():
        for pair, chance in pairs_of(group):
            if draw() < (_SHARE_DRAWN if chance else _SHARE_OF_CLEAR_NO):
                first, second = pair.sentences
                yield _pair(restyled(first, second), restyled(second, first)), chance


def pairs_of(group: str) -> Iterator[tuple[Record, float]]:
    r"""A line is a letter, a sentence, and the letters of those that it entails, by grade.

    >>> [(*pair.sentences, chance) for pair, chance in pairs_of("a 絶景。 ~b\nb 海が見える。")]
    [('絶景。', '海が見える。', 0.7), ('海が見える。', '絶景。', 0.0)]
    """
    lines = [line.split() for line in group.splitlines()]
    for own, premise, *grades in lines:
        chances = {letter: _CHANCES[grade[0]] for grade in grades for letter in grade[1:]}
        for letter, hypothesis, *_ in lines:
            if letter not in (own, _PREMISE_ONLY):
                yield _pair(normalise(premise), normalise(hypothesis)), chances.get(letter, 0.0)


def _pair(premise: str, hypothesis: str) -> Record:
    return Record(content_id(premise, hypothesis), premise, hypothesis)
