"""Training and scoring, on files or on campaigns' labels."""

from pathlib import Path
from typing import TYPE_CHECKING, Unpack

from konkyo.steps.database import Name, Names, listed
from konkyo_corpus.errors import KonkyoError
from konkyo_corpus.project import Project
from konkyo_corpus.records.options import AS_WRITTEN, ReadOptions
from konkyo_corpus.tasks import ENTAILMENT, task_kind
from konkyo_pipeline.models.training.settings import TrainOptions

if TYPE_CHECKING:
    from konkyo_pipeline.models.card import Card
    from konkyo_pipeline.models.evaluation.run import Evaluation
    from konkyo_pipeline.models.training.data import Source


def train_task(
    project: Project,
    task: str,
    names: Names,
    *,
    read_options: ReadOptions = AS_WRITTEN,
    **options: Unpack[TrainOptions],
) -> "Card":
    """Train the model of any task kind on files or campaigns. `options` are `[train]` settings."""
    from konkyo_pipeline.models.training import run

    kind, labelled = task_kind(task, project), sources(project, names)
    return run.train_task(project, kind, labelled, read_options=read_options, **options)


def train_entailment(
    project: Project,
    names: Names,
    *,
    read_options: ReadOptions = AS_WRITTEN,
    **options: Unpack[TrainOptions],
) -> "Card":
    """Train the entailment model on files or campaigns."""
    return train_task(project, ENTAILMENT.name, names, read_options=read_options, **options)


def train_filters(
    project: Project,
    feature: Name | None = None,
    polarity: Name | None = None,
    *,
    read_options: ReadOptions = AS_WRITTEN,
    **options: Unpack[TrainOptions],
) -> "Card":
    """Train either filter, or both, each on a file or a campaign. The other stays as it is."""
    from konkyo_pipeline.models.training import run

    given = (None if name is None else source(project, name) for name in (feature, polarity))
    return run.train_filters(project, *given, read_options=read_options, **options)


def evaluate(
    project: Project,
    task: str,
    names: Names,
    *,
    model: Name | None = None,
    predictions: Name | None = None,
    read_options: ReadOptions = AS_WRITTEN,
) -> "Evaluation":
    """Score the project's model, another `model`'s folder or a file of `predictions`.

    They are scored on the test rows of files or campaigns.
    """
    from konkyo_pipeline.models.evaluation import run

    labelled = sources(project, names)
    return run.evaluate(
        project, task, labelled, model=model, predictions=predictions, read_options=read_options
    )


def source(project: Project, name: Name) -> "Source":
    """A file if there is one of that name, else a campaign's labels."""
    path = Path(name)
    if path == Path("-") or (path.exists() and not path.is_dir()):
        return name
    from konkyo_pipeline.models.training.data import Labelled
    from konkyo_server.db import has_database, opened
    from konkyo_server.services.release.records import labelled_records, refit_budgets

    if not has_database(project):
        raise KonkyoError(f"{name} is no file, and the project has no campaigns. Check the path.")
    with opened(project) as engine:
        try:
            refit_budgets(project, engine, [str(name)])
            return Labelled(str(name), *labelled_records(engine, str(name)))
        except KonkyoError as error:
            message = f"{name} is no file, so it was taken for a campaign. {error}"
            raise KonkyoError(message) from None


def sources(project: Project, names: Names) -> list["Source"]:
    return [source(project, name) for name in listed(names)]
