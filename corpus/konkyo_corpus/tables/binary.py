"""Excel workbooks and Parquet."""

import re
import zipfile
import zlib
from collections.abc import Iterator, Set
from contextlib import suppress
from itertools import chain
from pathlib import Path
from typing import IO, Any

from konkyo_corpus.errors import KonkyoError
from konkyo_corpus.tables.table import HEADER_SEARCH_ROWS, Row, Table, as_text, header_rank

MAX_WORKBOOK_BYTES = 500_000_000
"""Unzipped. A workbook is held in memory whole."""
MAX_SHEET_CELLS = 50_000_000
"""From A1 to the last cell used, the empty ones included."""

_LAST_CELL = re.compile(rb'<(?:\w+:)?dimension ref="(?:\w+:)?([A-Z]{1,3})(\d{1,9})"')


def read_workbook(path: Path, stream: IO[bytes], names: Set[str]) -> Table:
    """Read the visible sheets that have the header; if none has, the only one with cells."""
    sheets = {name: _split_header(rows, names) for name, rows in _sheets(path, stream) if rows}
    chosen = {name: sheet for name, sheet in sheets.items() if sheet[0]} or sheets
    headers = {tuple(columns) for columns, _ in chosen.values()}
    if len(chosen) > 1 and (len(headers) > 1 or not any(headers)):
        raise KonkyoError(
            f"{path} has several sheets that could be meant: {', '.join(chosen)}. "
            "Save the right one as a file of its own."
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
            f"{path} is a zip file but no readable workbook ({error}). Unzip it or save it again."
        ) from None


def _check_size(path: Path, archive: zipfile.ZipFile) -> None:
    advice = "Save it as CSV, which has no limit."
    if sum(part.file_size for part in archive.infolist()) > MAX_WORKBOOK_BYTES:
        raise KonkyoError(f"{path} unzips to over {MAX_WORKBOOK_BYTES:,} bytes. {advice}")
    for name in archive.namelist():
        if name.startswith("xl/worksheets/"):
            with archive.open(name) as sheet:
                last = _LAST_CELL.search(sheet.read(4096))
            if last and _column_number(last[1]) * int(last[2]) > MAX_SHEET_CELLS:
                raise KonkyoError(
                    f"{path} has a sheet that reaches to {(last[1] + last[2]).decode()}, over "
                    f"{MAX_SHEET_CELLS:,} cells. Delete the stray rows and columns. Or: {advice}"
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


def read_parquet(path: Path, stream: IO[bytes]) -> Table:
    from pyarrow import ArrowException, parquet, string, types

    def damaged(error: Exception) -> KonkyoError:
        return KonkyoError(f"{path} is a damaged Parquet file ({error}). Copy it again.")

    def values(column: Any) -> Any:
        # Hive and Impala write text as bytes, and Python has no type for nanoseconds.
        kind = column.type
        if types.is_temporal(kind) or types.is_binary(kind) or types.is_large_binary(kind):
            with suppress(ArrowException):
                column = column.cast(string())
        return column.to_pylist()

    def cells() -> Iterator[list[object]]:
        try:
            for batch in file.iter_batches(batch_size=10_000):
                columns = map(values, batch.columns)
                yield from map(list, zip(*columns, strict=True))
        except (ArrowException, OSError) as error:
            raise damaged(error) from None

    try:
        file = parquet.ParquetFile(stream)
    except (ArrowException, OSError) as error:
        raise damaged(error) from None
    return Table(path, "parquet", file.schema_arrow.names, enumerate(cells(), 1))
