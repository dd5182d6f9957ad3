"""Word vectors from a GloVe file that the user has."""

from collections.abc import Sequence
from pathlib import Path

import torch
from torch import Tensor

from konkyo_corpus.errors import KonkyoError
from konkyo_pipeline.argumentation.network.pieces import plain_text
from konkyo_pipeline.argumentation.units import Unit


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
                if self._width > 1 and (cells := line.split(maxsplit=1)):
                    word = cells[0].decode("utf-8-sig", "replace")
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
