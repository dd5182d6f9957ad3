"""From review files to the first round's pairs, in one call."""

from collections.abc import Callable
from typing import Any

from konkyo_corpus.errors import KonkyoError
from konkyo_corpus.project import Project
from konkyo_pipeline.filters.funnel import filter_reviews
from konkyo_pipeline.filters.report import Funnel
from konkyo_pipeline.filters.settings import FilterSettings
from konkyo_pipeline.filters.store import exclusive
from konkyo_pipeline.pairing import Round, pair_base
from konkyo_pipeline.pairing.settings import PairSettings
from konkyo_pipeline.reading.files import Reviews


def filter_and_pair(
    project: Project,
    reviews: Reviews,
    on_filtered: Callable[[Funnel], None] = lambda funnel: None,
    **options: Any,
) -> tuple[Funnel, Round]:
    """`filter_reviews`, then `pair_base`. `options` are the settings of either."""
    pairing = {key: options.pop(key) for key in options.keys() & PairSettings.model_fields}
    project.settings(PairSettings, **pairing)  # A typing mistake stops the run now, not later.
    if not (settings := project.settings(FilterSettings, **options)).runs("predicate"):
        raise KonkyoError(
            f"Pairing needs the predicate stage, which comes after {settings.until}. "
            "Leave out --until, or use `konkyo filter`."
        )
    # Held throughout, so that the pairs come from these reviews and not from another run's.
    with exclusive(project):
        funnel = filter_reviews(project, reviews, **options)
        on_filtered(funnel)
        if not funnel.stages[-1].kept:
            raise KonkyoError(f"There is nothing to pair. {funnel.advice}")
        return funnel, pair_base(project, **pairing)
