"""The second round: pairs chosen by how the first round's model scores them."""

import logging
from collections.abc import Callable, Collection, Iterable, Iterator
from dataclasses import replace
from typing import Any

from konkyo_corpus.project import Project
from konkyo_corpus.tokens import project_tokeniser
from konkyo_pipeline.models.load import Entailment, load_entailment
from konkyo_pipeline.pairing.candidates import (
    Candidates,
    Pair,
    fit_ranks,
    neighbour_pairs,
    screened_candidates,
    shuffled,
)
from konkyo_pipeline.pairing.rounds import Band, Draw, Round, has_pairs, pairs_in, round_files
from konkyo_pipeline.pairing.scores import cached_scores
from konkyo_pipeline.pairing.screens import Effect
from konkyo_pipeline.pairing.settings import PairSettings
from konkyo_pipeline.progress import progress

logger = logging.getLogger(__name__)

_BATCH = 1_024


def pair_append(
    project: Project, taken_pairs: Iterable[tuple[str, str]] = (), **options: Any
) -> Round:
    """Write `pairs/append.jsonl`. `options` are `[pair]` settings.

    No pair of the first round comes again, nor any `(premise, hypothesis)` in `taken_pairs`.
    """
    settings = project.settings(PairSettings, **options)
    candidates = screened_candidates(project, settings)
    model = load_entailment(project)
    first_round = (path for path in round_files(project, "base") if has_pairs(path))
    taken = pairs_in(first_round).union(taken_pairs)
    hypotheses = candidates.hypotheses(settings.append_hypotheses, settings.append_per_predicate)
    near, far = fit_ranks(len(candidates.texts), settings, "near_ranks", "far_ranks")
    found = neighbour_pairs(project, settings, candidates.texts, hypotheses, near + far)
    pairs = shuffled(_both_directions(found, candidates, taken), settings.seed)
    draw = Draw(candidates, project_tokeniser(project))
    bands = []
    for distance, ranks in (("near", near), ("far", far)):
        names = (f"{distance}_{level}" for level in ("high", "middle", "low"))
        wanted = {name: getattr(settings, name) for name in names}
        room = dict(wanted)
        group = [pair for pair in pairs if pair.rank in ranks]
        # The order is random, so scoring can stop as soon as the bands are full.
        with progress(f"Scoring {distance} pairs", len(group)) as advance:
            scored = _scored(project, model, group, advance)
            while any(room.values()) and (scored_pair := next(scored, None)):
                pair, score = scored_pair
                band = f"{distance}_{_level(score, settings)}"
                if room[band] and draw.add(pair, score=score, band=band):
                    room[band] -= 1
        bands += [Band(name, ranks, most, most - room[name]) for name, most in wanted.items()]
    for short in (band for band in bands if band.pairs < band.wanted):
        logger.warning(
            "Band %s cannot be filled: %s of %s pairs.",
            short.name,
            f"{short.pairs:,}",
            f"{short.wanted:,}",
        )
    # Ids are hashes, so this mixes the bands, and workers meet no long run of one kind.
    draw.crowd.sort(key=lambda record: record.id)
    return draw.save(project, "append", len(hypotheses), bands)


def _both_directions(
    pairs: list[Pair], candidates: Candidates, taken: Collection[tuple[str, str]]
) -> Iterable[Pair]:
    """Each new pair once, at its nearest rank: two hypotheses may be each other's neighbours."""
    new: dict[tuple[str, str], Pair] = {}
    for found in sorted(pairs, key=lambda pair: pair.rank):
        for pair in (found, replace(found, premise=found.hypothesis, hypothesis=found.premise)):
            barred = candidates.caught_by(Effect.NO_HYPOTHESIS, pair.hypothesis)
            if pair.sentences not in taken and not barred:
                new.setdefault(pair.sentences, pair)
    return new.values()


def _scored(
    project: Project, model: Entailment, pairs: list[Pair], advance: Callable[[float], None]
) -> Iterator[tuple[Pair, float]]:
    for start in range(0, len(pairs), _BATCH):
        batch = pairs[start : start + _BATCH]
        scores = cached_scores(project, model, [pair.sentences for pair in batch])
        # Rounded here, so that the score in the file agrees with the band.
        yield from zip(batch, (round(score, 4) for score in scores.tolist()), strict=True)
        advance(len(batch))


def _level(score: float, settings: PairSettings) -> str:
    if score >= settings.high_score:
        return "high"
    return "low" if score <= settings.low_score else "middle"
