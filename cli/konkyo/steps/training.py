"""Training and scoring, on files or on campaigns' labels."""

from pathlib import Path
from typing import TYPE_CHECKING, Any

from konkyo.steps.database import Name, Names, listed
from konkyo_corpus.errors import KonkyoError
from konkyo_corpus.project import Project

if TYPE_CHECKING:
    from konkyo_pipeline.models.card import Card
    from konkyo_pipeline.models.evaluation.run import Evaluation
    from konkyo_pipeline.models.training.data import Source


def train_filters(project: Project, feature: Name, polarity: Name, **options: Any) -> "Card":
    """Train the classifiers on two files or campaigns. `options` are `[train]` settings."""
    from konkyo_pipeline.models.training import run

    sources = source(project, feature), source(project, polarity)
    return run.train_filters(project, *sources, **options)


def train_entailment(project: Project, names: Names, **options: Any) -> "Card":
    """Train the entailment model on files or campaigns. `options` are `[train]` settings."""
    from konkyo_pipeline.models.training import run

    return run.train_entailment(project, _sources(project, names), **options)


def evaluate(project: Project, task: str, names: Names) -> "Evaluation":
    """Score the project's model for a task on the test rows of files or campaigns."""
    from konkyo_pipeline.models.evaluation import run

    return run.evaluate(project, task, _sources(project, names))


def source(project: Project, name: Name) -> "Source":
    """A file if there is one of that name, else a campaign's labels."""
    path = Path(name)
    if path == Path("-") or (path.exists() and not path.is_dir()):
        return name
    from konkyo_pipeline.models.training.data import Labelled
    from konkyo_server.db import has_database, opened
    from konkyo_server.services.release.records import labelled_records

    if not has_database(project):
        raise KonkyoError(f"{name} is no file, and the project has no campaigns. Check the path.")
    with opened(project) as engine:
        try:
            return Labelled(str(name), *labelled_records(engine, str(name)))
        except KonkyoError as error:
            message = f"{name} is no file, so it was taken for a campaign. {error}"
            raise KonkyoError(message) from None


def _sources(project: Project, names: Names) -> list["Source"]:
    return [source(project, name) for name in listed(names)]
