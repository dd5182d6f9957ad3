"""What both rounds start from: screened candidates, their hypotheses, and ranked neighbours."""

import hashlib
import logging
from collections import Counter
from collections.abc import Container, Iterable, Sequence
from dataclasses import dataclass

import numpy as np
import pyarrow as pa

from konkyo_corpus.errors import KonkyoError
from konkyo_corpus.project import Project
from konkyo_pipeline.filters.results import finished_run, kept
from konkyo_pipeline.filters.settings import PAPER_POOL
from konkyo_pipeline.filters.stages import privacy_reasons
from konkyo_pipeline.pairing.ranking import nearest
from konkyo_pipeline.pairing.screens import Effect, Screen, Screens
from konkyo_pipeline.pairing.settings import PairSettings
from konkyo_pipeline.pairing.vectors import sentence_vectors

logger = logging.getLogger(__name__)

_FEWEST_CANDIDATES = 2
_HYPOTHESES_AT_ONCE = 4_096


@dataclass(frozen=True, slots=True)
class Pair:
    premise: str
    hypothesis: str
    rank: int
    similarity: float

    @property
    def sentences(self) -> tuple[str, str]:
        return self.premise, self.hypothesis


@dataclass(frozen=True)
class Candidates:
    """The sentences that may be paired, most frequent first."""

    table: pa.Table
    texts: list[str]
    caught: dict[str, list[Screen]]
    """What the screens said, of these sentences and of those that they left out."""

    def caught_by(self, effect: Effect, *texts: str) -> list[Screen]:
        screens = (screen for text in texts for screen in self.caught.get(text, ()))
        return [screen for screen in screens if screen.effect is effect]

    def hypotheses(self, most: int, per_predicate: int) -> list[int]:
        """The rows of the most frequent sentences that differ enough from each other."""
        chosen: dict[str, int] = {}
        uses: Counter[str] = Counter()
        analyses = (
            analysis
            for batch in self.table.select(["main_predicate", "structure"]).to_batches(8_192)
            for analysis in zip(*batch.to_pydict().values(), strict=True)
        )
        for row, (predicate, structure) in enumerate(analyses):
            if len(chosen) == most:
                break
            if (
                structure not in chosen
                and uses[predicate] < per_predicate
                and not self.caught_by(Effect.NO_HYPOTHESIS, self.texts[row])
            ):
                chosen[structure] = row
                uses[predicate] += 1
        if not chosen:
            raise KonkyoError(
                f"The screens bar all {len(self.texts):,} candidates from being a hypothesis. "
                "Add reviews, or shorten `screens` under [pair] in konkyo.toml."
            )
        return list(chosen.values())


def screened_candidates(
    project: Project, settings: PairSettings, withheld: Container[str]
) -> Candidates:
    """What the filters kept, less what the screens leave out."""
    run = finished_run(project)
    stopped = f"The filters stopped after the {run.stages[-1]} stage"
    if "predicate" not in run.stages:
        raise KonkyoError(f"{stopped}, and pairing needs the predicate stage. Filter again.")
    if run.funnel.stopped_early:
        logger.warning("%s, so the pairs will have sentences that later stages drop.", stopped)
    table = kept(project)
    # An author may have withheld a sentence since, or the run may have stopped before privacy.
    reasons = privacy_reasons(table["text"].to_pylist(), withheld)
    table = table.filter(pa.array((reason is None for reason in reasons), pa.bool_()))
    screens = Screens(settings)
    texts = table["text"].to_pylist()
    caught = {text: found for text in texts if (found := screens.match(text))}
    barred = {
        text for text, found in caught.items() if any(s.effect is Effect.NO_PAIR for s in found)
    }
    if len(texts) - len(barred) < _FEWEST_CANDIDATES:
        screened = f", and the screens left out {len(barred):,}" if barred else ""
        advice = run.funnel.advice or "Add reviews."
        raise KonkyoError(
            f"Too few sentences to pair: the filters kept {len(texts):,}{screened}. {advice}"
        )
    table = table.filter(pa.array([text not in barred for text in texts]))
    return Candidates(table, [text for text in texts if text not in barred], caught)


def fit_ranks(pool: int, settings: PairSettings, *names: str) -> list[tuple[int, ...]]:
    """The ranks that each named setting comes to, in a pool of this size.

    The paper's ranks shrink with a pool of less than half the paper's, so that a neighbour stays
    about as near in meaning. Ranks that the user set are taken as they are.
    """
    wanted: list[tuple[int, ...]] = [getattr(settings, name) for name in names]
    fitted = wanted
    if pool < PAPER_POOL / 2 and not settings.model_fields_set & set(names):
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
    """Write ascending ranks as runs, such as `10, 100-103`."""
    runs: list[list[int]] = []
    for rank in ranks:
        if runs and runs[-1][-1] == rank - 1:
            runs[-1][1:] = [rank]
        else:
            runs.append([rank])
    return ", ".join("-".join(map(str, run)) for run in runs)


def neighbour_pairs(
    project: Project,
    settings: PairSettings,
    texts: list[str],
    hypotheses: list[int],
    ranks: Sequence[int],
) -> list[Pair]:
    """Pair each hypothesis, given by its row, with its neighbour at each rank."""
    vectors = sentence_vectors(project, texts, settings)
    pairs = []
    for start in range(0, len(hypotheses), _HYPOTHESES_AT_ONCE):
        rows = hypotheses[start : start + _HYPOTHESES_AT_ONCE]
        queries = vectors.embed([texts[row] for row in rows])
        found = nearest(queries, vectors, max(ranks), own=np.array(rows))
        for row, premises, similarities in zip(rows, found.rows, found.similarities, strict=True):
            for rank in ranks:
                similarity = round(float(similarities[rank - 1]), 4)
                pairs.append(Pair(texts[premises[rank - 1]], texts[row], rank, similarity))
    return pairs


def shuffled(pairs: Iterable[Pair], seed: int) -> list[Pair]:
    """An order that depends on the seed and the sentences alone, on any Python or machine."""

    def lot(pair: Pair) -> bytes:
        return hashlib.blake2b(f"{seed}\t{pair.premise}\t{pair.hypothesis}".encode()).digest()

    return sorted(pairs, key=lot)
