"""The first round: common claims, each with near premises and further ones."""

import logging
from collections.abc import Container, Sequence
from dataclasses import replace
from functools import partial
from math import ceil
from typing import Unpack

import numpy as np

from konkyo_corpus.atomic import atomic_file
from konkyo_corpus.errors import KonkyoError
from konkyo_corpus.japanese.tokens import Tokeniser, project_tokeniser, tokeniser_path, train_pieces
from konkyo_corpus.project import Project
from konkyo_pipeline.filters.results import sample_sentences
from konkyo_pipeline.filters.store import exclusive
from konkyo_pipeline.models.load import load_entailment
from konkyo_pipeline.pairing import forecast
from konkyo_pipeline.pairing.candidates import Candidates, screened_candidates
from konkyo_pipeline.pairing.hypotheses import Hypothesis, Quota, choose_hypotheses
from konkyo_pipeline.pairing.neighbours import Neighbourhood, Pair, shuffled
from konkyo_pipeline.pairing.ranks import fit_ranks
from konkyo_pipeline.pairing.rounds import Band, Draw, Round
from konkyo_pipeline.pairing.scores import cached_scores
from konkyo_pipeline.pairing.settings import PairOptions, PairSettings

logger = logging.getLogger(__name__)

_TOKENISER_SAMPLE = 20_000
_SMALLEST_ROUND = 20
_USEFUL_SHARES = (0.3, 0.6)


def pair_base(
    project: Project,
    withheld: Container[str] = (),
    tokeniser_in_use: bool = False,
    **options: Unpack[PairOptions],
) -> Round:
    """Write `pairs/base.jsonl` from what the filters kept. `options` are `[pair]` settings.

    The same candidates, models and settings give the same bytes.
    """
    settings = project.settings(PairSettings, **options)
    with exclusive(project):
        candidates = screened_candidates(project, settings, withheld)
        estimate = _estimator(project) if settings.forecast else None
        hypotheses = choose_hypotheses(project, candidates, _quota(settings))
        pairs = _pairs(project, settings, candidates, hypotheses, estimate)
        pieces = _new_pieces(project, settings.vocabulary, tokeniser_in_use)
        draw = Draw(candidates, Tokeniser(pieces) if pieces else project_tokeniser(project))
        for pair in shuffled(pairs, settings.seed):
            if len(draw.crowd) == settings.sample:
                break
            draw.add(pair)
        drawn = [(record.premise, record.hypothesis) for record in draw.crowd]
        share = forecast.expected_share(estimate, drawn) if estimate and drawn else None
        ranks = tuple(sorted({pair.rank for pair in pairs}))
        band = Band("base", ranks, settings.sample, len(drawn))
        result = draw.save(project, "base", len({pair.hypothesis for pair in pairs}), [band])
        if pieces:
            with atomic_file(tokeniser_path(project)) as draft:
                draft.write_bytes(pieces)
    result = replace(result, expected_entailment=share)
    _warn_of_a_poor_round(result, settings)
    return result


def _estimator(project: Project) -> forecast.Estimate | None:
    try:
        model = load_entailment(project)
    except KonkyoError as error:
        logger.warning("There is no forecast, so the labels may come out uneven. %s", error)
        return None

    def estimate(pairs: Sequence[tuple[str, str]]) -> forecast.Chances:
        return (cached_scores(project, model, pairs) >= model.threshold).astype(np.float64)

    return estimate


def _quota(settings: PairSettings) -> Quota:
    fewest = 0
    if settings.is_given("hypotheses"):
        fewest = settings.hypotheses
    elif settings.is_given("sample"):
        fewest = ceil(forecast.SPARE * settings.sample / forecast.MOST_PREMISES)
    is_strict = settings.is_given("per_predicate")
    return Quota(settings.hypotheses, fewest, settings.per_predicate, is_strict)


def _pairs(
    project: Project,
    settings: PairSettings,
    candidates: Candidates,
    hypotheses: list[Hypothesis],
    estimate: forecast.Estimate | None,
) -> list[Pair]:
    """The pairs to draw from: at the ranks that were set, or at those that the forecast favours."""
    texts = candidates.texts
    if candidates.at_paper_scale or settings.is_given("ranks") or not estimate:
        [ranks] = fit_ranks(len(texts), settings, "ranks")
        return Neighbourhood(project, settings, texts, hypotheses, ranks).pairs(ranks)
    depth = min(forecast.DEEPEST_RANK, len(texts) - 1)
    around = Neighbourhood(project, settings, texts, hypotheses, range(1, depth + 1))
    choose = partial(
        forecast.choose_plan,
        wanted=settings.sample,
        fewest=ceil(forecast.SPARE * settings.sample)
        if settings.is_given("sample")
        else _SMALLEST_ROUND,
        all_hypotheses=settings.is_given("hypotheses"),
    )
    plan = forecast.plan_round(around, estimate, choose, settings.seed)
    return around.pairs(plan.ranks, plan.hypotheses)


def _new_pieces(project: Project, vocabulary: int | None, tokeniser_in_use: bool) -> bytes | None:
    """A SentencePiece model, if one is asked for and would not cut unlike a campaign's items."""
    if vocabulary and tokeniser_in_use:
        logger.info("A campaign uses the present tokeniser, so it is kept, whatever `vocabulary`.")
    elif vocabulary:
        return train_pieces(sample_sentences(project, _TOKENISER_SAMPLE), vocabulary)
    return None


def _warn_of_a_poor_round(result: Round, settings: PairSettings) -> None:
    if result.pairs < settings.sample:
        logger.warning(
            "These reviews and settings give only %s of the %s pairs wanted, from %s hypotheses. "
            "More reviews would give more, as would longer premises: --max-predicates 2.",
            *(f"{number:,}" for number in (result.pairs, settings.sample, result.hypotheses)),
        )
    share, (least, most) = result.expected_entailment, _USEFUL_SHARES
    if share is not None and not least <= share <= most:
        logger.warning(
            "Too %s of the pairs look like entailments for the labels to come out even. "
            "Add reviews, or change `ranks` or `sample` under [pair], before you pay for them.",
            "few" if share < least else "many",
        )
