"""The one shape that every format is read into, and how its header is told from a title."""

import json
import math
from collections.abc import Callable, Iterator, Mapping, Sequence, Set
from dataclasses import dataclass, field
from pathlib import Path
from typing import Any

from konkyo_corpus.errors import KonkyoError, Message
from konkyo_corpus.text import fold_name

Row = tuple[int, list[Any]]
"""A line number (a row number, where a format has no lines) and the cells."""

HEADER_SEARCH_ROWS = 50
_LONGEST_NAME = 100


@dataclass(frozen=True)
class Table:
    """An open table. Empty rows are left out, and a row may end before the last column."""

    path: Path
    format: str
    """`delimited`, `text` (a cell a line), `json`, `workbook` or `parquet`."""
    columns: list[str]
    """Empty if no header was recognised. In JSON it grows as later rows bring new keys."""
    rows: Iterator[Row]
    bytes_read: Callable[[], int] = int
    """How far into the file the reading has come, for a progress bar."""
    metadata: Mapping[str, str] = field(default_factory=dict)
    """What a Parquet file says of itself, such as the names of its labels."""

    def find(self, *names: str) -> int | None:
        """The column with the first of `names` that is there, in any case or width."""
        folded = [fold_name(column) for column in self.columns]
        for name in map(fold_name, names):
            if folded.count(name) > 1:
                raise KonkyoError(
                    "{path} has two columns named {name!r}. Rename one.", path=self.path, name=name
                )
            if name in folded:
                return folded.index(name)
        return None

    def text(self, row: Row, column: int | None) -> str:
        """A cell as a person would have typed it; empty if the row has no such cell."""
        cells = row[1]
        return as_text(cells[column]).strip() if column is not None and column < len(cells) else ""

    def fault(
        self, line: int, problem: str | Message | KonkyoError, /, **values: Any
    ) -> KonkyoError:
        """A fault in a row. A string is a `Message`'s template if it comes with `values`."""
        said = Message(problem, **values) if isinstance(problem, str) else problem
        return KonkyoError(
            "{path}, line {line}: {problem}", path=self.path, line=line, problem=said
        )


def as_text(value: Any) -> str:
    if isinstance(value, str):
        return value
    if isinstance(value, list | dict):
        return json.dumps(value, ensure_ascii=False, default=str)
    if isinstance(value, float) and (value.is_integer() or math.isnan(value)):
        return "" if math.isnan(value) else str(int(value))
    return "" if value is None else str(value)


def header_rank(cells: Sequence[Any], above: Sequence[Sequence[Any]], names: Set[str]) -> int:
    """How much a row looks like the header, given the rows above it; 0 if it cannot be.

    A title may be one of `names` too, so a row with more of them, or more cells, ranks higher.
    """
    filled = _filled(cells)
    known = {fold_name(cell) for cell in filled if len(cell) <= _LONGEST_NAME} & names
    if not known:
        return 0
    for row in map(_filled, above):
        if len(row) >= len(filled) and any("。" in cell for cell in row):
            return 0  # That row is data, which must not be passed over as a title.
    return 2 * len(known) + (len(filled) > 1)


def _filled(cells: Sequence[Any]) -> list[str]:
    return [text for cell in cells if (text := as_text(cell).strip())]
