"""The label model, which the review order and the budget share.

An item's label is k with a probability in proportion to exp(score(k)), where

    score(k) = HABIT_WEIGHT * habit(k) + sum of weight(w) over the workers w who voted k
               + departure(k)

This is Dawid and Skene's model with one accuracy for each worker and a logistic regression as its
prior (Raykar et al., "Learning from Crowds", JMLR 2010), plus a term for the author:

- `habit` is the logit of a vote for k, given the text and models' suggestions. It is learned from
  the other items' votes (`habits.py`), so a suggestion weighs as much as this crowd bears it out.
- `weight(w)` is `vote_weight`, plus how far the logit of w's accuracy lies above the usual one.
  Accuracy is w's share of checks passed and of answers that agree with the rest of the evidence.
- `departure` is a logistic regression on the decided items, which starts from the other two terms.
  It learns where the author differs from the crowd: by word, by tally, by worker, by suggestion.
"""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field

import numpy as np
from numpy.typing import NDArray
from scipy.sparse import csr_array, diags_array
from scipy.special import logit, softmax

from konkyo_corpus.linear import Vector, fit, indicators, side_by_side
from konkyo_corpus.records import Record
from konkyo_corpus.review.features import Features
from konkyo_corpus.review.habits import Habits, vote_counts
from konkyo_corpus.review.posterior import vote_weight
from konkyo_corpus.tasks import UNKNOWN, TaskKind

HABIT_WEIGHT = 0.9
"""Like every number here, it was chosen on JRTE's BASE and APPEND, less their `test` rows."""
USUAL_ANSWERS = 20
"""A worker's record starts with this many answers of the crowd's usual accuracy."""

# How far the weights of each part of the departure are expected to stray from 0.
TEXT_SCALE = 2.0
MEASURE_SCALE = 0.5
SCORE_SCALE = 0.3
TALLY_SCALE = 0.8
WORKER_SCALE = 0.5
ONE_SIDED_SCALE = 0.5
"""An author may be stricter than the crowd about a word without being more lenient too."""

_ROWS_AT_ONCE = 10_000


@dataclass(frozen=True)
class Crowd:
    """Who answered what. Imported votes have none of this."""

    answers: Sequence[tuple[int, int, str]] = ()
    """The item's index, the worker and the answer."""
    checks: Mapping[int, tuple[int, int]] = field(default_factory=dict)
    """How many checks each worker passed, and how many they met."""


def label_scores(
    kind: TaskKind, records: Sequence[Record], features: Features, habits: Habits, crowd: Crowd
) -> Vector:
    """A row for each record and a column for each label. A record's label is an author's."""
    decisions = np.array([[r.label == label for label in kind.labels] for r in records], float)
    decided = np.flatnonzero(decisions.any(axis=1))
    counts = vote_counts(kind, records)
    habit, votes = HABIT_WEIGHT * habits.logits, counts * vote_weights(kind)
    backing, ballots = _weigh_workers(kind, crowd, habit + votes, decisions)
    scores = habit + votes + backing
    if not decided.size:
        return scores

    terms = [term - term.mean(axis=1, keepdims=True) for term in (habit, votes, backing)]
    shared = side_by_side(
        [
            TEXT_SCALE * features.evened,
            MEASURE_SCALE * habits.measures,
            SCORE_SCALE * np.hstack(terms),
            WORKER_SCALE * ballots,
            np.ones((len(records), 1)),
        ]
    )
    tallies = TALLY_SCALE * indicators([_tally_number(kind, record)] for record in records)
    leads = ONE_SIDED_SCALE * (2 * counts > counts.sum(axis=1, keepdims=True))

    def rows(chosen: NDArray[np.int64]) -> csr_array:
        sides = [diags_array(side) @ shared[chosen] for side in leads[chosen].T]
        return side_by_side([tallies[chosen], shared[chosen], *sides])

    weights = fit(rows(decided), decisions[decided], scores[decided])
    for chunk in np.array_split(np.arange(len(records)), len(records) // _ROWS_AT_ONCE + 1):
        scores[chunk] += rows(chunk) @ weights
    return scores


def vote_weights(kind: TaskKind) -> Vector:
    return np.array([vote_weight(kind, label) for label in kind.labels])


def _tally_number(kind: TaskKind, record: Record) -> int:
    return hash(tuple((record.votes or {}).get(answer, 0) for answer in kind.answers))


def _weigh_workers(
    kind: TaskKind, crowd: Crowd, scores: Vector, decisions: Vector
) -> tuple[Vector, csr_array]:
    """How much better than usual each label's backers are, and who gave which answer."""
    columns = {label: column for column, label in enumerate(kind.labels)}
    if kind.unknown_counts_as:
        columns[UNKNOWN] = columns[kind.unknown_counts_as]
    answers = [(row, who, columns[said]) for row, who, said in crowd.answers if said in columns]
    backing = np.zeros(scores.shape)
    if not answers:
        return backing, csr_array((len(scores), 0), dtype=np.float32)
    rows, ids, said = np.array(answers).T
    workers, who = np.unique(ids, return_inverse=True)
    own, usual_weight = (np.arange(len(rows)), said), vote_weights(kind)[said]

    # An answer is no evidence of its own accuracy.
    others = scores[rows]
    others[own] -= usual_weight
    decided = decisions[rows].any(axis=1)
    agreed = np.where(decided, decisions[rows, said], softmax(others, axis=1)[own])
    passed, met = np.array([crowd.checks.get(worker, (0, 0)) for worker in workers.tolist()]).T
    right, given = np.bincount(who, agreed) + passed, np.bincount(who) + met
    usual = (right.sum() + 1) / (given.sum() + 2)
    accuracy = (right + USUAL_ANSWERS * usual) / (given + USUAL_ANSWERS)
    # The worst worker's vote counts for nothing, but never against its label.
    np.add.at(backing, (rows, said), np.maximum(logit(accuracy[who]) - logit(usual), -usual_weight))

    width = len(kind.labels)
    shape = len(scores), len(workers) * width
    return backing, csr_array((np.ones(len(rows), np.float32), (rows, who * width + said)), shape)
