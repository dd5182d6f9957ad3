"""Sentence vectors by smooth inverse frequency (SIF; Arora, Liang and Ma, ICLR 2017).

A sentence's vector is the mean of its token vectors, each weighted by a / (a + p(token)), less
its projection on the first singular vector of all such means.
"""

from collections.abc import Sequence
from functools import cached_property
from itertools import chain
from pathlib import Path

import numpy as np
from numpy.typing import NDArray

from konkyo_corpus.digests import digest
from konkyo_corpus.project import Project
from konkyo_pipeline.cache import DiskCache
from konkyo_pipeline.filters.results import sample_sentences
from konkyo_pipeline.models.inference.encoder import Encoder
from konkyo_pipeline.models.load import load_encoder
from konkyo_pipeline.pairing.ranking import Vectors, quantise
from konkyo_pipeline.pairing.settings import PairSettings
from konkyo_pipeline.progress import progress

DEFAULT_LAYERS = 1
"""Of the default encoder. Its deeper layers find no more of the entailing premises."""

_SMOOTHING = 1e-2
_BATCH = 2_048
_FREQUENCY_SAMPLE = 20_000
_COMPONENT_SAMPLE = 50_000


class SentenceVectors:
    """The vectors of `texts`, kept in `folder` and read a slice at a time.

    Token frequencies come from `background`, not from `texts`, so the encoder sees a sentence
    once, whichever other sentences it is later ranked among.
    """

    def __init__(
        self, texts: Sequence[str], encoder: Encoder, background: Sequence[str], folder: Path
    ) -> None:
        self._texts = texts
        self._encoder = encoder
        self._background = background
        name = digest([encoder.fingerprint, _SMOOTHING, background])
        self._memo = DiskCache(folder / f"{name}.sqlite")
        self._common = self._common_component()

    def __len__(self) -> int:
        return len(self._texts)

    def __getitem__(self, rows: slice, /) -> Vectors:
        return self.embed(self._texts[rows])

    def embed(self, texts: Sequence[str]) -> Vectors:
        """Place any sentences in this space, as `nearest` takes them."""
        means = self._means(texts)
        return quantise(means - np.outer(means @ self._common, self._common))

    def _common_component(self) -> NDArray[np.float64]:
        step = len(self) // _COMPONENT_SAMPLE + 1
        gram = np.zeros((self._encoder.width,) * 2)
        with progress("Sentence vectors", len(self)) as advance:
            for start in range(0, len(self), _BATCH):
                means = self._means(self._texts[start : start + _BATCH])
                gram += means[::step].T @ means[::step]
                advance(len(means))
        return np.linalg.eigh(gram).eigenvectors[:, -1]

    def _means(self, texts: Sequence[str]) -> NDArray[np.float64]:
        means = np.frombuffer(self._memo.recall(texts, self._encode), "<f2")
        return means.reshape(len(texts), self._encoder.width).astype(np.float64)

    def _encode(self, texts: list[str]) -> list[bytes]:
        sums = np.zeros((len(texts), self._encoder.width))
        lengths = np.zeros(len(texts))
        for rows, ids, vectors in self._encoder.token_vectors(texts):
            weighted = (self._weights[ids][:, :, None] * vectors).sum(axis=1)
            for row, window in zip(rows.tolist(), weighted, strict=True):
                sums[row] += window
                lengths[row] += ids.shape[1]
        means = sums / np.maximum(lengths, 1)[:, None]
        return [mean.tobytes() for mean in means.astype("<f2")]

    @cached_property
    def _weights(self) -> NDArray[np.float32]:
        ids = np.fromiter(chain.from_iterable(self._encoder.token_ids(self._background)), np.int64)
        shares = np.bincount(ids, minlength=self._encoder.vocabulary_size) / max(len(ids), 1)
        return (_SMOOTHING / (_SMOOTHING + shares)).astype(np.float32)


def sentence_vectors(
    project: Project, texts: Sequence[str], settings: PairSettings | None = None
) -> SentenceVectors:
    """The vectors of `texts`, by the project's `[pair]` encoder and its reviews' frequencies."""
    settings = settings or project.settings(PairSettings)
    layers = settings.layers or (None if settings.encoder else DEFAULT_LAYERS)
    encoder = load_encoder(project, settings.encoder, layers)
    background = sample_sentences(project, _FREQUENCY_SAMPLE)
    return SentenceVectors(texts, encoder, background, project.work / "vectors")
