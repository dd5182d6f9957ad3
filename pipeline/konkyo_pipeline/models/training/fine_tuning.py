"""What training the filters and training the entailment model have in common."""

import logging
import re
from collections.abc import Callable, Mapping, Sequence
from dataclasses import asdict, replace
from pathlib import Path
from typing import Any

import torch
from safetensors.numpy import save
from torch import Tensor

from konkyo_corpus.digests import digest, files_digest
from konkyo_pipeline.models.arrays import Floats
from konkyo_pipeline.models.card import Card
from konkyo_pipeline.models.device import device_name
from konkyo_pipeline.models.inference.runtime import WEIGHTS_FILE
from konkyo_pipeline.models.network.export import export
from konkyo_pipeline.models.network.model import Network
from konkyo_pipeline.models.network.pretrained import open_pretrained
from konkyo_pipeline.models.pieces import NETWORK_FILE, Input, PieceEncoder
from konkyo_pipeline.models.training.data import Data
from konkyo_pipeline.models.training.loop import learn_batches, padded, plan
from konkyo_pipeline.models.training.settings import Recipe

logger = logging.getLogger(__name__)

Loss = Callable[[list[int], Tensor, Tensor], Tensor]
"""From a batch's rows, the logits of their pieces, and the logits' mean over each row."""

_HEAD_RATE = 1e-3
_USUAL_WIDTH, _USUAL_RATES = 384, {"filters": 1.7e-4, "entailment": 3e-4}
_RATE_BY_LAYER = 0.9


class Tuning:
    """One encoder on its way from pre-trained to stored."""

    def __init__(self, kind: str, recipe: Recipe, outputs: int) -> None:
        torch.manual_seed(recipe.seed)
        encoder, self._tokenizer = open_pretrained(recipe.encoder, recipe.layers)
        self.kind, self.network = kind, Network(encoder, outputs)
        self.splitter = PieceEncoder(self._tokenizer.backend_tokenizer, self.network.window)
        scale = (_USUAL_WIDTH / encoder.config.hidden_size) ** 1.5
        rate = recipe.rate or round(_USUAL_RATES[kind] * scale, 6)
        self.recipe = replace(recipe, rate=rate, layers=encoder.config.num_hidden_layers)

    def fit(self, inputs: Sequence[list[Input]], warm: int, loss: Loss, checkpoint: Path) -> None:
        """Fine-tune on the rows that are one input each: the others exceed the window.

        The first `warm` rows are learned once, and then the others in each epoch.
        """
        device = device_name()
        network = self.network.to(device).train()

        def batch_loss(rows: list[int]) -> Tensor:
            ids = padded([inputs[row][0].ids for row in rows], -1).to(device)
            segments = padded([inputs[row][0].segments for row in rows]).to(device)
            mask = ids >= 0
            logits = network(ids.clamp(min=0), segments, mask)
            return loss(rows, logits, (logits * mask[..., None]).sum(1) / mask.sum(1, True))

        if long := sum(len(row) > 1 for row in inputs[warm:]):
            logger.warning(
                "%d rows are longer than the encoder's window of %d pieces. "
                "Only the quick models learn from them.",
                *(long, network.window),
            )
        lengths = [len(row[0].ids) for row in inputs]
        passes = [range(warm), *[range(warm, len(inputs))] * self.recipe.epochs]
        planned = plan(passes, lengths, self.recipe.batch_size, self.recipe.seed)
        batches = [kept for b in planned if (kept := [row for row in b if len(inputs[row]) == 1])]
        description = f"Training {self.kind} on {'the GPU' if device == 'cuda' else 'the CPU'}"
        logger.info("%s: %d rows, %d steps.", description, len(inputs) - warm, len(batches))
        learn_batches(
            description, self._groups(), batches, batch_loss, self.recipe.seed, checkpoint
        )

    def _groups(self) -> list[dict[str, Any]]:
        """What is trained, at rates that fall from the last layer to the first.

        The embeddings are not: a few thousand rows would part the words seen from the others.
        """
        assert self.recipe.rate
        layers: dict[int, list[Tensor]] = {}
        for name, parameter in self.network.encoder.named_parameters():
            parameter.requires_grad_(bool(number := re.search(r"\.(\d+)\.", name)))
            if number:
                layers.setdefault(int(number[1]), []).append(parameter)
        own = [*self.network.head.parameters(), *self.network.segments.parameters()]
        return [{"params": own, "lr": _HEAD_RATE}] + [
            {"params": parameters, "lr": self.recipe.rate * _RATE_BY_LAYER ** (max(layers) - index)}
            for index, parameters in layers.items()
        ]

    def store(self, folder: Path, data: Data, weights: Mapping[str, Floats]) -> Card:
        """Write all but the calibration, which is measured on what was written."""
        logger.info("Converting to ONNX and calibrating.")
        self.network.save(folder, self._tokenizer)
        export(self.network, folder / NETWORK_FILE)
        (folder / WEIGHTS_FILE).write_bytes(save({**weights, "seen": data.seen}))
        card = Card(
            self.kind,
            self.recipe.encoder,
            files_digest([folder / NETWORK_FILE, folder / WEIGHTS_FILE]),
            self.network.window,
            settings=asdict(self.recipe),
            data=data.sources,
        )
        card.write(folder)
        return card


def calibrate(folder: Path, card: Card, calibration: dict[str, Any]) -> None:
    fingerprint = digest([card.fingerprint, card.settings["trust"], calibration])
    replace(card, calibration=calibration, fingerprint=fingerprint).write(folder)
