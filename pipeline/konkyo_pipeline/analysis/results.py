"""What an analyser says of a sentence."""

from collections.abc import Iterable, Sequence
from dataclasses import dataclass
from typing import Protocol


@dataclass(frozen=True, slots=True)
class Analysis:
    predicates: int
    """How many predicate-argument structures the sentence has."""
    main_predicate: str
    structure: str
    """The main predicate with the set of the other phrases. Equal for mere rewordings."""


@dataclass(frozen=True, slots=True)
class Failure:
    """A sentence that could not be analysed."""

    reason: str


class Analyzer(Protocol):
    @property
    def fingerprint(self) -> str:
        """Changes whenever the results may."""

    def analyze(self, texts: Sequence[str]) -> list[Analysis | Failure]:
        """One result for each sentence, in order."""


def structure_of(main_predicate: str, phrases: Iterable[str]) -> str:
    """Spell a structure, so that the order of the phrases makes no difference."""
    return " ".join([main_predicate, *sorted(set(phrases))])
