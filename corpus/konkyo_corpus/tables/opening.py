"""Finds the files that a user means, and tells their formats apart by content."""

import logging
import os
import re
from collections.abc import Collection, Iterable, Iterator, Set
from contextlib import contextmanager
from dataclasses import replace
from itertools import chain, dropwhile, islice
from pathlib import Path
from typing import IO

from konkyo_corpus.errors import KonkyoError
from konkyo_corpus.tables.binary import read_parquet, read_workbook
from konkyo_corpus.tables.delimited import read_delimited
from konkyo_corpus.tables.json_rows import read_json
from konkyo_corpus.tables.source import STANDARD_INPUT, numbered_lines, open_bytes, peek
from konkyo_corpus.tables.table import Table
from konkyo_corpus.text import fold_name

logger = logging.getLogger(__name__)

_UNREAD_SUFFIXES = {".xls", ".xlsb", ".ods", ".zip", ".7z", ".tar", ".tgz", ".bz2", ".xz", ".zst"}
_JSON_SUFFIXES = {".json", ".jsonl", ".ndjson"}
_SUFFIXES = {".csv", ".tsv", ".txt", ".xlsx", ".xlsm", ".parquet", *_JSON_SUFFIXES}
_JSON_START = re.compile(r'\s*(\{\s*"|\[\s*[{"\]])')


def input_files(paths: Iterable[Path], skip: Collection[Path] = ()) -> list[Path]:
    """Replace each folder by the tables in and below it, in name order.

    Hidden files are left out, and so are the subfolders whose resolved paths are in `skip`.
    """
    files = []
    for path in paths:
        if path.is_dir():
            found = []
            for file in _files_below(path, skip):
                if _suffix(file) in _SUFFIXES:
                    found.append(file)
                elif _suffix(file) in _UNREAD_SUFFIXES:
                    logger.warning("%s is not read. Unpack it, or save it as xlsx or CSV.", file)
            if not found:
                raise KonkyoError(f"{path} holds no {', '.join(sorted(_SUFFIXES))} file.")
            files += found
        elif path == STANDARD_INPUT or path.exists():
            files.append(path)
        else:
            raise KonkyoError(f"{path} does not exist. Check the path.")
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


@contextmanager
def open_table(
    path: Path,
    names: Iterable[str],
    encoding: str | None = None,
    unquoted: re.Pattern[str] | None = None,
) -> Iterator[Table]:
    """Open a file as a table, to stream its rows.

    The header is the row near the top that holds the most of `names`. A file with no header
    whose first line matches `unquoted` is split at tabs, and its quotes are plain characters.
    """
    with open_bytes(path) as stream:
        table = _read(path, stream, set(map(fold_name, names)), encoding, unquoted)
        # Through the descriptor, as a gzip stream would tell its place in the unzipped data.
        yield replace(table, bytes_read=lambda: os.lseek(stream.fileno(), 0, os.SEEK_CUR))


def _read(
    path: Path,
    stream: IO[bytes],
    names: Set[str],
    encoding: str | None,
    unquoted: re.Pattern[str] | None,
) -> Table:
    magic = peek(stream, 4)
    if magic == b"PK\x03\x04":
        return read_workbook(path, stream, names)
    if magic == b"PAR1":
        return read_parquet(path, stream)
    if magic == b"\xd0\xcf\x11\xe0":
        raise KonkyoError(f"{path} is an old or locked Excel file. Save it as plain xlsx.")
    lines = dropwhile(lambda line: not line[1].strip(), numbered_lines(stream, path, encoding))
    head = list(islice(lines, 3))
    start = "".join(line[:100] for _, line in head)
    if head and (_suffix(path) in _JSON_SUFFIXES or _JSON_START.match(start)):
        return read_json(path, chain(head, lines), names)
    return read_delimited(path, chain(head, lines), names, unquoted)
