"""A vector for each word: from a transformer in ELMo's place, or from a GloVe file."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from pathlib import Path

import torch
from torch import Tensor, nn
from torch.nn.utils.rnn import pad_sequence

from konkyo_corpus.errors import KonkyoError
from konkyo_corpus.text import fold
from konkyo_pipeline.argumentation.batches import like_lengths
from konkyo_pipeline.argumentation.units import Span, Unit, covering
from konkyo_pipeline.models.device import device_name
from konkyo_pipeline.models.pretrained import open_pretrained

_PLAIN_QUOTES = str.maketrans("‘’“”„", '\'\'"""')
_LONGEST_WINDOW = 512


def plain_text(unit: Unit) -> tuple[str, list[Span]]:
    """The text and words as an encoder gets them: folded, with single spaces and plain quotes."""
    text, words, last = "", [], unit.words[0][0]
    for start, end in unit.words:
        text += " " if start > last else ""
        form = fold(unit.text[start:end]).translate(_PLAIN_QUOTES)
        words.append((len(text), len(text) + len(form)))
        text, last = text + form, end
    return text, words


@dataclass(frozen=True)
class _Window:
    ids: list[int]
    kept: slice


class Transformer(nn.Module):
    """The first `layers` of an encoder. A word's vector is the mean of their upper half."""

    def __init__(self, located: str, layers: int) -> None:
        super().__init__()
        self.encoder, self.tokenizer = open_pretrained(located, layers, trim=False)
        # RoBERTa counts its positions from 2, and two more pieces frame the text.
        positions = getattr(self.encoder.config, "max_position_embeddings", _LONGEST_WINDOW)
        self._room = min(positions - 2, _LONGEST_WINDOW) - 2
        self.to(device_name()).eval()

    def forward(self, units: Sequence[Unit]) -> list[Tensor]:
        texts, words = zip(*map(plain_text, units), strict=True)
        found = self.tokenizer.backend_tokenizer.encode_batch(texts, add_special_tokens=False)
        windows = [list(self._windows(pieces.ids)) for pieces in found]
        states = iter(self._run([window for own in windows for window in own]))
        return [
            _pool(torch.cat([next(states) for _ in own]), pieces.offsets, spans)
            for own, pieces, spans in zip(windows, found, words, strict=True)
        ]

    def save(self, folder: Path) -> None:
        self.encoder.save_pretrained(folder)
        self.tokenizer.save_pretrained(folder)

    def _windows(self, ids: list[int]) -> Iterator[_Window]:
        """Overlapping windows, so that each piece of a long text has context on both sides."""
        frame = self.tokenizer.backend_tokenizer.encode("").ids
        opening, closing = frame[:-1], frame[-1:]
        margin = 0 if len(ids) <= self._room else self._room // 8
        step = self._room - 2 * margin
        for start in range(0, max(len(ids), 1), step):
            left = max(start - margin, 0)
            first = len(opening) + start - left
            kept = slice(first, first + len(ids[start : start + step]))
            yield _Window(opening + ids[left : start + step + margin] + closing, kept)

    def _run(self, windows: list[_Window]) -> list[Tensor]:
        results = {}
        for batch in like_lengths({i: len(window.ids) for i, window in enumerate(windows)}):
            rows = [torch.tensor(windows[index].ids, device=device_name()) for index in batch]
            layers = self.encoder(
                input_ids=pad_sequence(rows, True, self.encoder.config.pad_token_id or 0),
                attention_mask=pad_sequence([torch.ones_like(row) for row in rows], True),
                output_hidden_states=True,
            ).hidden_states
            upper = layers[(len(layers) + 1) // 2 :]
            for index, states in zip(batch, torch.stack(upper).mean(0), strict=True):
                results[index] = states[windows[index].kept]
        return [results[index] for index in range(len(windows))]


def _pool(states: Tensor, pieces: Sequence[Span], words: Sequence[Span]) -> Tensor:
    """The mean of the pieces that each word touches."""
    pairs = [
        (at, word) for at, piece in enumerate(pieces) for word in range(*covering(words, *piece))
    ]
    piece_of, word_of = torch.tensor(pairs, dtype=torch.long, device=states.device).view(-1, 2).T
    sums = states.new_zeros(len(words), states.shape[1]).index_add(0, word_of, states[piece_of])
    return torch.div(sums, word_of.bincount(minlength=len(words)).clamp(min=1)[:, None])


class Glove:
    """A text file with a word and its numbers on each line. Unknown words get zeros."""

    def __init__(self, path: Path) -> None:
        self._path = path
        self._places: dict[str, tuple[int, int]] = {}
        self._width = position = 0
        with path.open("rb") as file:
            for number, line in enumerate(file, 1):
                # word2vec's text files begin with two counts.
                self._width = self._width if self._width > 1 else len(line.split()) - 1
                word = line.partition(b" ")[0].decode("utf-8-sig", "replace")
                if self._width > 1:
                    self._places.setdefault(word, (number, position))
                position += len(line)
        if not self._places:
            raise self._fault(1)
        self._vector(next(iter(self._places)))

    def __call__(self, units: Sequence[Unit]) -> list[Tensor]:
        plain = map(plain_text, units)
        forms = [[text[start:end].lower() for start, end in words] for text, words in plain]
        vectors = {form: self._vector(form) for form in set().union(*forms)}
        return [torch.stack([vectors[form] for form in own]) for own in forms]

    def _vector(self, word: str) -> Tensor:
        if word not in self._places:
            return torch.zeros(self._width)
        number, position = self._places[word]
        with self._path.open("rb") as file:
            file.seek(position)
            cells = file.readline().split()[1:]
        try:
            return torch.tensor([float(cell) for cell in cells[-self._width :]]).view(self._width)
        except (ValueError, RuntimeError):
            raise self._fault(number) from None

    def _fault(self, number: int) -> KonkyoError:
        return KonkyoError(
            f"{self._path}, line {number} is not a word and its vector, separated by spaces. "
            "Give an unzipped GloVe text file, an encoder's folder or a hub name."
        )
