"""Each hypothesis's nearest candidates, and the pairs that they make."""

import hashlib
from collections.abc import Iterable, Sequence
from dataclasses import dataclass

import numpy as np

from konkyo_corpus.project import Project
from konkyo_pipeline.pairing.hypotheses import Hypothesis
from konkyo_pipeline.pairing.ranking import nearest
from konkyo_pipeline.pairing.settings import PairSettings
from konkyo_pipeline.pairing.vectors import sentence_vectors

_HYPOTHESES_AT_ONCE = 4_096


@dataclass(frozen=True, slots=True)
class Pair:
    premise: str
    hypothesis: str
    rank: int
    similarity: float

    @property
    def sentences(self) -> tuple[str, str]:
        return self.premise, self.hypothesis


class Neighbourhood:
    """The premises of `hypotheses` at `ranks`: a row for a hypothesis, a column for a rank."""

    def __init__(
        self,
        project: Project,
        settings: PairSettings,
        texts: list[str],
        hypotheses: list[Hypothesis],
        ranks: Iterable[int],
    ) -> None:
        self.hypotheses, self.ranks, self._texts = hypotheses, list(ranks), texts
        vectors = sentence_vectors(project, texts, settings)
        columns = np.array(self.ranks) - 1
        premises, similarities = [], []
        for start in range(0, len(hypotheses), _HYPOTHESES_AT_ONCE):
            rows = [one.row for one in hypotheses[start : start + _HYPOTHESES_AT_ONCE]]
            queries = vectors.embed([texts[row] for row in rows])
            found = nearest(queries, vectors, max(self.ranks), own=np.array(rows))
            premises.append(found.rows[:, columns])
            similarities.append(found.similarities[:, columns])
        self._premises, self.similarities = np.vstack(premises), np.vstack(similarities)

    def pair(self, row: int, column: int) -> Pair:
        return Pair(
            self._texts[self._premises[row, column]],
            self._texts[self.hypotheses[row].row],
            self.ranks[column],
            round(float(self.similarities[row, column]), 4),
        )

    def pairs(self, ranks: Sequence[int], hypotheses: int | None = None) -> list[Pair]:
        """The pairs at these ranks, of all the hypotheses or of the first few."""
        columns = list(map(self.ranks.index, ranks))
        rows = range(len(self.hypotheses))[:hypotheses]
        return [self.pair(row, column) for row in rows for column in columns]


def lot(seed: int, *parts: object) -> bytes:
    """A random key that depends on its arguments alone, on any Python or machine."""
    return hashlib.blake2b("\t".join(map(str, (seed, *parts))).encode()).digest()


def shuffled(pairs: Iterable[Pair], seed: int) -> list[Pair]:
    return sorted(pairs, key=lambda pair: lot(seed, *pair.sentences))
