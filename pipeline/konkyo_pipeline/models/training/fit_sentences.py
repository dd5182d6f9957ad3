"""Trains the model of a sentence kind. Labels are few, so every row is learned.

It is scored by cross-validation, in place of held-out rows.
"""

import shutil
from dataclasses import replace
from pathlib import Path

import numpy as np
from scipy.special import log_softmax, softmax

from konkyo_corpus.features import TAUGHT_STRENGTH, sentence_rows
from konkyo_corpus.linear import held_out_logits
from konkyo_pipeline.models.inference.encoder import Encoder
from konkyo_pipeline.models.inference.prediction import in_batches
from konkyo_pipeline.models.lexical.linear import ITERATIONS, fit_linear
from konkyo_pipeline.models.metrics import (
    THRESHOLD,
    Prediction,
    chosen_labels,
    measure,
)
from konkyo_pipeline.models.network.conversion import converted_encoder
from konkyo_pipeline.models.training.calibration import fit_tokens, with_rationales
from konkyo_pipeline.models.training.data import Data, soft_label
from konkyo_pipeline.models.training.settings import Recipe
from konkyo_pipeline.models.training.storing import calibrate, store

_STRENGTHS = (TAUGHT_STRENGTH, 10 * TAUGHT_STRENGTH, 100 * TAUGHT_STRENGTH)
"""A question that a few words settle needs less penalty than one of judgement."""
_THRESHOLD = 0.45
"""Near the best for F1. It is not fitted, since rows chosen for being hard would mislead it."""
_TOKEN_CALIBRATION = {"quick": [1, 0, 0], "threshold": 0.35}


def fit_sentences(folder: Path, data: Data, recipe: Recipe) -> None:
    """Fill `folder` with a model of the one kind that `data` has, and a copy of its encoder."""
    ((kind, rows),) = data.tasks.items()
    records = [*rows.learn, *rows.held_out]
    encoder = Encoder(converted_encoder(recipe.encoder, recipe.layers))
    shutil.copytree(encoder.folder, folder, copy_function=shutil.copyfile, dirs_exist_ok=True)
    texts = [record.text for record in records]
    vectors = np.vstack(in_batches("Reading sentences", encoder.mean_vectors, texts))
    centre = vectors.mean(axis=0)
    features = sentence_rows(texts, vectors, centre)
    targets = np.array([soft_label(kind, record) for record in records], np.float32)
    folds = np.random.default_rng(recipe.seed).permutation(len(texts))
    tried = {
        each: held_out_logits(features, targets.astype(float), folds, None, 1 / each, ITERATIONS)
        for each in _STRENGTHS
    }
    strength = max(tried, key=lambda each: (targets * log_softmax(tried[each], axis=1)).sum())
    weights = {"sentences": fit_linear(features, targets, strength), "centre": centre}
    if with_rationales(kind, records):
        weights["tokens"] = fit_tokens(kind, records)

    probabilities = softmax(tried[strength], axis=1)
    labels = chosen_labels(kind, probabilities, _THRESHOLD if len(kind.labels) == 2 else THRESHOLD)
    said = list(map(Prediction, labels, probabilities[:, 0].tolist()))

    card = store(folder, data, recipe, encoder.card.window, weights)
    scores = {kind.name: {"cross_validated": measure(kind, records, said)}}
    card = replace(card, settings=card.settings | encoder.card.settings, scores=scores)
    calibration = {"labels": {"quick": [1] + [0] * len(kind.labels), "threshold": _THRESHOLD}}
    calibrate(folder, card, calibration | {"rationale": _TOKEN_CALIBRATION})
