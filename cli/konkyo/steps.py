"""The pipeline's steps that draw on the project's campaigns.

The pipeline and the server never import each other, so they meet here. The imports are late,
because each command needs only one of these steps and should not wait for the others to load.
"""

import os
from collections.abc import Callable, Iterable
from pathlib import Path
from typing import TYPE_CHECKING, Any, TypeVar

from konkyo_corpus.errors import KonkyoError
from konkyo_corpus.project import Project

if TYPE_CHECKING:
    from sqlalchemy import Engine

    from konkyo_pipeline.knowledge.organizing import Knowledge
    from konkyo_pipeline.models.card import Card
    from konkyo_pipeline.models.evaluation.run import Evaluation
    from konkyo_pipeline.models.training.data import Source
    from konkyo_pipeline.pairing import Round

Name = str | os.PathLike[str]
"""A file, or the name of a campaign."""
Names = Name | Iterable[Name]

T = TypeVar("T")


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


def pair_append(project: Project, avoid: Names = (), **options: Any) -> "Round":
    """Write the second round, with no pair that a campaign, the first round or `avoid` holds.

    `avoid` are files of pairs, and `options` are `[pair]` settings.
    """
    from konkyo_pipeline import pairing

    taken = pairs_in_campaigns(project) | pairing.pairs_in(map(Path, _listed(avoid)))
    return pairing.pair_append(project, taken, **options)


def organize(project: Project, statements: Iterable[str] = (), **options: Any) -> "Knowledge":
    """Gather the filtered sentences under statements. The campaigns' labels outrank the model.

    `statements` are your own, and `options` are `[organize]` settings.
    """
    from konkyo_pipeline.knowledge import organizing
    from konkyo_server.services.release.records import settled_pairs

    labels = _ask_database(project, settled_pairs)
    return organizing.organize(project, statements, labels, pairs_in_campaigns(project), **options)


def pairs_in_campaigns(project: Project) -> set[tuple[str, str]]:
    """Every `(premise, hypothesis)` that a real campaign holds."""
    from konkyo_server.services.campaigns.store import known_pairs

    return set(_ask_database(project, known_pairs))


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
    return [source(project, name) for name in _listed(names)]


def _listed(names: Names) -> Iterable[Name]:
    return [names] if isinstance(names, str | os.PathLike) else names


def _ask_database(project: Project, query: Callable[["Engine"], Iterable[T]]) -> list[T]:
    from konkyo_server.db import has_database, opened

    if not has_database(project):
        return []
    with opened(project) as engine:
        return list(query(engine))
