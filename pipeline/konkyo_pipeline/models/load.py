"""Opens the models that a project uses."""

from pathlib import Path

from konkyo_corpus.errors import KonkyoError
from konkyo_corpus.project import Project
from konkyo_corpus.tasks import ENTAILMENT, TaskKind
from konkyo_pipeline.models.cache import cached
from konkyo_pipeline.models.hub import DEFAULT_ENCODER, identity, locate
from konkyo_pipeline.models.inference.classifier import Classifier
from konkyo_pipeline.models.inference.encoder import Encoder
from konkyo_pipeline.models.inference.entailment import Entailment
from konkyo_pipeline.models.inference.filters import HEADS, FilterHead, Filters
from konkyo_pipeline.models.network.conversion import prepare_encoder
from konkyo_pipeline.models.training.starter import starter_key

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
    "starter_entailment",
]


def load_model(
    project: Project, kind: TaskKind, folder: Path | None = None, threads: int | None = None
) -> Classifier:
    """The model in `folder`, else the project's for this kind, else the ready or starter one."""
    if folder:
        return open_model(folder, kind, threads)
    if not has_model(project, kind):
        raise KonkyoError(
            f"{project.root} has no {kind.name} model. "
            f"Train one with `konkyo train task {kind.name} SOURCE`."
        )
    found = load_filters(project) if kind in HEADS else load_entailment(project)
    return open_model(found.folder, kind, threads)


def has_model(project: Project, kind: TaskKind) -> bool:
    """Whether `load_model` finds one. This neither opens nor prepares it."""
    return kind in HEADS or kind == ENTAILMENT


def open_model(folder: Path, kind: TaskKind, threads: int | None = None) -> Classifier:
    """The model in a folder, such as another model's `folder` in a worker process."""
    return Entailment(folder, threads) if kind.paired else FilterHead(folder, kind, threads)


def load_filters(project: Project, threads: int | None = None) -> Filters:
    """The project's feature and polarity classifiers, else the starter, trained on first use."""
    folder = project.models / "filters"
    return Filters(folder if folder.exists() else _starter("filters"), threads)


def load_entailment(project: Project, threads: int | None = None) -> Entailment:
    """The project's entailment model."""
    folder = project.models / "entailment"
    if not folder.exists():
        raise KonkyoError(
            f"{project.root} has no entailment model. Train one with `konkyo train entailment`, "
            "on a campaign's labels, on a labelled file, or on the public corpus that "
            "`konkyo datasets get jrte` downloads."
        )
    return Entailment(folder, threads)


def starter_entailment(threads: int | None = None) -> Entailment:
    """The demo's small entailment model, trained on first use from model-labelled pairs."""
    return Entailment(_starter("entailment"), threads)


def load_encoder(
    project: Project, name: str | None = None, layers: int | None = None, threads: int | None = None
) -> Encoder:
    """A pre-trained encoder, by hub name or folder, optionally only its first `layers`."""
    located = locate(project, name) if name else DEFAULT_ENCODER
    folder = cached(
        "encoder",
        [identity(located), layers],
        f"Converting {located} to ONNX.",
        lambda draft: prepare_encoder(located, layers, draft),
    )
    return Encoder(folder, threads)


def _starter(model: str) -> Path:
    def fill(folder: Path) -> None:
        from konkyo_pipeline.models.training.run import train_starter

        train_starter(model, folder)

    notice = f"Training the starter {model} model, which takes about two minutes on two cores."
    return cached(f"starter-{model}", starter_key(model), notice, fill)
