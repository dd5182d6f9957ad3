"""Fine-tunes an encoder: what the filters and the models of pairs have in common."""

import logging
from collections.abc import Callable, Sequence
from dataclasses import replace
from pathlib import Path
from typing import Any

import torch
from torch import Tensor
from torch.utils.hooks import RemovableHandle

from konkyo_pipeline.models.device import device_name
from konkyo_pipeline.models.network.adapters import (
    add_adapters,
    layer_number,
    merge_adapters,
    remove_adapters,
)
from konkyo_pipeline.models.network.model import Network
from konkyo_pipeline.models.pieces import Input, PieceEncoder
from konkyo_pipeline.models.training.loop import learn_batches, padded, plan
from konkyo_pipeline.models.training.settings import Recipe

logger = logging.getLogger(__name__)

Loss = Callable[[list[int], Tensor, Tensor], Tensor]
"""From a batch's rows, the logits of their pieces, and the logits' mean over each row."""

_HEAD_RATE = 1e-3
_USUAL_WIDTH = 384
_RATE_BY_LAYER = 0.9
_ADAPTER_RATE = 8e-4


class Tuning:
    """One network on its way from pre-trained to fine-tuned."""

    def __init__(self, network: Network, tokenizer: Any, recipe: Recipe, usual_rate: float) -> None:
        """`usual_rate` suits the whole layers of an encoder of width 384."""
        self.network, self.tokenizer = network, tokenizer
        self.splitter = PieceEncoder(tokenizer.backend_tokenizer, network.window)
        config = network.encoder.config
        scaled = round(usual_rate * (_USUAL_WIDTH / config.hidden_size) ** 1.5, 6)
        self._rate = recipe.rate or (_ADAPTER_RATE if recipe.adapter_rank else scaled)
        self.recipe = replace(recipe, rate=self._rate, layers=config.num_hidden_layers)
        self.adapters: dict[str, Tensor] = {}
        """What `fit` learned and merged into the encoder, if the recipe has adapters."""

    def fit(
        self, name: str, inputs: Sequence[list[Input]], warm: int, loss: Loss, checkpoint: Path
    ) -> None:
        """Fine-tune on the rows that are one input each: the others exceed the window.

        The first `warm` rows are learned once, and the others in each epoch.
        """
        device, network, rank = device_name(), self.network, self.recipe.adapter_rank
        halved = bool(rank) and _has_fast_bfloat16(device)
        groups = self._adapters(rank, halved) if rank else self._layers()
        # Dropout would add a third to a CPU's time, and adapters do as well without.
        network.to(device).train(not rank)

        def batch_loss(rows: list[int], done: float) -> Tensor:
            ids = padded([inputs[row][0].ids for row in rows], -1).to(device)
            segments = padded([inputs[row][0].segments for row in rows]).to(device)
            mask = ids >= 0
            noise = self.recipe.noise * (1 - done if self.recipe.noise_fades else 1)
            with _noisy(network, noise), torch.autocast(device, torch.bfloat16, enabled=halved):
                logits = network(ids.clamp(min=0), segments, mask).float()
            return loss(rows, logits, (logits * mask[..., None]).sum(1) / mask.sum(1, True))

        batches = self._batches(inputs, warm)
        description = f"Training {name} on {'the GPU' if device == 'cuda' else 'the CPU'}"
        logger.info("%s: %d rows, %d steps.", description, len(inputs) - warm, len(batches))
        learn_batches(description, groups, batches, batch_loss, self.recipe.seed, checkpoint)
        self.adapters = remove_adapters(network.cpu().encoder, self.recipe.kept_share)
        merge_adapters(network.encoder, self.adapters)

    def _batches(self, inputs: Sequence[list[Input]], warm: int) -> list[list[int]]:
        if long := sum(len(row) > 1 for row in inputs[warm:]):
            logger.warning(
                "%d rows are longer than the encoder's window of %d pieces. "
                "Only the quick models learn from them.",
                *(long, self.network.window),
            )
        lengths = [len(row[0].ids) for row in inputs]
        own, epochs = range(warm, len(inputs)), self.recipe.epochs
        passes: list[Sequence[int]] = [range(warm), *[own] * epochs]
        if self.recipe.rehearsal:
            passes = [[*range(epoch, warm, epochs), *own] for epoch in range(epochs)]
        planned = plan(passes, lengths, self.recipe.batch_size, self.recipe.seed)
        return [kept for b in planned if (kept := [row for row in b if len(inputs[row]) == 1])]

    def _adapters(self, rank: int, halved: bool) -> list[dict[str, Any]]:
        encoder = self.network.encoder
        self.network.segments.requires_grad_(False)
        first = encoder.config.num_hidden_layers - self.recipe.adapted_layers
        add_adapters(encoder, first, rank, torch.bfloat16 if halved else torch.float32)
        return [
            {"params": [p for p in part.parameters() if p.requires_grad], "lr": rate}
            for part, rate in ((self.network.head, _HEAD_RATE), (encoder, self._rate))
        ]

    def _layers(self) -> list[dict[str, Any]]:
        """What is trained, at rates that fall from the last layer to the first.

        The embeddings are not: a few thousand rows would part the words seen from the others.
        """
        layers: dict[int, list[Tensor]] = {}
        for name, parameter in self.network.encoder.named_parameters():
            parameter.requires_grad_((number := layer_number(name)) is not None)
            if number is not None:
                layers.setdefault(number, []).append(parameter)
        own = [*self.network.head.parameters(), *self.network.segments.parameters()]
        return [{"params": own, "lr": _HEAD_RATE}] + [
            {"params": parameters, "lr": self._rate * _RATE_BY_LAYER ** (max(layers) - index)}
            for index, parameters in layers.items()
        ]


def _noisy(network: Network, noise: float) -> RemovableHandle:
    """Noise keeps a model from learning rows by heart, and costs far less than dropout."""

    def shaken(_table: object, _ids: object, vectors: Tensor) -> Tensor:
        if not noise:
            return vectors
        return vectors + noise * vectors.std(-1, keepdim=True) * torch.randn_like(vectors)

    handle: RemovableHandle = network.encoder.get_input_embeddings().register_forward_hook(shaken)
    return handle


def _has_fast_bfloat16(device: str) -> bool:
    """Where the processor has it, bfloat16 is four times as fast. Elsewhere it is far slower."""
    return device == "cpu" and bool(torch.cpu._is_avx512_bf16_supported())
