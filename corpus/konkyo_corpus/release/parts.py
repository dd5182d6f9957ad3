"""What a release is made from: one part for each campaign."""

from collections import Counter, defaultdict
from collections.abc import Iterable, Mapping, Sequence
from dataclasses import dataclass
from typing import NamedTuple, Protocol, TypeVar

from konkyo_corpus.records import BY_AUTHOR, BY_MAJORITY, SPLITS, Record
from konkyo_corpus.records.jrte import is_jrte_id
from konkyo_corpus.release.manifest import PartCounts
from konkyo_corpus.release.terms import Terms
from konkyo_corpus.suggestions import Suggestion
from konkyo_corpus.tasks import TaskKind

SIMULATED = "simulated"
"""The extra field that marks a simulated row, so that it stays apart when it is read again."""
PROBABILITY = "probability"
"""The extra field with the probability of a label that was inferred under a budget."""

_ALPHA_DIGITS = 4


def is_simulated(record: Record) -> bool:
    """Whether a row bears the mark of simulated answers, however a spreadsheet has spelt it."""
    return str(record.extra.get(SIMULATED)).lower() == "true"


def has_jrte_rows(records: Iterable[Record]) -> bool:
    return any(is_jrte_id(record.id) for record in records)


def is_from_jrte(records: Sequence[Record]) -> bool:
    """Whether every row is JRTE's own. Its terms say nothing of other people's text."""
    return bool(records) and all(is_jrte_id(record.id) for record in records)


class Judgment(NamedTuple):
    item: str
    worker: str
    """A pseudonym."""
    answer: str
    tokens: tuple[int, ...]


class ModelOpinion(NamedTuple):
    item: str
    model: str
    suggestion: Suggestion


@dataclass(frozen=True)
class ImportedFile:
    """The file that a campaign was imported from."""

    name: str
    layout: str


@dataclass(frozen=True)
class Collection:
    """How a campaign's answers were collected."""

    per_item: int
    task_size: int
    checks_per_task: int
    early_stop: bool
    budget: float | None
    workers: int
    workers_without_id: int
    checks_drafted_by: Sequence[str]
    """The models whose suggestions authors made checks from."""


@dataclass(frozen=True)
class Part:
    name: str
    kind: TaskKind
    origin: ImportedFile | Collection
    terms: Terms
    simulated: bool
    records: Sequence[Record]
    """Each with its label, its split and who settled it."""
    judgments: Sequence[Judgment]
    suggestions: Sequence[ModelOpinion]
    left_out: Mapping[str, int]
    """How many items are not in `records`, for each cause."""
    exclusions: Mapping[str, int]
    """How many items the authors excluded, for each reason."""
    one_device: int
    """How many of the labels rest on answers that came from one device."""
    label_alpha: float | None
    token_alpha: float | None

    @property
    def imported(self) -> bool:
        return isinstance(self.origin, ImportedFile)

    def counts(self) -> PartCounts:
        splits = Counter(record.split for record in self.records)
        settled = Counter(record.settled_by or "" for record in self.records)
        return {
            "name": self.name,
            "task": self.kind.name,
            "simulated": self.simulated,
            "licence": self.terms.licence,
            "text_source": self.terms.text_source,
            "text_terms": self.terms.text_terms,
            "rows": len(self.records),
            "splits": {split: splits[split] for split in SPLITS},
            "settled_by": {BY_AUTHOR: 0, BY_MAJORITY: 0} | settled,
            "left_out": dict(self.left_out),
            "exclusions": dict(self.exclusions),
            "judgments": len(self.judgments),
            "suggestions": dict(sorted(Counter(one.model for one in self.suggestions).items())),
            "one_device": self.one_device,
            "label_alpha": _rounded(self.label_alpha),
            "token_alpha": _rounded(self.token_alpha),
        }


def _rounded(value: float | None) -> float | None:
    return None if value is None else round(value, _ALPHA_DIGITS)


class _OfKind(Protocol):
    @property
    def kind(self) -> TaskKind: ...


_T = TypeVar("_T", bound=_OfKind)


def by_task(parts: Iterable[_T]) -> dict[str, list[_T]]:
    """The parts of each kind. A kind whose labels changed between campaigns gets a second name."""
    of_kind: defaultdict[TaskKind, list[_T]] = defaultdict(list)
    for part in parts:
        of_kind[part.kind].append(part)
    named: dict[str, list[_T]] = {}
    for turn, kind in enumerate(sorted(of_kind, key=lambda kind: (not kind.paired, kind.name))):
        taken = kind.name.casefold() in map(str.casefold, named)
        named[f"{kind.name}.{turn + 1}" if taken else kind.name] = of_kind[kind]
    return named
