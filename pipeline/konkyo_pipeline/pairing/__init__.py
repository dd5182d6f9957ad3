"""Premise-hypothesis pairs from the candidates, in the paper's two rounds."""

from konkyo_pipeline.pairing.append import pair_append
from konkyo_pipeline.pairing.base import pair_base
from konkyo_pipeline.pairing.ranking import Neighbours, nearest
from konkyo_pipeline.pairing.rounds import Band, Round, pairs_in
from konkyo_pipeline.pairing.settings import PairSettings
from konkyo_pipeline.pairing.vectors import SentenceVectors, sentence_vectors

__all__ = [
    "Band",
    "Neighbours",
    "PairSettings",
    "Round",
    "SentenceVectors",
    "nearest",
    "pair_append",
    "pair_base",
    "pairs_in",
    "sentence_vectors",
]
