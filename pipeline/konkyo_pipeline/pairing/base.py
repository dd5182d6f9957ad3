"""The first round: frequent sentences, each with a near premise and a few further ones."""

from collections.abc import Container
from typing import Unpack

from konkyo_corpus.atomic import atomic_file
from konkyo_corpus.digests import digest
from konkyo_corpus.japanese.tokens import Tokeniser, tokeniser_path, train_pieces
from konkyo_corpus.project import Project
from konkyo_pipeline.cache import DiskCache
from konkyo_pipeline.filters.results import sample_sentences
from konkyo_pipeline.filters.store import exclusive
from konkyo_pipeline.pairing.candidates import (
    fit_ranks,
    neighbour_pairs,
    screened_candidates,
    shuffled,
)
from konkyo_pipeline.pairing.rounds import Band, Draw, Round
from konkyo_pipeline.pairing.settings import PairOptions, PairSettings

_TOKENISER_SAMPLE = 20_000


def pair_base(
    project: Project, withheld: Container[str] = (), **options: Unpack[PairOptions]
) -> Round:
    """Write `pairs/base.jsonl` from what the filters kept. `options` are `[pair]` settings.

    The same candidates and settings give the same bytes.
    """
    settings = project.settings(PairSettings, **options)
    with exclusive(project):
        return _write_round(project, settings, withheld)


def _write_round(project: Project, settings: PairSettings, withheld: Container[str]) -> Round:
    candidates = screened_candidates(project, settings, withheld)
    hypotheses = candidates.hypotheses(settings.hypotheses, settings.per_predicate)
    [ranks] = fit_ranks(len(candidates.texts), settings, "ranks")
    pairs = neighbour_pairs(project, settings, candidates.texts, hypotheses, ranks)
    pieces = _review_pieces(project, settings.vocabulary)
    draw = Draw(candidates, Tokeniser(pieces))
    for pair in shuffled(pairs, settings.seed):
        if len(draw.crowd) == settings.sample:
            break
        draw.add(pair)
    band = Band("base", ranks, settings.sample, len(draw.crowd))
    result = draw.save(project, "base", len(hypotheses), [band])
    with atomic_file(tokeniser_path(project)) as draft:
        draft.write_bytes(pieces)
    return result


def _review_pieces(project: Project, vocabulary: int) -> bytes:
    sentences = sample_sentences(project, _TOKENISER_SAMPLE)
    return DiskCache(project.work / "tokenisers.sqlite").recall(
        [digest([sentences, vocabulary])], lambda _: [train_pieces(sentences, vocabulary)]
    )
