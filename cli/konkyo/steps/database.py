"""What the steps ask of the project's campaigns, if it has any."""

import os
from collections.abc import Callable, Iterable
from typing import TYPE_CHECKING, TypeVar

from konkyo_corpus.project import Project
from konkyo_corpus.withheld import Withheld

if TYPE_CHECKING:
    from sqlalchemy import Engine


Name = str | os.PathLike[str]
"""A file, or the name of a campaign."""
Names = Name | Iterable[Name]

T = TypeVar("T")


def listed(names: Names) -> Iterable[Name]:
    return [names] if isinstance(names, str | os.PathLike) else names


def pairs_in_campaigns(project: Project) -> set[tuple[str, str]]:
    """Every `(premise, hypothesis)` that a real campaign holds."""
    from konkyo_server.services.campaigns.store import known_pairs

    return set(ask_database(project, known_pairs))


def withheld_sentences(project: Project) -> Withheld:
    """The sentences that an author has found to hold personal data."""
    from konkyo_server.services.campaigns import holds

    return Withheld(ask_database(project, holds.withheld_sentences))


def ask_database(project: Project, query: Callable[["Engine"], Iterable[T]]) -> list[T]:
    from konkyo_server.db import has_database, opened

    if not has_database(project):
        return []
    with opened(project) as engine:
        return list(query(engine))
