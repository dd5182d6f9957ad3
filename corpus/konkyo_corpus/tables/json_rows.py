"""JSON Lines, and JSON documents that hold a table in one of the usual shapes."""

import json
from collections.abc import Iterable, Iterator, Set
from itertools import chain, islice
from pathlib import Path
from typing import Any

from konkyo_corpus.errors import KonkyoError
from konkyo_corpus.tables.nesting import Unnester
from konkyo_corpus.tables.source import MAX_LINE_LENGTH
from konkyo_corpus.tables.table import Row, Table
from konkyo_corpus.text import fold_name

MAX_KEYS = 1_000

_ROWS_READ_AHEAD = 1_000
# Every row has a cell for every key so far, so rare keys cost memory that the file does not show.
_EMPTY_CELLS_ALLOWED = 10_000_000
_EMPTY_CELLS_A_VALUE = 20


def read_json(
    path: Path, lines: Iterator[tuple[int, str]], names: Set[str], nested: Set[str]
) -> Table:
    """`lines` starts at the first line that is not empty."""
    head = [next(lines)]
    for line in lines:
        head.append(line)
        if line[1].strip():
            break
    lines = chain(head, lines)
    unnester = Unnester(path, nested) if nested else None
    objects: Iterable[tuple[int, Any]]
    if len(head) > 1 and head[-1][1].strip() and _is_object(head[0][1]):
        objects = ((number, _parse(path, number, line)) for number, line in lines if line.strip())
    else:
        document = _document(path, head[0][0], lines)
        objects = enumerate(_document_rows(path, document, names, unnester), 1)
    objects = _only_objects(path, objects)
    if unnester:
        objects = unnester.rows(objects)
    columns: list[str] = []
    rows = _as_rows(path, objects, columns)
    ahead = list(islice(rows, _ROWS_READ_AHEAD))
    return Table(path, "json", columns, chain(ahead, rows))


def _is_object(line: str) -> bool:
    try:
        return isinstance(json.loads(line), dict)
    except (ValueError, RecursionError):
        return False


def _document(path: Path, start: int, lines: Iterator[tuple[int, str]]) -> Any:
    parts, size = [], 0
    for _, line in lines:
        parts.append(line)
        if (size := size + len(line)) > MAX_LINE_LENGTH:
            raise KonkyoError(
                "{path} is one JSON document of over {limit:,} characters. Save it as JSON Lines, "
                "which has no limit.",
                path=path,
                limit=MAX_LINE_LENGTH,
            )
    return _parse(path, start, "\n".join(parts))


def _document_rows(
    path: Path, document: Any, names: Set[str], unnester: Unnester | None
) -> Iterable[Any]:
    if isinstance(document, list):
        return [{"text": item} if isinstance(item, str) else item for item in document]
    if not isinstance(document, dict):
        return [document]
    if (rows := _data_frame(document, names)) is not None:
        return rows
    if unnester:
        rows = [row for _, row in unnester.rows([(1, document)])]
        if any(map(unnester.has_wanted, rows)):
            return rows
    named = (item for key, item in document.items() if fold_name(key) in names)
    if any(isinstance(item, str) for item in named):
        return [document]
    lists = [item for item in document.values() if _is_list_of(item, dict)]
    if len(lists) > 1:
        raise KonkyoError(
            "{path} holds {count} lists of objects. Keep only the one meant.",
            path=path,
            count=len(lists),
        )
    return lists[0] if lists else [document]


def _is_list_of(value: Any, kind: type) -> bool:
    return isinstance(value, list) and bool(value) and isinstance(value[0], kind)


def _data_frame(document: dict[str, Any], names: Set[str]) -> Iterable[Any] | None:
    """The rows of a table that pandas wrote by `split`, `index` or `columns`, or of lists."""
    values = list(document.values())
    if _is_list_of(document.get("columns"), str) and _is_list_of(document.get("data"), list):
        header = list(map(str, document["columns"]))
        return (
            dict(zip(header, row, strict=False)) if isinstance(row, list) else row
            for row in document["data"]
        )
    is_by_column = not names.isdisjoint(map(fold_name, document))
    if values and all(isinstance(value, dict) for value in values):
        index = values[0].keys()
        if not is_by_column:
            are_rows = len(values) > 1 or next(iter(document)).isdecimal()
            return values if are_rows and not names.isdisjoint(map(fold_name, index)) else None
        if names.isdisjoint(map(fold_name, index)) and all(v.keys() == index for v in values):
            return ({name: column[row] for name, column in document.items()} for row in index)
    sizes = {len(value) if isinstance(value, list) else 0 for value in values}
    if is_by_column and len(values) > 1 and len(sizes) == 1 and 0 not in sizes:
        return (dict(zip(document, row, strict=True)) for row in zip(*values, strict=True))
    return None


def _parse(path: Path, start: int, text: str) -> Any:
    try:
        return json.loads(text)
    except json.JSONDecodeError as error:
        raise KonkyoError(
            "{path}, line {line}, column {column} is not valid JSON: {cause}.",
            path=path,
            line=start + error.lineno - 1,
            column=error.colno,
            cause=error.msg,
        ) from None
    except (ValueError, RecursionError):
        raise KonkyoError(
            "{path}, line {line}: a JSON value is too long or deep.", path=path, line=start
        ) from None


def _only_objects(path: Path, values: Iterable[tuple[int, Any]]) -> Iterator[tuple[int, Any]]:
    for number, value in values:
        if not isinstance(value, dict):
            raise KonkyoError(
                "{path}, line {line}: expected a JSON object, got {value!r:.40}.",
                path=path,
                line=number,
                value=value,
            )
        if value:
            yield number, value


def _as_rows(path: Path, objects: Iterable[tuple[int, Any]], columns: list[str]) -> Iterator[Row]:
    places: dict[str, int] = {}
    folded: dict[str, int] = {}
    allowance = _EMPTY_CELLS_ALLOWED
    for number, value in objects:
        for key in value:
            if key not in places:
                # Keys that differ only in case or width are one column.
                places[key] = folded.setdefault(fold_name(key), len(columns))
                if places[key] == len(columns):
                    columns.append(key)
        allowance += _EMPTY_CELLS_A_VALUE * len(value) - len(columns)
        if len(columns) > MAX_KEYS or allowance < 0:
            raise KonkyoError(
                "{path}, line {line}: its rows have {count:,} different keys, too many for a table"
                " (the limit is {limit:,}, and fewer if most rows lack them). Give every row the "
                "same keys, and remove those that are not needed.",
                path=path,
                line=number,
                count=len(columns),
                limit=MAX_KEYS,
            )
        cells = [None] * len(columns)
        for key, item in value.items():
            cells[places[key]] = item
        yield number, cells
