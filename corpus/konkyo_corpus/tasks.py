"""The kinds of question that workers answer."""

from collections.abc import Mapping
from dataclasses import dataclass
from functools import cached_property

from konkyo_corpus.errors import KonkyoError

UNKNOWN = "unknown"
"""A worker's "cannot judge". It is an answer, never a label."""


@dataclass(frozen=True, eq=False)
class TaskKind:
    """One kind of question: its labels, and how JRTE's files spell them."""

    name: str
    labels: tuple[str, ...]
    """The first is the positive class, the one that F1 is reported for."""
    jrte_prefix: str
    jrte_codes: Mapping[str, str]
    """JRTE's code for each label, in the order in which it writes votes."""
    workers_per_item: int
    paired: bool = False
    """Whether an item is a premise and a hypothesis rather than one sentence."""
    rationale_label: str | None = None
    """The label that comes with marked tokens."""
    unknown_counts_as: str | None = None

    @property
    def answers(self) -> tuple[str, ...]:
        return (*self.labels, UNKNOWN)

    @cached_property
    def jrte_labels(self) -> Mapping[str, str]:
        """The label for each of JRTE's codes."""
        return {code: label for label, code in self.jrte_codes.items()}


ENTAILMENT = TaskKind(
    name="entailment",
    labels=("entailment", "non_entailment"),
    jrte_prefix="rte",
    jrte_codes={"non_entailment": "0", "entailment": "1"},
    workers_per_item=3,
    paired=True,
    rationale_label="non_entailment",
    unknown_counts_as="non_entailment",
)
FEATURE = TaskKind(
    name="feature",
    labels=("feature", "not_feature"),
    jrte_prefix="rhr",
    jrte_codes={"not_feature": "0", "feature": "1"},
    workers_per_item=5,
)
POLARITY = TaskKind(
    name="polarity",
    labels=("positive", "neutral", "negative"),
    jrte_prefix="pn",
    jrte_codes={"negative": "-1", "neutral": "0", "positive": "1"},
    workers_per_item=5,
)
KINDS = {kind.name: kind for kind in (ENTAILMENT, FEATURE, POLARITY)}


def task_kind(name: str) -> TaskKind:
    """Look a kind up by the name that a user typed."""
    try:
        return KINDS[name.lower()]
    except KeyError:
        raise KonkyoError(f"There is no task {name!r}. Use one of {', '.join(KINDS)}.") from None
