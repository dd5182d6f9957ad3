"""CSV, TSV and plain lines. The csv module says where a row ends."""

import csv
import re
from collections.abc import Iterator, Set
from itertools import chain, dropwhile, islice
from pathlib import Path
from statistics import mode

from konkyo_corpus.errors import KonkyoError
from konkyo_corpus.tables.table import HEADER_SEARCH_ROWS, Row, Table, header_rank

Line = tuple[int, str]

MAX_CELL_LENGTH = 10_000_000

_SEPARATORS = ("\t", ",", ";")
_ONE_COLUMN = "\x1f"  # ASCII's unit separator, which no text holds.
_QUOTED = re.compile(r' *"((?:[^"]|"")*+)" *')

csv.field_size_limit(max(csv.field_size_limit(), MAX_CELL_LENGTH))


def read_delimited(
    path: Path,
    lines: Iterator[Line],
    names: Set[str],
    unquoted: re.Pattern[str] | None,
    is_csv: bool,
) -> Table:
    head = list(islice(lines, HEADER_SEARCH_ROWS))
    lines = chain(head, lines)
    if header := _find_header(path, head, names):
        last_line, separator, columns = header
        body = dropwhile(lambda line: line[0] <= last_line, lines)
        separator = separator if len(columns) > 1 else _ONE_COLUMN
        return Table(path, "delimited", columns, _rows(path, body, separator, columns))

    filled = [line for _, line in head if line.strip()]
    if unquoted and filled and unquoted.match(filled[0]):
        rows = ((number, line.split("\t")) for number, line in lines if line.strip())
        return Table(path, "delimited", [], rows)
    for separator in _SEPARATORS if is_csv else "\t":
        widths = [len(cells) for _, cells in _preview(path, head, separator)]
        # From the end, so that a tie goes to the rows and not to a title.
        if widths and (width := mode(reversed(widths))) > 1:
            return Table(path, "delimited", [], _rows(path, lines, separator, [""] * width))
    if is_csv:
        return Table(path, "text", [], _rows(path, lines, _ONE_COLUMN, [""]))
    return Table(path, "text", [], ((number, [line]) for number, line in lines if line.strip()))


def _preview(path: Path, head: list[Line], separator: str) -> list[Row]:
    """The first rows, each with its last line. Lenient, as the separator may be the wrong one."""
    lines = (line + "\n" for _, line in head)
    reader = csv.reader(lines, delimiter=separator, skipinitialspace=True)
    try:
        return [(head[reader.line_num - 1][0], row) for row in reader if "".join(row).strip()]
    except csv.Error:
        raise KonkyoError(
            "{path}, line {line}: a cell has over {limit:,} characters. Save the file with a row a"
            " line.",
            path=path,
            line=head[reader.line_num - 1][0],
            limit=MAX_CELL_LENGTH,
        ) from None


def _find_header(
    path: Path, head: list[Line], names: Set[str]
) -> tuple[int, str, list[str]] | None:
    best, best_rank = None, 0
    for separator in _SEPARATORS:
        above: list[list[str]] = []
        for number, cells in _preview(path, head, separator):
            if (rank := header_rank(cells, above, names)) > best_rank:
                best, best_rank = (number, separator, [cell.strip() for cell in cells]), rank
            above.append(cells)
    return best


def _rows(path: Path, lines: Iterator[Line], separator: str, columns: list[str]) -> Iterator[Row]:
    width, last_name = len(columns), columns[-1]
    quoted = _QuotedRows(path, lines, separator, width)
    for number, line in lines:
        # Without a quote the csv module would give the same, at a fifth of the speed.
        cells = quoted.read(number, line) if '"' in line else line.split(separator)
        if len(cells) > width and "".join(cells[width:]).strip():
            raise KonkyoError(
                "{path}, line {line} has {found} cells, where {width} were expected. Put quotes "
                "round a cell that holds the separator.",
                path=path,
                line=number,
                found=len(cells),
                width=width,
            )
        # Files joined by `cat` repeat the header.
        if cells[-1] == last_name and [cell.strip('\ufeff" ') for cell in cells] == columns:
            continue
        if cells[0].strip() or any(map(str.strip, cells)):
            yield number, cells


def _unquoted(cell: str) -> str:
    return quoted[1].replace('""', '"') if (quoted := _QUOTED.fullmatch(cell)) else cell


class _QuotedRows:
    """Gives the csv module a line with a quote, and as many more lines as it asks for."""

    def __init__(self, path: Path, lines: Iterator[Line], separator: str, width: int) -> None:
        self._path, self._lines, self._separator, self._width = path, lines, separator, width
        self._first: list[str] = []
        self._more: list[str] = []
        self._reader = csv.reader(self, delimiter=separator, skipinitialspace=True, strict=True)

    def __iter__(self) -> "_QuotedRows":
        return self

    def __next__(self) -> str:
        if self._first:
            return self._first.pop()
        self._more.append("")  # Asking counts, even at the end of the file.
        self._more[-1] = line = next(self._lines)[1]
        return line + "\n"

    def read(self, number: int, line: str) -> list[str]:
        self._first, self._more = [line + "\n"], []
        try:
            cells = next(self._reader)
        except csv.Error:
            # A database dump quotes nothing, as in `"絶景"の宿`. The row's end is not in doubt.
            cells = list(map(_unquoted, line.split(self._separator)))
            if self._more or len(cells) < self._width or any(cells[self._width :]):
                raise self._fault(number) from None
        if self._more and (self._separator == "\t" or len(cells) != self._width):
            widths = {text.count(self._separator) + 1 for text in (line, *self._more) if text}
            # Two stray quotes look the same, and would make one row of several.
            if widths == {self._width}:
                raise self._fault(number)
        return cells

    def _fault(self, number: int) -> KonkyoError:
        return KonkyoError(
            "{path}, line {line}: a quote leaves in doubt where the row ends. Put quotes round the"
            " whole cell, and write each quote inside it twice.",
            path=self._path,
            line=number,
        )
