"""Fits, on rows that a model did not learn, how its opinions are blended and where it decides."""

from collections.abc import Sequence
from typing import Any

import numpy as np
from numpy.typing import NDArray

from konkyo_corpus.records import Record
from konkyo_corpus.tasks import TaskKind
from konkyo_pipeline.models.arrays import Floats
from konkyo_pipeline.models.inference.rationales import token_rows
from konkyo_pipeline.models.lexical.linear import PAIR_STRENGTH, blend, fit_blend, fit_linear
from konkyo_pipeline.models.metrics import f1_threshold, true_rationale

Classes = NDArray[np.intp]


def classes_of(kind: TaskKind, records: Sequence[Record]) -> Classes:
    return np.array([kind.labels.index(record.label) for record in records], np.intp)


def token_classes(kind: TaskKind, records: Sequence[Record]) -> Classes:
    """For each token of records that have a rationale: 0 if it is marked, else 1."""
    marks = [(len(record.tokens), true_rationale(kind, record) or ()) for record in records]
    return np.array([at not in marked for size, marked in marks for at in range(size)], np.intp)


def with_rationales(kind: TaskKind, records: Sequence[Record]) -> list[Record]:
    return [record for record in records if true_rationale(kind, record) is not None]


def fit_tokens(kind: TaskKind, records: Sequence[Record]) -> Floats:
    """The lexical model of which tokens are marked."""
    marked = with_rationales(kind, records)
    targets = np.eye(2, dtype=np.float32)[token_classes(kind, marked)]
    return fit_linear(token_rows(marked), targets, PAIR_STRENGTH)


def fit_stages(
    quick: Sequence[Floats], encoder: Floats, classes: Classes, usual: Sequence[float]
) -> dict[str, Any]:
    """The blends without the encoder and with it, and the latter's threshold.

    `usual` has the usual weights of a quick model and of the encoder, where there are both.
    """
    full = fit_blend([*quick, encoder], classes, usual if quick else [1])
    threshold = f1_threshold(classes == 0, blend([*quick, encoder], full)[:, 0])
    found = {"full": full, "threshold": threshold}
    return found | {"quick": fit_blend(quick, classes, [1])} if quick else found
