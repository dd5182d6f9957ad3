"""The clickable tokens of a hypothesis: SentencePiece's pieces, mended to whole words.

SentencePiece alone cuts rare words apart (バ/ツ/グ/ン) and makes one piece of a frequent
sentence. So its cuts count only between words, and each content word gets a token of its own.
"""

import io
import re
from collections.abc import Iterator, Sequence
from itertools import accumulate, pairwise
from pathlib import Path
from typing import Any

import regex
import sentencepiece

from konkyo_corpus.errors import KonkyoError
from konkyo_corpus.japanese.dictionary import dictionary
from konkyo_corpus.japanese.marks import without_stop
from konkyo_corpus.project import Project

_FUNCTION_WORDS = {"助詞", "助動詞", "接尾辞", "補助記号", "空白"}
_BOUND_FORMS = ("未然形", "連用形", "語幹", "仮定形")
_KATAKANA = re.compile("[ァ-ヺー]{2}")
_ALPHANUMERIC = re.compile("[A-Za-z0-9]{2}")
_GRAPHEME = regex.compile(r"\X")
_SHORTEST_LOANWORD = 3


class Tokeniser:
    """Splits a hypothesis into tokens that join back to it, less its closing 。.

    With no SentencePiece model, a token is a content word with the particles that follow it.

    >>> Tokeniser()("お部屋の眺めはバツグンでした。")
    ('お部屋の', '眺めは', 'バツグンでした')
    """

    def __init__(self, model: bytes | None = None) -> None:
        self._pieces = sentencepiece.SentencePieceProcessor(model_proto=model) if model else None

    def __call__(self, text: str) -> tuple[str, ...]:
        text = without_stop(text)
        if not text:
            return ()
        pieces = self._pieces.encode(text, out_type=str) if self._pieces else ()
        proposed = set(accumulate(map(len, pieces)))
        graphemes = set(accumulate(map(len, _GRAPHEME.findall(text))))
        cuts, has_content = [0], False
        for start, is_content in _words(text):
            if start in graphemes and (start in proposed or (is_content and has_content)):
                cuts.append(start)
                has_content = False
            has_content |= is_content
        return tuple(text[start:end] for start, end in pairwise([*cuts, len(text)]))


def _words(text: str) -> Iterator[tuple[int, bool]]:
    """Yield where each word starts, and whether it is a content word."""
    before = None
    for morpheme in dictionary().tokenizer().tokenize(text):
        # A space or comma is nothing to click on, so it stays with the word before it.
        if not morpheme.surface().strip(" 、,"):
            continue
        if before is None:
            yield 0, morpheme.part_of_speech()[0] not in _FUNCTION_WORDS
        elif not _continues(before, morpheme, text):
            yield morpheme.begin(), _is_content(before.part_of_speech(), morpheme.part_of_speech())
        before = morpheme


def _is_content(left: tuple[str, ...], right: tuple[str, ...]) -> bool:
    # The いる of ている and the する of 利用する say nothing by themselves.
    if right[:2] == ("動詞", "非自立可能"):
        return left[1] != "接続助詞" and not left[2].startswith("サ変")
    return right[0] not in _FUNCTION_WORDS and right[1] != "助動詞語幹"


def _continues(before: Any, morpheme: Any, text: str) -> bool:
    """Whether a reader sees the two morphemes as one word, as in お/部屋 and 良かっ/た."""
    left: tuple[str, ...] = before.part_of_speech()
    right: tuple[str, ...] = morpheme.part_of_speech()
    seam = text[morpheme.begin() - 1 : morpheme.begin() + 1]
    if left[0] == "接頭辞" or right[0] == "接尾辞" or _ALPHANUMERIC.match(seam):
        return True
    if _KATAKANA.match(seam):
        return any(m.is_oov() or len(m) < _SHORTEST_LOANWORD for m in (before, morpheme))
    if left[1] == "数詞":
        return right[2].startswith("助数詞")
    if right[0] == "助動詞" or right[1] == "接続助詞":
        return left[5].startswith(_BOUND_FORMS)
    return left[0] == right[0] == "補助記号"


def train_pieces(sentences: Sequence[str], vocabulary: int) -> bytes:
    """Train a SentencePiece model. A small corpus gets as many pieces as it can fill."""
    model = io.BytesIO()
    characters = len({character for sentence in sentences for character in sentence})
    sentencepiece.SentencePieceTrainer.train(
        sentence_iterator=iter(sentences),
        model_writer=model,
        vocab_size=max(vocabulary, characters + 4),
        hard_vocab_limit=False,
        # The pieces must spell the text exactly, for their lengths to be offsets into it.
        normalization_rule_name="identity",
        add_dummy_prefix=False,
        remove_extra_whitespaces=False,
        num_threads=1,
        minloglevel=2,
    )
    return model.getvalue()


def tokeniser_path(project: Project) -> Path:
    """Where `pair base` keeps the SentencePiece model."""
    return project.pairs / "tokeniser.model"


def project_tokeniser(project: Project) -> Tokeniser:
    """The tokeniser that made the project's pairs, or one with no model if there are none."""
    path = tokeniser_path(project)
    try:
        return Tokeniser(path.read_bytes() if path.exists() else None)
    except RuntimeError:
        raise KonkyoError(
            f"{path} is not a SentencePiece model. Delete it; `konkyo pair base` makes another."
        ) from None
