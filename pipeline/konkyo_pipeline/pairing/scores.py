"""Entailment scores, each computed once for a model."""

from collections.abc import Sequence

import numpy as np
from numpy.typing import NDArray

from konkyo_corpus.project import Project
from konkyo_pipeline.cache import DiskCache
from konkyo_pipeline.models.load import Entailment


def cached_scores(
    project: Project, model: Entailment, pairs: Sequence[tuple[str, str]]
) -> NDArray[np.float32]:
    """Score `(premise, hypothesis)` pairs. What a call has scored outlasts a later kill."""
    by_key = {"\t".join(pair): pair for pair in pairs}

    def score(keys: list[str]) -> list[bytes]:
        scores = model.scores([by_key[key] for key in keys])
        return [row.tobytes() for row in scores.astype("<f4")[:, None]]

    cache = DiskCache(project.work / "scores" / f"{model.fingerprint}.sqlite")
    return np.frombuffer(cache.recall(["\t".join(pair) for pair in pairs], score), "<f4")
