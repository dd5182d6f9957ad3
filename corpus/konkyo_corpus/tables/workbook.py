"""Excel workbooks."""

import re
import zipfile
import zlib
from collections import Counter
from collections.abc import Iterator, Set
from itertools import chain
from pathlib import Path
from typing import IO

from konkyo_corpus.errors import KonkyoError
from konkyo_corpus.tables.table import HEADER_SEARCH_ROWS, Row, Table, as_text, header_rank

MAX_WORKBOOK_BYTES = 500_000_000
"""Unzipped, counting a shared string once for each cell. A workbook is held in memory whole."""
MAX_SHEET_CELLS = 50_000_000
"""From A1 to the last cell used, the empty ones included."""

_STRING_START = re.compile(rb"<(?:\w+:)?si[\s/>]")
_STRING_USED = re.compile(rb"""t=["']s["'][^<]*<(?:\w+:)?v[^<>]*>\s*(\d{1,9})""")
_COLUMN = re.compile(rb""" r=["']([A-Z]{1,3})\d""")
_ROW = re.compile(rb"""row r=["'](\d{1,9})""")


def read_workbook(path: Path, stream: IO[bytes], names: Set[str]) -> Table:
    """Read the visible sheets that have the header; if none has, the only one with cells."""
    sheets = {name: _split_header(rows, names) for name, rows in _sheets(path, stream) if rows}
    chosen = {name: sheet for name, sheet in sheets.items() if sheet[0]} or sheets
    headers = {tuple(columns) for columns, _ in chosen.values()}
    if len(chosen) > 1 and (len(headers) > 1 or not any(headers)):
        raise KonkyoError(
            "{path} has several sheets that could be meant: {sheets}. Save the right one as a file"
            " of its own.",
            path=path,
            sheets=", ".join(chosen),
        )
    rows = chain.from_iterable(rows for _, rows in chosen.values())
    return Table(path, "workbook", list(next(iter(headers), ())), rows)


def _sheets(path: Path, stream: IO[bytes]) -> Iterator[tuple[str, list[Row]]]:
    from python_calamine import CalamineError, CalamineWorkbook, SheetVisibleEnum

    try:
        _check_size(path, zipfile.ZipFile(stream))
        stream.seek(0)
        workbook = CalamineWorkbook.from_filelike(stream)
        for sheet in workbook.sheets_metadata:
            if sheet.visible == SheetVisibleEnum.Visible:
                cells = workbook.get_sheet_by_name(sheet.name, load_merged_cells=False)
                rows = enumerate(cells.to_python(skip_empty_area=False), 1)
                yield sheet.name, [row for row in rows if "".join(map(as_text, row[1])).strip()]
    except (CalamineError, zipfile.BadZipFile, zlib.error) as error:
        raise KonkyoError(
            "{path} is a damaged or locked zip file or workbook ({cause}). Unzip it or save it "
            "again.",
            path=path,
            cause=error,
        ) from None


def _check_size(path: Path, archive: zipfile.ZipFile) -> None:
    def check(size: int) -> int:
        if size > MAX_WORKBOOK_BYTES:
            raise KonkyoError(
                "{path} expands to over {limit:,} bytes, the limit for a workbook. Save it as CSV,"
                " which has no limit.",
                path=path,
                limit=MAX_WORKBOOK_BYTES,
            )
        return size

    def parts(kind: str) -> Iterator[bytes]:
        return (archive.read(name) for name in archive.namelist() if kind in name.lower())

    size = check(sum(part.file_size for part in archive.infolist()))
    starts: list[int] = []
    for strings in parts("sharedstrings.xml"):
        starts = [*(start.start() for start in _STRING_START.finditer(strings)), len(strings)]
    for sheet in parts("worksheets/"):
        uses = Counter(int(use[1]) for use in _STRING_USED.finditer(sheet))
        known = (index for index in uses if index + 1 < len(starts))
        size = check(size + sum((starts[n + 1] - starts[n]) * (uses[n] - 1) for n in known))
        width = max(map(_column_number, set(_COLUMN.findall(sheet))), default=0)
        height = max(map(int, _ROW.findall(sheet)), default=0)
        if width * height > MAX_SHEET_CELLS:
            raise KonkyoError(
                "{path} has a sheet that reaches to row {height:,} and column {width:,}, over "
                "{limit:,} cells. Save it as CSV, or delete the stray rows and columns.",
                path=path,
                height=height,
                width=width,
                limit=MAX_SHEET_CELLS,
            )


def _column_number(letters: bytes) -> int:
    return sum(26**place * (letter - 64) for place, letter in enumerate(reversed(letters)))


def _split_header(rows: list[Row], names: Set[str]) -> tuple[list[str], list[Row]]:
    head = [cells for _, cells in rows[:HEADER_SEARCH_ROWS]]
    ranks = [header_rank(cells, head[:index], names) for index, cells in enumerate(head)]
    if not any(ranks):
        return [], rows
    index = ranks.index(max(ranks))
    return [as_text(cell).strip() for cell in head[index]], rows[index + 1 :]
