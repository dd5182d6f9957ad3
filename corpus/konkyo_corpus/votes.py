"""What the workers' votes say, before any author has looked."""

from collections import Counter
from collections.abc import Mapping, Sequence

from konkyo_corpus.tasks import UNKNOWN, TaskKind


def label_votes(kind: TaskKind, votes: Mapping[str, int]) -> Counter[str]:
    """Count votes by label. "Cannot judge" backs a label only where the task says so."""
    counts = Counter({label: votes.get(label, 0) for label in kind.labels})
    if kind.unknown_counts_as:
        counts[kind.unknown_counts_as] += votes.get(UNKNOWN, 0)
    return counts


def majority(kind: TaskKind, votes: Mapping[str, int], workers: int | None = None) -> str | None:
    """The label of more than half the workers (by default, of those who voted), else None.

    >>> from konkyo_corpus.tasks import ENTAILMENT
    >>> majority(ENTAILMENT, {"entailment": 1, "non_entailment": 1, "unknown": 1})
    'non_entailment'
    """
    label, count = label_votes(kind, votes).most_common(1)[0]
    return label if 2 * count > (workers or sum(votes.values())) else None


def majority_rationale(token_votes: Sequence[int], workers: int) -> tuple[int, ...]:
    """The tokens that more than half the workers marked.

    >>> majority_rationale([0, 2, 1], workers=3)
    (1,)
    """
    return tuple(index for index, count in enumerate(token_votes) if 2 * count > workers)
