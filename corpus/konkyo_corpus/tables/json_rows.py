"""JSON Lines, and JSON documents that hold one list of objects."""

import json
from collections.abc import Iterable, Iterator, Set
from itertools import chain, islice
from pathlib import Path
from typing import Any

from konkyo_corpus.errors import KonkyoError
from konkyo_corpus.tables.source import MAX_LINE_LENGTH
from konkyo_corpus.tables.table import Row, Table
from konkyo_corpus.text import fold_name

_ROWS_READ_AHEAD = 1_000


def read_json(path: Path, lines: Iterator[tuple[int, str]], names: Set[str]) -> Table:
    """`lines` starts at the first line that is not empty."""
    first = next(lines)
    lines = chain([first], lines)
    objects: Iterable[tuple[int, Any]]
    if _is_row(first[1], names):
        objects = ((number, _parse(path, number, line)) for number, line in lines if line.strip())
    else:
        objects = enumerate(_document_rows(path, first[0], lines, names), 1)
    columns: list[str] = []
    rows = _as_rows(path, objects, columns)
    ahead = list(islice(rows, _ROWS_READ_AHEAD))
    return Table(path, "json", columns, chain(ahead, rows))


def _is_row(line: str, names: Set[str]) -> bool:
    try:
        value = json.loads(line)
    except (ValueError, RecursionError):
        return False
    return isinstance(value, dict) and not _wrapped_lists(value, names)


def _wrapped_lists(value: dict[str, Any], names: Set[str]) -> list[list[Any]]:
    """The lists of objects in an envelope such as `{"reviews": […]}`; none in a row."""
    if any(fold_name(key) in names and isinstance(item, str) for key, item in value.items()):
        return []
    lists = (item for item in value.values() if isinstance(item, list) and item)
    return [items for items in lists if isinstance(items[0], dict)]


def _document_rows(
    path: Path, start: int, lines: Iterator[tuple[int, str]], names: Set[str]
) -> list[Any]:
    parts, size = [], 0
    for _, line in lines:
        parts.append(line)
        if (size := size + len(line)) > MAX_LINE_LENGTH:
            raise KonkyoError(
                f"{path} is one JSON document of over {MAX_LINE_LENGTH:,} characters. "
                "Save it as JSON Lines, which has no limit."
            )
    document = _parse(path, start, "\n".join(parts))
    if isinstance(document, list):
        return [{"text": item} if isinstance(item, str) else item for item in document]
    lists = _wrapped_lists(document, names) if isinstance(document, dict) else []
    if len(lists) > 1:
        raise KonkyoError(f"{path} holds {len(lists)} lists of objects. Keep only the one meant.")
    return lists[0] if lists else [document]


def _parse(path: Path, start: int, text: str) -> Any:
    try:
        return json.loads(text)
    except json.JSONDecodeError as error:
        place = f"line {start + error.lineno - 1}, column {error.colno}"
        raise KonkyoError(f"{path}, {place} is not valid JSON: {error.msg}.") from None
    except (ValueError, RecursionError):
        raise KonkyoError(f"{path}, line {start}: a JSON value is too long or deep.") from None


def _as_rows(path: Path, objects: Iterable[tuple[int, Any]], columns: list[str]) -> Iterator[Row]:
    places: dict[str, int] = {}
    folded: dict[str, int] = {}
    for number, value in objects:
        if not isinstance(value, dict):
            raise KonkyoError(f"{path}, line {number}: expected a JSON object, got {value!r:.40}.")
        for key in value:
            if key not in places:
                # Keys that differ only in case or width are one column.
                places[key] = folded.setdefault(fold_name(key), len(columns))
                if places[key] == len(columns):
                    columns.append(key)
        cells = [None] * len(columns)
        for key, item in value.items():
            cells[places[key]] = item
        if value:
            yield number, cells
