"""Completes a model's folder, which holds its network, with the quick models and the card."""

from collections.abc import Mapping
from dataclasses import asdict, replace
from pathlib import Path
from typing import Any

from safetensors.numpy import save

from konkyo_corpus.digests import digest, files_digest
from konkyo_corpus.features import dictionary_version
from konkyo_pipeline.models.arrays import Floats
from konkyo_pipeline.models.card import Card
from konkyo_pipeline.models.inference.runtime import WEIGHTS_FILE
from konkyo_pipeline.models.pieces import NETWORK_FILE
from konkyo_pipeline.models.training.data import Data
from konkyo_pipeline.models.training.settings import Recipe


def store(
    folder: Path, data: Data, recipe: Recipe, window: int, weights: Mapping[str, Floats]
) -> Card:
    """Write all but the calibration, which is measured on what was written."""
    (folder / WEIGHTS_FILE).write_bytes(save({**weights, "seen": data.seen}))
    card = Card(
        data.name,
        recipe.encoder,
        files_digest([folder / NETWORK_FILE, folder / WEIGHTS_FILE]),
        window,
        settings=asdict(recipe),
        data=data.sources,
        tasks={kind.name: kind.stored() for kind in data.tasks},
        dictionary=dictionary_version() if weights else None,
    )
    card.write(folder)
    return card


def calibrate(folder: Path, card: Card, calibration: dict[str, Any]) -> None:
    fingerprint = digest([card.fingerprint, card.settings["trust"], calibration])
    replace(card, calibration=calibration, fingerprint=fingerprint).write(folder)
