"""Converts a network to the stored form that inference runs."""

from functools import partial
from pathlib import Path
from typing import TYPE_CHECKING, Any

from konkyo_corpus.digests import files_digest
from konkyo_pipeline.models.cache import cached
from konkyo_pipeline.models.card import Card
from konkyo_pipeline.models.hub import identity
from konkyo_pipeline.models.pieces import NETWORK_FILE

if TYPE_CHECKING:
    from konkyo_pipeline.models.network.model import Network


def store_network(network: "Network", tokenizer: Any, folder: Path) -> None:
    """Write it for transformers and a GPU, and as ONNX for a CPU."""
    from konkyo_pipeline.models.network.export import export

    network.save(folder, tokenizer)
    export(network, folder / NETWORK_FILE)


def converted_encoder(located: str, layers: int | None) -> Path:
    """The cached folder that `Encoder` opens."""
    fill = partial(_convert, located, layers)
    return cached("encoder", [identity(located), layers], f"Converting {located} to ONNX.", fill)


def _convert(located: str, layers: int | None, folder: Path) -> None:
    from konkyo_pipeline.models.network.model import Network
    from konkyo_pipeline.models.network.pretrained import open_pretrained

    encoder, tokenizer = open_pretrained(located, layers)
    network = Network(encoder)
    store_network(network, tokenizer, folder)
    settings = {"width": encoder.config.hidden_size, "layers": encoder.config.num_hidden_layers}
    fingerprint = files_digest([folder / NETWORK_FILE, *folder.glob("*/tokenizer.json")])
    Card("encoder", located, fingerprint, network.window, settings=settings).write(folder)
