"""Runs a stored network: as ONNX int8 on a CPU, through torch on a GPU."""

import logging
from collections.abc import Callable, Iterator, Sequence
from functools import cached_property
from pathlib import Path
from typing import Any, TypeVar

import numpy as np
from safetensors.numpy import load_file

from konkyo_corpus.digests import digest
from konkyo_corpus.errors import KonkyoError
from konkyo_corpus.features import dictionary_version
from konkyo_pipeline.models.arrays import Floats, Ints
from konkyo_pipeline.models.batching import like_lengths
from konkyo_pipeline.models.card import FILTERS_NAME, damaged, read_card
from konkyo_pipeline.models.device import has_gpu
from konkyo_pipeline.models.pieces import NETWORK_FILE, Input, PieceEncoder

logger = logging.getLogger(__name__)

Pass = Callable[[Ints, Ints], Floats]
T = TypeVar("T")

WEIGHTS_FILE = "quick.safetensors"

_CPU_PIECES = 512
_GPU_PIECES = 8_192


class StoredModel:
    """A model's folder. Opening it reads only the card; each part loads when first needed."""

    def __init__(self, folder: Path, threads: int | None = None) -> None:
        self.folder = Path(folder)
        self.card = read_card(self.folder)
        self._threads = threads

    @property
    def name(self) -> str:
        if not self.card.starter:
            return "trained"
        return "starter" if self.card.kind == FILTERS_NAME else "ready"

    @property
    def description(self) -> str:
        if self.card.starter:
            return f"the {self.name} model, trained on model-labelled examples"
        sources = dict.fromkeys(Path(source["name"]).name for source in self.card.data)
        return f"the project's model, trained on {', '.join(sources)}"

    @property
    def fingerprint(self) -> str:
        """Changes whenever the output could. A GPU rounds differently from int8."""
        own = self.card.fingerprint
        if self.card.kinds:
            own = digest([own, dictionary_version()])
        return own + ("-gpu" if has_gpu() else "")

    @cached_property
    def splitter(self) -> PieceEncoder:
        return self._load(lambda: PieceEncoder.open(self.folder, self.card.window))

    @cached_property
    def weights(self) -> dict[str, Floats]:
        """The weights of the quick models that work beside the network."""
        if self.card.dictionary not in (None, dictionary_version()):
            logger.warning(
                "The model in %s learned with version %s of Sudachi's dictionary, and %s is "
                "installed, so its scores may differ a little. Train it again, or install "
                "sudachidict-core==%s.",
                *(self.folder, self.card.dictionary, dictionary_version(), self.card.dictionary),
            )
        return self._load(lambda: load_file(self.folder / WEIGHTS_FILE))

    def run(self, inputs: Sequence[Input]) -> Iterator[tuple[Ints, Ints, Floats]]:
        """Yield batches of equal length, so with no padding: indices, ids and outputs."""
        pieces = _GPU_PIECES if has_gpu() else _CPU_PIECES
        for batch in like_lengths({at: len(item.ids) for at, item in enumerate(inputs)}, pieces):
            ids = np.array([inputs[index].ids for index in batch], np.int64)
            segments = np.array([inputs[index].segments for index in batch], np.int64)
            yield np.array(batch), ids, self._pass(ids, segments)

    def outputs(self, inputs: Sequence[Input]) -> list[Floats]:
        """Each input's outputs, a row for each of its pieces."""
        found = {
            i: row
            for rows, _, batch in self.run(inputs)
            for i, row in zip(rows, batch, strict=True)
        }
        return [found[index] for index in range(len(inputs))]

    def report_long(self, texts: Sequence[str]) -> None:
        if texts:
            logger.warning(
                "%d texts are longer than the model's window of %d pieces, and were judged in "
                "parts. The first is %.40s…",
                *(len(texts), self.card.window, texts[0]),
            )

    @cached_property
    def _pass(self) -> Pass:
        if not has_gpu():
            return self._load(lambda: _cpu_pass(self.folder, self._threads))
        from konkyo_pipeline.models.network.model import load_network

        return _gpu_pass(self._load(lambda: load_network(self.folder)).cuda())

    def _load(self, read: Callable[[], T]) -> T:
        try:
            part = read()
        except KonkyoError:
            raise
        except Exception as error:  # tokenizers and ONNX Runtime raise nothing narrower.
            raise damaged(self.folder, error) from None
        if read_card(self.folder).fingerprint != self.card.fingerprint:
            raise KonkyoError(f"{self.folder} was trained anew while in use. Run this again.")
        return part


def _cpu_pass(folder: Path, threads: int | None) -> Pass:
    import onnxruntime

    options = onnxruntime.SessionOptions()
    options.intra_op_num_threads = threads or 0
    options.add_session_config_entry("session.intra_op.allow_spinning", "0")
    options.log_severity_level = 4
    session = onnxruntime.InferenceSession(folder / NETWORK_FILE, options, ["CPUExecutionProvider"])
    return lambda ids, segments: session.run(None, {"ids": ids, "segments": segments})[0]


def _gpu_pass(network: Any) -> Pass:
    import torch

    @torch.inference_mode()
    def run(ids: Ints, segments: Ints) -> Floats:
        # Kernels are chosen by shape and round differently, so every batch is filled up.
        shape = (_GPU_PIECES // ids.shape[1], ids.shape[1])
        filled = (torch.from_numpy(np.resize(array, shape)).cuda() for array in (ids, segments))
        outputs: Floats = network(*filled)[: len(ids)].cpu().numpy()
        return outputs

    return run
