"""Trains the cross-encoder and the lexical models, on labels and on marked tokens."""

from collections.abc import Mapping, Sequence
from pathlib import Path
from typing import Any

import numpy as np
import torch
from torch import Tensor
from torch.nn.functional import binary_cross_entropy_with_logits

from konkyo_corpus.record_fields import token_spans
from konkyo_corpus.records import Record
from konkyo_corpus.tasks import ENTAILMENT, TaskKind
from konkyo_corpus.votes import token_shares
from konkyo_pipeline.models.arrays import Floats
from konkyo_pipeline.models.inference.entailment import (
    VETO,
    Entailment,
    Reading,
    pair_logits,
    shares,
)
from konkyo_pipeline.models.lexical.linear import (
    PAIR_STRENGTH,
    blend,
    feature_rows,
    fit_blend,
    fit_linear,
)
from konkyo_pipeline.models.lexical.overlap import pair_features, token_features
from konkyo_pipeline.models.metrics import (
    f1_threshold,
    precision_threshold,
    true_rationale,
)
from konkyo_pipeline.models.training.data import Data, soft_label
from konkyo_pipeline.models.training.fine_tuning import Tuning, calibrate
from konkyo_pipeline.models.training.loop import padded
from konkyo_pipeline.models.training.settings import Recipe
from konkyo_pipeline.models.training.starter import starter_rows

LINK_PRECISION = 0.9
# Below this, easy held-out pairs could hide a lower precision on hard ones. Above it, a
# calibrated score says more than a few held-out errors do.
_LINK_RANGE = (0.85, 0.95)

# The usual weights of the lexical model and the encoder.
_PAIR_BLEND, _TOKEN_BLEND = (0.55, 0.65), (0.6, 0.52)
_UNMARKED = -1.0


def fit_entailment(
    folder: Path,
    data: Data,
    warm: Mapping[TaskKind, Sequence[Record]],
    recipe: Recipe,
    checkpoint: Path,
) -> None:
    """Fill `folder` with an entailment model that learns `warm` once, and then `data`."""
    tuning = Tuning("entailment", recipe, outputs=2)
    rows, first = data.tasks[ENTAILMENT], warm.get(ENTAILMENT, ())
    labels = np.array([soft_label(ENTAILMENT, r) for r in (*first, *rows.learn)], np.float32)
    inputs, marks = [], []
    for record in (*first, *rows.learn):
        ids, spans = tuning.splitter.brief(record.hypothesis)
        grid = tuning.splitter.pair(tuning.splitter.brief(record.premise)[0], ids)
        inputs.append([item for row in grid for item in row])
        marks.append([_UNMARKED] * (len(grid[0][0].ids) - len(ids)))
        if (votes := _token_targets(record)) is None:
            marks[-1] += [_UNMARKED] * len(ids)
        else:
            tokens = token_spans(record.tokens, record.hypothesis)
            marks[-1] += (shares(spans, tokens) @ votes).tolist()

    def loss(batch: list[int], pieces: Tensor, means: Tensor) -> Tensor:
        wanted = padded([marks[row] for row in batch], _UNMARKED).to(pieces.device)
        known = wanted >= 0
        by_piece = binary_cross_entropy_with_logits(pieces[..., 1], wanted, known, reduction="sum")
        entailed = torch.from_numpy(labels[batch, 0]).to(pieces.device)
        claimed = padded([inputs[row][0].segments for row in batch]).to(pieces.device)
        worst = pieces[..., 1].masked_fill(claimed == 0, -torch.inf).logsumexp(1)
        by_pair = binary_cross_entropy_with_logits(means[:, 0] - VETO * worst, entailed)
        return by_pair + by_piece / known.sum().clamp(min=1)

    tuning.fit(inputs, len(first), loss, checkpoint)
    features = feature_rows([pair_features(r.premise, r.hypothesis) for r in rows.learn])
    has_rationales = any(true_rationale(ENTAILMENT, record) for record in rows.learn)
    weights = {
        "pairs": fit_linear(features, labels[len(first) :], PAIR_STRENGTH),
        "tokens": _fit_tokens(rows.learn if has_rationales else starter_rows(ENTAILMENT)),
    }
    card = tuning.store(folder, data, weights)
    calibrate(folder, card, _calibration(Entailment(folder), rows.held_out))


def _token_targets(record: Record) -> Floats | None:
    """The share of workers who marked each token, else the rationale, else None."""
    if record.token_votes is None:
        marked = () if record.label == ENTAILMENT.labels[0] else record.rationale
        if marked is None or not record.tokens:
            return None
        return np.isin(np.arange(len(record.tokens)), marked).astype(np.float32)
    return np.array(token_shares(record), np.float32)


def _fit_tokens(records: Sequence[Record]) -> Floats:
    features, marks = [], []
    for record in records:
        if (marked := true_rationale(ENTAILMENT, record)) is not None:
            spans = token_spans(record.tokens, record.hypothesis)
            features += token_features(record.premise, record.hypothesis, spans)
            marks += [(index in marked, index not in marked) for index in range(len(spans))]
    targets = np.array(marks, np.float32).reshape(-1, 2)
    return fit_linear(feature_rows(features), targets, PAIR_STRENGTH)


def _calibration(model: Entailment, records: Sequence[Record]) -> dict[str, Any]:
    pairs = [(record.premise, record.hypothesis) for record in records]
    readings = model.read(pairs)
    logits = [model.lexical_logits(pairs), pair_logits(readings)]
    classes = np.array([ENTAILMENT.labels.index(record.label) for record in records], np.intp)
    found = _blends(logits, classes, _PAIR_BLEND)
    scores = blend(logits, found["full"])[:, 0]
    found["threshold"] = f1_threshold(classes == 0, scores)
    # Two standard errors in hand, so that the precision also holds on other pairs.
    least = precision_threshold(classes == 0, scores, LINK_PRECISION, doubt=2)
    found["link_threshold"] = round(float(np.clip(least, *_LINK_RANGE)), 4)
    return {"entailment": found, "rationale": _token_calibration(model, records, readings)}


def _token_calibration(
    model: Entailment, records: Sequence[Record], readings: Sequence[Reading]
) -> dict[str, Any]:
    logits, classes = [np.zeros((2, 0, 2), np.float32)], []
    for record, reading in zip(records, readings, strict=True):
        if (marked := true_rationale(ENTAILMENT, record)) is not None:
            lexical = model.lexical_token_logits(record)
            logits.append(np.array([lexical, reading.token_logits(record)]))
            classes += [index not in marked for index in range(len(record.tokens))]
    stacked, unmarked = list(np.hstack(logits)), np.array(classes, np.intp)
    found = _blends(stacked, unmarked, _TOKEN_BLEND)
    return found | {"threshold": f1_threshold(unmarked == 0, blend(stacked, found["full"])[:, 0])}


def _blends(logits: list[Floats], classes: Any, usual: Sequence[float]) -> dict[str, Any]:
    return {"quick": fit_blend(logits[:1], classes, [1]), "full": fit_blend(logits, classes, usual)}
