"""The label model's last step, in plain Python, so that the server takes it with every answer."""

from collections.abc import Mapping, Sequence
from math import exp

from konkyo_corpus.tasks import TaskKind
from konkyo_corpus.votes import label_votes

VOTE_WEIGHT = 1.4
"""What the vote of a usual worker adds to its label's score."""
REASONED_VOTE_WEIGHT = 1.7
"""The same for a label that takes a rationale: its voter has found words to point at."""
_DECIMALS = 4


def vote_weight(kind: TaskKind, label: str) -> float:
    return REASONED_VOTE_WEIGHT if label in kind.rationale_labels else VOTE_WEIGHT


def prior_of(kind: TaskKind, votes: Mapping[str, int], scores: Sequence[float]) -> list[float]:
    """The labels' scores less `vote_weight` for each vote, so that later votes can be added."""
    counts = label_votes(kind, votes)
    return [
        round(score - vote_weight(kind, label) * counts[label], _DECIMALS)
        for label, score in zip(kind.labels, scores, strict=True)
    ]


def likeliest(
    kind: TaskKind, votes: Mapping[str, int], prior: Sequence[float] | None
) -> tuple[str | None, float]:
    """The likeliest of the labels that someone voted for, and its probability; None for a tie.

    >>> from konkyo_corpus.tasks import ENTAILMENT
    >>> likeliest(ENTAILMENT, {"entailment": 1}, [0, 1.4])
    ('entailment', 0.5)
    """
    counts = label_votes(kind, votes)
    start = dict(zip(kind.labels, prior or [0.0] * len(kind.labels), strict=True))
    scores = {
        label: start[label] + vote_weight(kind, label) * counts[label] for label in kind.labels
    }
    backed = sorted((label for label in scores if counts[label]), key=scores.__getitem__)
    if not backed or (backed[1:] and scores[backed[-1]] == scores[backed[-2]]):
        return None, 0.0
    top = max(scores.values())
    odds = {label: exp(score - top) for label, score in scores.items()}
    return backed[-1], round(odds[backed[-1]] / sum(odds.values()), _DECIMALS)
