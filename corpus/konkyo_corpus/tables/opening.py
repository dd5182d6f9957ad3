"""Finds the files that a user means, and tells their formats apart by content."""

import re
from collections.abc import Iterable, Iterator
from contextlib import contextmanager
from itertools import chain, dropwhile, islice
from pathlib import Path

from konkyo_corpus.errors import KonkyoError
from konkyo_corpus.tables.binary import read_parquet, read_workbook
from konkyo_corpus.tables.delimited import read_delimited
from konkyo_corpus.tables.json_rows import read_json
from konkyo_corpus.tables.source import STANDARD_INPUT, numbered_lines, open_bytes, peek
from konkyo_corpus.tables.table import Table
from konkyo_corpus.text import fold_name

_JSON_SUFFIXES = {".json", ".jsonl", ".ndjson"}
_SUFFIXES = {".csv", ".tsv", ".txt", ".xlsx", ".parquet", *_JSON_SUFFIXES}
_JSON_START = re.compile(r'\s*(\{\s*"|\[\s*[{"\]])')


def input_files(paths: Iterable[Path]) -> list[Path]:
    """Replace each folder by the tables in and below it, in name order."""
    files = []
    for path in paths:
        if path.is_dir():
            found = sorted(file for file in path.rglob("*") if _is_table(file, path))
            if not found:
                raise KonkyoError(f"{path} holds no {', '.join(sorted(_SUFFIXES))} file.")
            files += found
        elif path == STANDARD_INPUT or path.exists():
            files.append(path)
        else:
            raise KonkyoError(f"{path} does not exist. Check the path.")
    return files


def _is_table(file: Path, folder: Path) -> bool:
    hidden = any(part.startswith((".", "~$")) for part in file.relative_to(folder).parts)
    return not hidden and _suffix(file) in _SUFFIXES and file.is_file()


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
    known = set(map(fold_name, names))
    with open_bytes(path) as stream:
        magic = peek(stream, 4)
        if magic == b"PK\x03\x04":
            yield read_workbook(path, stream, known)
        elif magic == b"PAR1":
            yield read_parquet(path, stream)
        elif magic == b"\xd0\xcf\x11\xe0":
            raise KonkyoError(f"{path} is an old or locked Excel file. Save it as plain xlsx.")
        else:
            lines = dropwhile(
                lambda line: not line[1].strip(), numbered_lines(stream, path, encoding)
            )
            head = list(islice(lines, 3))
            start = "".join(line[:100] for _, line in head)
            if head and (_suffix(path) in _JSON_SUFFIXES or _JSON_START.match(start)):
                yield read_json(path, chain(head, lines), known)
            else:
                yield read_delimited(path, chain(head, lines), known, unquoted)
