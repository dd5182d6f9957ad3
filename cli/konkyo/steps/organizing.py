"""Organising, in which people's labels outrank the model."""

from collections.abc import Iterable
from typing import TYPE_CHECKING, Any

from konkyo.steps.database import ask_database, pairs_in_campaigns
from konkyo_corpus.project import Project

if TYPE_CHECKING:
    from konkyo_pipeline.knowledge.organizing import Knowledge


def organize(project: Project, statements: Iterable[str] = (), **options: Any) -> "Knowledge":
    """Gather the filtered sentences under statements. The campaigns' labels outrank the model.

    `statements` are your own, and `options` are `[organize]` settings.
    """
    from konkyo_pipeline.knowledge import organizing
    from konkyo_server.services.release.records import settled_pairs

    labels = ask_database(project, settled_pairs)
    return organizing.organize(project, statements, labels, pairs_in_campaigns(project), **options)
