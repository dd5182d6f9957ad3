"""CSV, TSV and plain lines.

The csv module cannot serve here. Excel quotes cells and database dumps do not, so a quote opens
a cell only if the cell closes properly; otherwise it is a character like any other.
"""

import re
from collections import deque
from collections.abc import Iterable, Iterator, Set
from itertools import chain, dropwhile, islice
from pathlib import Path
from statistics import mode

from konkyo_corpus.errors import KonkyoError
from konkyo_corpus.tables.table import HEADER_SEARCH_ROWS, Row, Table, header_rank

Line = tuple[int, str]

_SEPARATORS = ("\t", ",", ";")
_ONE_COLUMN = "\n"  # As a separator it never occurs within a line.
_MOST_LINES_IN_A_CELL = 10_000
_OPENING = re.compile(r' *"')
_INSIDE = re.compile(r'(?:[^"]+|"")*+')
_THOUSANDS = re.compile(r"\d{1,3},\d{3}(?![\d,])")
_CLOSING = re.compile(r'" *')


def read_delimited(
    path: Path, lines: Iterator[Line], names: Set[str], unquoted: re.Pattern[str] | None
) -> Table:
    head = list(islice(lines, HEADER_SEARCH_ROWS))
    if header := _find_header(head, names):
        number, separator, columns = header
        if len(columns) == 1:
            separator = _ONE_COLUMN
        body = split_rows(chain(head, lines), separator, len(columns))
        return Table(path, "delimited", columns, _below_header(path, body, number, columns))

    filled = [line for _, line in head if line.strip()]
    lines = chain(head, lines)
    if unquoted and filled and unquoted.match(filled[0]):
        rows = ((number, line.split("\t")) for number, line in lines if line.strip())
        return Table(path, "delimited", [], rows)
    is_csv = ".csv" in map(str.lower, path.suffixes)
    for separator in _SEPARATORS if is_csv else "\t":
        widths = [len(cells) for _, cells in split_rows(head, separator, 1)]
        # From the end, so that a tie goes to the rows and not to a title.
        if widths and (width := mode(reversed(widths))) > 1:
            body = split_rows(lines, separator, width)
            return Table(path, "delimited", [], _below_header(path, body, 0, [""] * width))
    if is_csv:
        return Table(path, "text", [], split_rows(lines, _ONE_COLUMN, 1))
    return Table(path, "text", [], ((number, [line]) for number, line in lines if line.strip()))


def _find_header(head: list[Line], names: Set[str]) -> tuple[int, str, list[str]] | None:
    best, best_rank = None, 0
    for separator in _SEPARATORS:
        above: list[list[str]] = []
        for number, cells in split_rows(head, separator, 1):
            if (rank := header_rank(cells, above, names)) > best_rank:
                best, best_rank = (number, separator, [cell.strip() for cell in cells]), rank
            above.append(cells)
    return best


def _below_header(
    path: Path, rows: Iterator[Row], header: int, columns: list[str]
) -> Iterator[Row]:
    width, last = len(columns), columns[-1]
    for row in dropwhile(lambda row: row[0] <= header, rows):
        number, cells = row
        if len(cells) > width and "".join(cells[width:]).strip():
            raise KonkyoError(
                f"{path}, line {number} has {len(cells)} cells, where {width} were expected. "
                "Put quotes round a cell that holds the separator."
            )
        # Files joined by `cat` repeat the header.
        if cells[-1] != last or not header or [cell.strip('\ufeff" ') for cell in cells] != columns:
            yield row


def split_rows(lines: Iterable[Line], separator: str, width: int) -> Iterator[Row]:
    """Split lines into rows of about `width` cells, leaving out the empty ones."""
    source = iter(lines)
    put_back: deque[Line] = deque()

    def take() -> Line | None:
        return put_back.popleft() if put_back else next(source, None)

    while first := put_back.popleft() if put_back else next(source, None):
        number, line = first
        if '"' in line:
            taken: list[Line] = []
            cells, used = _quoted_cells(line, separator, iter(take, None), taken)
            if used and _are_whole_rows(line, taken[:used], separator, width):
                cells, used = _quoted_cells(line, separator, iter(()), [])
            put_back.extendleft(reversed(taken[used:]))
        else:
            cells = line.split(separator)
        if cells[0].strip() or any(map(str.strip, cells)):
            yield number, cells


def _are_whole_rows(first: str, rest: list[Line], separator: str, width: int) -> bool:
    """Whether lines between two quotes are rows of their own, and the quotes stray ones."""
    rows = [line.split(separator) for line in (first, *(line for _, line in rest)) if line.strip()]
    if width == 1 or any(len(cells) != width for cells in rows):
        return False
    if separator == "\t":
        return True
    # Text has commas of its own, as in 1,000円, so the rows must also be alike outside the cell.
    outside = -1 if _OPENING.match(first) else 0
    shapes = {_shape(cells[outside]) for cells in rows}
    prices = any(_THOUSANDS.match(line) for _, line in rest)
    return len(shapes) == 1 and first.count('"') == 1 and not prices


def _shape(cell: str) -> tuple[bool, bool]:
    return cell.isascii(), any(map(str.isdigit, cell))


def _quoted_cells(
    line: str, separator: str, more: Iterator[Line], taken: list[Line]
) -> tuple[list[str], int]:
    """Split a line with quotes. Lines drawn from `more` go to `taken`; says how many it used."""
    cells, used, at = [], 0, 0
    while True:
        closed = None
        if opening := _OPENING.match(line, at):
            closed = _close_cell(line, opening.end(), separator, more, taken, used)
        if closed:
            cell, line, at, used = closed
        else:
            end = line.find(separator, at)
            cell, at = (line[at:], len(line)) if end < 0 else (line[at:end], end)
        cells.append(cell)
        if at == len(line):
            return cells, used
        at += 1


def _close_cell(
    line: str, at: int, separator: str, more: Iterator[Line], taken: list[Line], used: int
) -> tuple[str, str, int, int] | None:
    """Read on from an opening quote: the cell, and the line, offset and count where it ends."""
    parts: list[str] = []
    while len(parts) < _MOST_LINES_IN_A_CELL:
        inside = _INSIDE.match(line, at)
        assert inside
        parts.append(inside.group())
        if closing := _CLOSING.match(line, inside.end()):
            at = closing.end()
            proper = at == len(line) or line[at] == separator
            return ("\n".join(parts).replace('""', '"'), line, at, used) if proper else None
        if used == len(taken):
            taken.extend(islice(more, 1))
        if used == len(taken):
            break
        line, at, used = taken[used][1], 0, used + 1
    return None
