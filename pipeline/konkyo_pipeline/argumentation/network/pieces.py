"""From words to an encoder's pieces, and from the pieces' vectors back to words."""

from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass

import torch
from tokenizers import Tokenizer
from torch import Tensor

from konkyo_corpus.text import fold
from konkyo_pipeline.argumentation.units import Span, Unit, covering

_PLAIN_QUOTES = str.maketrans("‘’“”„", '\'\'"""')


def plain_text(unit: Unit) -> tuple[str, list[Span]]:
    """The text and words as an encoder gets them: folded, with single spaces and plain quotes."""
    text, words, last = "", [], unit.words[0][0]
    for start, end in unit.words:
        text += " " if start > last else ""
        form = fold(unit.text[start:end]).translate(_PLAIN_QUOTES)
        words.append((len(text), len(text) + len(form)))
        text, last = text + form, end
    return text, words


def word_vectors(
    units: Sequence[Unit],
    tokenizer: Tokenizer,
    window: int,
    run: Callable[[list[list[int]]], Sequence[Tensor]],
) -> list[Tensor]:
    """A row for each word. `run` gives a row for each piece of inputs no longer than `window`."""
    texts, words = zip(*map(plain_text, units), strict=True)
    found = tokenizer.encode_batch(texts, add_special_tokens=False)
    frame = tokenizer.encode("").ids
    windows = [list(_windows(pieces.ids, frame, window)) for pieces in found]
    states = iter(run([part.ids for own in windows for part in own]))
    return [
        _pool(torch.cat([next(states)[part.kept] for part in own]), pieces.offsets, spans)
        for own, pieces, spans in zip(windows, found, words, strict=True)
    ]


@dataclass(frozen=True)
class _Window:
    ids: list[int]
    kept: slice


def _windows(ids: list[int], frame: list[int], window: int) -> Iterator[_Window]:
    """Overlapping windows, so that each piece of a long text has context on both sides."""
    opening, closing, room = frame[:-1], frame[-1:], window - len(frame)
    margin = 0 if len(ids) <= room else room // 8
    step = room - 2 * margin
    for start in range(0, max(len(ids), 1), step):
        left = max(start - margin, 0)
        first = len(opening) + start - left
        kept = slice(first, first + len(ids[start : start + step]))
        yield _Window(opening + ids[left : start + step + margin] + closing, kept)


def _pool(states: Tensor, pieces: Sequence[Span], words: Sequence[Span]) -> Tensor:
    """The mean of the pieces that each word touches."""
    pairs = [
        (at, word) for at, piece in enumerate(pieces) for word in range(*covering(words, *piece))
    ]
    piece_of, word_of = torch.tensor(pairs, dtype=torch.long, device=states.device).view(-1, 2).T
    sums = states.new_zeros(len(words), states.shape[1]).index_add(0, word_of, states[piece_of])
    return torch.div(sums, word_of.bincount(minlength=len(words)).clamp(min=1)[:, None])
