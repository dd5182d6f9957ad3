"""Check questions: which ones a task gets, and which answers pass them."""

from collections.abc import Collection, Mapping, Sequence
from dataclasses import dataclass, replace
from random import Random

from konkyo_corpus.records import Record

MIN_CHECKS = 10
# One random token may pass this share of the checks with a rationale. A guesser must also choose
# a token there and "correct" on the other check, so passes a ninth as many tasks.
_LUCKY_SHARE = 0.4


@dataclass(frozen=True, slots=True)
class Answer:
    label: str
    tokens: tuple[int, ...] = ()


@dataclass(frozen=True, slots=True)
class Check:
    """A question with a known answer."""

    record: Record
    least_marks: int = 1
    """How many of the rationale's tokens a worker must mark."""

    def passes(self, answer: Answer) -> bool:
        """The label must be right, and the marks must fall on the rationale.

        People draw a span's edges differently, so part of the rationale is enough, and a token
        that touches it is forgiven. So are several, unless they make up the whole sentence.
        """
        if answer.label != self.record.label:
            return False
        rationale, marked = set(self.record.rationale or ()), set(answer.tokens)
        if not rationale:
            return True
        strays = marked - rationale
        touching = all(index - 1 in rationale or index + 1 in rationale for index in strays)
        blanket = len(strays) > 1 and len(marked) == len(self.record.tokens)
        return touching and not blanket and len(marked & rationale) >= self.least_marks

    @property
    def luck(self) -> float:
        """The chance that one random token passes."""
        if not self.record.rationale or self.least_marks > 1:
            return 0.0
        return len(self.record.rationale) / len(self.record.tokens)


def calibrate(records: Mapping[int, Record]) -> dict[int, Check]:
    """Make checks that one random token passes at most half of the time, on average.

    While the set is too easy, its widest rationale asks for two tokens. Only a rationale that
    covers more than half of its sentence ever does.
    """
    checks = {key: Check(record) for key, record in records.items()}
    marked = [key for key, check in checks.items() if check.luck]
    excess = sum(checks[key].luck - _LUCKY_SHARE for key in marked)
    for key in sorted(marked, key=lambda key: -checks[key].luck):
        if excess <= 0 or checks[key].luck <= 0.5:
            break
        excess -= checks[key].luck
        checks[key] = replace(checks[key], least_marks=2)
    return checks


def shortfall(labels: Collection[str]) -> str | None:
    """Why checks with these labels, one for each, cannot guard a campaign."""
    if len(labels) < MIN_CHECKS:
        return f"has {len(labels)} usable checks and needs at least {MIN_CHECKS}"
    if len(set(labels)) == 1:
        return f"has only checks labelled {next(iter(labels))}, and needs two different answers"
    return None


def choose_checks(
    by_label: Mapping[str, Sequence[int]], met: Sequence[int], count: int, random: Random
) -> list[int]:
    """A task's checks, for a worker who has `met` some (the least recent first).

    The first two differ in label. Otherwise unmet checks come first, then the longest unseen.
    """
    age = {check: place for place, check in enumerate(met)}
    unmet = {label: [c for c in checks if c not in age] for label, checks in by_label.items()}
    again = {
        label: sorted((c for c in checks if c in age), key=age.__getitem__, reverse=True)
        for label, checks in by_label.items()
    }
    previous = next((label for label, old in again.items() if old[:1] == list(met[-1:])), None)

    def urgency(label: str) -> tuple[float, ...]:
        # Draining the fullest label first leaves a partner of another label for every check.
        if unmet[label]:
            return -len(unmet[label]), label == previous, random.random()
        return (age[again[label][-1]],)

    chosen: list[int] = []
    while len(chosen) < count:
        barred = previous if len(chosen) == 1 else None
        labels = (label for label in by_label if label != barred and (unmet[label] or again[label]))
        previous = min(labels, key=urgency)
        fresh = unmet[previous]
        chosen.append(fresh.pop(random.randrange(len(fresh))) if fresh else again[previous].pop())
    return chosen
