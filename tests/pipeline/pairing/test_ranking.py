import tracemalloc
from functools import partial

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

from konkyo_pipeline.pairing import ranking
from konkyo_pipeline.pairing.ranking import SCALE, nearest, quantise


def random_vectors(rows, width, seed=0):
    return quantise(np.random.default_rng(seed).standard_normal((rows, width)))


def by_full_sort(queries, pool, depth, own=None):
    products = queries.astype(np.int64) @ pool.astype(np.int64).T
    orders = np.argsort(-products, kind="stable").tolist()
    owners = [None] * len(queries) if own is None else own
    return [
        [row for row in order if row != owner][:depth]
        for order, owner in zip(orders, owners, strict=True)
    ]


@pytest.mark.parametrize("device", ["numpy", "torch"])
@given(
    size=st.integers(1, 60), width=st.integers(1, 4), depth=st.integers(1, 70), is_own=st.booleans()
)
def test_ranks_equal_a_stable_full_sort(device, size, width, depth, is_own):
    # So few values make many ties, twins and zero vectors.
    pool = quantise(np.random.default_rng(size).integers(-1, 2, (size, width)).astype(float))
    own = np.arange(size) if is_own else None
    with pytest.MonkeyPatch.context() as patch:
        patch.setattr(ranking, "_POOL_BLOCK", 7)
        patch.setattr(ranking, "_QUERY_BLOCK", 11)
        patch.setattr(ranking, "has_gpu", lambda: device == "torch")
        patch.setattr(ranking, "_best_on_gpu", partial(ranking._best_on_gpu, device="cpu"))
        found = nearest(pool, pool, depth, own)
    assert found.rows.tolist() == by_full_sort(pool, pool, depth, own)


def test_wide_vectors_lose_nothing_to_rounding():
    pool = random_vectors(10_000, 768)
    found = nearest(pool[:5], pool, 955, np.arange(5))
    assert found.rows.tolist() == by_full_sort(pool[:5], pool, 955, range(5))
    exact = np.einsum("qd,qkd->qk", pool[:5].astype(np.int64), pool[found.rows].astype(np.int64))
    assert (found.similarities * SCALE**2 == exact).all()


def test_nothing_is_found_in_an_empty_pool_or_for_no_queries():
    vectors = random_vectors(3, 4)
    assert nearest(vectors, vectors[:0], 5).rows.shape == (3, 0)
    assert nearest(vectors[:0], vectors, 2, np.arange(0)).rows.shape == (0, 2)


def test_memory_does_not_grow_with_the_pool():
    def peak(size):
        pool = random_vectors(size, 8)
        tracemalloc.start()
        nearest(pool[:16], pool, 100)
        try:
            return tracemalloc.get_traced_memory()[1]
        finally:
            tracemalloc.stop()

    assert peak(400_000) < 1.2 * peak(20_000)
