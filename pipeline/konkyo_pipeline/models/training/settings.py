"""The `[train]` section of konkyo.toml, and the recipes that it adjusts."""

from dataclasses import dataclass, replace
from typing import Annotated, ClassVar, TypedDict, Unpack

from pydantic import Field

from konkyo_corpus.project import Project, Settings
from konkyo_pipeline.models.hub import DEFAULT_ENCODER, READY_ENCODER, locate


@dataclass(frozen=True)
class Recipe:
    layers: int | None
    """How many of the encoder's layers are kept, from the first. None keeps all."""
    epochs: int
    trust: float
    """The probability above which the quick models' answer stands without the encoder."""
    rate: float | None = None
    """The last layer's peak learning rate. None suits it to the encoder."""
    encoder: str = DEFAULT_ENCODER
    batch_size: int = 32
    seed: int = 0
    warm_start: bool = True
    """Whether training starts from what the bundled model-labelled examples teach, if they fit."""
    adapter_rank: int | None = None
    """The rank of the adapters that are learned. With None, the layers themselves are."""
    adapted_layers: int = 8
    """How many layers get adapters, from the last. No gradient is computed below them."""
    kept_share: float = 1
    """How much of the adapters' change is kept. Less forgets less of what the encoder knew."""
    noise: float = 0
    """Noise added to each piece's vector in training, as a share of that vector's spread."""
    noise_fades: bool = True
    """Whether the noise falls to 0 by the last step, so that the rows' fine points are learned."""
    rehearsal: float = 0
    """Bundled pairs in an epoch for each of the user's rows. With 0, they all come first."""
    token_weight: float = 1
    """What a token's mark counts for in the loss, beside its pair's label."""


FILTERS = Recipe(layers=8, epochs=3, trust=0.68)
SENTENCES = Recipe(layers=9, epochs=1, trust=1, encoder=READY_ENCODER, warm_start=False)
PAIRS = Recipe(
    layers=None,
    epochs=3,
    trust=0.95,
    rate=5e-4,
    encoder=READY_ENCODER,
    adapter_rank=32,
    adapted_layers=12,
    noise=0.6,
    rehearsal=0.4,
    token_weight=0.2,
)
_PAIRS_FROM_PLAIN_ENCODER = Recipe(layers=8, epochs=4, trust=0.9)


class TrainSettings(Settings):
    section: ClassVar[str] = "train"

    encoder: Annotated[str, Field(min_length=1)] | None = None
    seed: Annotated[int, Field(ge=0, lt=2**32)] | None = None
    layers: Annotated[int, Field(ge=1)] | None = None
    epochs: Annotated[int, Field(ge=1, le=1_000)] | None = None
    rate: Annotated[float, Field(gt=0, le=0.1)] | None = None
    batch_size: Annotated[int, Field(ge=1, le=4_096)] | None = None
    trust: Annotated[float, Field(ge=0, le=1)] | None = None
    warm_start: bool | None = None


class TrainOptions(TypedDict, total=False):
    """The `[train]` settings, as keyword arguments."""

    encoder: str | None
    seed: int | None
    layers: int | None
    epochs: int | None
    rate: float | None
    batch_size: int | None
    trust: float | None
    warm_start: bool | None


def read_recipe(project: Project, usual: Recipe, **options: Unpack[TrainOptions]) -> Recipe:
    """The `usual` recipe, with the project's settings and `options`."""
    chosen = project.settings(TrainSettings, **options).model_dump(exclude_none=True)
    if chosen.get("encoder", usual.encoder) != usual.encoder:
        usual = _PAIRS_FROM_PLAIN_ENCODER if usual == PAIRS else usual
    if chosen.get("encoder", usual.encoder) != usual.encoder:
        # How many layers can go is known only for the default encoder.
        chosen = {"layers": None} | chosen | {"encoder": locate(project, chosen["encoder"])}
    return replace(usual, **chosen)
