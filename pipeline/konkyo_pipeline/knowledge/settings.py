"""The `[organize]` section of `konkyo.toml`."""

from typing import ClassVar, TypedDict

from pydantic import Field

from konkyo_corpus.project import Settings

MAX_STATEMENTS = 5_000
DEFAULT_TOP = 150
_LEAST_BUDGET = 28_000
_PAIRS_FOR_A_SENTENCE = 0.5


class OrganizeOptions(TypedDict, total=False):
    """The keys of `[organize]`. One that is None is left to `konkyo.toml`."""

    top: int | None
    longer: bool | None
    negative: bool | None
    threshold: float | None
    min_hit_rate: float | None
    effort: float | None
    uncertain: int | None
    max_sentences: int | None


class OrganizeSettings(Settings):
    section: ClassVar[str] = "organize"

    top: int | None = Field(None, ge=1, le=MAX_STATEMENTS)
    """How many statements to pick. By default DEFAULT_TOP, or none beside the user's own."""
    longer: bool = False
    """Changes nothing, since every sentence is searched."""
    negative: bool = False
    threshold: float | None = Field(None, gt=0, lt=1)
    min_hit_rate: float = Field(0.1, ge=0, le=1)
    effort: float = Field(1, gt=0, le=10_000)
    uncertain: int = Field(500, ge=0, le=100_000)
    max_sentences: int = Field(500_000, ge=1)

    def budget(self, sentences: int) -> int:
        """How many pairs a search among so many sentences may put to the model."""
        return int(self.effort * max(_LEAST_BUDGET, _PAIRS_FOR_A_SENTENCE * sentences))
