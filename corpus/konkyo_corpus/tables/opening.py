"""Finds the files that a user means, and tells their formats apart by content."""

import logging
import os
import re
import shutil
import tempfile
import zipfile
import zlib
from collections.abc import Collection, Iterable, Iterator
from contextlib import ExitStack, contextmanager
from dataclasses import replace
from itertools import chain, dropwhile, islice
from pathlib import Path
from typing import IO

from konkyo_corpus.errors import KonkyoError
from konkyo_corpus.tables.delimited import read_delimited
from konkyo_corpus.tables.json_rows import read_json
from konkyo_corpus.tables.parquet import read_parquet
from konkyo_corpus.tables.source import (
    STANDARD_INPUT,
    check_expansion,
    numbered_lines,
    open_bytes,
    peek,
)
from konkyo_corpus.tables.table import Table
from konkyo_corpus.tables.workbook import read_workbook
from konkyo_corpus.text import fold_name

logger = logging.getLogger(__name__)

_UNREAD_SUFFIXES = {".xls", ".xlsb", ".ods", ".zip", ".7z", ".tar", ".tgz", ".bz2", ".xz", ".zst"}
_JSON_SUFFIXES = {".json", ".jsonl", ".ndjson"}
_SUFFIXES = {".csv", ".tsv", ".txt", ".xlsx", ".xlsm", ".parquet", *_JSON_SUFFIXES}
_JSON_START = re.compile(r'\s*(\{\s*"|\[\s*[{"\]])')
_MARKUP_START = re.compile(
    r"\s*(<(!doctype|html|head|meta|body|table|\?xml)\b|MIME-Version:)", re.I
)
_ZIP = b"PK\x03\x04"
_WORKBOOK_PARTS = {"[Content_Types].xml", "xl/workbook.xml", "mimetype"}


def input_files(paths: Iterable[Path], skip: Collection[Path] = ()) -> list[Path]:
    """Replace each folder by the tables in and below it, in name order.

    Hidden files are left out, and so are the subfolders whose resolved paths are in `skip`.
    """
    files = []
    for path in paths:
        if path.is_dir():
            found = []
            for file in _files_below(path, skip):
                if _suffix(file) in _SUFFIXES or _is_zipped_table(file):
                    found.append(file)
                elif _suffix(file) in _UNREAD_SUFFIXES:
                    logger.warning("%s is not read. Unpack it, or save it as xlsx or CSV.", file)
            if not found:
                raise KonkyoError(
                    "{path} holds no {kinds} file.", path=path, kinds=", ".join(sorted(_SUFFIXES))
                )
            files += found
        elif path == STANDARD_INPUT or path.exists():
            files.append(path)
        else:
            raise KonkyoError("{path} does not exist. Check the path.", path=path)
    return files


def _files_below(folder: Path, skip: Collection[Path]) -> Iterator[Path]:
    for path in sorted(folder.iterdir()):
        if path.name.startswith((".", "~$")) or path.resolve() in skip:
            continue
        if path.is_file():
            yield path
        elif path.is_dir() and not path.is_symlink():
            yield from _files_below(path, skip)


def _suffix(path: Path) -> str:
    return Path(path.name.lower().removesuffix(".gz")).suffix


def _is_zipped_table(path: Path) -> bool:
    if _suffix(path) != ".zip" or not zipfile.is_zipfile(path):
        return False
    with zipfile.ZipFile(path) as archive:
        return len(_tables_in(archive)) == 1


def _tables_in(archive: zipfile.ZipFile) -> list[zipfile.ZipInfo]:
    paths = ((part, Path(part.filename)) for part in archive.infolist())
    return [
        part for part, path in paths if path.suffix.lower() in _SUFFIXES and path.name[0] != "."
    ]


@contextmanager
def unpacked(paths: Iterable[Path]) -> Iterator[list[Path]]:
    """`input_files`, with each zip archive of several files taken for a folder."""
    with tempfile.TemporaryDirectory(prefix="konkyo-") as scratch:
        places = (
            _as_folder(path, Path(scratch, str(n), path.name)) for n, path in enumerate(paths)
        )
        yield input_files(places)


def _as_folder(path: Path, folder: Path) -> Path:
    if path.suffix.lower() != ".zip" or not zipfile.is_zipfile(path):
        return path
    with _archive(path, path) as archive:
        if len(members := archive.infolist()) == 1:
            return path
        check_expansion(path, path.stat().st_size, sum(one.file_size for one in members))
        archive.extractall(folder)
    return folder


@contextmanager
def _archive(path: Path, source: Path | IO[bytes]) -> Iterator[zipfile.ZipFile]:
    try:
        with zipfile.ZipFile(source) as archive:
            yield archive
    except (zipfile.BadZipFile, zlib.error, RuntimeError) as error:
        raise KonkyoError(
            "{path} is a damaged or locked zip file or workbook ({cause}). Unzip it or save it "
            "again.",
            path=path,
            cause=error,
        ) from None


def _unzip(path: Path, stream: IO[bytes], stack: ExitStack) -> tuple[IO[bytes], str]:
    """The table in a zip archive and its suffix. A workbook is a zip file too, and stays one."""
    with _archive(path, stream) as archive:
        if not _WORKBOOK_PARTS.isdisjoint(archive.namelist()):
            stream.seek(0)
            return stream, _suffix(path)
        if len(tables := _tables_in(archive)) != 1:
            raise KonkyoError(
                "{path} is a zip archive of {count} tables, not one. Unzip it, and use the files "
                "in it.",
                path=path,
                count=len(tables),
            )
        check_expansion(path, os.fstat(stream.fileno()).st_size, tables[0].file_size)
        unzipped = stack.enter_context(tempfile.TemporaryFile())  # noqa: SIM115
        with archive.open(tables[0]) as table:
            shutil.copyfileobj(table, unzipped)
    unzipped.seek(0)
    return unzipped, _suffix(Path(tables[0].filename))


@contextmanager
def open_table(
    path: Path,
    names: Iterable[str],
    encoding: str | None = None,
    unquoted: re.Pattern[str] | None = None,
    nested: Iterable[str] = (),
) -> Iterator[Table]:
    """Open a file as a table, to stream its rows.

    The header is the row near the top that holds the most of `names`. A file with no header
    whose first line matches `unquoted` is split at tabs, and its quotes are plain characters.
    With `nested`, JSON is flattened into dotted columns, with a row for each object that holds
    one of those fields. Without it, a cell may be a list or a dict.
    """
    folded = set(map(fold_name, names))

    def read(stream: IO[bytes], suffix: str) -> Table:
        magic = peek(stream, 4)
        if magic == _ZIP:
            return read_workbook(path, stream, folded)
        if magic == b"PAR1":
            return read_parquet(path, stream)
        if magic == b"\xd0\xcf\x11\xe0":
            raise KonkyoError(
                "{path} is an old or locked Excel file. Save it as plain xlsx.", path=path
            )
        body = dropwhile(lambda line: not line[1].strip(), numbered_lines(stream, path, encoding))
        head = list(islice(body, 3))
        lines, start = chain(head, body), "".join(line[:100] for _, line in head)
        if _MARKUP_START.match(start):
            raise KonkyoError(
                "{path} is a web page (HTML or XML), whatever its name says. Open it in Excel, and"
                " save it as xlsx or CSV.",
                path=path,
            )
        if head and (suffix in _JSON_SUFFIXES or _JSON_START.match(start)):
            return read_json(path, lines, folded, set(map(fold_name, nested)))
        is_csv = ".csv" in (suffix, *map(str.lower, path.suffixes))
        return read_delimited(path, lines, folded, unquoted, is_csv)

    with ExitStack() as stack:
        stream = stack.enter_context(open_bytes(path))
        is_zip = peek(stream, 4) == _ZIP
        table = read(*_unzip(path, stream, stack)) if is_zip else read(stream, _suffix(path))
        # Through the descriptor, as a gzip stream would tell its place in the unzipped data.
        yield replace(table, bytes_read=lambda: os.lseek(stream.fileno(), 0, os.SEEK_CUR))
