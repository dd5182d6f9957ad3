"""The chance that each majority is wrong, given the evidence and the decisions so far.

The starting opinion adds up the votes, the voters' records and what the crowd said of similar
text. A logistic regression on the decided items then learns where the author departs from it.
"""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field
from functools import partial

import numpy as np
from numpy.typing import NDArray
from scipy.sparse import csr_array, diags_array, hstack
from scipy.special import expit, logit

from konkyo_corpus.linear import Vector, fit, held_out_logits, indicators
from konkyo_corpus.records import Record
from konkyo_corpus.review.evidence import Evidence, modelled_labels, vote_counts
from konkyo_corpus.tasks import UNKNOWN, TaskKind

DECISIONS_FOR_AN_ESTIMATE = 30
_ROWS_AT_ONCE = 10_000


@dataclass(frozen=True)
class Crowd:
    """Who answered what. Imported votes have none of this."""

    answers: Sequence[tuple[int, int, str]] = ()
    """The item's index, the worker and the answer."""
    checks: Mapping[int, tuple[int, int]] = field(default_factory=dict)
    """How many checks each worker passed, and how many they met."""


@dataclass(frozen=True)
class Doubts:
    chances: Vector
    """For each item, the chance that the author will not accept the majority; 1 for a tie."""
    calibrated: bool
    """Whether there are enough decisions for the chances to be added up into an estimate."""


def doubts(kind: TaskKind, records: Sequence[Record], evidence: Evidence, crowd: Crowd) -> Doubts:
    """Score every record. Those with a label are the author's decisions, and are learned from."""
    counts = vote_counts(kind, records)
    voters = np.array([sum((record.votes or {}).values()) for record in records])
    leading = 2 * counts > voters[:, None]
    truth = np.array([[record.label == label for label in kind.labels] for record in records])
    decided = truth.sum(axis=1) > 0
    backing, ballots = _weigh_workers(kind, crowd, np.where(decided[:, None], truth, leading))
    tallies = indicators([_tally_number(kind, record)] for record in records)
    shared = hstack([evidence.features, ballots], "csr")

    # The logit that the majority is right; for a decided item, as if it were not decided.
    right = np.zeros(len(records))
    for column in range(len(modelled_labels(kind))):
        votes = logit((counts[:, column] + 0.5) / (counts.sum(axis=1) + 1))
        text, trust, leads = evidence.expected[:, column], backing[:, column], leading[:, column]
        prior = 1.2 * votes + 0.9 * text + 0.5 * trust
        opinions = [votes / 2, text / 2, trust, 0.3 * text * leads, leads, np.ones(len(records))]
        dense = 0.6 * np.column_stack(opinions)
        features = partial(_features, dense, tallies, shared, leads)
        seen = features(np.flatnonzero(decided)), truth[decided, column].astype(float)
        weights = fit(*seen, prior[decided])
        chunks = np.array_split(np.arange(len(records)), len(records) // _ROWS_AT_ONCE + 1)
        logits = prior + np.concatenate([features(rows) @ weights for rows in chunks])
        logits[decided] = held_out_logits(*seen, np.arange(decided.sum()), prior[decided])
        right = np.where(leads, logits, -logits if len(kind.labels) == 2 else right)

    has_majority = leading.sum(axis=1) > 0
    judged = decided & has_majority
    overturned = (truth & leading).sum(axis=1) == 0
    chances = _calibrate(-right, judged, overturned[judged].astype(float))
    return Doubts(np.where(has_majority, chances, 1.0), judged.sum() >= DECISIONS_FOR_AN_ESTIMATE)


def _features(
    dense: Vector,
    tallies: csr_array,
    shared: csr_array,
    leads: NDArray[np.bool_],
    rows: NDArray[np.int64],
) -> csr_array:
    # An author may be stricter than the crowd about a word without being more lenient too.
    sides = [diags_array(0.5 * side[rows]) @ shared[rows] for side in (leads, ~leads)]
    return hstack([csr_array(dense[rows]), tallies[rows] / 2, shared[rows], *sides], "csr")


def _tally_number(kind: TaskKind, record: Record) -> int:
    return hash(tuple((record.votes or {}).get(answer, 0) for answer in kind.answers))


def _weigh_workers(kind: TaskKind, crowd: Crowd, labels: Vector) -> tuple[Vector, csr_array]:
    """How much better than usual each label's backers are, and who gave which answer."""
    columns = {label: column for column, label in enumerate(kind.labels)}
    if kind.unknown_counts_as:
        columns[UNKNOWN] = columns[kind.unknown_counts_as]
    answers = [(row, who, columns[said]) for row, who, said in crowd.answers if said in columns]
    backing = np.zeros(labels.shape)
    if not answers:
        return backing, csr_array((len(labels), 0), dtype=np.float32)
    rows, ids, said = np.array(answers).T
    workers, who = np.unique(ids, return_inverse=True)
    passed, met = np.array([crowd.checks.get(worker, (0, 0)) for worker in workers]).T
    # Everyone starts with eight answers right out of ten.
    right = np.bincount(who, labels[rows, said]) + passed + 8
    skill = logit(right / (np.bincount(who) + met + 10))[who]
    np.add.at(backing, (rows, said), skill - skill.mean())
    width = len(kind.labels)
    ballots = csr_array((np.full(len(rows), 0.5, np.float32), (rows, who * width + said)))
    ballots.resize(len(labels), len(workers) * width)
    return 2 * backing - backing.sum(axis=1, keepdims=True), ballots


def _calibrate(logits: Vector, judged: NDArray[np.bool_], overturned: Vector) -> Vector:
    """Platt scaling on the decided items.

    The model's penalty leaves its logits too timid, so the slope starts above 1. It is held
    firmly, because the decided items are the most doubtful and say little about the rest.
    """
    features = csr_array(np.column_stack([logits, np.ones(len(logits))]))
    slope, shift = fit(features[judged], overturned, 1.3 * logits[judged], penalty=25)
    chances: Vector = expit(max(1.3 + slope, 0.5) * logits + shift)
    return chances
