"""Converts a pre-trained encoder to the stored form that the ranker runs."""

from pathlib import Path

from konkyo_corpus.digests import files_digest
from konkyo_pipeline.models.card import Card
from konkyo_pipeline.models.pieces import NETWORK_FILE


def prepare_encoder(located: str, layers: int | None, folder: Path) -> None:
    """Fill `folder` with what `Encoder` needs."""
    from konkyo_pipeline.models.network.export import export
    from konkyo_pipeline.models.network.model import Network
    from konkyo_pipeline.models.network.pretrained import open_pretrained

    encoder, tokenizer = open_pretrained(located, layers)
    network = Network(encoder)
    network.save(folder, tokenizer)
    export(network, folder / NETWORK_FILE)
    settings = {"width": encoder.config.hidden_size, "layers": encoder.config.num_hidden_layers}
    fingerprint = files_digest([folder / NETWORK_FILE, *folder.glob("*/tokenizer.json")])
    Card("encoder", located, fingerprint, network.window, settings=settings).write(folder)
