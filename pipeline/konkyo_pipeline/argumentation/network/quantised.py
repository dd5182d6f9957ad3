"""The transformer in 8 bits, which a CPU runs faster and opens without transformers."""

from collections.abc import Sequence
from functools import partial
from pathlib import Path

import torch
from torch import Tensor

from konkyo_pipeline.argumentation.network.pieces import word_vectors
from konkyo_pipeline.argumentation.units import Unit
from konkyo_pipeline.models.cache import cached
from konkyo_pipeline.models.card import Card
from konkyo_pipeline.models.inference.runtime import StoredModel
from konkyo_pipeline.models.pieces import NETWORK_FILE, Input
from konkyo_pipeline.models.tokenising import read_tokenizer


class Quantised:
    """Made once for each user, under the encoder's `fingerprint`."""

    def __init__(self, located: str, layers: int, fingerprint: str) -> None:
        notice = f"Making an 8-bit copy of {located}, to parse with."
        folder = cached(
            "argument", fingerprint, notice, partial(_fill, located, layers, fingerprint)
        )
        self._model = StoredModel(folder)
        self._tokenizer = read_tokenizer(folder)

    def __call__(self, units: Sequence[Unit]) -> list[Tensor]:
        return word_vectors(units, self._tokenizer, self._model.card.window, self._run)

    def _run(self, inputs: list[list[int]]) -> list[Tensor]:
        return list(map(torch.from_numpy, self._model.outputs(list(map(Input, inputs)))))


def _fill(located: str, layers: int, fingerprint: str, folder: Path) -> None:
    from konkyo_pipeline.argumentation.network.encoders import Transformer
    from konkyo_pipeline.models.network.export import export

    encoder = Transformer(located, layers)
    export(encoder.network, folder / NETWORK_FILE)
    encoder.tokenizer.save_pretrained(folder)
    Card("encoder", located, fingerprint, encoder.network.window).write(folder)
