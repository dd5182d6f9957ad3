"""How much a worker must show before their answers count.

Checks alone fail in two ways. A guesser with endless new windows passes them by luck, and a worker
who has met them all can read those and guess the rest. Both are met with doubt, a running sum that
a miss raises and a hit lowers, down to zero (Page's CUSUM):

- An address's doubt follows its newcomers' tasks. While it is high, each worker there needs more
  proof, which is checks passed, and so gets more checks.
- A worker's doubt follows their echoes: items of their last task, asked again. One who read an
  item answers as before, and one who guessed does not.

Doubt stops nobody. It keeps answers waiting until further work clears it.
"""

from collections.abc import Iterable, Sequence, Set

from konkyo_corpus.grading import MIN_CHECKS, Answer
from konkyo_corpus.tasks import TaskKind

# So doubt grows once more than a quarter are misses. Careful people miss about one in ten, and
# those who do not read about half.
_MISS_IN_HITS = 3
IN_DOUBT = 3 * _MISS_IN_HITS
MOST_DOUBT = 12 * _MISS_IN_HITS
"""An address's doubt goes no higher, so that it can recover. A worker is blocked there."""
# With one, a skimmer would get over 100 judgments in about one time in fifty.
_FEWEST_ECHOES = 2

FULL_PROOF = MIN_CHECKS
_PROOF_LOST_BY_A_MISS = 2
# Two checks with nothing but a choice of two are passed blindly one time in four.
_PROOF_WITH_TWO_LABELS = 4
_EXTRA_CHECKS_FOR_A_SLIP = 4
RECENT_TASKS = 10


def doubt_after(doubt: int, hits: Iterable[bool]) -> int:
    """Add some evidence to a doubt.

    >>> doubt_after(0, [True, False, False]), doubt_after(2, [True] * 5)
    (5, 0)
    """
    return min(max(doubt + sum(-1 if hit else _MISS_IN_HITS for hit in hits), 0), MOST_DOUBT)


def in_doubt(proof: int, doubt: int, address_doubt: int) -> bool:
    """Whether a worker's answers must wait."""
    return doubt >= IN_DOUBT or (address_doubt >= IN_DOUBT and proof < FULL_PROOF)


def checks_to_ask(
    kind: TaskKind, labels: Set[str], usual: int, proof: int, address_doubt: int
) -> int:
    """The `usual` number of checks, or as many as the worker lacks in proof.

    `labels` are those that the checks have.
    """
    if address_doubt >= IN_DOUBT:
        needed = FULL_PROOF
    else:
        easy = len(labels) <= 2 and labels.isdisjoint(kind.rationale_labels)
        needed = _PROOF_WITH_TWO_LABELS if easy else 0
    return usual and max(usual, needed - proof)


def task_passes(results: Sequence[bool], usual: int) -> bool:
    """Every check must be right, but for one slip in a task that had many more than `usual`."""
    return results.count(False) <= (len(results) >= usual + _EXTRA_CHECKS_FOR_A_SLIP)


def proof_after(proof: int, results: Sequence[bool], passed: bool) -> int:
    """A task that failed earns nothing, so luck does not add up."""
    earned = results.count(True) if passed else 0
    return max(proof + earned - _PROOF_LOST_BY_A_MISS * results.count(False), 0)


def echoes_to_ask(doubt: int, knows_a_check: bool) -> int:
    """None while every check is new to the worker. Then a few, and more as doubt grows."""
    return _FEWEST_ECHOES + doubt if doubt or knows_a_check else 0


def agree(first: Answer, second: Answer) -> bool:
    """Whether two answers have the same label and, if it takes marks, a mark in common."""
    overlap = not first.tokens or not set(first.tokens).isdisjoint(second.tokens)
    return first.label == second.label and overlap


def failures_left(recent: Sequence[bool], block_after: int) -> int:
    """How many failures in a row would get a worker blocked; 0 if the last one did.

    A block takes `block_after` failures, and more than half of the recent tasks.

    >>> failures_left([], 3), failures_left([True] * 9 + [False], 3), failures_left([False] * 3, 3)
    (3, 5, 0)
    """

    def blocks(results: Sequence[bool]) -> bool:
        failures = results[-RECENT_TASKS:].count(False)
        return failures >= block_after and 2 * failures > len(results[-RECENT_TASKS:])

    first = 0 if recent and not recent[-1] else 1
    return next(n for n in range(first, RECENT_TASKS + 1) if blocks([*recent, *[False] * n]))
