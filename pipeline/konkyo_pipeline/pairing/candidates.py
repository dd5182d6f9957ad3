"""What both rounds start from: the sentences that the filters kept and the screens let through."""

import logging
from collections.abc import Container
from dataclasses import dataclass

import pyarrow as pa

from konkyo_corpus.errors import KonkyoError
from konkyo_corpus.project import Project
from konkyo_corpus.withheld import sentence_key
from konkyo_pipeline.filters.results import finished_run, kept
from konkyo_pipeline.filters.settings import PAPER_POOL, FilterSettings
from konkyo_pipeline.filters.stages import privacy_reasons
from konkyo_pipeline.pairing.screens import Effect, Screen, Screens
from konkyo_pipeline.pairing.settings import PairSettings

logger = logging.getLogger(__name__)

PAPER_SCALE = PAPER_POOL // 2
"""From this many candidates on, the paper's values fit."""

_FEWEST_CANDIDATES = 2
# Workers meet a hypothesis many times over, so its polarity must be clearer than a premise's.
_CLEAR_POLARITY = 0.85


@dataclass(frozen=True)
class Candidates:
    """The sentences that may be paired, most frequent first."""

    table: pa.Table
    texts: list[str]
    caught: dict[str, list[Screen]]
    """What the screens said, of these sentences and of those that they left out."""
    statements: frozenset[str]
    """Those that may be a hypothesis."""
    at_paper_scale: bool
    """Whether so many sentences are repeated that frequency tells the common claims."""

    def caught_by(self, effect: Effect, *texts: str) -> list[Screen]:
        screens = (screen for text in texts for screen in self.caught.get(text, ()))
        return [screen for screen in screens if screen.effect is effect]


def screened_candidates(
    project: Project, settings: PairSettings, withheld: Container[str]
) -> Candidates:
    """What the filters kept, in one spelling each, less what the screens leave out."""
    run = finished_run(project)
    stopped = f"The filters stopped after the {run.stages[-1]} stage"
    if "predicate" not in run.stages:
        raise KonkyoError(f"{stopped}, and pairing needs the predicate stage. Filter again.")
    if run.funnel.stopped_early:
        logger.warning("%s, so the pairs will have sentences that later stages drop.", stopped)
    table = kept(project)
    everything = table["text"].to_pylist()
    screens = Screens(settings)
    caught = {text: found for text in everything if (found := screens.match(text))}
    effects = {text: {screen.effect for screen in found} for text, found in caught.items()}
    # An author may have withheld a sentence since, or the run may have stopped before privacy.
    if "privacy" in run.stages:
        private = [text in withheld for text in everything]
    else:
        private = list(map(bool, privacy_reasons(everything, withheld)))
    # Sentences that differ only in their marks would make pairs that teach nothing.
    spellings: dict[str, int] = {}
    for row, text in enumerate(everything):
        if not private[row] and Effect.NO_PAIR not in effects.get(text, ()):
            spellings.setdefault(sentence_key(text), row)
    if len(spellings) < _FEWEST_CANDIDATES:
        left_out = len(everything) - len(spellings)
        screened = f", and the screens left out {left_out:,}" if left_out else ""
        advice = run.funnel.advice or "Add reviews."
        raise KonkyoError(
            f"Too few sentences to pair: the filters kept {len(everything):,}{screened}. {advice}"
        )
    table = table.take(list(spellings.values()))
    texts = table["text"].to_pylist()
    statements = {text for text in texts if Effect.NO_HYPOTHESIS not in effects.get(text, ())}
    if not statements:
        raise KonkyoError(
            f"The screens bar all {len(texts):,} candidates from being a hypothesis. "
            "Add reviews, or shorten `screens` under [pair] in konkyo.toml."
        )
    clear = statements & _of_clear_polarity(table, run.settings)
    repeated = len(everything) - run.funnel.written_once
    return Candidates(table, texts, caught, frozenset(clear or statements), repeated >= PAPER_SCALE)


def _of_clear_polarity(table: pa.Table, settings: FilterSettings) -> set[str]:
    """The sentences that are surely of the chosen polarity. A threshold that was set stands."""
    column = settings.polarity
    if column in table.column_names and getattr(settings, f"{column}_threshold") is None:
        table = table.filter(table[column].to_numpy() >= _CLEAR_POLARITY)
    return set(table["text"].to_pylist())
