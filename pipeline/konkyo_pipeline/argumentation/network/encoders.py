"""A transformer in ELMo's place. A word's vector is the mean over the upper half of its layers."""

from collections.abc import Sequence

import torch
from torch import Tensor, nn
from torch.nn.utils.rnn import pad_sequence

from konkyo_pipeline.argumentation.network.batches import unit_batches
from konkyo_pipeline.argumentation.network.pieces import word_vectors
from konkyo_pipeline.argumentation.units import Unit
from konkyo_pipeline.models.device import device_name, has_gpu
from konkyo_pipeline.models.network.model import Network
from konkyo_pipeline.models.network.pretrained import open_pretrained

_CPU_PIECES, _GPU_PIECES = 640, 8_192


class _UpperLayers(Network):
    def forward(self, ids: Tensor, segments: Tensor, mask: Tensor | None = None) -> Tensor:
        vectors = self.encoder.get_input_embeddings()(ids) + self.segments(segments)
        layers = self.encoder(
            inputs_embeds=vectors, attention_mask=mask, output_hidden_states=True
        ).hidden_states
        return torch.stack(layers[(len(layers) + 1) // 2 :]).mean(0)


class Transformer(nn.Module):
    """The first `layers` of a pre-trained encoder."""

    def __init__(self, located: str, layers: int) -> None:
        super().__init__()
        encoder, self.tokenizer = open_pretrained(located, layers, trim=False)
        self.network = _UpperLayers(encoder)
        self.to(device_name()).eval()

    def forward(self, units: Sequence[Unit]) -> list[Tensor]:
        return word_vectors(units, self.tokenizer.backend_tokenizer, self.network.window, self._run)

    def _run(self, inputs: list[list[int]]) -> list[Tensor]:
        lengths = dict(enumerate(map(len, inputs)))
        states: dict[int, Tensor] = {}
        for batch in unit_batches(lengths, _GPU_PIECES if has_gpu() else _CPU_PIECES):
            rows = [torch.tensor(inputs[index], device=device_name()) for index in batch]
            mask = pad_sequence([torch.ones_like(row) for row in rows], True)
            found = self.network(pad_sequence(rows, True), torch.zeros_like(mask), mask)
            states |= zip(batch, found, strict=True)
        return [states[index] for index in lengths]
