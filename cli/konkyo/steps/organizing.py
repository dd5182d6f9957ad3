"""Organising, in which people's labels outrank the model."""

from collections.abc import Iterable
from typing import TYPE_CHECKING, Unpack

from konkyo.steps.database import ask_database, pairs_in_campaigns, withheld_sentences
from konkyo_corpus.project import Project
from konkyo_pipeline.knowledge.settings import OrganizeOptions

if TYPE_CHECKING:
    from konkyo_pipeline.knowledge.organizing import Knowledge


def organize(
    project: Project, statements: Iterable[str] = (), **options: Unpack[OrganizeOptions]
) -> "Knowledge":
    """Gather the reviews' sentences under statements. The campaigns' labels outrank the model.

    `statements` are your own, and `options` are `[organize]` settings.
    """
    from konkyo_pipeline.knowledge import organizing
    from konkyo_server.services.release.records import settled_pairs

    labels = ask_database(project, settled_pairs)
    taken, withheld = pairs_in_campaigns(project), withheld_sentences(project)
    return organizing.organize(project, statements, labels, taken, withheld=withheld, **options)
