"""What the workers' votes say, before any author has looked."""

from collections import Counter
from collections.abc import Mapping, Sequence
from typing import Protocol

from konkyo_corpus.records import Record
from konkyo_corpus.tasks import ENTAILMENT, UNKNOWN, TaskKind


class Voted(Protocol):
    """A record, or a row with the same columns."""

    @property
    def tokens(self) -> Sequence[str]: ...
    @property
    def token_votes(self) -> Sequence[int] | None: ...
    @property
    def votes(self) -> Mapping[str, int] | None: ...
    @property
    def token_voters(self) -> Mapping[str, int] | None: ...


def label_votes(kind: TaskKind, votes: Mapping[str, int]) -> Counter[str]:
    """Count votes by label. "Cannot judge" backs a label only where the task says so."""
    counts = Counter({label: votes.get(label, 0) for label in kind.labels})
    if kind.unknown_counts_as:
        counts[kind.unknown_counts_as] += votes.get(UNKNOWN, 0)
    return counts


def majority(kind: TaskKind, votes: Mapping[str, int]) -> str | None:
    """The label of more than half the workers, else None.

    >>> majority(ENTAILMENT, {"entailment": 1, "non_entailment": 1, "unknown": 1})
    'non_entailment'
    """
    label, count = label_votes(kind, votes).most_common(1)[0]
    return label if 2 * count > sum(votes.values()) else None


def token_shares(item: Voted) -> list[float]:
    """The share of the workers who marked each token. Empty if there are no token votes."""
    counts, answers = list(item.token_votes or ()), item.token_voters or item.votes or {}
    workers = sum(answers.values()) or ENTAILMENT.workers_per_item
    if answers.keys() <= {*ENTAILMENT.answers}:
        unmarked = answers.get(ENTAILMENT.labels[0], 0) + answers.get(UNKNOWN, 0)
        _deal_out(item.tokens, counts, workers - unmarked)
    return [min(count / workers, 1.0) for count in counts]


def _deal_out(tokens: Sequence[str], counts: list[int], marking: int) -> None:
    """Undo JRTE's sum of a repeated token's votes on its first occurrence.

    It shows as more votes than there are workers `marking` anything. They are dealt out evenly.
    """
    for first in [index for index, count in enumerate(counts) if count > marking]:
        places = [index for index, token in enumerate(tokens) if token == tokens[first]]
        if not any(counts[index] for index in places[1:]):
            each, left = divmod(counts[places[0]], len(places))
            for turn, index in enumerate(places):
                counts[index] = each + (turn < left)


def voted_rationale(item: Voted) -> tuple[int, ...]:
    """The tokens that more than half the workers marked."""
    return tuple(index for index, share in enumerate(token_shares(item)) if share > 0.5)


def inferred_rationale(kind: TaskKind, item: Voted) -> tuple[int, ...]:
    """For a label that no majority gave: those who gave no rationale may then have no say."""
    marking = {label: (item.votes or {}).get(label, 0) for label in kind.rationale_labels}
    counts = tuple(item.token_votes or ())
    among_them = Record("", tokens=tuple(item.tokens), token_votes=counts, votes=marking)
    return voted_rationale(item) or voted_rationale(among_them)
