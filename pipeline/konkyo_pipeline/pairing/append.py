"""The second round: pairs chosen by how the first round's model scores them."""

import logging
from collections.abc import Callable, Collection, Container, Iterable
from dataclasses import replace
from functools import partial
from typing import Unpack

import numpy as np
from numpy.typing import NDArray

from konkyo_corpus.japanese.tokens import project_tokeniser
from konkyo_corpus.project import Project
from konkyo_pipeline.filters.store import exclusive
from konkyo_pipeline.models.load import load_entailment
from konkyo_pipeline.pairing.candidates import Candidates, screened_candidates
from konkyo_pipeline.pairing.hypotheses import Quota, choose_hypotheses
from konkyo_pipeline.pairing.neighbours import Neighbourhood, Pair, shuffled
from konkyo_pipeline.pairing.ranks import fit_ranks
from konkyo_pipeline.pairing.rounds import Band, Draw, Round, has_pairs, pairs_in, round_files
from konkyo_pipeline.pairing.scores import cached_scores
from konkyo_pipeline.pairing.settings import PairOptions, PairSettings
from konkyo_pipeline.progress import progress

logger = logging.getLogger(__name__)

_BATCH = 1_024


def pair_append(
    project: Project,
    taken_pairs: Iterable[tuple[str, str]] = (),
    withheld: Container[str] = (),
    **options: Unpack[PairOptions],
) -> Round:
    """Write `pairs/append.jsonl`. `options` are `[pair]` settings.

    No pair of the first round comes again, nor any `(premise, hypothesis)` in `taken_pairs`.
    """
    settings = project.settings(PairSettings, **options)
    with exclusive(project):
        first_round = pairs_in(filter(has_pairs, round_files(project, "base")))
        return _write_round(project, settings, first_round.union(taken_pairs), withheld)


def _write_round(
    project: Project, settings: PairSettings, taken: set[tuple[str, str]], withheld: Container[str]
) -> Round:
    candidates = screened_candidates(project, settings, withheld)
    score = partial(cached_scores, project, load_entailment(project))
    hypotheses = choose_hypotheses(project, candidates, _quota(settings))
    near, far = fit_ranks(len(candidates.texts), settings, "near_ranks", "far_ranks")
    found = Neighbourhood(project, settings, candidates.texts, hypotheses, near + far).pairs(
        near + far
    )
    pairs = shuffled(_both_directions(found, candidates, taken), settings.seed)
    draw = Draw(candidates, project_tokeniser(project))
    bands = [
        *_fill_bands(draw, "near", near, pairs, score, settings),
        *_fill_bands(draw, "far", far, pairs, score, settings),
    ]
    for band in bands:
        if band.pairs < band.wanted:
            drawn = f"{band.pairs:,} of {band.wanted:,}"
            logger.warning("Band %s cannot be filled: %s pairs.", band.name, drawn)
    # Ids are hashes, so this mixes the bands, and workers meet no long run of one kind.
    draw.crowd.sort(key=lambda record: record.id)
    return draw.save(project, "append", len(hypotheses), bands)


def _quota(settings: PairSettings) -> Quota:
    most, is_strict = settings.append_hypotheses, settings.is_given("append_per_predicate")
    fewest = most if settings.is_given("append_hypotheses") else 0
    return Quota(most, fewest, settings.append_per_predicate, is_strict)


def _both_directions(
    pairs: list[Pair], candidates: Candidates, taken: Collection[tuple[str, str]]
) -> Iterable[Pair]:
    """Each new pair once, at its nearest rank: two hypotheses may be each other's neighbours."""
    new: dict[tuple[str, str], Pair] = {}
    for found in sorted(pairs, key=lambda pair: pair.rank):
        for pair in (found, replace(found, premise=found.hypothesis, hypothesis=found.premise)):
            if pair.sentences not in taken and pair.hypothesis in candidates.statements:
                new.setdefault(pair.sentences, pair)
    return new.values()


def _fill_bands(
    draw: Draw,
    distance: str,
    ranks: tuple[int, ...],
    pairs: list[Pair],
    score: Callable[[list[tuple[str, str]]], NDArray[np.float32]],
    settings: PairSettings,
) -> list[Band]:
    """Draw one distance's bands. `pairs` are shuffled, so scoring stops once these are full."""
    names = (f"{distance}_{level}" for level in ("high", "middle", "low"))
    wanted: dict[str, int] = {name: getattr(settings, name) for name in names}
    room = dict(wanted)
    pairs = [pair for pair in pairs if pair.rank in ranks]
    with progress(f"Scoring {distance} pairs", len(pairs)) as advance:
        for start in range(0, len(pairs), _BATCH):
            if not any(room.values()):
                break
            batch = pairs[start : start + _BATCH]
            for pair, exact in zip(batch, score([pair.sentences for pair in batch]), strict=True):
                # Rounded first, so that the score in the file agrees with the band.
                rounded = round(float(exact), 4)
                band = f"{distance}_{_level(rounded, settings)}"
                if room[band] and draw.add(pair, score=rounded, band=band):
                    room[band] -= 1
            advance(len(batch))
    return [Band(name, ranks, most, most - room[name]) for name, most in wanted.items()]


def _level(score: float, settings: PairSettings) -> str:
    if score >= settings.high_score:
        return "high"
    return "low" if score <= settings.low_score else "middle"
