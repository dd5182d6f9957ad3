"""The ready model: a public NLI encoder, with an adapter that was learned from the bundled pairs.

    python -m konkyo_pipeline.models.training.ready

learns the adapter again, and replaces the package's own.
"""

import logging
import tempfile
from dataclasses import replace
from itertools import groupby
from pathlib import Path
from typing import TYPE_CHECKING

from konkyo_corpus.atomic import atomic_folder
from konkyo_corpus.digests import files_digest
from konkyo_corpus.processes import process_pool
from konkyo_corpus.tasks import ENTAILMENT, NLI
from konkyo_pipeline.models.cache import cached
from konkyo_pipeline.models.hub import fetch
from konkyo_pipeline.models.training.settings import PAIRS

if TYPE_CHECKING:
    from konkyo_pipeline.models.training.cross_encoder import Example

READY_NAME = "ready"
ADAPTER = Path(__file__).with_name("ready_adapter")

_RECIPE = replace(
    PAIRS,
    adapter_rank=6,
    adapted_layers=11,
    epochs=1,
    kept_share=0.8,
    noise=0.3,
    noise_fades=False,
    token_weight=1,
    warm_start=False,
)
_HARD_TOPICS = ("paraphrases", "logic")
"""These pairs are few and are the likeliest to be got wrong, so they count twice."""
# The bundled pairs are clearer than real ones, so the encoder's logits are scaled down. And a crowd
# is more lenient the more letters a pair shares, which is the blend's first weight.
_CALIBRATION = {
    "labels": {
        "quick": [0, 0, 0, 0],
        "full": [1, 0.85, 0, 0, 0],
        "threshold": 0.41,
        "link_threshold": 0.86,
    },
    "rationale": {"full": [1, 0, 0], "threshold": 0.35},
}


def adapter_files() -> list[Path]:
    return sorted(ADAPTER.glob("*.safetensors"))


def ready_key() -> object:
    """What the cached ready model depends on."""
    return [PAIRS.encoder, files_digest(adapter_files()), _CALIBRATION]


def ready_model() -> Path:
    """The cached folder of the ready model."""
    notice = "Preparing the ready model, which takes a download of 580 MB and then about a minute."
    return cached(READY_NAME, ready_key(), notice, _prepare)


def _prepare(folder: Path) -> None:
    """Converting loads torch and takes much memory, which a process of its own gives back."""
    fetch(PAIRS.encoder)
    with process_pool(1) as pool:
        pool.submit(_assemble, folder).result()


def _assemble(folder: Path) -> None:
    from konkyo_pipeline.models.network.conversion import store_network
    from konkyo_pipeline.models.training.cross_encoder import open_cross_encoder
    from konkyo_pipeline.models.training.data import Data, Rows
    from konkyo_pipeline.models.training.starter import starter_rows
    from konkyo_pipeline.models.training.storing import calibrate, store

    tuning = open_cross_encoder(NLI, PAIRS)
    store_network(tuning.network, tuning.tokenizer, folder)
    data = Data({NLI: Rows([*starter_rows(NLI), *starter_rows(ENTAILMENT)], [], [])}, [])
    card = store(folder, data, replace(_RECIPE, trust=1), tuning.network.window, {})
    calibrate(folder, replace(card, starter=True), _CALIBRATION)


def learn_adapter(folder: Path) -> None:
    """Fill `folder` with the adapter in float16: a file for each layer, and one for the head."""
    from safetensors.torch import save_file

    from konkyo_pipeline.models.network.adapters import layer_number
    from konkyo_pipeline.models.training.cross_encoder import fit_cross_encoder, open_cross_encoder

    tuning = open_cross_encoder(NLI, _RECIPE)
    with tempfile.TemporaryDirectory() as scratch:
        fit_cross_encoder(tuning, [], _examples(), Path(scratch, "checkpoint"))
    head = {name: p for name, p in tuning.network.head.named_parameters() if p.requires_grad}
    learned = tuning.adapters | head
    for layer, names in groupby(learned, layer_number):
        path = folder / f"{'head' if layer is None else f'layer-{layer:02}'}.safetensors"
        save_file({name: learned[name].detach().half() for name in names}, path)


def _examples() -> "list[Example]":
    from konkyo_pipeline.models.training.cross_encoder import as_graded, as_labelled
    from konkyo_pipeline.models.training.graded_pairs import graded_pairs
    from konkyo_pipeline.models.training.implied_pairs import implied_pairs
    from konkyo_pipeline.models.training.starter import starter_rows

    written, seed = starter_rows(NLI), _RECIPE.seed
    hard = [row for row in written if row.extra.get("topic") in _HARD_TOPICS]
    return [
        *as_labelled(NLI, written + hard),
        *as_labelled(ENTAILMENT, [*starter_rows(ENTAILMENT), *implied_pairs(written, seed)]),
        *as_graded(graded_pairs(seed)),
    ]


if __name__ == "__main__":
    logging.basicConfig(level=logging.INFO, format="%(message)s")
    with atomic_folder(ADAPTER) as draft:
        learn_adapter(draft)
