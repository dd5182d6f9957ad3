"""Finds a pre-trained encoder: in a folder, in the Hugging Face cache, or on the hub."""

import logging
from contextlib import suppress
from functools import partial
from pathlib import Path

from konkyo_corpus.digests import files_digest
from konkyo_corpus.errors import KonkyoError
from konkyo_corpus.project import Project

logger = logging.getLogger(__name__)

DEFAULT_ENCODER = "sentence-transformers/paraphrase-multilingual-MiniLM-L12-v2"
READY_ENCODER = "MoritzLaurer/mDeBERTa-v3-base-mnli-xnli"

# Weights in any other form are pickles, which can run code when they are opened.
_WEIGHTS = "model*.safetensors"
_FILES = [_WEIGHTS, "model.safetensors.index.json", "config.json", "tokenizer*", "vocab.*"]
_FILES += ["special_tokens_map.json", "added_tokens.json", "merges.txt", "sp*.model", "sent*.model"]
_SECONDS_TO_ANSWER = 10
_REVISIONS = {READY_ENCODER: "8adb042d524ecd5c26d3e3ba0e3fbcf7e2d0864c"}
"""The ready model's adapter fits these weights and no others."""


def locate(project: Project, name: str) -> str:
    """The absolute path of the folder that `name` means, else `name` itself: a hub name."""
    for folder in (Path(name).expanduser(), project.root / name, project.models / name):
        for inner in (folder, folder / "encoder"):
            if (inner / "config.json").is_file():
                return str(inner.resolve())
    if Path(name).exists() or name.startswith((".", "/", "~")):
        raise KonkyoError(
            f"{name} is not a folder with an encoder's config.json. "
            "Give such a folder, or a model's name on the Hugging Face hub."
        )
    return name


def identity(located: str) -> str:
    """What tells one encoder from another: a folder's contents, or a hub name."""
    folder = Path(located)
    if not folder.is_absolute():
        return located
    return files_digest({path for pattern in _FILES for path in folder.glob(pattern)})


def fetch(located: str) -> Path:
    """The folder of an encoder's files. The hub is asked only for what is not cached."""
    folder = Path(located) if Path(located).is_absolute() else _snapshot(located)
    if not any(folder.glob(_WEIGHTS)):
        raise KonkyoError(
            f"{located} has no model.safetensors, and konkyo opens no pickled weights. If you "
            "trust it, load it with transformers, call save_pretrained and give that folder."
        )
    return folder


def _snapshot(name: str) -> Path:
    from huggingface_hub import model_info, snapshot_download
    from huggingface_hub.errors import HfHubHTTPError, HFValidationError

    download = partial(
        snapshot_download, name, revision=_REVISIONS.get(name), allow_patterns=_FILES
    )
    with suppress(FileNotFoundError, HFValidationError):
        folder = Path(download(local_files_only=True))
        if any(folder.glob(_WEIGHTS)):
            return folder
    try:
        # Unlike the download, this call gives up soon.
        model_info(name, timeout=_SECONDS_TO_ANSWER)
        logger.info("Downloading %s, once.", name)
        return Path(download())
    except (HfHubHTTPError, HFValidationError) as error:
        raise KonkyoError(
            f"{name} is no folder, and the Hugging Face hub does not give a model of that name "
            f"({_first_line(error)}). Check the spelling, or log in if the model is private."
        ) from None
    except Exception as error:  # Its HTTP library, and so the errors, differ between releases.
        raise KonkyoError(
            f"Could not download {name} from the Hugging Face hub ({_first_line(error)}). "
            "Check the connection and HF_ENDPOINT, or give a folder that holds the encoder."
        ) from None


def _first_line(error: Exception) -> str:
    return str(error).strip().partition("\n")[0].rstrip(".") or type(error).__name__
