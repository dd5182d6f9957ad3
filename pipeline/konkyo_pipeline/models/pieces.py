"""Text as the network takes it: the ids of the encoder's pieces."""

from dataclasses import dataclass
from pathlib import Path

from tokenizers import Tokenizer

from konkyo_corpus.japanese.marks import without_stop
from konkyo_pipeline.models.tokenising import read_tokenizer

ENCODER_FOLDER = "encoder"
ADDITIONS_FILE = "additions.safetensors"
NETWORK_FILE = "network.onnx"

Span = tuple[int, int]


@dataclass(frozen=True, slots=True)
class Input:
    """What one pass reads."""

    ids: list[int]
    hypothesis: int = 0
    """How many of the ids, at the end, are a hypothesis's."""

    @property
    def segments(self) -> list[int]:
        return [0] * (len(self.ids) - self.hypothesis) + [1] * self.hypothesis


class PieceEncoder:
    """An encoder's tokeniser, with no padding and no truncation."""

    def __init__(self, tokenizer: Tokenizer, window: int) -> None:
        self._tokenizer = tokenizer
        self.room = window - 2
        """How many pieces of text fit in one pass."""
        frame = tokenizer.encode("").ids
        self.opening, self.closing = frame[:1], frame[1:]
        self._space = tokenizer.token_to_id("▁")

    @classmethod
    def open(cls, folder: Path, window: int) -> "PieceEncoder":
        return cls(read_tokenizer(folder / ENCODER_FOLDER), window)

    @property
    def size(self) -> int:
        return int(self._tokenizer.get_vocab_size())

    def ids(self, text: str) -> list[int]:
        """The pieces as the encoder was pre-trained on them."""
        return list(self._tokenizer.encode(text, add_special_tokens=False).ids)

    def brief(self, text: str) -> tuple[list[int], list[Span]]:
        """At least one piece, with their places, less bare spaces and a closing 。.

        Those say nothing to a fine-tuned model, and would take a fifth of its time.
        """
        found = self._tokenizer.encode(without_stop(text), add_special_tokens=False)
        ids, spans = found.ids, found.offsets
        kept = [at for at, piece in enumerate(ids) if piece != self._space]
        if not kept:
            return [0], [(0, len(text))]
        return [ids[at] for at in kept], [spans[at] for at in kept]

    def sentence(self, ids: list[int]) -> list[Input]:
        """One input or, for a sentence longer than the window, several."""
        return [Input(self.opening + part) for part in parts(ids, self.room)]

    def pair(self, premise: list[int], hypothesis: list[int]) -> list[list[Input]]:
        """For each part of the hypothesis, an input with each part of the premise.

        A pair that fits in the window has one part of each.
        """
        claims = parts(hypothesis, max(self.room // 2, self.room - len(premise)))
        return [
            [
                Input(self.opening + grounds + self.closing + claim, len(claim))
                for grounds in parts(premise, self.room - len(claim))
            ]
            for claim in claims
        ]


def parts(ids: list[int], size: int) -> list[list[int]]:
    return [ids[start : start + size] for start in range(0, len(ids), size)]
