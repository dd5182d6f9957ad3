"""What could make a corpus mislead: bias, leakage, duplicates and contradictions."""

from collections import Counter, defaultdict
from collections.abc import Callable, Hashable, Iterable, Mapping, Sequence, Set
from functools import cache
from math import sqrt
from typing import NamedTuple

import numpy as np
from scipy.special import logit

from konkyo_corpus.audit_report import (
    MOST_EXAMPLES,
    Audit,
    AuditedRow,
    Example,
    Finding,
    Giveaway,
    HypothesisOnly,
    Leakage,
)
from konkyo_corpus.japanese.tokens import Tokeniser
from konkyo_corpus.linear import character_grams, fit, indicators
from konkyo_corpus.records import Record
from konkyo_corpus.tasks import TaskKind
from konkyo_corpus.text import normalise

_FEWEST_TEST_ROWS = 20
_LONGEST_GRAM = 3
_PENALTY = 5
_Z_OF_95_PERCENT = 1.96
_FEWEST_OCCURRENCES = 5
_TOKENS_PER_LABEL = 10
_SMALLEST_Z = 2
_SEEN_BEFORE = {"dev": ("train",), "test": ("train", "dev")}


class _Row(NamedTuple):
    campaign: str
    record: Record
    content: tuple[str, ...]

    def named(self) -> AuditedRow:
        return AuditedRow(self.campaign, self.record.id, self.record.label, self.record.split)


def audit_records(
    kind: TaskKind,
    campaigns: Mapping[str, Sequence[Record]],
    one_device: Set[tuple[str, str]] = frozenset(),
) -> Audit:
    """Report on the labelled, split records of one task. `one_device` has campaigns and ids."""
    rows = [
        _Row(name, record, tuple(map(normalise, record.sentences)))
        for name, records in campaigns.items()
        for record in records
    ]
    copies = _grouped(rows, lambda row: row.content)
    repeated = [group for group in copies.values() if len(group) > 1]
    contradictory = [group for group in repeated if len({row.record.label for row in group}) > 1]
    doubted = [[row] for row in rows if (row.campaign, row.record.id) in one_device]
    return Audit(
        task=kind.name,
        paired=kind.paired,
        campaigns=list(campaigns),
        rows=len(rows),
        hypothesis_only=_hypothesis_only(kind, [r.record for r in rows]) if kind.paired else None,
        leakage=[_leakage(kind, rows, split) for split in _SEEN_BEFORE],
        duplicates=Finding(len(rows) - len(copies), _examples(repeated)),
        contradictions=Finding(len(contradictory), _examples(contradictory)),
        one_device=Finding(len(doubted), _examples(doubted)),
        giveaway_tokens=_giveaways(kind, rows),
    )


def _grouped(rows: Iterable[_Row], key: Callable[[_Row], Hashable]) -> dict[Hashable, list[_Row]]:
    groups: defaultdict[Hashable, list[_Row]] = defaultdict(list)
    for row in rows:
        groups[key(row)].append(row)
    return dict(groups)


def _examples(groups: Sequence[Sequence[_Row]]) -> list[Example]:
    return [
        Example(group[0].content, [row.named() for row in group[:MOST_EXAMPLES]])
        for group in groups[:MOST_EXAMPLES]
    ]


def _hypothesis_only(kind: TaskKind, records: Sequence[Record]) -> HypothesisOnly | None:
    """Logistic regression on character n-grams, each label against the rest."""
    learned = np.array([record.split in _SEEN_BEFORE["test"] for record in records])
    tested = np.array([record.split == "test" for record in records])
    if tested.sum() < _FEWEST_TEST_ROWS or not learned.any():
        return None
    features = indicators(character_grams(record.hypothesis, _LONGEST_GRAM) for record in records)
    labels = np.array([kind.labels.index(record.label or "") for record in records])

    def logits(label: int) -> np.ndarray:
        targets = (labels[learned] == label).astype(float)
        prior = logit((targets.sum() + 1) / (len(targets) + 2))
        return np.asarray(
            features[tested] @ fit(features[learned], targets, prior, _PENALTY) + prior
        )

    if len(kind.labels) == 2:
        guess = np.where(logits(0) > 0, 0, 1)
    else:
        guess = np.argmax([logits(label) for label in range(len(kind.labels))], axis=0)
    truth = labels[tested]
    accuracy, chance = float((guess == truth).mean()), float(np.bincount(truth).max() / len(truth))
    margin = _Z_OF_95_PERCENT * sqrt(chance * (1 - chance) / len(truth))
    found, positive = guess == 0, truth == 0
    f1 = float(2 * (found & positive).sum() / max(found.sum() + positive.sum(), 1))
    return HypothesisOnly(len(truth), accuracy, chance, margin, f1, accuracy > chance + margin)


def _leakage(kind: TaskKind, rows: Sequence[_Row], split: str) -> Leakage:
    held = [row for row in rows if row.record.split == split]
    seen = [row for row in rows if row.record.split in _SEEN_BEFORE[split]]
    by_item = _grouped(seen, lambda row: row.content)
    by_hypothesis = _grouped(seen, lambda row: row.content[-1])

    def given_away(
        earlier: Mapping[Hashable, list[_Row]], key: Callable[[_Row], Hashable]
    ) -> list[list[_Row]]:
        return [[row, earlier[key(row)][0]] for row in held if key(row) in earlier]

    same = given_away(by_item, lambda row: row.content)
    reverse = given_away(by_item, lambda row: row.content[::-1]) if kind.paired else []
    shared = given_away(by_hypothesis, lambda row: row.content[-1])
    worst: dict[tuple[str, str], list[_Row]] = {}
    for leak in (*same, *reverse, *shared):
        worst.setdefault((leak[0].campaign, leak[0].record.id), leak)
    return Leakage(
        split=split,
        rows=len(held),
        shared_hypothesis=len(shared),
        share=len(shared) / max(len(held), 1),
        same_item=len(same),
        reversed_pair=len(reverse),
        examples=_examples(list(worst.values())),
    )


def _giveaways(kind: TaskKind, rows: Sequence[_Row]) -> list[Giveaway]:
    """The tokens whose rows lean furthest to one label, in standard errors from the whole."""
    tokenise = cache(Tokeniser())
    labels = Counter(row.record.label for row in rows)
    occurrences: Counter[str] = Counter()
    having: defaultdict[tuple[str | None, str], list[_Row]] = defaultdict(list)
    for row in rows:
        for token in set(row.record.tokens or tokenise(row.content[-1])):
            occurrences[token] += 1
            having[row.record.label, token].append(row)
    leaning: defaultdict[str | None, list[Giveaway]] = defaultdict(list)
    for (label, token), found in having.items():
        usual, total = labels[label] / len(rows), occurrences[token]
        if label and usual < 1 and total >= _FEWEST_OCCURRENCES:
            share = len(found) / total
            if (z := (share - usual) / sqrt(usual * (1 - usual) / total)) >= _SMALLEST_Z:
                examples = [row.named() for row in found[:MOST_EXAMPLES]]
                leaning[label].append(Giveaway(token, label, total, share, usual, z, examples))
    return [
        giveaway
        for label in kind.labels
        for giveaway in sorted(leaning[label], key=lambda one: (one.z, one.token), reverse=True)[
            :_TOKENS_PER_LABEL
        ]
    ]
