"""Rounds of pairs that repeat nothing which a campaign holds."""

from pathlib import Path
from typing import TYPE_CHECKING, Any

from konkyo.steps.database import Names, listed, pairs_in_campaigns
from konkyo_corpus.project import Project

if TYPE_CHECKING:
    from konkyo_pipeline.pairing import Round


def pair_append(project: Project, avoid: Names = (), **options: Any) -> "Round":
    """Write the second round, with no pair that a campaign, the first round or `avoid` holds.

    `avoid` are files of pairs, and `options` are `[pair]` settings.
    """
    from konkyo_pipeline import pairing

    taken = pairs_in_campaigns(project) | pairing.pairs_in(map(Path, listed(avoid)))
    return pairing.pair_append(project, taken, **options)
