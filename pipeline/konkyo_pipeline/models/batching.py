"""Batches of rows of like length, which need little padding or none."""

import math
from collections.abc import Iterator, Mapping

_SPARE_POSITIONS = 2
"""Where padding is allowed at all, a row may have this much more, or short rows would go alone."""


def like_lengths(
    lengths: Mapping[int, int],
    positions: float = math.inf,
    *,
    rows: float = math.inf,
    padding: float = 0,
) -> Iterator[list[int]]:
    """Group the keys, longest first, into batches of at most so many `positions` and `rows`.

    `padding` is the share of its batch's length that a row may lack.

    >>> list(like_lengths({0: 3, 1: 5, 2: 3, 3: 3}, 6))
    [[1], [3, 2], [0]]
    """
    waiting = sorted(lengths, key=lengths.__getitem__)
    while waiting:
        batch = [waiting.pop()]
        longest = lengths[batch[0]]
        shortest = (1 - padding) * longest - _SPARE_POSITIONS if padding else longest
        most = min(rows, positions / max(longest, 1))
        while waiting and lengths[waiting[-1]] >= shortest and len(batch) + 1 <= most:
            batch.append(waiting.pop())
        yield batch
