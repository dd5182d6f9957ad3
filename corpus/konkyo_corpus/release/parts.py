"""What a release is made from: one part for each campaign."""

import re
from collections import Counter
from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from typing import Any, NamedTuple

from konkyo_corpus.records import BY_AUTHOR, BY_MAJORITY, SPLITS, Record
from konkyo_corpus.tasks import TaskKind

SIMULATED = "simulated"
"""The extra field that marks a simulated row, so that it stays apart when it is read again."""

JRTE_LICENCE = "CC-BY-NC-SA-4.0"
_JRTE_ID = re.compile(r"(rte|rhr|pn)[A-Z]?\d+q\d{5}")


def is_simulated(record: Record) -> bool:
    """Whether a row bears the mark of simulated answers, however a spreadsheet has spelt it."""
    return str(record.extra.get(SIMULATED)).lower() == "true"


def is_from_jrte(records: Sequence[Record]) -> bool:
    """Whether any row is JRTE's own, as its id shows whatever the file is now called."""
    return any(_JRTE_ID.fullmatch(record.id) for record in records)


class Judgment(NamedTuple):
    item: str
    worker: str
    """A pseudonym."""
    answer: str
    tokens: tuple[int, ...]


@dataclass(frozen=True)
class Source:
    """The file that a campaign was imported from."""

    file: str
    layout: str


@dataclass(frozen=True)
class Protocol:
    """How a campaign's answers were collected."""

    per_item: int
    task_size: int
    checks_per_task: int
    early_stop: bool
    workers: int
    workers_without_id: int


@dataclass(frozen=True)
class Part:
    name: str
    kind: TaskKind
    origin: Source | Protocol
    licence: str | None
    simulated: bool
    records: Sequence[Record]
    """Each with its label, its split and who settled it."""
    judgments: Sequence[Judgment]
    left_out: Mapping[str, int]
    """How many items are not in `records`, for each cause."""
    exclusions: Mapping[str, int]
    """How many items the authors excluded, for each reason."""
    label_alpha: float | None
    token_alpha: float | None

    def counts(self) -> dict[str, Any]:
        """The part in figures, as the manifest gives it."""
        splits = Counter(record.split for record in self.records)
        settled = Counter(record.settled_by for record in self.records)
        return {
            "name": self.name,
            "task": self.kind.name,
            "simulated": self.simulated,
            "licence": self.licence,
            "rows": len(self.records),
            "splits": {split: splits[split] for split in SPLITS},
            "settled_by": {who: settled[who] for who in (BY_AUTHOR, BY_MAJORITY)},
            "left_out": dict(self.left_out),
            "exclusions": dict(self.exclusions),
            "judgments": len(self.judgments),
            "label_alpha": _rounded(self.label_alpha),
            "token_alpha": _rounded(self.token_alpha),
        }


def _rounded(value: float | None) -> float | None:
    return None if value is None else round(value, 4)
