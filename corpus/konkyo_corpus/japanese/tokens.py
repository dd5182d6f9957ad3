"""The clickable tokens of a sentence: the phrases that a worker would point at.

The paper's tokens were SentencePiece's, which cuts rare words apart (バ/ツ/グ/ン) and makes one
piece of a frequent sentence. So where a project has such a model, its cuts count only between
words, and each content word still gets a token of its own.
"""

import io
import re
from collections.abc import Collection, Iterator, Sequence
from itertools import accumulate, pairwise
from pathlib import Path

import regex
import sentencepiece

from konkyo_corpus.errors import KonkyoError
from konkyo_corpus.japanese.marks import without_stop
from konkyo_corpus.japanese.words import CONTENT_KINDS, Word, words
from konkyo_corpus.project import Project

_HEADS = CONTENT_KINDS - {"接尾辞"} | {"接頭辞", "記号"}
_BOUND_FORMS = ("未然形", "連用形", "語幹", "仮定形")
_KATAKANA = re.compile("[ァ-ヺー]{2}")
_ALPHANUMERIC = re.compile("[A-Za-z0-9]{2}")
_GRAPHEME = regex.compile(r"\X")
_SHORTEST_LOANWORD = 3
# Brackets round marks and stray letters, with any arms: (^ω^), m(_ _)m, ヽ(T_T)ノ.
_FACE = regex.compile(
    r"[mvoヽヾ]?\((?=[^()]*[^\p{L}\p{N}()])(?:(?![\p{L}\p{N}]{3}|\p{Han}{2})[^()]){1,14}\)"
    r"(?:[mvboノゞ](?!\p{Latin}|\p{Katakana}))?"
)
# Sudachi takes a kanji such as 𠮷 for a mark, so it is shown a common one in its place.
_RARE_KANJI, _COMMON_KANJI = re.compile("[\U00020000-\U0003ffff]"), "吉"


class Tokeniser:
    """Splits a sentence into tokens that join back to it, less its closing 。.

    With no SentencePiece model, a token is a content word with the particles that follow it.

    >>> Tokeniser()("共用部の「眺め」はバツグンでした。")
    ('共用部の', '「眺め」は', 'バツグンでした')
    """

    def __init__(self, model: bytes | None = None) -> None:
        self._pieces = sentencepiece.SentencePieceProcessor(model_proto=model) if model else None

    def __call__(self, text: str) -> tuple[str, ...]:
        text = without_stop(text)
        if not text:
            return ()
        if self._pieces:
            pieces = self._pieces.encode(text, out_type=str)
            cuts = [word.start for _, word in _cuts(text, set(accumulate(map(len, pieces))))]
        else:
            cuts = _phrase_cuts(text)
        return tuple(text[start:end] for start, end in pairwise([0, *cuts, len(text)]))


def _phrase_cuts(text: str) -> list[int]:
    in_faces = {at for face in _FACE.finditer(text) for at in range(*face.span())}
    cuts = {
        before.start if before.subkind.startswith("括弧開") else word.start
        for before, word in _cuts(_RARE_KANJI.sub(_COMMON_KANJI, text))
        if word.start not in in_faces and not _same_phrase(before, word)
    }
    return sorted(cuts & _grapheme_ends(text) - in_faces)


def _same_phrase(before: Word, word: Word) -> bool:
    """Whether nobody would point at one alone, as in 共用/部, 気持ち/良い and ゆっくり/できる."""
    if before.kind == word.kind == "名詞":
        is_loanword = _KATAKANA.match(before.form[-1:] + word.form)
        is_short = 1 in (before.end - before.start, word.end - word.start)
        return bool(is_loanword or is_short or word.form == "なし")
    if word.kind == "形容詞" and word.subkind.startswith("非自立可能"):
        return before.kind == "名詞"
    return (word.is_light or word.form == "こと") and before.kind != "助詞"


def _cuts(text: str, proposed: Collection[int] = ()) -> Iterator[tuple[Word, Word]]:
    """The words on both sides of each cut: one that is proposed, or one before a second head."""
    graphemes = _grapheme_ends(text)
    # A space or comma is nothing to click on, so it stays with the word before it.
    found = [word for word in words(text) if text[word.start : word.end].strip(" 、,")]
    has_head = bool(found) and found[0].kind in _HEADS
    for before, word in pairwise(found):
        if _continues(before, word, text):
            continue
        is_head = _is_head(before, word)
        if word.start in graphemes and (word.start in proposed or (is_head and has_head)):
            yield before, word
            has_head = False
        has_head |= is_head


def _grapheme_ends(text: str) -> set[int]:
    return set(accumulate(map(len, _GRAPHEME.findall(text))))


def _is_head(before: Word, word: Word) -> bool:
    """Whether a phrase starts at the word, unlike at the いる of ている or the する of 利用する."""
    if word.kind == "動詞" and word.subkind.startswith("非自立可能"):
        return not before.subkind.startswith("接続助詞") and " サ変" not in before.subkind
    return word.kind in _HEADS and not word.subkind.startswith("助動詞語幹")


def _continues(before: Word, word: Word, text: str) -> bool:
    """Whether a reader sees the two as one word, as in お/部屋 and 良かっ/た."""
    seam = text[word.start - 1 : word.start + 1]
    if before.kind == "接頭辞" or word.kind == "接尾辞" or _ALPHANUMERIC.match(seam):
        return True
    if _KATAKANA.match(seam):
        return any(not w.is_known or w.end - w.start < _SHORTEST_LOANWORD for w in (before, word))
    if before.subkind.startswith("数詞"):
        return " 助数詞" in word.subkind
    if word.kind == "助動詞" or word.subkind.startswith("接続助詞"):
        return before.inflection.startswith(_BOUND_FORMS)
    return before.kind == word.kind == "補助記号"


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
    """Where a project keeps its SentencePiece model, if it has one."""
    return project.pairs / "tokeniser.model"


def project_tokeniser(project: Project) -> Tokeniser:
    """The tokeniser that made the project's pairs."""
    path = tokeniser_path(project)
    try:
        return Tokeniser(path.read_bytes() if path.exists() else None)
    except RuntimeError:
        raise KonkyoError(
            f"{path} is not a SentencePiece model. Restore it, or delete it to cut by phrases."
        ) from None
