"""Opens an encoder's tokeniser without transformers, so that inference need not load it.

Most are a `tokenizer.json`. A `BertJapaneseTokenizer` has none, and is put together here from
the same files and steps: a word segmenter, then WordPiece, SentencePiece or single characters.
"""

import json
import threading
from importlib import import_module
from pathlib import Path
from typing import Any

from sentencepiece import SentencePieceProcessor
from tokenizers import (
    NormalizedString,
    PreTokenizedString,
    Regex,
    Tokenizer,
    models,
    normalizers,
    pre_tokenizers,
    processors,
)

from konkyo_corpus.errors import KonkyoError

_SPECIAL = ("[PAD]", "[UNK]", "[CLS]", "[SEP]", "[MASK]")


def is_japanese_bert(folder: Path) -> bool:
    return _settings(folder).get("tokenizer_class") == "BertJapaneseTokenizer"


def read_tokenizer(folder: Path) -> Tokenizer:
    if not is_japanese_bert(folder):
        return Tokenizer.from_file(str(folder / "tokenizer.json"))
    settings = _settings(folder)
    tokenizer, subwords = _subword_step(folder, settings.get("subword_tokenizer_type", "wordpiece"))
    tokenizer.normalizer, words = _word_step(settings)
    tokenizer.pre_tokenizer = pre_tokenizers.Sequence([words, subwords])
    tokenizer.add_special_tokens([t for t in _SPECIAL if tokenizer.token_to_id(t) is not None])
    ids = tokenizer.get_vocab()
    frame = ("[SEP]", ids["[SEP]"]), ("[CLS]", ids["[CLS]"])
    tokenizer.post_processor = processors.BertProcessing(*frame)
    return tokenizer


def unigram(pieces: SentencePieceProcessor) -> models.Unigram:
    """The model that cuts normalised text as SentencePiece does."""
    scored = [(pieces.id_to_piece(index), pieces.get_score(index)) for index in range(len(pieces))]
    has_bytes = any(map(pieces.is_byte, range(len(pieces))))
    return models.Unigram(scored, pieces.unk_id(), byte_fallback=has_bytes)


def _settings(folder: Path) -> dict[str, Any]:
    path = folder / "tokenizer_config.json"
    return json.loads(path.read_text(encoding="utf-8")) if path.exists() else {}


def _subword_step(folder: Path, name: str) -> tuple[Tokenizer, Any]:
    if name == "sentencepiece":
        pieces = SentencePieceProcessor(model_proto=(folder / "spiece.model").read_bytes())
        is_prefixed = pieces.encode("あ", out_type=str)[0].startswith("▁")
        marking = pre_tokenizers.Metaspace(prepend_scheme="always" if is_prefixed else "never")
        return Tokenizer(unigram(pieces)), marking
    lines = (folder / "vocab.txt").read_text(encoding="utf-8").removesuffix("\n").split("\n")
    vocabulary = {piece: index for index, piece in enumerate(lines)}
    if name == "character":
        characters = pre_tokenizers.Split(Regex("."), "isolated")
        return Tokenizer(models.WordLevel(vocabulary, "[UNK]")), characters
    return Tokenizer(models.WordPiece(vocabulary)), pre_tokenizers.WhitespaceSplit()


def _word_step(settings: dict[str, Any]) -> tuple[Any, Any]:
    """The normaliser and the segmenter."""
    name, lower = settings.get("word_tokenizer_type", "basic"), bool(settings.get("do_lower_case"))
    if not settings.get("do_word_tokenize", True):
        return normalizers.NFKC(), pre_tokenizers.WhitespaceSplit()
    if name == "basic":
        cleaning = normalizers.BertNormalizer(handle_chinese_chars=False, lowercase=lower)
        steps = normalizers.Sequence([normalizers.NFKC(), cleaning])
        return steps, pre_tokenizers.BertPreTokenizer()
    if name == "mecab":
        segmenter = _MeCab(settings.get("mecab_kwargs") or {}, lower)
        return normalizers.NFKC(), pre_tokenizers.PreTokenizer.custom(segmenter)
    raise KonkyoError(
        f"This encoder's text must be segmented by {name}, which konkyo does not run. "
        "Choose one that takes raw text or uses MeCab."
    )


class _MeCab:
    def __init__(self, options: dict[str, Any], lower: bool) -> None:
        name, arguments = options.get("mecab_dic", "unidic_lite"), options.get("mecab_option") or ""
        if name not in ("unidic_lite", "ipadic", "unidic"):
            raise KonkyoError(f"This encoder needs MeCab's dictionary {name}. Choose another.")
        try:
            tagger, folder = import_module("fugashi").GenericTagger, import_module(name).DICDIR
        except ImportError as error:
            raise KonkyoError(
                f"This encoder's text is segmented by MeCab, and {error.name} is not installed. "
                f"Run: pip install fugashi {name.replace('_', '-')}"
            ) from None
        self._tagger = tagger(f'-d "{folder}" -r "{Path(folder, "mecabrc")}" {arguments}')
        self._lower, self._lock = lower, threading.Lock()

    def pre_tokenize(self, text: PreTokenizedString) -> None:
        text.split(self._words)

    def _words(self, _: int, part: NormalizedString) -> list[NormalizedString]:
        text, words, end = part.normalized, [], 0
        with self._lock:  # A tagger's words last only until its next call.
            surfaces = [word.surface for word in self._tagger(text.replace("\0", " "))]
        for surface in surfaces:
            start = text.index(surface, end)
            end = start + len(surface)
            word = part[start:end]
            assert word is not None
            if self._lower:
                word.lowercase()
            words.append(word)
        return words
