"""From review files to the first round's pairs, in one call."""

from collections.abc import Callable, Container
from typing import Any, Unpack

from konkyo_corpus.errors import KonkyoError
from konkyo_corpus.project import Project
from konkyo_pipeline.filters.funnel import filter_reviews
from konkyo_pipeline.filters.report import Funnel
from konkyo_pipeline.filters.settings import FilterOptions, FilterSettings
from konkyo_pipeline.filters.store import exclusive
from konkyo_pipeline.pairing import Round, pair_base
from konkyo_pipeline.pairing.settings import PairOptions, PairSettings
from konkyo_pipeline.reading.files import Reviews


class RunOptions(FilterOptions, PairOptions, total=False):
    """The keys of `[filter]` and of `[pair]`."""


def filter_and_pair(
    project: Project,
    reviews: Reviews,
    on_filtered: Callable[[Funnel], None] = lambda funnel: None,
    withheld: Container[str] = (),
    tokeniser_in_use: bool = False,
    **options: Unpack[RunOptions],
) -> tuple[Funnel, Round]:
    """`filter_reviews`, then `pair_base`. `options` are the settings of either."""
    filtering: dict[str, Any] = dict(options)
    pairing = {key: filtering.pop(key) for key in options.keys() & PairSettings.model_fields}
    project.settings(PairSettings, **pairing)  # A typing mistake stops the run now, not later.
    if not (settings := project.settings(FilterSettings, **filtering)).runs("predicate"):
        raise KonkyoError(
            f"Pairing needs the predicate stage, and this run has {', '.join(settings.names)}. "
            "Leave out --until, or use `konkyo filter`."
        )
    # Held throughout, so that the pairs come from these reviews and not from another run's.
    with exclusive(project):
        funnel = filter_reviews(project, reviews, withheld, **filtering)
        on_filtered(funnel)
        if not funnel.stages[-1].kept:
            raise KonkyoError(f"There is nothing to pair. {funnel.advice}")
        return funnel, pair_base(project, withheld, tokeniser_in_use, **pairing)
