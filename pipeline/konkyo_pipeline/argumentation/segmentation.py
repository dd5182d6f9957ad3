"""Raw text to paragraphs and words."""

from collections.abc import Iterator, Sequence
from pathlib import Path

import regex

from konkyo_corpus.errors import KonkyoError
from konkyo_corpus.japanese.dictionary import morphemes
from konkyo_pipeline.argumentation.units import Span, Unit, paragraph_types

LONGEST_TITLE = 25
LONGEST_UNIT = 10_000
"""Both are in words. Memory grows with the square of a unit's components."""

_JAPANESE = r"\p{Han}\p{Hiragana}\p{Katakana}ーｰﾞﾟ"
# A run of Japanese is bounded because Sudachi refuses long input.
_WORD = regex.compile(
    rf"(?V1)((?:[{_JAPANESE}]\p{{M}}*){{1,2000}})|[\w--[{_JAPANESE}\p{{Cf}}]]+|(?![\s\p{{C}}])\X"
)
_LINE = regex.compile(r"\S(?:[^\r\n\f\u2028\u2029]*\S)?")
_BLANK_LINE = regex.compile(r"(?>\r\n|\r|\n)[^\S\r\n]*[\r\n]|[\f\u2029]")
_FINISHED = regex.compile(r"[.!?:。．！？…][\p{Pe}\p{Pf}\"']*$")
_WIDEST_WRAPPED_LINE = 120


def find_words(text: str) -> tuple[Span, ...]:
    """Split off every punctuation mark, as the essays' CoNLL does, and Japanese with Sudachi."""
    words: list[Span] = []
    for match in _WORD.finditer(text):
        if match[1]:
            at, found = match.start(), morphemes(match[1])
            words += [(at + m.begin(), at + m.end()) for m in found if m.end() > m.begin()]
        else:
            words.append(match.span())
    return tuple(words)


def find_paragraphs(text: str) -> list[Span]:
    """Each line is a paragraph, unless the lines between two blank ones were wrapped."""
    paragraphs: list[Span] = []
    for lines in _blocks(text):
        broken = sum(not _FINISHED.search(text[start:end]) for start, end in lines[:-1])
        narrow = all(end - start <= _WIDEST_WRAPPED_LINE for start, end in lines)
        wrapped = narrow and 2 * broken > len(lines) - 1
        paragraphs += [(lines[0][0], lines[-1][1])] if wrapped else lines
    return paragraphs


def _blocks(text: str) -> Iterator[list[Span]]:
    lines: list[Span] = []
    for line in _LINE.finditer(text):
        if lines and _BLANK_LINE.search(text, lines[-1][1], line.start()):
            yield lines
            lines = []
        lines.append(line.span())
    if lines:
        yield lines


def split_document(name: str, text: str, paragraphs: Sequence[Span] | None = None) -> list[Unit]:
    """A document's paragraphs, typed by their place, with no components yet.

    A short first paragraph is the title, if it has no full stop or is the only one set apart.
    """
    spans = find_paragraphs(text) if paragraphs is None else paragraphs
    found = [(start, end, words) for start, end in spans if (words := find_words(text[start:end]))]
    titled = len(found) > 1 and len(found[0][2]) <= LONGEST_TITLE
    if titled and text[found[0][1] - 1] in ".。．":
        apart = _BLANK_LINE.search(text, found[0][1], found[1][0])
        titled = (
            len(found) > 3 and bool(apart) and not _BLANK_LINE.search(text.rstrip(), found[1][0])
        )
    return [
        Unit(name, text[start:end], words, paragraph_type=kind, offset=start)
        for (start, end, words), kind in zip(
            found, paragraph_types(len(found), titled), strict=True
        )
    ]


def check_lengths(path: Path, units: Sequence[Unit]) -> None:
    for unit in units:
        if len(unit.words) > LONGEST_UNIT:
            raise KonkyoError(
                f"{path}: the paragraph that begins {unit.text[:40]!r} has {len(unit.words):,} "
                f"words, and the limit is {LONGEST_UNIT:,}. Break it up with blank lines."
            )
