"""Trains the four models that make up the filters, and calibrates their blend."""

from collections.abc import Mapping, Sequence
from pathlib import Path
from typing import Any

import numpy as np
import torch
from torch import Tensor, nn
from torch.nn import functional

from konkyo_corpus.features import ngram_rows, word_rows
from konkyo_corpus.records import Record
from konkyo_corpus.tasks import FEATURE, POLARITY, TaskKind
from konkyo_pipeline.models.arrays import Floats
from konkyo_pipeline.models.inference.convolution import REACH
from konkyo_pipeline.models.inference.filters import HEADS, OUTPUTS, Filters
from konkyo_pipeline.models.lexical.linear import (
    SENTENCE_STRENGTH,
    fit_blend,
    fit_linear,
)
from konkyo_pipeline.models.network.conversion import store_network
from konkyo_pipeline.models.network.model import Network
from konkyo_pipeline.models.network.pretrained import open_pretrained
from konkyo_pipeline.models.training.calibration import classes_of
from konkyo_pipeline.models.training.data import Data, soft_label
from konkyo_pipeline.models.training.fine_tuning import Tuning
from konkyo_pipeline.models.training.loop import learn_batches, padded, plan
from konkyo_pipeline.models.training.settings import Recipe
from konkyo_pipeline.models.training.storing import calibrate, store
from konkyo_pipeline.models.training.warm_start import warm_rows

_USUAL_RATE = 1.7e-4
_WARM_WEIGHT = 0.3
# The usual weights of the n-grams, the convolution, the words and the encoder.
_QUICK_BLENDS = {FEATURE: (0.1, 0.42, 0.65), POLARITY: (0.12, 0.46, 0.52)}
_FULL_BLENDS = {FEATURE: (0.05, 0.14, 0.52, 0.52), POLARITY: (0.05, 0.16, 0.3, 0.62)}
_TABLE_WIDTH = 96


def fit_filters(folder: Path, data: Data, recipe: Recipe, checkpoint: Path) -> None:
    """Fill `folder` with filters that learn the bundled sentences once, and then `data`."""
    warm = warm_rows(data) if recipe.warm_start else {}
    torch.manual_seed(recipe.seed)
    encoder, tokenizer = open_pretrained(recipe.encoder, recipe.layers)
    tuning = Tuning(Network(encoder, OUTPUTS), tokenizer, recipe, _USUAL_RATE)
    first, own = _examples(warm), _examples({k: rows.learn for k, rows in data.tasks.items()})
    texts, targets = [*first, *own], np.array([*first.values(), *own.values()])
    pieces = [tuning.splitter.brief(text)[0] for text in texts]

    def loss(rows: list[int], _: Tensor, logits: Tensor) -> Tensor:
        return _loss(logits, targets[rows])

    inputs = [tuning.splitter.sentence(ids) for ids in pieces]
    tuning.fit(data.name, inputs, len(first), loss, checkpoint)
    weights = _fit_convolution(tuning, pieces, targets, len(first))
    weighted = np.vstack([_WARM_WEIGHT * targets[: len(first)], targets[len(first) :]])
    for name, rows in (("ngrams", ngram_rows(texts)), ("words", word_rows(texts))):
        heads = [fit_linear(rows, weighted[:, head], SENTENCE_STRENGTH) for head in HEADS.values()]
        weights[name] = np.hstack(heads)
    store_network(tuning.network, tokenizer, folder)
    card = store(folder, data, tuning.recipe, tuning.network.window, weights)
    model = Filters(folder)
    calibrate(
        folder, card, {k.name: _calibration(model, k, r.held_out) for k, r in data.tasks.items()}
    )


def _examples(tasks: Mapping[TaskKind, Sequence[Record]]) -> dict[str, Floats]:
    """Each sentence's targets. They are all 0 for a task that has no label for it."""
    examples: dict[str, Floats] = {}
    for kind, records in tasks.items():
        for record in records:
            targets = examples.setdefault(record.text, np.zeros(OUTPUTS, np.float32))
            targets[HEADS[kind]] += soft_label(kind, record)
    return examples


def _loss(logits: Tensor, targets: Floats) -> Tensor:
    wanted = torch.from_numpy(targets).to(logits.device)
    losses = [functional.cross_entropy(logits[:, h], wanted[:, h]) for h in HEADS.values()]
    return torch.stack(losses).sum()


class Convolution(nn.Module):
    table: Tensor

    def __init__(self, table: Tensor) -> None:
        super().__init__()
        width = table.shape[1]
        self.register_buffer("table", table)
        self.kernel = nn.Conv1d(width, 2 * width, REACH, padding="same")
        self.head = nn.Linear(4 * width, OUTPUTS)
        self.dropout = nn.Dropout(0.1)

    def forward(self, ids: Tensor) -> Tensor:
        mask = (ids >= 0)[:, None]
        found = self.kernel(self.dropout(self.table[ids].mT) * mask).relu() * mask
        pooled = torch.cat([found.amax(2), found.sum(2) / mask.sum(2)], dim=1)
        logits: Tensor = self.head(self.dropout(pooled))
        return logits


def _fit_convolution(
    tuning: Tuning, pieces: Sequence[list[int]], targets: Floats, warm: int
) -> dict[str, Floats]:
    vectors = tuning.network.encoder.get_input_embeddings().weight.detach().cpu()
    vectors = functional.layer_norm(vectors, vectors.shape[1:])
    used = sorted({piece for ids in pieces for piece in ids})
    vectors = vectors - vectors[used].mean(0)
    table = vectors @ torch.linalg.svd(vectors[used], full_matrices=False).Vh[:_TABLE_WIDTH].T
    seed = tuning.recipe.seed
    torch.manual_seed(seed)
    model = Convolution(table / table[used].std())
    passes = [range(len(pieces))] * 3 + [range(warm, len(pieces))] * 2
    learn_batches(
        "Training the quick models",
        [{"params": list(model.parameters()), "lr": 4e-3, "weight_decay": 0.05}],
        plan(passes, [len(ids) for ids in pieces], 64, seed),
        lambda rows, _: _loss(model(padded([pieces[row] for row in rows], -1)), targets[rows]),
        seed,
    )
    return {name: tensor.numpy() for name, tensor in model.state_dict().items()}


def _calibration(model: Filters, kind: TaskKind, records: Sequence[Record]) -> dict[str, Any]:
    texts = [record.text for record in records]
    pieces = [model.splitter.brief(text)[0] for text in texts]
    logits = [*model.quick_logits(texts, pieces), model.encoder_logits(pieces)]
    logits = [each[:, HEADS[kind]] for each in logits]
    classes = classes_of(kind, records)
    return {
        "quick": fit_blend(logits[:-1], classes, _QUICK_BLENDS[kind]),
        "full": fit_blend(logits, classes, _FULL_BLENDS[kind]),
    }
