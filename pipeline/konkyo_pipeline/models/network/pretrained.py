"""Opens a pre-trained encoder and its tokeniser, without what Japanese text never uses."""

import json
import re
import unicodedata
from collections.abc import Iterable
from pathlib import Path
from typing import Any

import torch
import transformers
from tokenizers import Tokenizer

from konkyo_corpus.errors import KonkyoError
from konkyo_pipeline.models.hub import fetch
from konkyo_pipeline.models.tokenising import is_japanese_bert, read_tokenizer

_MULTILINGUAL_VOCABULARY = 100_000
_LATIN_PIECES = 8_000
_KANA = re.compile("[ぁ-ヺ]")
_FEWEST_KANA_PIECES = 200
_OTHER_ALPHABET = re.compile("[\u0370-\u052f]")


def silence_transformers() -> None:
    """Hide its loading bars, and its reports of the heads and layers that are left out."""
    transformers.logging.set_verbosity_error()
    transformers.logging.disable_progress_bar()


def open_pretrained(located: str, layers: int | None = None, trim: bool = True) -> tuple[Any, Any]:
    """A transformers encoder in float32, cut to its first `layers`, and its tokeniser.

    Without `trim`, a multilingual vocabulary stays whole.
    """
    silence_transformers()
    folder = fetch(located)
    try:
        config = transformers.AutoConfig.from_pretrained(folder, trust_remote_code=False)
        if layers and layers < config.num_hidden_layers:
            config.num_hidden_layers = layers
            if getattr(config, "layer_types", None):
                config.layer_types = config.layer_types[:layers]
        tokenizer = _open_tokenizer(folder)
        encoder, report = open_encoder(folder, "auto", config=config, output_loading_info=True)
    except KonkyoError:
        raise
    except Exception as error:  # transformers raises many kinds for a folder that it cannot use.
        raise KonkyoError(
            f"transformers cannot open {located} ({str(error).strip():.300}). "
            "Give a BERT-family encoder with its tokeniser."
        ) from None
    if config.is_encoder_decoder or not hasattr(tokenizer, "backend_tokenizer"):
        raise KonkyoError(
            f"{located} is not an encoder with a fast tokeniser (tokenizer.json), "
            "which konkyo needs in order to run without transformers. Choose another."
        )
    # transformers fills either gap without an error, and the result would be noise.
    if missing := sorted(key for key in report["missing_keys"] if "pooler" not in key):
        raise KonkyoError(f"{located} lacks weights, such as {missing[0]}. Give a whole encoder.")
    if len(tokenizer) <= len(tokenizer.all_special_ids):
        raise KonkyoError(f"{located} has no tokeniser files. Save the tokeniser there too.")
    if is_japanese_bert(folder):
        return encoder.float(), tokenizer
    if _expects_words(tokenizer.get_vocab()):
        raise KonkyoError(
            f"{located} expects text that was segmented into words beforehand, as by Juman++, "
            "which konkyo does not run. Choose an encoder that takes raw text or uses MeCab."
        )
    state = json.loads(tokenizer.backend_tokenizer.to_str())
    state["truncation"] = state["padding"] = None
    if trim:
        _trim(encoder, state)
    return encoder.float(), transformers.PreTrainedTokenizerFast(
        tokenizer_object=Tokenizer.from_str(json.dumps(state)),
        model_max_length=tokenizer.model_max_length,
        **tokenizer.special_tokens_map,
    )


def open_encoder(folder: Path, dtype: object = torch.float32, **options: Any) -> Any:
    silence_transformers()
    return transformers.AutoModel.from_pretrained(
        folder,
        use_safetensors=True,
        trust_remote_code=False,
        dtype=dtype,
        attn_implementation="eager",
        **options,
    )


def _open_tokenizer(folder: Path) -> Any:
    """The encoder's own, whose `backend_tokenizer` gives the same ids with their places."""
    backend = read_tokenizer(folder) if is_japanese_bert(folder) else None
    tokenizer = transformers.AutoTokenizer.from_pretrained(folder, trust_remote_code=False)
    if backend:
        tokenizer.backend_tokenizer = backend
    return tokenizer


def _expects_words(vocabulary: Iterable[str]) -> bool:
    """Whether SentencePiece learned from Japanese with spaces between words, as no one writes it.

    Nothing in such a model's files says so, but most of its pieces then begin with a space.
    """
    spaced = [piece.startswith("▁") for piece in vocabulary if _KANA.search(piece)]
    return len(spaced) >= _FEWEST_KANA_PIECES and 2 * sum(spaced) > len(spaced)


def _trim(encoder: Any, state: dict[str, Any]) -> None:
    """Drop other languages' pieces from a multilingual unigram vocabulary, and their rows.

    They are nine tenths of the default encoder's, and would cost each worker process 600 MB.
    Single characters all stay, so no text becomes unknown that was known.
    """
    model = state["model"]
    if model["type"] == "Unigram" and len(model["vocab"]) > _MULTILINGUAL_VOCABULARY:
        special = {token["id"] for token in state["added_tokens"]}
        kept = sorted(special | _usable([piece for piece, _ in model["vocab"]]))
        model["vocab"] = [model["vocab"][old] for old in kept if old < len(model["vocab"])]
        # The pieces that frame a sentence come first, so their ids do not move.
        for token in state["added_tokens"]:
            token["id"] = kept.index(token["id"])
        table = encoder.get_input_embeddings()
        table.weight = torch.nn.Parameter(table.weight.detach()[kept])
        table.num_embeddings = encoder.config.vocab_size = len(kept)


def _usable(pieces: list[str]) -> set[int]:
    """The ids of single characters, of Japanese pieces, and of the commonest Latin ones."""
    usable, latin = set(), []
    for index, piece in enumerate(pieces):
        word = piece.removeprefix("▁")
        if len(word) <= 1 or not any(unicodedata.category(c)[0] in "LM" for c in word):
            usable.add(index)
        elif word.isascii():
            latin.append(index)
        elif word.encode("cp932", "ignore").decode("cp932") == word:
            usable.update(() if _OTHER_ALPHABET.search(word) else [index])
    return usable.union(latin[:_LATIN_PIECES])
