"""Decides whether the bundled examples would help a user's model, or mislead it."""

import logging
from collections.abc import Sequence

import numpy as np
from scipy.sparse import csr_array
from sklearn.metrics import cohen_kappa_score

from konkyo_corpus.features import ngram_rows
from konkyo_corpus.records import Record
from konkyo_corpus.tasks import BUILT_IN, TaskKind
from konkyo_pipeline.models.inference.pairs import pair_rows
from konkyo_pipeline.models.lexical import linear
from konkyo_pipeline.models.training.data import Data, soft_label
from konkyo_pipeline.models.training.starter import starter_rows

logger = logging.getLogger(__name__)

_LEAST_KAPPA = 0.25
_ROWS_COMPARED = 2_000


def warm_rows(data: Data) -> dict[TaskKind, list[Record]]:
    """The bundled examples of each task whose labels mean what the user's do.

    Those that the user has too, for training or for testing, are left out.
    """
    found, own = {}, data.contents
    for kind, rows in data.tasks.items():
        if kind not in BUILT_IN.values():
            continue
        bundled = starter_rows(kind)
        sample = rows.learn[:: 1 + len(rows.learn) // _ROWS_COMPARED]
        if (kappa := _agreement(kind, bundled, sample)) >= _LEAST_KAPPA:
            found[kind] = [record for record in bundled if record.sentences not in own]
        else:
            logger.info(
                "The bundled %s examples agree too little with these labels (kappa %.2f), "
                "so they are not learned.",
                *(kind.name, kappa),
            )
    return found


def _agreement(kind: TaskKind, bundled: Sequence[Record], own: Sequence[Record]) -> float:
    """Cohen's kappa between the user's labels and a linear model of the bundled ones."""

    def features(records: Sequence[Record]) -> csr_array:
        if kind.paired:
            return pair_rows([(record.premise, record.hypothesis) for record in records])
        return ngram_rows([record.text for record in records])

    targets = np.array([soft_label(kind, record) for record in bundled])
    strength = linear.PAIR_STRENGTH if kind.paired else linear.SENTENCE_STRENGTH
    logits = features(own) @ linear.fit_linear(features(bundled), targets, strength)
    said = [kind.labels[index] for index in logits.argmax(axis=1)]
    return float(cohen_kappa_score([record.label for record in own], said))
