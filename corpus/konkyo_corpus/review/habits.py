"""The label model's first term: how this crowd votes on text like an item's.

It is the slow term. It holds as long as the votes and the suggestions do, so it can be kept.
"""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from math import log
from statistics import fmean

import numpy as np
from scipy.special import expit

from konkyo_corpus.linear import Vector, held_out_logits, side_by_side
from konkyo_corpus.records import Record
from konkyo_corpus.review.features import Features
from konkyo_corpus.suggestions import Suggestion
from konkyo_corpus.tasks import TaskKind
from konkyo_corpus.votes import label_votes

SUGGESTION_WEIGHT = 0.5
"""How far suggestions' log-probabilities are believed, until the votes show better."""
BARE_LABEL_PROBABILITY = 0.9
"""What a suggestion that gives no probability is taken to mean."""
LEAST_PROBABILITY = 1e-4
"""A model that is surer than this is no more often right."""
ITEM_PENALTY = 8.0
WORD_PENALTY = 1.5
"""The L2 penalties of the regressions for an item's votes and for a word's marks."""
MEASURE_SCALE = 2.0
"""How far the weights of overlaps, risks and suggestions are expected to stray from 0."""
ITERATIONS = 25

Suggestions = Sequence[Mapping[str, Suggestion]]
"""For each item, each model's suggestion."""


@dataclass(frozen=True)
class Habits:
    """One row for each item."""

    logits: Vector
    """Of a vote for each label, from a regression that saw none of this item's votes."""
    measures: Vector
    """The suggestions, the words' risks and the workers' marks, as further features."""


def vote_counts(kind: TaskKind, records: Sequence[Record]) -> Vector:
    """A row for each item and a column for each label."""
    return np.array([list(label_votes(kind, r.votes or {}).values()) for r in records], float)


def learn_habits(
    kind: TaskKind, records: Sequence[Record], features: Features, suggestions: Suggestions = ()
) -> Habits:
    """Learn from text, suggestions and votes. The records' labels are not looked at."""
    counts = vote_counts(kind, records)
    shares = counts / np.maximum(counts.sum(axis=1, keepdims=True), 1)
    opinions, prior = _opinions(kind, len(records), suggestions)
    risks, marks = _word_risks(records, features, shares)
    known = np.hstack([features.measures, risks, opinions])
    rows = side_by_side(
        [features.groups, MEASURE_SCALE * _centred(known), np.ones((len(known), 1))]
    )
    folds = np.arange(len(records))
    logits = held_out_logits(rows, counts, folds, prior, ITEM_PENALTY, ITERATIONS)
    return Habits(logits, _centred(np.hstack([known, marks])))


def _centred(columns: Vector) -> Vector:
    centred: Vector = columns - columns.mean(axis=0)
    return centred


def _opinions(kind: TaskKind, size: int, suggestions: Suggestions) -> tuple[Vector, Vector]:
    """Each model's logits side by side, 0 where it gave none; and what they come to unlearned."""
    models = sorted({model for given in suggestions for model in given})
    logits, opinions = np.zeros((size, len(models), len(kind.labels))), np.zeros((size, 1))
    for row, given in enumerate(suggestions):
        opinions[row] = len(given)
        for model, suggestion in given.items():
            logits[row, models.index(model)] = _log_probabilities(kind, suggestion)
    logits = SUGGESTION_WEIGHT * (logits - logits.mean(axis=2, keepdims=True))
    return logits.reshape(size, -1), logits.sum(axis=1) / np.maximum(opinions, 1)


def _log_probabilities(kind: TaskKind, suggestion: Suggestion) -> list[float]:
    given = dict(suggestion.probabilities or {})
    left = max(1 - sum(given.values()), 0)
    if suggestion.label not in given:
        given[str(suggestion.label)] = BARE_LABEL_PROBABILITY * left
        left -= given[str(suggestion.label)]
    each = left / max(len(kind.labels) - len(given), 1)
    return [log(max(given.get(label, each), LEAST_PROBABILITY)) for label in kind.labels]


def _word_risks(
    records: Sequence[Record], features: Features, shares: Vector
) -> tuple[Vector, Vector]:
    """How likely workers are to mark the words that the premise lacks, and whether they did.

    One unsupported word is enough to change a label, which a sum over words cannot express.
    Where nobody marks words, a vote against the first label stands for a mark on them all.
    """
    owners = features.places[:, 0]
    by_item = list(map(_character_marks, records))
    marked = np.array(
        [
            max(by_item[row][start:end], default=0) if by_item[row] else 1 - shares[row, 0]
            for row, start, end in features.places.tolist()
        ]
    )
    targets = np.column_stack([marked, 1 - marked]) * shares.sum(axis=1, keepdims=True)[owners]
    logits = held_out_logits(features.missing, targets, owners, None, WORD_PENALTY, ITERATIONS)
    chances = expit(logits[:, 0] - logits[:, 1])
    worst, none_marked, most = np.zeros(len(records)), np.ones(len(records)), np.zeros(len(records))
    np.maximum.at(worst, owners, chances)
    np.multiply.at(none_marked, owners, 1 - chances)
    np.maximum.at(most, owners, marked)
    spread = [(max(marks), fmean(marks)) if marks else (0, 0) for marks in by_item]
    return np.column_stack([worst, none_marked]), np.column_stack([spread, most > 0])


def _character_marks(record: Record) -> list[float]:
    """The share of the workers who marked each character of the hypothesis."""
    if not (record.token_votes and record.votes):
        return []
    # The counts as given: with `token_shares`, the replay of JRTE finds wrong labels later.
    voters = max(sum((record.token_voters or record.votes).values()), 1)
    votes = zip(record.tokens, record.token_votes, strict=True)
    return [min(count / voters, 1) for token, count in votes for _ in token]
