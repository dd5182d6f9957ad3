"""The paper's ranks in a pool of another size, and how ranks are written."""

import logging
from collections.abc import Iterable

from konkyo_corpus.errors import KonkyoError
from konkyo_pipeline.filters.settings import PAPER_POOL
from konkyo_pipeline.pairing.candidates import PAPER_SCALE
from konkyo_pipeline.pairing.settings import PairSettings

logger = logging.getLogger(__name__)

_MOST_RUNS_SPELLED = 5


def fit_ranks(pool: int, settings: PairSettings, *names: str) -> list[tuple[int, ...]]:
    """The ranks that each named setting comes to, in a pool of this size.

    The paper's ranks shrink with a pool of less than half the paper's, so that a neighbour stays
    about as near in meaning. Ranks that the user set are taken as they are.
    """
    wanted: list[tuple[int, ...]] = [getattr(settings, name) for name in names]
    fitted = wanted
    if pool < PAPER_SCALE and not any(map(settings.is_given, names)):
        shrunk = _shrink([rank for ranks in wanted for rank in ranks], pool / PAPER_POOL)
        fitted = [tuple(shrunk[rank] for rank in ranks) for ranks in wanted]
        logger.info(
            "The pool has %s candidates and the paper's had %s, so ranks %s are scaled to %s.",
            f"{pool:,}",
            f"{PAPER_POOL:,}",
            spell_ranks(shrunk),
            spell_ranks(shrunk.values()),
        )
    if beyond := [rank for ranks in fitted for rank in ranks if rank >= pool]:
        fault = f"{pool:,} candidates have no neighbour at rank {spell_ranks(beyond)}."
        if len(beyond) == sum(map(len, fitted)):
            raise KonkyoError(f"{fault} Lower or remove {' and '.join(names)} under [pair].")
        logger.warning("%s", fault)
    return [tuple(rank for rank in ranks if rank < pool) for ranks in fitted]


def _shrink(ranks: list[int], scale: float) -> dict[int, int]:
    """Scale where each run of ranks starts. Runs keep their length and never overlap."""
    shrunk: dict[int, int] = {}
    last = 0
    for rank in ranks:
        last = last + 1 if rank - 1 in shrunk else max(last + 1, round(rank * scale))
        shrunk[rank] = last
    return shrunk


def spell_ranks(ranks: Iterable[int]) -> str:
    """Write ascending ranks as runs, such as `10, 100-103`, or sum many runs up."""
    runs: list[list[int]] = []
    for rank in (ranks := list(ranks)):
        if runs and runs[-1][-1] == rank - 1:
            runs[-1][1:] = [rank]
        else:
            runs.append([rank])
    if len(runs) > _MOST_RUNS_SPELLED:
        return f"{len(ranks)} from {ranks[0]} to {ranks[-1]}"
    return ", ".join("-".join(map(str, run)) for run in runs)
