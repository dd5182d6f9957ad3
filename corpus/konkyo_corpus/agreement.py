"""How far workers agree: Krippendorff's alpha for labels and for tokens."""

from collections import Counter
from collections.abc import Iterable, Iterator, Mapping

from konkyo_corpus.records import Record
from konkyo_corpus.tasks import UNKNOWN, TaskKind
from konkyo_corpus.votes import label_votes


def alpha(units: Mapping[tuple[int, ...], int]) -> float | None:
    """Nominal alpha, `1 - observed / expected` disagreement (Krippendorff 2011).

    A key says how many coders chose each category, and its value how many units were so coded.
    The result is None if no unit has two coders, or if only one category was ever chosen.

    >>> alpha({(3, 0): 5, (0, 3): 5})
    1.0
    """
    observed = 0.0
    totals: Counter[int] = Counter()
    for counts, times in sorted(units.items()):
        if (coders := sum(counts)) > 1:
            observed += times * (coders**2 - sum(count**2 for count in counts)) / (coders - 1)
            totals.update({category: times * count for category, count in enumerate(counts)})
    values = totals.total()
    expected = values**2 - sum(total**2 for total in totals.values())
    return 1 - (values - 1) * observed / expected if expected else None


def label_alpha(kind: TaskKind, tallies: Iterable[tuple[Mapping[str, int], int]]) -> float | None:
    """Alpha over labels, from each tally of votes and the number of items that have it."""
    alike: Counter[tuple[tuple[str, int], ...]] = Counter()
    for votes, times in tallies:
        alike[tuple(votes.items())] += times
    units: Counter[tuple[int, ...]] = Counter()
    for tally, times in alike.items():
        units[tuple(label_votes(kind, dict(tally)).values())] += times
    return alpha(units)


def token_alpha(records: Iterable[Record], summed: bool = False) -> float | None:
    """Alpha over tokens, each marked or not. A worker who could not judge has no say.

    `summed` is for JRTE's files, which add up the votes of a token that occurs twice. Nothing
    tells how those votes were divided, so such tokens are left out.
    """
    return alpha(Counter(unit for record in records for unit in _token_units(record, summed)))


def _token_units(record: Record, summed: bool) -> Iterator[tuple[int, ...]]:
    if record.token_votes and (answers := record.token_voters or record.votes):
        coders = sum(answers.values()) - answers.get(UNKNOWN, 0)
        for token, count in zip(record.tokens, record.token_votes, strict=True):
            if not (summed and record.tokens.count(token) > 1):
                yield min(count, coders), max(coders - count, 0)
