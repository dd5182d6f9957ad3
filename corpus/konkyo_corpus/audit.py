"""What could make a corpus mislead: bias, leakage, duplicates and contradictions."""

from collections import Counter, defaultdict
from collections.abc import Mapping, Sequence
from functools import cache
from math import sqrt
from typing import Any

import numpy as np
from scipy.special import logit

from konkyo_corpus.japanese.tokens import Tokeniser
from konkyo_corpus.linear import character_grams, fit, indicators
from konkyo_corpus.records import Record
from konkyo_corpus.tasks import TaskKind
from konkyo_corpus.text import normalise

_EXAMPLES = 20
_FEWEST_TEST_ROWS = 20
_FEWEST_OCCURRENCES = 5
_TOKENS_PER_LABEL = 10
_SMALLEST_Z = 2


def audit_records(kind: TaskKind, campaigns: Mapping[str, Sequence[Record]]) -> dict[str, Any]:
    """Report on the labelled, split records of one task. docs/release.md explains each figure."""
    records = [record for of_campaign in campaigns.values() for record in of_campaign]
    names = [name for name, of_campaign in campaigns.items() for _ in of_campaign]
    contents = [tuple(map(normalise, record.sentences)) for record in records]
    copies: defaultdict[tuple[str, ...], list[int]] = defaultdict(list)
    for index, content in enumerate(contents):
        copies[content].append(index)
    repeated = [group for group in copies.values() if len(group) > 1]
    contradictory = [group for group in repeated if len({records[i].label for i in group}) > 1]

    def examples(groups: list[list[int]]) -> list[dict[str, Any]]:
        return [
            {
                "sentences": contents[group[0]],
                "rows": [
                    {"campaign": names[i], "id": records[i].id, "label": records[i].label}
                    for i in group[:_EXAMPLES]
                ],
            }
            for group in groups[:_EXAMPLES]
        ]

    return {
        "task": kind.name,
        "campaigns": list(campaigns),
        "rows": len(records),
        "hypothesis_only": _hypothesis_only(kind, records) if kind.paired else None,
        "leakage": _leakage(kind, records, contents),
        "duplicates": {"count": len(records) - len(copies), "examples": examples(repeated)},
        "contradictions": {"count": len(contradictory), "examples": examples(contradictory)},
        "giveaway_tokens": _giveaways(kind, records),
    }


def _hypothesis_only(kind: TaskKind, records: Sequence[Record]) -> dict[str, Any] | None:
    """A model that never sees the premise, against always guessing the commoner label."""
    learned = np.array([record.split in ("train", "dev") for record in records])
    tested = np.array([record.split == "test" for record in records])
    if tested.sum() < _FEWEST_TEST_ROWS or not learned.any():
        return None
    features = indicators(character_grams(record.hypothesis, 3) for record in records)
    positive = np.array([record.label == kind.labels[0] for record in records])
    prior = logit((positive[learned].sum() + 1) / (learned.sum() + 2))
    weights = fit(features[learned], positive[learned].astype(float), prior, penalty=5)
    guess, truth = features[tested] @ weights + prior > 0, positive[tested]
    accuracy, chance = float((guess == truth).mean()), float(max(truth.mean(), 1 - truth.mean()))
    margin = 1.96 * sqrt(chance * (1 - chance) / len(truth))
    return {
        "test_rows": len(truth),
        "accuracy": accuracy,
        "chance": chance,
        "margin": margin,
        "f1": float(2 * (guess & truth).sum() / max(guess.sum() + truth.sum(), 1)),
        "biased": accuracy > chance + margin,
    }


def _leakage(
    kind: TaskKind, records: Sequence[Record], contents: Sequence[tuple[str, ...]]
) -> list[dict[str, Any]]:
    """For `dev` and `test`, how much of them the splits that a model sees earlier give away."""
    report = []
    for split, earlier in (("dev", {"train"}), ("test", {"train", "dev"})):
        held = [c for c, record in zip(contents, records, strict=True) if record.split == split]
        seen = {c for c, record in zip(contents, records, strict=True) if record.split in earlier}
        hypotheses = {content[-1] for content in seen}
        shared = sum(content[-1] in hypotheses for content in held)
        report.append(
            {
                "split": split,
                "rows": len(held),
                "shared_hypothesis": shared,
                "share": shared / max(len(held), 1),
                "same_item": sum(content in seen for content in held),
                "reversed_pair": sum(kind.paired and content[::-1] in seen for content in held),
            }
        )
    return report


def _giveaways(kind: TaskKind, records: Sequence[Record]) -> list[dict[str, Any]]:
    """The tokens whose rows lean furthest to one label, in standard errors from the whole."""
    tokenise = cache(Tokeniser())
    labels = Counter(record.label for record in records)
    rows: Counter[str] = Counter()
    by_label: defaultdict[str | None, Counter[str]] = defaultdict(Counter)
    for record in records:
        tokens = set(record.tokens or tokenise(record.sentences[-1]))
        rows.update(tokens)
        by_label[record.label].update(tokens)
    found = []
    for label in kind.labels:
        if 0 < (usual := labels[label] / len(records)) < 1:
            scores = (
                ((count / rows[token] - usual) / sqrt(usual * (1 - usual) / rows[token]), token)
                for token, count in by_label[label].items()
                if rows[token] >= _FEWEST_OCCURRENCES
            )
            found += [
                {
                    "token": token,
                    "label": label,
                    "rows": rows[token],
                    "share": by_label[label][token] / rows[token],
                    "usual_share": usual,
                    "z": z,
                }
                for z, token in sorted(scores, reverse=True)[:_TOKENS_PER_LABEL]
                if z >= _SMALLEST_Z
            ]
    return found
