"""The `[argument]` section of `konkyo.toml`."""

from typing import ClassVar, Literal, TypedDict

from pydantic import Field

from konkyo_corpus.project import Settings

Representation = Literal["bow", "adu", "ac-ce-adu"]
SpanVector = Literal["paper", "reference"]
Task = Literal["link", "link_type", "component_type"]
TASK_WEIGHTS: dict[Task, float] = {"link": 0.5, "link_type": 0.25, "component_type": 0.25}


class ArgumentOptions(TypedDict, total=False):
    """The keys of `[argument]`. One that is None is left to `konkyo.toml`."""

    encoder: str | None
    layers: int | None
    fine_tune: bool | None
    representation: Representation | None
    span_vector: SpanVector | None
    adu_context: bool | None
    ac_context: bool | None
    ce_context: bool | None
    only: Task | None
    members: int | None
    width: int | None
    dropout: float | None
    learning_rate: float | None
    epochs: int | None
    seed: int | None


class ArgumentSettings(Settings):
    section: ClassVar[str] = "argument"

    encoder: str | None = None
    """A hub name, a folder or a GloVe file. By default the data's language decides."""
    layers: int = Field(8, ge=1)
    fine_tune: bool = False
    representation: Representation = "ac-ce-adu"
    span_vector: SpanVector = "reference"
    adu_context: bool = True
    ac_context: bool = True
    ce_context: bool = True
    only: Task | None = None
    members: int = Field(3, ge=1, le=50)
    width: int = Field(128, ge=2, le=2048, multiple_of=2)
    dropout: float = Field(0.5, ge=0, lt=1)
    learning_rate: float = Field(0.002, gt=0, le=1)
    epochs: int = Field(60, ge=1)
    seed: int = Field(0, ge=0, lt=2**32)

    @property
    def tasks(self) -> dict[Task, float]:
        """The tasks that are learned, with their weights in the loss."""
        return {self.only: 1.0} if self.only else TASK_WEIGHTS
