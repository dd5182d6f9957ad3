"""The `[argument]` section of `konkyo.toml`."""

from typing import ClassVar, Literal

from pydantic import Field

from konkyo_corpus.project import Settings

Task = Literal["link", "link_type", "component_type"]
TASK_WEIGHTS: dict[Task, float] = {"link": 0.5, "link_type": 0.25, "component_type": 0.25}


class ArgumentSettings(Settings):
    section: ClassVar[str] = "argument"

    encoder: str | None = None
    """A hub name, a folder or a GloVe file. By default the data's language decides."""
    layers: int = Field(8, ge=1)
    fine_tune: bool = False
    representation: Literal["bow", "adu", "ac-ce-adu"] = "ac-ce-adu"
    span_vector: Literal["paper", "reference"] = "reference"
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
