"""Filtering and pairing that respect the campaigns: nothing withheld or asked comes again."""

from collections.abc import Callable, Iterator
from pathlib import Path
from typing import TYPE_CHECKING, Unpack

import pyarrow as pa

from konkyo.steps.database import Names, listed, pairs_in_campaigns, withheld_sentences
from konkyo_corpus.project import Project
from konkyo_corpus.records.options import AS_WRITTEN, ReadOptions
from konkyo_pipeline.filters import funnel, results
from konkyo_pipeline.filters.report import Funnel
from konkyo_pipeline.filters.settings import FilterOptions, FilterSettings
from konkyo_pipeline.filters.verdicts import Verdict
from konkyo_pipeline.reading.files import Reviews

if TYPE_CHECKING:
    from konkyo_pipeline.explaining import Explanation
    from konkyo_pipeline.first_round import RunOptions
    from konkyo_pipeline.pairing import Round
    from konkyo_pipeline.pairing.settings import PairOptions


def filter_reviews(project: Project, reviews: Reviews, **options: Unpack[FilterOptions]) -> Funnel:
    """Read review files, folders or `-`, and filter their sentences down to candidates.

    `options` are `[filter]` settings. Work that an earlier run did is not done again.
    """
    asks = project.settings(FilterSettings, **options).runs("privacy")
    withheld = withheld_sentences(project) if asks else ()
    return funnel.filter_reviews(project, reviews, withheld, **options)


def filter_and_pair(
    project: Project,
    reviews: Reviews,
    on_filtered: Callable[[Funnel], None] = lambda funnel: None,
    **options: Unpack["RunOptions"],
) -> tuple[Funnel, "Round"]:
    """`filter_reviews`, then `pair_base`. `options` are the settings of either."""
    from konkyo_pipeline import first_round

    withheld, in_use = withheld_sentences(project), bool(pairs_in_campaigns(project))
    return first_round.filter_and_pair(project, reviews, on_filtered, withheld, in_use, **options)


def kept(project: Project, stage: str | None = None) -> pa.Table:
    """The sentences that a stage kept; by default, the last stage that was run."""
    return _late_privacy(project, stage)(results.kept(project, stage))


def sentences(project: Project, stage: str | None, verdict: Verdict) -> Iterator[pa.Table]:
    """Stream a stage's sentences in bounded memory. Those not kept have a `reason`."""
    tables = map(pa.table, results.sentences(project, stage, verdict))
    return map(_late_privacy(project, stage), tables) if verdict == "kept" else tables


def _late_privacy(project: Project, stage: str | None) -> Callable[[pa.Table], pa.Table]:
    """Drops what the privacy stage would now: an author may have withheld more since the run."""
    stages = results.finished_run(project).stages
    passed = stages[: stages.index(stage) + 1] if stage in stages else stages
    if "privacy" not in passed or not (withheld := withheld_sentences(project)):
        return lambda table: table
    return lambda table: table.filter(
        pa.array((text not in withheld for text in table["text"].to_pylist()), pa.bool_())
    )


def explain(project: Project, text: str) -> list["Explanation"]:
    """Explain each sentence of `text` by the last run. A closing 。 may be left off."""
    from konkyo_pipeline import explaining

    return explaining.explain(project, text, withheld_sentences(project))


def pair_base(project: Project, **options: Unpack["PairOptions"]) -> "Round":
    """Write `pairs/base.jsonl` from what the filters kept. `options` are `[pair]` settings."""
    from konkyo_pipeline import pairing

    withheld, in_use = withheld_sentences(project), bool(pairs_in_campaigns(project))
    return pairing.pair_base(project, withheld, in_use, **options)


def pair_append(
    project: Project,
    avoid: Names = (),
    *,
    read_options: ReadOptions = AS_WRITTEN,
    **options: Unpack["PairOptions"],
) -> "Round":
    """Write the second round, with no pair that a campaign, the first round or `avoid` holds.

    `avoid` are files of pairs, and `options` are `[pair]` settings.
    """
    from konkyo_pipeline import pairing

    taken = pairs_in_campaigns(project) | pairing.pairs_in(map(Path, listed(avoid)), read_options)
    return pairing.pair_append(project, taken, withheld_sentences(project), **options)
