"""Where statements come from: the user, or the candidates' most frequent simple sentences."""

import re
from collections import Counter, defaultdict
from collections.abc import Iterable
from pathlib import Path

from konkyo_corpus.errors import KonkyoError
from konkyo_corpus.japanese.marks import without_stop
from konkyo_corpus.tables import open_table
from konkyo_corpus.text import normalise
from konkyo_pipeline.knowledge.pool import Pool
from konkyo_pipeline.knowledge.settings import MAX_STATEMENTS
from konkyo_pipeline.pairing.screens import Screens

_COLUMNS = ("statement", "statements", "hypothesis", "text", "文", "仮説", "仮説文")
_LONGEST_STATEMENT = 100
_JAPANESE = re.compile("[ぁ-ゖァ-ヺ一-鿿]")
_CONSIDERED_FOR_EACH = 20


def read_statements(path: Path, encoding: str | None = None) -> list[str]:
    """The statements in a file: one on each line, or a table's `statement` or only column."""
    texts = []
    with open_table(path, _COLUMNS, encoding) as table:
        named = table.find(*_COLUMNS)
        used: set[int] = set()
        for row in table.rows:
            for column in range(len(row[1])) if named is None else [named]:
                if text := normalise(table.text(row, column)):
                    used.add(column)
                    texts.append((row[0], text))
            if len(used) > 1:
                raise table.fault(
                    row[0], "there are several columns. Head the right one `statement`."
                )
    if not texts:
        raise KonkyoError(f"{path} holds no statement. Write one on each line.")
    return [_checked(text, f"{path}, line {line}: ") for line, text in texts]


def own_statements(given: Iterable[str]) -> list[str]:
    """The user's statements, checked and in normal form. A lone string is one statement."""
    texts = distinct(map(normalise, [given] if isinstance(given, str) else given))
    if len(texts) > MAX_STATEMENTS:
        raise KonkyoError(
            f"There are {len(texts):,} statements, and the limit is {MAX_STATEMENTS:,}. Give fewer."
        )
    return list(map(_checked, texts))


def _checked(text: str, place: str = "") -> str:
    if len(text) > _LONGEST_STATEMENT or not _JAPANESE.search(text):
        raise KonkyoError(
            f"{place}{text[:40]!r} cannot be a statement. "
            f"Write each as one Japanese sentence of 1 to {_LONGEST_STATEMENT} characters."
        )
    return text


def distinct(texts: Iterable[str]) -> list[str]:
    """Of texts that differ only in a closing 。, the first."""
    first: dict[str, str] = {}
    for text in texts:
        first.setdefault(without_stop(text), text)
    return list(first.values())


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
