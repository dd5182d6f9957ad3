"""More pairs for the ready model, whose labels follow from the bundled ones.

Real rounds are full of short sentences that are alike yet do not entail each other, and of plain
praise for different things. Few of the written pairs are of either sort.
"""

import random
from collections.abc import Iterator, Sequence
from itertools import groupby

from konkyo_corpus.japanese.words import words
from konkyo_corpus.records import Record, content_id
from konkyo_corpus.tasks import ENTAILMENT

_YES, _NO = ENTAILMENT.labels
_UNRELATED_SHARE = 0.6
_FEWEST_KEY_WORDS = 2
"""A claim with fewer, such as "very satisfied", follows from almost any praise."""


def implied_pairs(rows: Sequence[Record], seed: int) -> Iterator[Record]:
    """Non-entailments. `rows` with the same premise must be together."""
    chance = random.Random(seed)
    claims = [row for row in rows if len(_key_words(row.hypothesis)) >= _FEWEST_KEY_WORDS]
    for _, group in groupby(rows, lambda row: row.premise):
        block = list(group)
        entailed = [row.hypothesis for row in block if row.label == _YES]
        if not entailed:
            continue
        # What a premise does not entail, none of its consequences does.
        others = [row for row in block if row.label != _YES]
        for other in chance.sample(others, min(2, len(others))):
            yield _pair(chance.choice(entailed), other)
        premise, claim = chance.choice(entailed), chance.choice(claims)
        is_unrelated = _key_words(premise).isdisjoint(_key_words(claim.hypothesis))
        if is_unrelated and chance.random() < _UNRELATED_SHARE:
            yield _pair(premise, claim)


def _key_words(text: str) -> set[str]:
    return {word.form for word in words(text) if word.is_key}


def _pair(premise: str, row: Record) -> Record:
    return Record(content_id(premise, row.hypothesis), premise, row.hypothesis, label=_NO)
