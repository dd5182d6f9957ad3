"""What the training data says of its own annotation scheme."""

from collections import Counter
from collections.abc import Sequence
from dataclasses import dataclass
from functools import cached_property

from konkyo_pipeline.argumentation.units import ATTACK, BODY, PARAGRAPH_TYPES, SUPPORT, Unit

_LARGEST_VOCABULARY = 20_000


@dataclass(frozen=True)
class Schema:
    types: list[str]
    root_types: list[str]
    """The component types that were seen at ROOT."""
    child_types: list[str]
    """Those seen under another component."""
    stance_types: list[str]
    """Those that have a link type even at ROOT."""
    single_root: bool
    attack_odds: float
    paragraph_types: list[str]
    vocabulary: list[str]

    @classmethod
    def of(cls, units: Sequence[Unit]) -> "Schema":
        components = [component for unit in units for component in unit.components]
        roots = [component for component in components if component.head is None]
        links = Counter(component.link for component in components)
        words = Counter(form.casefold() for unit in units for form in unit.forms)
        return cls(
            types=sorted({component.type for component in components}),
            root_types=sorted({root.type for root in roots}),
            child_types=sorted({c.type for c in components if c.head is not None}),
            stance_types=sorted({root.type for root in roots if root.link}),
            single_root=len(roots) == sum(bool(unit.components) for unit in units),
            attack_odds=(links[ATTACK] + 1) / (links[SUPPORT] + 1),
            paragraph_types=sorted({unit.paragraph_type for unit in units}),
            vocabulary=[word for word, n in words.most_common(_LARGEST_VOCABULARY) if n > 1],
        )

    @cached_property
    def word_ids(self) -> dict[str, int]:
        """From 1. All other words share 0."""
        return {word: number for number, word in enumerate(self.vocabulary, 1)}

    def paragraph_index(self, unit: Unit) -> int:
        """A type that training never met is read as a body paragraph."""
        known = unit.paragraph_type in self.paragraph_types
        return PARAGRAPH_TYPES.index(unit.paragraph_type if known else BODY)
