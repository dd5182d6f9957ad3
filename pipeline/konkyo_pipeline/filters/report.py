"""The funnel: what a run did, as it is shown and stored."""

from dataclasses import asdict, dataclass, field
from typing import Any


@dataclass(frozen=True)
class StageCount:
    """Numbers of distinct sentences."""

    name: str
    kept: int
    dropped: int = 0
    failed: int = 0


@dataclass(frozen=True)
class Funnel:
    stages: list[StageCount]
    reviews: int
    duplicate_reviews: int
    sentences: int
    """With repeats."""
    model: str | None
    """Which classifiers scored, if any sentence reached them."""
    notes: list[str]
    advice: str | None
    """Which stage left too little to pair, and the setting that changes that."""
    judged: dict[str, int]
    """For each costly stage, the sentences that no earlier run had annotated."""
    seconds: dict[str, float]
    written_once: int
    """How many of the candidates occur once."""
    stopped_early: bool
    left_out: dict[str, int] = field(default_factory=dict)
    """How much of the reviews was no sentence, by kind: site_words, stumps and so on."""

    def as_dict(self) -> dict[str, Any]:
        return asdict(self)
