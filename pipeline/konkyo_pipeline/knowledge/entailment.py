"""Whether one sentence entails another: what people decided, or else what the model says."""

from collections import defaultdict
from collections.abc import Callable, Iterable, Iterator, Mapping, Sequence
from contextlib import contextmanager
from dataclasses import dataclass
from functools import cache

from konkyo_corpus.japanese.marks import without_stop
from konkyo_corpus.records import Record
from konkyo_corpus.tasks import ENTAILMENT
from konkyo_pipeline.knowledge.opinions import wording_key

Pair = tuple[str, str]
"""A premise and a hypothesis."""

MODEL = "model"
_PAIRS_AT_ONCE = 512
"""A run that is stopped loses no more."""


@dataclass(frozen=True, slots=True)
class Support:
    score: float
    """The probability of entailment, also where people have overruled it."""
    label: bool | None = None
    """What people decided, if they did."""
    settled_by: str = MODEL

    @property
    def belief(self) -> float:
        return self.score if self.label is None else float(self.label)


class Entailments:
    """Answers for pairs. Of several `labels` for one pair, the last counts.

    A label holds for its hypothesis in any spelling, tense or degree of politeness.
    """

    def __init__(
        self, score: Callable[[Sequence[Pair]], Iterable[float]], labels: Iterable[Record] = ()
    ) -> None:
        self._score = score
        self._advance: Callable[[float], None] | None = None
        self._key = cache(wording_key)
        self._labels: dict[tuple[str, ...], dict[str, tuple[bool, str]]] = defaultdict(dict)
        for record in labels:
            label = (record.label == ENTAILMENT.labels[0], record.settled_by or "author")
            self._labels[self._key(record.hypothesis)][without_stop(record.premise)] = label

    def labels(self, hypothesis: str) -> Mapping[str, tuple[bool, str]]:
        """For each labelled premise, less its 。: whether it entails this, and who said so."""
        return self._labels.get(self._key(hypothesis), {})

    @contextmanager
    def counting(self, advance: Callable[[float], None]) -> Iterator[None]:
        """Meanwhile, tell `advance` how many pairs are answered."""
        self._advance = advance
        try:
            yield
        finally:
            self._advance = None

    def __call__(self, pairs: Sequence[Pair]) -> list[Support]:
        asked = [pair for pair in pairs if without_stop(pair[0]) != without_stop(pair[1])]
        scores: dict[Pair, float] = {}
        for start in range(0, len(asked), _PAIRS_AT_ONCE):
            part = asked[start : start + _PAIRS_AT_ONCE]
            scores.update(zip(part, self._score(part), strict=True))
            if self._advance:
                self._advance(len(part))
        return [
            Support(
                float(scores.get((premise, hypothesis), 1)),
                *self.labels(hypothesis).get(without_stop(premise), (None, MODEL)),
            )
            for premise, hypothesis in pairs
        ]

    def beliefs(self, pairs: Sequence[Pair]) -> list[float]:
        return [support.belief for support in self(pairs)]
