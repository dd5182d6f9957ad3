"""Exact nearest neighbours by inner product, in memory that does not grow with the pool.

Vectors are unit length, held as whole multiples of 1/2048. Every product and partial sum is then
an integer that float32 holds exactly, so no thread count, BLAS or GPU can change a rank.
"""

from collections.abc import Iterator
from dataclasses import dataclass
from typing import Protocol

import numpy as np
from numpy.typing import NDArray

from konkyo_pipeline.models.device import has_gpu
from konkyo_pipeline.progress import progress

Vectors = NDArray[np.int16]
Ints = NDArray[np.int64]

SCALE = 2_048
_POOL_BLOCK = 8_192
_QUERY_BLOCK = 256
# One integer orders the neighbours: the product in its high half, and in its low half the row,
# counted down so that the earlier row wins a tie.
_LAST_ROW = (1 << 32) - 1
_NOBODY = -(1 << 62)


class VectorSource(Protocol):
    """Vectors that are read a block at a time: an array, or `SentenceVectors`."""

    def __len__(self) -> int: ...
    def __getitem__(self, rows: slice, /) -> Vectors: ...


@dataclass(frozen=True)
class Neighbours:
    """A row for each query and a column for each rank, the nearest first."""

    rows: Ints
    similarities: NDArray[np.float64]


def quantise(vectors: NDArray[np.floating]) -> Vectors:
    """Bring vectors to unit length and into the form that `nearest` takes."""
    lengths = np.linalg.norm(vectors, axis=1, keepdims=True)
    return np.rint(vectors * (SCALE / np.maximum(lengths, 1e-9))).astype(np.int16)  # type: ignore[no-any-return]


def nearest(
    queries: Vectors, pool: VectorSource, depth: int, own: Ints | None = None
) -> Neighbours:
    """Each query's `depth` nearest rows of `pool`, or all of a smaller pool. Ties go by row.

    `own` gives each query's own row, which is then never its neighbour.
    """
    reach = min(depth + (own is not None), len(pool))
    keys = (_best_on_gpu if has_gpu() else _best_on_cpu)(queries, pool, reach)
    keys = np.sort(keys)[:, ::-1]
    if own is not None:
        others = _LAST_ROW - (keys & _LAST_ROW) != own[:, None]
        others[others.all(axis=1), -1] = False
        keys = keys[others].reshape(len(queries), reach - 1)
    return Neighbours(_LAST_ROW - (keys & _LAST_ROW), np.clip((keys >> 32) / SCALE**2, -1, 1))


def _blocks(pool: VectorSource) -> Iterator[tuple[int, NDArray[np.float32]]]:
    with progress("Ranking", len(pool)) as advance:
        for first in range(0, len(pool), _POOL_BLOCK):
            block = pool[first : first + _POOL_BLOCK]
            yield first, block.astype(np.float32)
            advance(len(block))


def _best_on_cpu(queries: Vectors, pool: VectorSource, depth: int) -> Ints:
    best = np.full((len(queries), depth), _NOBODY)
    asked = queries.astype(np.float32)
    for first, block in _blocks(pool):
        for start in range(0, len(asked), _QUERY_BLOCK):
            part = slice(start, start + _QUERY_BLOCK)
            best[part] = _merge(best[part], asked[part] @ block.T, first)
    return best


def _merge(best: Ints, products: NDArray[np.float32], first: int) -> Ints:
    """Let a block's products compete with the best so far. Soon hardly any of them can."""
    to_beat = (best.min(axis=1) >> 32).astype(np.float32)
    queries, rows = np.divmod(np.flatnonzero(products > to_beat[:, None]), products.shape[1])
    counts = np.bincount(queries, minlength=len(best))
    places = np.arange(len(queries)) - (counts.cumsum() - counts)[queries]
    width = int(counts.max())
    rivals = np.full((len(best), width), _NOBODY)
    rivals[queries, places] = (products[queries, rows].astype(np.int64) << 32) + (
        _LAST_ROW - first - rows
    )
    return np.partition(np.hstack([rivals, best]), width)[:, width:]


def _best_on_gpu(queries: Vectors, pool: VectorSource, depth: int, device: str = "cuda") -> Ints:
    import torch

    best = torch.full((len(queries), depth), _NOBODY, device=device)
    asked = torch.tensor(queries, dtype=torch.float32, device=device)
    for first, array in _blocks(pool):
        block = torch.tensor(array, device=device)
        countdown = _LAST_ROW - first - torch.arange(len(block), device=device)
        for start in range(0, len(asked), _QUERY_BLOCK):
            part = slice(start, start + _QUERY_BLOCK)
            rivals = (asked[part] @ block.T).long() * (1 << 32) + countdown
            best[part] = torch.hstack([rivals, best[part]]).topk(depth, sorted=False).values
    return best.cpu().numpy()
