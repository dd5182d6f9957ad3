"""Check questions: which ones a task gets, and which answers pass them."""

from collections.abc import Collection, Mapping, Sequence
from dataclasses import dataclass, replace
from random import Random

from konkyo_corpus.japanese.words import words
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
        The whole sentence is right for a pair that is unrelated, as the instructions say.
        """
        if answer.label != self.record.label:
            return False
        rationale, marked = set(self.record.rationale or ()), set(answer.tokens)
        if not rationale:
            return True
        strays = marked - rationale
        whole = len(marked) == len(self.record.tokens)
        if whole and self._is_unrelated():
            return True
        touching = all(index - 1 in rationale or index + 1 in rationale for index in strays)
        blanket = whole and len(strays) > 1
        return touching and not blanket and len(marked & rationale) >= self.least_marks

    def _is_unrelated(self) -> bool:
        """Whether half of the key words or more are marked, and the premise has no other."""
        rationale = self.record.rationale or ()
        keys = [
            (i, form) for i, token in enumerate(self.record.tokens) for form in key_forms(token)
        ]
        rest = [form for index, form in keys if index not in rationale]
        premise = self.record.premise
        return bool(premise) and 2 * len(rest) <= len(keys) and key_forms(premise).isdisjoint(rest)

    @property
    def luck(self) -> float:
        """The chance that one random token passes."""
        if not self.record.rationale or self.least_marks > 1:
            return 0.0
        return len(self.record.rationale) / len(self.record.tokens)


def key_forms(text: str) -> set[str]:
    """The words that say what a text is about."""
    return {word.form for word in words(text) if word.is_key and not word.is_light}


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
    by_label: Mapping[str, Sequence[int]],
    met: Sequence[int],
    count: int,
    random: Random,
    preferred: Sequence[int] = (),
) -> list[int]:
    """A task's checks, for a worker who has `met` some (the least recent first).

    The first two differ in label. Otherwise unmet checks come first, the `preferred` ones before
    the others, and then the longest unseen.
    """
    age = {check: place for place, check in enumerate(met)}
    unmet = {label: [c for c in checks if c not in age] for label, checks in by_label.items()}
    again = {
        label: sorted((c for c in checks if c in age), key=age.__getitem__, reverse=True)
        for label, checks in by_label.items()
    }
    previous = next((label for label, old in again.items() if old and old[0] == met[-1]), None)

    def urgency(label: str) -> tuple[float, ...]:
        # Draining the fullest label first leaves a partner of another label for every check.
        if unmet[label]:
            return -len(unmet[label]), label == previous, random.random()
        return (age[again[label][-1]],)

    chosen: list[int] = []
    for check in preferred[:count]:
        label = next((label for label, fresh in unmet.items() if check in fresh), None)
        if label and (len(chosen) != 1 or label != previous):
            unmet[previous := label].remove(check)
            chosen.append(check)
    while len(chosen) < min(count, sum(map(len, by_label.values()))):
        barred = previous if len(chosen) == 1 else None
        labels = (label for label in by_label if label != barred and (unmet[label] or again[label]))
        previous = min(labels, key=urgency)
        fresh = unmet[previous]
        chosen.append(fresh.pop(random.randrange(len(fresh))) if fresh else again[previous].pop())
    return chosen
