"""Opens the models that a project uses."""

import logging
from pathlib import Path

from konkyo_corpus.errors import KonkyoError
from konkyo_corpus.project import Project
from konkyo_corpus.tasks import ENTAILMENT, FEATURE, NLI, TaskKind
from konkyo_pipeline.models.folders import model_folder
from konkyo_pipeline.models.hub import DEFAULT_ENCODER, locate
from konkyo_pipeline.models.inference.classifier import Classifier
from konkyo_pipeline.models.inference.encoder import Encoder
from konkyo_pipeline.models.inference.filters import HEADS, Filters
from konkyo_pipeline.models.inference.opening import open_model
from konkyo_pipeline.models.inference.pairs import PairModel as Entailment
from konkyo_pipeline.models.network.conversion import converted_encoder
from konkyo_pipeline.models.training.ready import ready_model
from konkyo_pipeline.models.training.settings import SENTENCES, read_recipe
from konkyo_pipeline.models.training.starter import starter_filters

__all__ = [
    "Classifier",
    "Encoder",
    "Entailment",
    "Filters",
    "has_model",
    "load_encoder",
    "load_entailment",
    "load_filters",
    "load_model",
    "open_model",
    "teaching_encoder",
]

logger = logging.getLogger(__name__)


def load_model(
    project: Project, kind: TaskKind, folder: Path | None = None, threads: int | None = None
) -> Classifier:
    """The model in `folder`, else the project's for this kind, else the ready or starter one."""
    return open_model(Path(folder) if folder else _folder(project, kind), kind, threads)


def has_model(project: Project, kind: TaskKind) -> bool:
    """Whether `load_model` finds one. This neither opens nor prepares it."""
    return kind in (*HEADS, ENTAILMENT, NLI) or model_folder(project, kind).exists()


def load_filters(project: Project, threads: int | None = None) -> Filters:
    """The project's feature and polarity classifiers, else the starter, trained on first use."""
    return Filters(_folder(project, FEATURE), threads)


def load_entailment(project: Project, threads: int | None = None) -> Entailment:
    """The project's entailment model, else the ready one, which is downloaded on first use."""
    return Entailment(_folder(project, ENTAILMENT), ENTAILMENT, threads)


def load_encoder(
    project: Project, name: str | None = None, layers: int | None = None, threads: int | None = None
) -> Encoder:
    """A pre-trained encoder, by hub name or folder, optionally only its first `layers`."""
    located = locate(project, name) if name else DEFAULT_ENCODER
    return Encoder(converted_encoder(located, layers), threads)


def teaching_encoder(project: Project, threads: int | None = None) -> Encoder:
    """The encoder whose `mean_vectors` the model of a sentence kind will learn from."""
    recipe = read_recipe(project, SENTENCES)
    return Encoder(converted_encoder(recipe.encoder, recipe.layers), threads)


def _folder(project: Project, kind: TaskKind) -> Path:
    if not has_model(project, kind):
        raise KonkyoError(
            f"{project.root} has no {kind.name} model. Label some rows, "
            f"then run `konkyo train task {kind.name}` with their file or campaign."
        )
    if (own := model_folder(project, kind)).exists():
        return own
    if kind in HEADS:
        return starter_filters()
    logger.info(
        "This project has trained no %s model, so the ready model is used. "
        "It learned from model-labelled examples.",
        kind.name,
    )
    return ready_model()
