"""How the checks treat guessers and careful workers, and what early stopping saves.

`python -m benchmarks.server_checks CHECKS JRTE_FILE…` takes a file of entailment checks, and
JRTE's entailment files with their votes.
"""

import argparse
from collections.abc import Callable, Iterable, Iterator, Sequence
from itertools import permutations, product
from statistics import fmean

from konkyo_corpus.grading import Answer, Check, calibrate
from konkyo_corpus.records import Record
from konkyo_corpus.records.files import read_records
from konkyo_corpus.tasks import ENTAILMENT
from konkyo_server.services.campaigns.checks import flaw, with_voted_rationale
from konkyo_server.services.campaigns.rules import Rules
from konkyo_server.services.campaigns.tallies import judgments_needed

REFUTED = ENTAILMENT.rationale_labels[0]
# A task has one check of each label. Saying "correct" to exactly 6 of the 12 questions gives the
# best chance of saying it to the one and not to the other.
BEST_SPLIT = 6 * 6 / (12 * 11)

Marks = Callable[[Record], Iterable[Iterable[int]]]


def pass_rate(checks: Sequence[Check], marks: Marks) -> float:
    """The share passed by marking each of `marks(record)` in turn."""
    return fmean(
        fmean(check.passes(Answer(REFUTED, tuple(marked))) for marked in marks(check.record))
        for check in checks
    )


def blind_patterns() -> Iterator[Marks]:
    """Marks chosen by position alone: a run of tokens, with or without one more at an end."""
    for place, width, end in product(range(11), range(1, 5), (None, 0, -1)):

        def marks(
            record: Record, place: int = place, width: int = width, end: int | None = end
        ) -> list[set[int]]:
            indices = range(len(record.tokens))
            start = round(max(len(indices) - width, 0) * place / 10)
            return [{*indices[start : start + width], *([] if end is None else [indices[end]])}]

        yield marks
    yield lambda record: [range(len(record.tokens))]


def report_guessers(name: str, checks: Sequence[Check]) -> None:
    by_one = pass_rate(checks, lambda record: [[index] for index in range(len(record.tokens))])
    best = max(pass_rate(checks, marks) for marks in blind_patterns())
    print(f"{name}: even guesser {by_one / 9:.1%}, best blind strategy {BEST_SPLIT * best:.1%}")


def voters_marks(record: Record) -> list[list[int]]:
    """JRTE gives only sums, so nest them: worker k marked the tokens with k votes or more."""
    sums = record.token_votes or ()
    nested = ([i for i, votes in enumerate(sums) if votes >= k] for k in (1, 2, 3))
    return [marked for marked in nested if marked]


def asked_with_early_stop(record: Record) -> float:
    """The mean number of judgments, over every order in which the votes could have come."""

    def asked(order: Sequence[str]) -> int:
        votes, rules = dict.fromkeys(ENTAILMENT.answers, 0), Rules(early_stop=True)
        for answer in order:
            votes[answer] += bool(judgments_needed(ENTAILMENT, rules, votes))
        return sum(votes.values())

    cast = [answer for answer, count in (record.votes or {}).items() for _ in range(count)]
    return fmean(map(asked, permutations(cast)))


def as_checks(records: Iterable[Record]) -> list[Check]:
    marked = (with_voted_rationale(ENTAILMENT, one) for one in records if one.label == REFUTED)
    return list(calibrate(dict(enumerate(r for r in marked if not flaw(ENTAILMENT, r)))).values())


def main(check_file: str, jrte_files: Sequence[str]) -> None:
    report_guessers(check_file, as_checks(read_records(check_file).records))
    records = [record for path in jrte_files for record in read_records(path).records]
    voted = [record for record in records if record.votes and sum(record.votes.values()) == 3]
    # Pairs that all three refuted are clear enough for checks. A repeated token's votes are summed.
    checks = as_checks(
        one
        for one in voted
        if one.votes and one.votes[REFUTED] == 3 and len(set(one.tokens)) == len(one.tokens)
    )
    report_guessers(f"{len(checks):,} JRTE pairs as checks", checks)
    narrow = [
        check
        for check in checks
        if 2 * len(check.record.rationale or ()) <= len(check.record.tokens)
    ]
    print(
        f"JRTE's workers pass {pass_rate(checks, voters_marks):.1%} of those, and "
        f"{pass_rate(narrow, voters_marks):.1%} where the rationale is at most half of the tokens"
    )
    print(f"Early stopping: {fmean(map(asked_with_early_stop, voted)):.2f} judgments an item")


if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("checks")
    parser.add_argument("jrte", nargs="+")
    arguments = parser.parse_args()
    main(arguments.checks, arguments.jrte)
