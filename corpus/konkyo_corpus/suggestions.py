"""A model's opinion of an item, and the interface of whatever gives such opinions."""

from collections.abc import Iterable, Mapping, Sequence
from dataclasses import dataclass
from typing import Protocol

from konkyo_corpus.records import Record


@dataclass(frozen=True, slots=True)
class Suggestion:
    """It is never a person's answer: workers do not see it, and no figure counts it as one."""

    label: str | None
    """None where the model was asked and gave no usable answer, so that it is not asked again."""
    probabilities: Mapping[str, float] | None = None
    """Of those labels that the model gave one for."""
    rationale: tuple[int, ...] | None = None
    """Indices into the item's tokens."""

    @property
    def probability(self) -> float | None:
        """That of `label`, if the model gave it."""
        return (self.probabilities or {}).get(self.label or "")


class Source(Protocol):
    """Where suggestions come from: a local model, a file, a language model."""

    @property
    def name(self) -> str:
        """What authors and a release call the model. It holds no key and no local path."""

    @property
    def fingerprint(self) -> str:
        """Changes with whatever changes the opinions. Those of another fingerprint are redone."""

    def suggest(self, records: Sequence[Record]) -> Iterable[Mapping[str, Suggestion]]:
        """Opinions by record id, a batch at a time. Each is stored before the next is asked for.

        A record that is left out is offered again by the next run.
        """
