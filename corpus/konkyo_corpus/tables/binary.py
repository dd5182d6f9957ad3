"""Excel workbooks and Parquet."""

import zipfile
from collections.abc import Iterator, Set
from itertools import chain
from pathlib import Path
from typing import IO

from konkyo_corpus.errors import KonkyoError
from konkyo_corpus.tables.table import HEADER_SEARCH_ROWS, Row, Table, as_text, header_rank

MAX_WORKBOOK_BYTES = 1_000_000_000
"""Unzipped. A workbook is held in memory whole."""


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
        if sum(part.file_size for part in zipfile.ZipFile(stream).infolist()) > MAX_WORKBOOK_BYTES:
            raise KonkyoError(
                f"{path} unzips to over {MAX_WORKBOOK_BYTES:,} bytes. "
                "Save it as CSV, which has no limit."
            )
        stream.seek(0)
        workbook = CalamineWorkbook.from_filelike(stream)
        for sheet in workbook.sheets_metadata:
            if sheet.visible == SheetVisibleEnum.Visible:
                grid = workbook.get_sheet_by_name(sheet.name).to_python(skip_empty_area=False)
                rows = enumerate(grid, 1)
                yield sheet.name, [row for row in rows if "".join(map(as_text, row[1])).strip()]
    except (CalamineError, zipfile.BadZipFile) as error:
        raise KonkyoError(
            f"{path} is a zip file but no readable workbook ({error}). Unzip it or save it again."
        ) from None


def _split_header(rows: list[Row], names: Set[str]) -> tuple[list[str], list[Row]]:
    head = [cells for _, cells in rows[:HEADER_SEARCH_ROWS]]
    ranks = [header_rank(cells, head[:index], names) for index, cells in enumerate(head)]
    if not any(ranks):
        return [], rows
    index = ranks.index(max(ranks))
    return [as_text(cell).strip() for cell in head[index]], rows[index + 1 :]


def read_parquet(path: Path, stream: IO[bytes]) -> Table:
    from pyarrow import ArrowException, parquet

    def damaged(error: Exception) -> KonkyoError:
        return KonkyoError(f"{path} is a damaged Parquet file ({error}). Copy it again.")

    def cells() -> Iterator[list[object]]:
        try:
            for batch in file.iter_batches(batch_size=10_000):
                columns = (column.to_pylist() for column in batch.columns)
                yield from map(list, zip(*columns, strict=True))
        except ArrowException as error:
            raise damaged(error) from None

    try:
        file = parquet.ParquetFile(stream)
    except ArrowException as error:
        raise damaged(error) from None
    return Table(path, "parquet", file.schema_arrow.names, enumerate(cells(), 1))
