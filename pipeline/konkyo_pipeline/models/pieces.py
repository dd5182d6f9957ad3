"""Text as the network takes it: the encoder's pieces, each with a mark."""

from collections.abc import Sequence
from dataclasses import dataclass
from pathlib import Path

from tokenizers import Tokenizer

ENCODER_FOLDER = "encoder"
ADDITIONS_FILE = "additions.safetensors"
NETWORK_FILE = "network.onnx"

MARKS = 8
HYPOTHESIS = 4
"""Added to a mark on the hypothesis's side. The rest says how the other side matches it."""

Span = tuple[int, int]


@dataclass(frozen=True, slots=True)
class Input:
    """What one pass reads."""

    ids: Sequence[int]
    marks: Sequence[int]


class Splitter:
    """An encoder's tokeniser, with no padding and no truncation."""

    def __init__(self, tokenizer: Tokenizer, window: int) -> None:
        self._tokenizer = tokenizer
        self.window = window
        frame = tokenizer.encode("").ids
        self.opening, self.closing = frame[:1], frame[1:]
        self._space = tokenizer.token_to_id("▁")

    @classmethod
    def open(cls, folder: Path, window: int) -> "Splitter":
        return cls(Tokenizer.from_file(str(folder / ENCODER_FOLDER / "tokenizer.json")), window)

    @property
    def size(self) -> int:
        return int(self._tokenizer.get_vocab_size())

    def ids(self, text: str) -> list[int]:
        """The pieces as the encoder was pre-trained on them."""
        return list(self._tokenizer.encode(text, add_special_tokens=False).ids)

    def brief(self, text: str) -> tuple[list[int], list[Span]]:
        """The pieces and their places, less bare spaces and a closing 。.

        Those say nothing to a fine-tuned model, and would take a sixth of its time.
        """
        found = self._tokenizer.encode(text.removesuffix("。"), add_special_tokens=False)
        ids, spans = found.ids, found.offsets
        kept = [at for at, piece in enumerate(ids) if piece != self._space]
        return [ids[at] for at in kept], [spans[at] for at in kept]

    def windows(self, ids: list[int], closed: bool = False) -> list[Input]:
        """One sentence as one input or, where it is longer than the window, as several."""
        room, closing = self.window - 2, self.closing if closed else []
        parts = (ids[start : start + room] for start in range(0, max(len(ids), 1), room))
        framed = (self.opening + part + closing for part in parts)
        return [Input(part, [0] * len(part)) for part in framed]
