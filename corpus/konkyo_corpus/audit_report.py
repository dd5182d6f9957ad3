"""What an audit finds. docs/release.md explains each figure."""

from dataclasses import dataclass

MOST_EXAMPLES = 20


@dataclass(frozen=True)
class AuditedRow:
    campaign: str
    id: str
    label: str | None
    split: str | None


@dataclass(frozen=True)
class Example:
    """An item, and the rows that together make the fault."""

    sentences: tuple[str, ...]
    rows: list[AuditedRow]


@dataclass(frozen=True)
class Finding:
    """How often a fault occurs, and its first occurrences."""

    count: int
    examples: list[Example]


@dataclass(frozen=True)
class HypothesisOnly:
    """A model that never sees the premise, against always guessing the commonest label."""

    test_rows: int
    accuracy: float
    chance: float
    margin: float
    f1: float
    biased: bool


@dataclass(frozen=True)
class Leakage:
    """How many rows of a split the splits that a model sees earlier give away."""

    split: str
    rows: int
    shared_hypothesis: int
    share: float
    same_item: int
    reversed_pair: int
    examples: list[Example]
    """The worst first. In each, the first row is the one given away."""


@dataclass(frozen=True)
class Giveaway:
    token: str
    label: str
    rows: int
    share: float
    usual_share: float
    z: float
    examples: list[AuditedRow]


@dataclass(frozen=True)
class Audit:
    """The report on one task's rows, across the campaigns that would be released together."""

    task: str
    paired: bool
    campaigns: list[str]
    rows: int
    hypothesis_only: HypothesisOnly | None
    leakage: list[Leakage]
    duplicates: Finding
    contradictions: Finding
    one_device: Finding
    """The labels, not read by an author, most of whose answers came from one device."""
    giveaway_tokens: list[Giveaway]
