"""Where statements come from: the user, or the candidates' most frequent simple sentences."""

from collections import Counter, defaultdict
from pathlib import Path

from konkyo_corpus.errors import KonkyoError
from konkyo_corpus.tables import open_table
from konkyo_corpus.text import normalise
from konkyo_pipeline.knowledge.pool import Pool
from konkyo_pipeline.pairing.screens import Screens

_COLUMNS = ("statement", "statements", "hypothesis", "text", "文", "仮説", "仮説文")
_CONSIDERED_FOR_EACH = 20


def read_statements(path: Path, encoding: str | None = None) -> list[str]:
    """The statements in a file: one on each line, or a table's `statement` column."""
    with open_table(path, _COLUMNS, encoding) as table:
        column = table.find(*_COLUMNS)
        texts = []
        for row in table.rows:
            if column is None and any(table.text(row, other) for other in range(1, len(row[1]))):
                raise table.fault(
                    row[0], "there are several columns. Head the right one `statement`."
                )
            texts.append(table.text(row, column or 0))
    if not any(map(normalise, texts)):
        raise KonkyoError(f"{path} holds no statement. Write one on each line.")
    return list(filter(normalise, texts))


def pick_statements(pool: Pool, most: int, screens: Screens) -> list[str]:
    """The plainest wording of each thing that is said often, the most often said first.

    A thing ranks by how often it is said in just those words, times how often those words occur
    together in any sentence. So a small corpus, where few sentences repeat, has an order too.
    """
    rows_of: dict[frozenset[str], list[int]] = defaultdict(list)
    said: Counter[frozenset[str]] = Counter()
    rows_with: dict[str, set[int]] = defaultdict(set)
    for row, wording in enumerate(pool.wordings):
        for word in wording.words:
            rows_with[word].add(row)
        if wording.is_statement and row < pool.candidates:
            rows_of[wording.words].append(row)
            said[wording.words] += int(pool.counts[row])

    weights = {}
    for words, count in said.most_common(max(10_000, most * _CONSIDERED_FOR_EACH)):
        holders = set.intersection(*sorted((rows_with[word] for word in words), key=len))
        if (together := int(pool.counts[list(holders)].sum())) > 1:
            weights[words] = count * together

    picked: list[str] = []
    for words in sorted(weights, key=lambda words: -weights[words]):
        rows = sorted(rows_of[words], key=lambda row: pool.wordings[row].frills)
        texts = (pool.texts[row] for row in rows)
        if text := next((text for text in texts if not screens.match(text)), None):
            picked.append(text)
            if len(picked) == most:
                break
    return picked
