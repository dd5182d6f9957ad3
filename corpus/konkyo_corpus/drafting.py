"""Which items would make the best checks: clear cases of each label, with no sentence twice."""

import re
from collections import Counter
from collections.abc import Iterator, Sequence
from dataclasses import dataclass, replace

from konkyo_corpus.records import Record
from konkyo_corpus.tasks import TaskKind

_CONTENT = re.compile(r"[^\Wぁ-ゖ]")
"""Kanji, katakana, letters and digits: what is left of a word when it is inflected."""


@dataclass(frozen=True)
class Draft:
    """An item offered as a check. Its record holds the proposed answer, if there is one."""

    item: int
    record: Record
    model: str | None = None
    """Whose proposal it is. With a label and no model, it is that of people."""
    probability: float | None = None


def in_order(kind: TaskKind, drafts: Sequence[Draft], checks: Sequence[Record]) -> Iterator[Draft]:
    """The drafts, each the clearest one left for the label that has the fewest checks."""
    drafts = [_with_marks(kind, draft) for draft in drafts]
    queues = {
        label: sorted(
            (draft for draft in reversed(drafts) if draft.record.label in (label, None)),
            key=lambda draft: _clarity(kind, draft, label),
        )
        for label in kind.labels
    }
    counts = Counter(check.label for check in checks)
    used = {sentence for check in checks for sentence in check.sentences}
    while labels := [label for label, queue in queues.items() if queue]:
        label = min(labels, key=lambda label: counts[label])
        draft = queues[label].pop()
        if used.isdisjoint(draft.record.sentences):
            used.update(draft.record.sentences)
            counts[label] += 1
            yield draft


def _with_marks(kind: TaskKind, draft: Draft) -> Draft:
    record = draft.record
    if record.rationale or record.label not in (None, *kind.rationale_labels):
        return draft
    return replace(draft, record=replace(record, rationale=_unsupported(record)))


def _unsupported(record: Record) -> tuple[int, ...]:
    return tuple(
        place
        for place, token in enumerate(record.tokens)
        if record.premise
        and (letters := set(_CONTENT.findall(token)))
        and letters.isdisjoint(record.premise)
    )


def _clarity(kind: TaskKind, draft: Draft, label: str) -> tuple[float, ...]:
    return (draft.probability or 0,)
