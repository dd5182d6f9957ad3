"""Counts a run's verdicts, and says what the user should know of them."""

from itertools import pairwise

from konkyo_pipeline.filters import pool
from konkyo_pipeline.filters.counting import Counts
from konkyo_pipeline.filters.report import Funnel, StageCount
from konkyo_pipeline.filters.settings import FilterSettings
from konkyo_pipeline.filters.sifting import Sieve
from konkyo_pipeline.filters.stages import Stage
from konkyo_pipeline.filters.verdicts import having

# The paper's premises lie at ranks of up to 103.
_ENOUGH_TO_PAIR = 104
_FAILURES_SHOWN = 5


def sum_up(
    sieve: Sieve,
    names: list[str],
    stages: list[Stage],
    counts: Counts,
    settings: FilterSettings,
    notes: list[str],
) -> Funnel:
    """Count the stored verdicts of the stages `names`. `notes` are those on the files."""
    totals = counts.totals
    counted, written_once = [StageCount("read", totals.distinct)], totals.distinct
    written_once -= sieve.count(counts.at_least(pool.REPEATED))
    for name in names:
        query = f"""
            SELECT count(*) FILTER (verdict = 'kept'), count(*) FILTER (verdict = 'failed'),
                count(*) FILTER (verdict = 'kept' AND count = 1) FROM {sieve.verdicts(name)}
        """
        [(kept, failed, written_once)] = sieve.database.sql(query).fetchall()
        counted.append(StageCount(name, kept, counted[-1].kept - kept - failed, failed))
        if failed:
            notes.append(_failures(sieve, counted[-1]))
    if names and not settings.min_frequency and written_once:
        notes.append(
            "Too few sentences are repeated, so the pool was filled with those written once, the "
            f"plainest first: {written_once:,} of the {counted[-1].kept:,} kept. "
            "--min-frequency 2 leaves those out."
        )
    if pool.POOL_STAGE in names:
        notes.append(
            f"The pool is full at {counted[-1].kept:,} candidates, so the pool stage left the "
            "rarest sentences unscored. --pool-size or --min-frequency takes more."
        )
    saw = {stage.name: before.kept for before, stage in pairwise(counted)}
    models = dict.fromkeys(stage.model for stage in stages if saw[stage.name])
    return Funnel(
        counted,
        totals.reviews,
        totals.duplicate_reviews,
        totals.sentences,
        "; ".join(filter(None, models)) or None,
        notes,
        _advice(counted, stages, settings),
        sieve.newly_annotated,
        {stage.name: round(sieve.seconds[stage.name], 2) for stage in counted},
        written_once,
        settings.stops_early,
        totals.left_out,
    )


def _failures(sieve: Sieve, stage: StageCount) -> str:
    query = f"""
        SELECT text, reason FROM {having("failed", sieve.verdicts(stage.name))}
        ORDER BY count DESC, text LIMIT {_FAILURES_SHOWN}
    """
    return (
        f"The {stage.name} stage failed on {stage.failed:,} of its sentences, which are not "
        f"kept. `konkyo sentences --stage {stage.name} --failed` lists them all."
    ) + "".join(f"\n  {text} ({why})" for text, why in sieve.database.sql(query).fetchall())


def _advice(counted: list[StageCount], stages: list[Stage], settings: FilterSettings) -> str | None:
    left = counted[-1].kept
    if left >= (1 if settings.stops_early else _ENOUGH_TO_PAIR) or left == settings.pool_limit:
        return None
    lead = f"Only {left} of the sentences are left." if left else "No sentence is left."
    losses = [stage for stage in counted if stage.dropped or stage.failed]
    if not losses:
        return f"{lead} Add more reviews."
    worst = min(losses, key=lambda stage: stage.kept / (stage.kept + stage.dropped + stage.failed))
    if worst.failed > worst.dropped:
        remedy = "Mend what made it fail."
    elif named := [stage for stage in stages if stage.name == worst.name]:
        remedy = named[0].remedy
    elif settings.min_frequency:
        remedy = "Few sentences repeat in a small file: leave out --min-frequency."
    else:
        remedy = "Use --min-frequency 1, so that every sentence has its turn."
    saw = worst.kept + worst.dropped + worst.failed
    return f"{lead} The {worst.name} stage kept {worst.kept:,} of {saw:,}. {remedy}"
