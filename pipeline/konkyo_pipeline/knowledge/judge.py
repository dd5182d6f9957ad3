"""Whether one sentence entails another: what people decided, or else what the model says."""

from collections import defaultdict
from collections.abc import Callable, Iterable, Mapping, Sequence
from dataclasses import dataclass

from konkyo_corpus.japanese.marks import without_stop
from konkyo_corpus.records import Record
from konkyo_corpus.tasks import ENTAILMENT

Pair = tuple[str, str]
"""A premise and a hypothesis."""

MODEL = "model"


@dataclass(frozen=True, slots=True)
class Support:
    holds: bool
    score: float
    """The model's probability, also where people have overruled it."""
    settled_by: str = MODEL

    @property
    def by_people(self) -> bool:
        return self.settled_by != MODEL


class Judge:
    """Gives verdicts. Of several `labels` for one pair, the last counts."""

    def __init__(
        self,
        score: Callable[[Sequence[Pair]], Iterable[float]],
        threshold: float,
        labels: Iterable[Record] = (),
    ) -> None:
        self.threshold = threshold
        self._score = score
        self._labels: dict[str, dict[str, tuple[bool, str]]] = defaultdict(dict)
        for record in labels:
            label = (record.label == ENTAILMENT.labels[0], record.settled_by or "author")
            self._labels[without_stop(record.hypothesis)][without_stop(record.premise)] = label

    def labels(self, hypothesis: str) -> Mapping[str, tuple[bool, str]]:
        """For each labelled premise, bare: whether it entails `hypothesis`, and who said so."""
        return self._labels.get(without_stop(hypothesis), {})

    def __call__(self, pairs: Sequence[Pair]) -> list[Support]:
        asked = [pair for pair in pairs if without_stop(pair[0]) != without_stop(pair[1])]
        scores = dict(zip(asked, self._score(asked), strict=True)) if asked else {}
        verdicts = []
        for premise, hypothesis in pairs:
            score = float(scores.get((premise, hypothesis), 1))
            by_model = (score >= self.threshold, MODEL)
            holds, settled_by = self.labels(hypothesis).get(without_stop(premise), by_model)
            verdicts.append(Support(holds, score, settled_by))
        return verdicts
