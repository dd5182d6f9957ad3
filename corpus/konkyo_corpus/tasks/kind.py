"""One kind of question, as the rest of konkyo asks about it."""

from collections.abc import Mapping
from dataclasses import dataclass, field
from functools import cached_property
from typing import Any

from konkyo_corpus.tasks.definition import UNKNOWN, Definition, Label, Wording

_CANNOT_JUDGE = Label(
    name=UNKNOWN,
    text=Wording(ja="意味不明・回答困難", en="Cannot judge"),
    title=Wording(ja="回答困難", en="cannot judge"),
)


@dataclass(frozen=True)
class TaskKind:
    """Two kinds are equal if their rows mean the same, however the question is worded."""

    name: str
    labels: tuple[str, ...]
    """The first is the positive class, the one that F1 is reported for."""
    paired: bool
    """Whether an item is a premise and a hypothesis rather than one sentence."""
    rationale_labels: tuple[str, ...]
    """The labels that come with marked tokens, of the hypothesis or of the only sentence."""
    definition: Definition = field(compare=False, repr=False)

    @classmethod
    def of(cls, name: str, definition: Definition | Mapping[str, Any]) -> "TaskKind":
        """The kind of a definition, or of what `stored` gave."""
        checked = Definition.model_validate(definition)
        labels = tuple(label.name for label in checked.labels)
        marking = tuple(label.name for label in checked.labels if label.rationale)
        return cls(name, labels, checked.input == "pair", marking, checked)

    def stored(self) -> dict[str, Any]:
        """The definition as JSON, to keep with whatever is made under it."""
        return self.definition.model_dump(mode="json", exclude_defaults=True)

    @cached_property
    def answers(self) -> tuple[str, ...]:
        return (*self.labels, UNKNOWN)

    @property
    def workers_per_item(self) -> int:
        return self.definition.per_item

    @property
    def unknown_counts_as(self) -> str | None:
        return self.definition.unknown_counts_as

    @property
    def jrte_prefix(self) -> str | None:
        """None for a kind that JRTE has no layout for."""
        return self.definition.jrte.prefix if self.definition.jrte else None

    @property
    def jrte_codes(self) -> Mapping[str, str]:
        return self.definition.jrte.codes if self.definition.jrte else {}

    @cached_property
    def jrte_labels(self) -> Mapping[str, str]:
        """The label for each of JRTE's codes."""
        return {code: label for label, code in self.jrte_codes.items()}

    def title(self, language: str) -> str:
        return self.definition.title[language] or self.name

    def answer_text(self, answer: str, language: str) -> str:
        """An answer in the words that workers pick."""
        label = self._answers[answer]
        return label.text[language] or label.title[language] or answer

    def answer_title(self, answer: str, language: str) -> str:
        """An answer in the words that authors read."""
        return self._answers[answer].title[language] or self.answer_text(answer, language)

    @cached_property
    def _answers(self) -> dict[str, Label]:
        return {label.name: label for label in (*self.definition.labels, _CANNOT_JUDGE)}
