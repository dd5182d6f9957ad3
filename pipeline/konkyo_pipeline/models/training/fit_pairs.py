"""Trains the model of a pair kind: the cross-encoder, and the lexical models in front of it."""

import random
from collections.abc import Sequence
from pathlib import Path
from typing import Any

import numpy as np

from konkyo_corpus.records import Record
from konkyo_pipeline.models.inference.pairs import PairModel, pair_rows
from konkyo_pipeline.models.inference.rationales import token_rows
from konkyo_pipeline.models.lexical.linear import PAIR_STRENGTH, blend, fit_linear
from konkyo_pipeline.models.metrics import precision_threshold, true_rationale
from konkyo_pipeline.models.network.conversion import store_network
from konkyo_pipeline.models.training.calibration import (
    classes_of,
    fit_stages,
    fit_tokens,
    token_classes,
    with_rationales,
)
from konkyo_pipeline.models.training.cross_encoder import (
    Example,
    as_graded,
    as_labelled,
    fit_cross_encoder,
    open_cross_encoder,
)
from konkyo_pipeline.models.training.data import Data, soft_label
from konkyo_pipeline.models.training.graded_pairs import graded_pairs
from konkyo_pipeline.models.training.settings import Recipe
from konkyo_pipeline.models.training.storing import calibrate, store
from konkyo_pipeline.models.training.warm_start import warm_rows

LINK_PRECISION = 0.9
# Below this, easy held-out pairs could hide a lower precision on hard ones. Above it, a
# calibrated score says more than a few held-out errors do.
_LINK_RANGE = (0.85, 0.95)

# The usual weights of the lexical model and the encoder.
_PAIR_BLEND, _TOKEN_BLEND = (0.35, 0.9), (0.55, 0.75)


def fit_pairs(folder: Path, data: Data, recipe: Recipe, checkpoint: Path) -> None:
    """Fill `folder` with a model of the one kind that `data` has."""
    ((kind, rows),) = data.tasks.items()
    tuning = open_cross_encoder(kind, recipe)
    fit_cross_encoder(tuning, _bundled(data, recipe), as_labelled(kind, rows.learn), checkpoint)
    store_network(tuning.network, tuning.tokenizer, folder)

    targets = np.array([soft_label(kind, record) for record in rows.learn], np.float32)
    features = pair_rows([(record.premise, record.hypothesis) for record in rows.learn])
    weights = {"pairs": fit_linear(features, targets, PAIR_STRENGTH)}
    if any(true_rationale(kind, record) for record in rows.learn):
        weights["tokens"] = fit_tokens(kind, rows.learn)
    card = store(folder, data, tuning.recipe, tuning.network.window, weights)
    calibrate(folder, card, _calibration(PairModel(folder, kind), rows.held_out))


def _bundled(data: Data, recipe: Recipe) -> list[Example]:
    """The bundled pairs to learn beside the user's, if their labels agree.

    The ready model knows them already. Rehearsing some keeps it from forgetting the claims that
    the user's rows lack.
    """
    ((kind, rows),) = data.tasks.items()
    if not recipe.warm_start or not (written := warm_rows(data).get(kind)):
        return []
    if not recipe.rehearsal:
        return as_labelled(kind, written)
    own = data.contents
    graded = [each for each in graded_pairs(recipe.seed) if each[0].sentences not in own]
    random.Random(recipe.seed).shuffle(graded)
    return as_graded(graded[: round(recipe.rehearsal * recipe.epochs * len(rows.learn))])


def _calibration(model: PairModel, records: Sequence[Record]) -> dict[str, Any]:
    pairs = [(record.premise, record.hypothesis) for record in records]
    readings, classes = model.read(pairs), classes_of(model.kind, records)
    quick, encoder = [model.quick_logits(pairs)], model.encoder_logits(readings)
    labels = fit_stages(quick, encoder, classes, _PAIR_BLEND)
    scores = blend([*quick, encoder], labels["full"])[:, 0]
    # Two standard errors in hand, so that the precision also holds on other pairs.
    least = precision_threshold(classes == 0, scores, LINK_PRECISION, doubt=2)
    labels["link_threshold"] = round(float(np.clip(least, *_LINK_RANGE)), 4)

    marked, by_pair = with_rationales(model.kind, records), dict(zip(pairs, readings, strict=True))
    quick = [token_rows(marked) @ model.weights["tokens"]] if "tokens" in model.weights else []
    tokens = [by_pair[record.premise, record.hypothesis].token_logits(record) for record in marked]
    encoder = np.vstack([np.zeros((0, 2), np.float32), *tokens])
    rationale = fit_stages(quick, encoder, token_classes(model.kind, marked), _TOKEN_BLEND)
    return {"labels": labels, "rationale": rationale}
