"""A one-layer convolution over the encoder's piece vectors: 100 times cheaper than the encoder.

Unlike character n-grams, it knows from pre-training which words are alike.
"""

from collections.abc import Mapping, Sequence

import numpy as np
from numpy.lib.stride_tricks import sliding_window_view

from konkyo_pipeline.models.arrays import Floats
from konkyo_pipeline.models.batching import like_lengths

REACH = 3
_PIECES = 4_096


def convolution_logits(weights: Mapping[str, Floats], sentences: Sequence[list[int]]) -> Floats:
    """What `Convolution` computes in training, without torch."""
    logits = np.zeros((len(sentences), len(weights["head.bias"])), np.float32)
    for batch in like_lengths(dict(enumerate(map(len, sentences))), _PIECES):
        vectors = weights["table"][[sentences[index] for index in batch]]
        padded = np.pad(vectors, ((0, 0), (REACH // 2, REACH // 2), (0, 0)))
        windows = sliding_window_view(padded, REACH, axis=1).reshape(*vectors.shape[:2], -1)
        kernel = weights["kernel.weight"].reshape(-1, windows.shape[2])
        # A stacked product takes one sentence at a time, so none affects another's rounding.
        found = (np.ascontiguousarray(windows) @ kernel.T + weights["kernel.bias"]).clip(0)
        pooled = np.concatenate([found.max(axis=1), found.mean(axis=1)], axis=1)
        logits[batch] = (pooled[:, None] @ weights["head.weight"].T)[:, 0] + weights["head.bias"]
    return logits
