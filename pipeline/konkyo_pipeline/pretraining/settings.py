"""The `[pretrain]` section of `konkyo.toml`, and the sizes of model."""

import math
from dataclasses import dataclass
from typing import ClassVar, Literal, Self, TypedDict

from pydantic import Field, PositiveInt, model_validator

from konkyo_corpus.project import Settings

SizeName = Literal["tiny", "mini", "small", "medium", "base"]


@dataclass(frozen=True)
class Recipe:
    """How to train, where the user does not say."""

    batch: int
    rate: float
    passes: int
    most_steps: int

    def steps(self, examples: int, batch: int) -> int:
        return min(self.most_steps, math.ceil(self.passes * examples / batch))


@dataclass(frozen=True)
class Size:
    layers: int
    width: int
    recipe: Recipe


SIZES: dict[SizeName, Size] = {
    "tiny": Size(2, 128, Recipe(32, 2e-3, 8, 20_000)),
    "mini": Size(4, 256, Recipe(128, 1e-3, 20, 100_000)),
    "small": Size(4, 512, Recipe(256, 5e-4, 20, 250_000)),
    "medium": Size(8, 512, Recipe(256, 3e-4, 40, 500_000)),
    # The paper's 1.5 million steps of 512 are about 50 passes over its 20 million sentences.
    "base": Size(12, 768, Recipe(512, 1e-4, 50, 1_500_000)),
}
CONTINUED = Recipe(32, 1e-4, 2, 20_000)


class PretrainSettings(Settings):
    section: ClassVar[str] = "pretrain"

    name: str = Field("pretrained", pattern=r"^\w[\w.-]{0,63}$")
    size: SizeName | None = None
    encoder: str | None = None
    vocabulary: int | None = Field(None, ge=500, le=250_000)
    steps: PositiveInt | None = None
    batch: int | None = Field(None, ge=2, le=65_536)
    rate: float | None = Field(None, gt=0, le=0.1)
    window: int = Field(128, ge=32, le=512)
    seed: int = Field(0, ge=0, lt=2**31)

    @model_validator(mode="after")
    def _is_possible(self) -> Self:
        if self.encoder and (self.size or self.vocabulary):
            raise ValueError("an encoder keeps its size and vocabulary, so leave those two out")
        if self.name.lower() in ("filters", "entailment", "argument"):
            raise ValueError(f"the name {self.name} is for a trained model, so choose another")
        return self


class PretrainOptions(TypedDict, total=False):
    """The `[pretrain]` settings, as keyword arguments."""

    name: str | None
    size: SizeName | None
    encoder: str | None
    vocabulary: int | None
    steps: int | None
    batch: int | None
    rate: float | None
    window: int | None
    seed: int | None
