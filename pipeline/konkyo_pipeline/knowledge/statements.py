"""The user's own statements."""

import re
from collections.abc import Container, Iterable
from pathlib import Path

from konkyo_corpus.errors import KonkyoError
from konkyo_corpus.japanese.marks import without_stop
from konkyo_corpus.tables import open_table
from konkyo_corpus.text import normalise
from konkyo_pipeline.filters.stages import privacy_reasons
from konkyo_pipeline.knowledge.settings import MAX_STATEMENTS

_COLUMNS = ("statement", "statements", "hypothesis", "text", "文", "仮説", "仮説文")
_LONGEST_STATEMENT = 100
_JAPANESE = re.compile("[ぁ-ゖァ-ヺ一-鿿]")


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


def own_statements(given: Iterable[str], withheld: Container[str] = ()) -> list[str]:
    """The user's statements, checked and in normal form. A lone string is one statement."""
    texts = _distinct(map(normalise, [given] if isinstance(given, str) else given))
    if len(texts) > MAX_STATEMENTS:
        raise KonkyoError(
            f"There are {len(texts):,} statements, and the limit is {MAX_STATEMENTS:,}. Give fewer."
        )
    for number, reason in enumerate(privacy_reasons(texts, withheld), 1):
        if reason:
            raise KonkyoError(f"Statement {number} {reason}. Reword it, or leave it out.")
    return list(map(_checked, texts))


def _checked(text: str, place: str = "") -> str:
    if len(text) > _LONGEST_STATEMENT or not _JAPANESE.search(text):
        raise KonkyoError(
            f"{place}{text[:40]!r} cannot be a statement. "
            f"Write each as one Japanese sentence of 1 to {_LONGEST_STATEMENT} characters."
        )
    return text


def _distinct(texts: Iterable[str]) -> list[str]:
    """Of texts that differ only in a closing 。, the first."""
    first: dict[str, str] = {}
    for text in texts:
        first.setdefault(without_stop(text), text)
    return list(first.values())
