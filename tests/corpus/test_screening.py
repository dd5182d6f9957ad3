from random import Random
from statistics import fmean

import pytest

from konkyo_corpus import screening
from konkyo_corpus.grading import Answer, Check, choose_checks
from konkyo_corpus.records import Record
from konkyo_corpus.tasks import ENTAILMENT, FEATURE, NLI, POLARITY


def guessers_pass(kind, labels):
    """How often a newcomer passes by guessing among `labels`, where every other mark is lucky."""
    random = Random(0)
    of_check = dict(enumerate(kind.labels * 6))
    by_label = {label: [c for c in of_check if of_check[c] == label] for label in kind.labels}

    def passes(label):
        rationale = (0,) if label in kind.rationale_labels else None
        check = Check(Record("c", tokens=("朝食", "無料"), label=label, rationale=rationale))
        return check.passes(Answer(random.choice(labels), (random.randrange(2),)))

    count = screening.checks_to_ask(kind, by_label.keys(), 2, proof=0, address_doubt=0)
    tasks = (choose_checks(by_label, [], count, random) for _ in range(10_000))
    return fmean(all(passes(of_check[check]) for check in task) for task in tasks)


@pytest.mark.parametrize("kind", [NLI, FEATURE, POLARITY], ids=lambda kind: kind.name)
def test_guessing_pays_no_better_in_any_kind_than_in_the_two_label_task(kind):
    most = guessers_pass(ENTAILMENT, ENTAILMENT.labels)
    for labels in (kind.labels, kind.labels[:2], kind.labels[-2:]):
        assert guessers_pass(kind, labels) <= most


def test_a_campaign_without_checks_gets_none_even_at_a_doubted_address():
    assert screening.checks_to_ask(FEATURE, set(), 0, 0, screening.MOST_DOUBT) == 0


def test_an_echo_needs_the_same_label_and_a_mark_in_common():
    first = Answer("neutral", (1, 2))
    again = [Answer("neutral", (2, 3)), Answer("neutral", (0,)), Answer("contradiction", (1, 2))]
    assert [screening.agree(first, second) for second in again] == [True, False, False]
