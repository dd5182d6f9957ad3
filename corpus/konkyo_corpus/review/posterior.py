"""The label model's last step, in plain Python, so that the server takes it with every answer."""

from collections.abc import Mapping, Sequence
from math import exp

from konkyo_corpus.tasks import TaskKind
from konkyo_corpus.votes import label_votes

VOTE_WEIGHT = 1.9
"""What the vote of a usual worker adds to its label's score."""


def likeliest(
    kind: TaskKind, votes: Mapping[str, int], prior: Sequence[float] | None
) -> tuple[str | None, float]:
    """The likeliest of the labels that someone voted for, and its probability; None for a tie.

    `prior` is each label's score less `VOTE_WEIGHT` for each of its votes.

    >>> from konkyo_corpus.tasks import ENTAILMENT
    >>> likeliest(ENTAILMENT, {"entailment": 1, "non_entailment": 1}, None)
    (None, 0.0)
    >>> likeliest(ENTAILMENT, {"entailment": 1, "non_entailment": 1}, [0, 1])
    ('non_entailment', 0.7311)
    """
    counts = label_votes(kind, votes)
    start = dict(zip(kind.labels, prior or [0.0] * len(kind.labels), strict=True))
    scores = {label: start[label] + VOTE_WEIGHT * counts[label] for label in kind.labels}
    backed = sorted((label for label in scores if counts[label]), key=scores.__getitem__)
    if not backed or (backed[1:] and scores[backed[-1]] == scores[backed[-2]]):
        return None, 0.0
    top = max(scores.values())
    odds = {label: exp(score - top) for label, score in scores.items()}
    return backed[-1], round(odds[backed[-1]] / sum(odds.values()), 4)
