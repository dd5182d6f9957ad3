"""Which items would make the best checks: clear cases of each label, with no sentence twice."""

from collections import Counter
from collections.abc import Iterator, Sequence
from dataclasses import dataclass, replace
from itertools import pairwise
from math import log

from konkyo_corpus.japanese.letters import content_letters
from konkyo_corpus.japanese.marks import without_marks
from konkyo_corpus.records import Record
from konkyo_corpus.tasks import TaskKind

_LEAST_PROBABILITY = 0.9
_SUREST = 1 - 1e-6


@dataclass(frozen=True)
class Draft:
    """An item offered as a check. Its record holds the proposed answer, if there is one."""

    item: int
    record: Record
    model: str | None = None
    """Whose proposal it is. With a label and no model, it is that of people."""
    probability: float | None = None

    @property
    def is_settled(self) -> bool:
        return self.record.label is not None and self.model is None


def in_order(kind: TaskKind, drafts: Sequence[Draft], checks: Sequence[Record]) -> Iterator[Draft]:
    """The drafts, each the clearest one left for the label that has the fewest checks.

    Those that share no sentence with an earlier one come first. A round from few reviews has
    fewer hypotheses than a campaign needs checks, so the rest follow, with a premise of their own.
    """
    drafts, taken = [_with_marks(kind, draft) for draft in drafts], list(checks)
    for apart in (slice(None), slice(1)):
        for draft in _in_turn(kind, drafts, taken, apart):
            taken.append(draft.record)
            yield _unless_doubtful(draft)


def _in_turn(
    kind: TaskKind, drafts: Sequence[Draft], checks: Sequence[Record], apart: slice
) -> Iterator[Draft]:
    """`apart` picks those of a draft's sentences that no check or earlier draft may have there."""
    queues = {
        label: sorted(
            (draft for draft in reversed(drafts) if draft.record.label in (label, None)),
            key=lambda draft: _clarity(kind, draft, label),
        )
        for label in kind.labels
    }
    counts = Counter(check.label for check in checks)
    used = {sentence for check in checks for sentence in check.sentences[apart]}
    while labels := [label for label, queue in queues.items() if queue]:
        label = min(labels, key=lambda label: counts[label])
        draft = queues[label].pop()
        if used.isdisjoint(draft.record.sentences[apart]):
            used.update(draft.record.sentences[apart])
            counts[label] += 1
            yield draft


def _unless_doubtful(draft: Draft) -> Draft:
    """An answer that the model is unsure of is not proposed, lest the author take it over."""
    if draft.probability is None or draft.probability >= _LEAST_PROBABILITY:
        return draft
    return Draft(draft.item, replace(draft.record, label=None))


def _with_marks(kind: TaskKind, draft: Draft) -> Draft:
    """Where marks may be needed and none are proposed, mark the words that the premise lacks."""
    record = draft.record
    may_need_marks = kind.rationale_labels and record.label in (None, *kind.rationale_labels)
    if record.rationale or not (kind.paired and may_need_marks):
        return draft
    lacking = tuple(
        place
        for place, token in enumerate(record.tokens)
        if (letters := content_letters(token)) and letters.isdisjoint(record.premise)
    )
    return replace(draft, record=replace(record, rationale=lacking))


def _clarity(kind: TaskKind, draft: Draft, label: str) -> tuple[bool, bool, bool, float]:
    """How good a check for `label` a draft would make. The first term counts most."""
    record, probability = draft.record, min(draft.probability or 0.5, _SUREST)
    score = log(max(probability, 1 - _SUREST) / (1 - probability))
    marked = len(record.rationale or ()) / max(len(record.tokens), 1)
    # With every word marked, any mark would pass.
    can_be_graded = label not in kind.rationale_labels or 0 < marked < 1
    # Workers agree on a "yes" when the premise has the hypothesis's very words, and on a "no" when
    # little of the premise is echoed, since an echo makes a hasty reader say yes.
    if kind.paired and kind.rationale_labels == (label,):
        score -= _share_in(record.premise, record.hypothesis)
    elif kind.paired and kind.rationale_labels and label not in kind.rationale_labels:
        score += _share_in(record.hypothesis, record.premise)
    return can_be_graded, draft.is_settled, record.label is not None, score


def _share_in(sentence: str, other: str) -> float:
    """The share of a sentence's character bigrams that the other has too."""
    bigrams = [first + second for first, second in pairwise(without_marks(sentence))]
    return sum(bigram in other for bigram in bigrams) / max(len(bigrams), 1)
