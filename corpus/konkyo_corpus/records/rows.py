"""Finds a record's fields among a table's columns, and sorts each row's cells by them."""

import json
import logging
import math
from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass, fields
from itertools import chain
from typing import Any

from pydantic_core import from_json

from konkyo_corpus.errors import BadValue, KonkyoError, Message
from konkyo_corpus.records import Record, jrte
from konkyo_corpus.records.fields import find_split, label_key, label_names
from konkyo_corpus.spreadsheet import unguard
from konkyo_corpus.tables import Row, Table
from konkyo_corpus.tables.table import as_text
from konkyo_corpus.tasks import NLI, TaskKind
from konkyo_corpus.text import fold_name, normalise

logger = logging.getLogger(__name__)

RECORD_FIELDS = tuple(field.name for field in fields(Record) if field.name != "extra")
OWN_COLUMNS = {name: (name,) for name in (*RECORD_FIELDS, "annotator")} | {
    "premise": ("premise", "前提", "前提文"),
    "hypothesis": ("hypothesis", "仮説", "仮説文"),
    "text": ("text", "sentence", "文", "テキスト"),
    "label": ("label", "ラベル"),
    "label_text": ("label_text", "label_name"),
    "rationale": ("rationale", "根拠"),
}
"""The usual columns for each field. `annotator` and `label_text` only help to read the label."""

_PUBLIC_COLUMNS = {
    "premise": ("sentence1", "sentence_A_Ja", "sentence_A", "text1"),
    "hypothesis": ("sentence2", "sentence_B_Ja", "sentence_B", "text2"),
    "label": ("gold_label", "entailment_label_Ja", "entailment_label", "labels"),
}
_PUBLIC_IDS = ("sentence_pair_id", "pair_id")
_DATA = "data"
"""JSICK's name for the split, and older doccano's for the text."""
_JSNLI_COLUMNS = {"label": 0, "premise": 1, "hypothesis": 2}
_PAIR, _SENTENCE = ("premise", "hypothesis"), ("text",)
_RESERVED = {fold_name(name) for name in (*OWN_COLUMNS, "campaign")}


@dataclass(slots=True)
class Fields:
    """A row before it is checked: its filled cells by field, and the others by column."""

    line: int
    known: dict[str, Any]
    extra: dict[str, Any]


def renamed(column: str) -> str:
    """The name of an extra column that could be mistaken for a field."""
    return f"source_{column}"


def header_names(mapped: Mapping[str, str]) -> Iterator[str]:
    """The names by which a header is told from a row."""
    named = (column for column in mapped.values() if not column.isdecimal())
    return chain(*OWN_COLUMNS.values(), *_PUBLIC_COLUMNS.values(), named)


def is_jrte_layout(table: Table, first: Row, mapped: Mapping[str, str]) -> bool:
    numbered = any(map(str.isdecimal, mapped.values()))
    widths = (jrte.PAIR_WIDTH, jrte.SENTENCE_WIDTH)
    return not table.columns and not numbered and len(_jrte_cells(first)) in widths


def jrte_rows(table: Table, rows: Sequence[Row]) -> list[Fields]:
    width, found = len(_jrte_cells(rows[0])), []
    for row in rows:
        try:
            found.append(Fields(row[0], _filled(jrte.jrte_fields(_jrte_cells(row), width)), {}))
        except BadValue as error:
            raise table.fault(row[0], error) from None
    return found


def _jrte_cells(row: Row) -> list[str]:
    cells = [as_text(cell).strip() for cell in row[1]]
    while not cells[-1] and len(cells) not in (jrte.PAIR_WIDTH, jrte.SENTENCE_WIDTH, 1):
        cells.pop()
    return cells


def find_columns(
    table: Table, rows: Sequence[Row], mapped: Mapping[str, str], asked: TaskKind | None
) -> dict[str, int]:
    """The place of each field that the table has: of a pair's sentences or the text, not both."""
    given = {field: _mapped(table, rows, field, column) for field, column in mapped.items()}
    if table.columns:
        usual = _usual_columns(table, rows)
    else:
        usual = {} if given else _unnamed_columns(table, rows, asked)
    places = {field: at for field, at in usual.items() if at not in given.values()} | given
    paired = asked.paired if asked else places.keys() >= {*_PAIR} and "text" not in given
    wanted, unwanted = (_PAIR, _SENTENCE) if paired else (_SENTENCE, _PAIR)
    if missing := [field for field in wanted if field not in places]:
        values = {"path": table.path, "columns": ", ".join(table.columns or places)}
        shell = f"Say which is which, with --map {missing[0] if asked else 'FIELD'}=COLUMN."
        if asked:
            values["fields"] = ", ".join(wanted)
            raise KonkyoError(
                "{path} needs the columns {fields}, but has {columns:.300}.", shell=shell, **values
            )
        raise KonkyoError(
            "{path} needs the columns premise and hypothesis, or text, but has {columns:.300}.",
            shell=shell,
            **values,
        )
    return {field: at for field, at in places.items() if field not in unwanted}


def _mapped(table: Table, rows: Sequence[Row], field: str, column: str) -> int:
    if field not in OWN_COLUMNS:
        raise KonkyoError(
            "A record has no field {field!r}. Use {fields}.",
            field=field,
            fields=", ".join(OWN_COLUMNS),
        )
    return mapped_column(table, rows, column)


def mapped_column(table: Table, rows: Sequence[Row], column: str) -> int:
    """The place of a column that the user gives by its name or its number."""
    if (place := table.find(column)) is not None:
        return place
    width = len(table.columns) or max(len(cells) for _, cells in rows)
    if column.isdecimal() and 1 <= int(column[:9]) <= width:
        return int(column) - 1
    raise KonkyoError(
        "{path} has no column {column!r}. Use one of {columns:.300}.",
        path=table.path,
        column=column,
        columns=", ".join(table.columns or map(str, range(1, width + 1))),
    )


def _usual_columns(table: Table, rows: Sequence[Row]) -> dict[str, int]:
    places = {
        field: table.find(*names, *_PUBLIC_COLUMNS.get(field, ()))
        for field, names in OWN_COLUMNS.items()
    }
    if places["label"] is None:
        places["label"] = places.pop("label_text")
    # These names mean other things too, so the cells must bear them out.
    if places["id"] is None and (place := table.find(*_PUBLIC_IDS)) is not None:
        unique = len({table.text(row, place) for row in rows} - {""}) == len(rows)
        places["id"] = place if unique else None
    if (place := table.find(_DATA)) is not None:
        is_split = all(map(find_split, {table.text(row, place) for row in rows} - {""}))
        if is_split and places["split"] is None:
            places["split"] = place
        elif places["text"] is None and not table.text(rows[0], place).startswith(("{", "[")):
            places["text"] = place
    return {field: place for field, place in places.items() if place is not None}


def _unnamed_columns(table: Table, rows: Sequence[Row], asked: TaskKind | None) -> dict[str, int]:
    line, cells = rows[0]
    if len(cells) == 1 and asked and not asked.paired:
        return {"text": 0}
    width = sum(bool(as_text(cell).strip()) for cell in cells)
    if width == len(_JSNLI_COLUMNS) and label_key(as_text(cells[0])) in label_names(NLI):
        logger.info("%s has no header. It is read as label, premise, hypothesis.", table.path)
        return _JSNLI_COLUMNS
    raise table.fault(
        line,
        Message(
            "{row!r:.80} is neither a header nor a row of JRTE's layout. "
            "Name the columns premise and hypothesis, or text.",
            row=", ".join(map(as_text, cells)),
            shell="Or say which is which, by name or number: --map premise=1 --map hypothesis=2.",
        ),
    )


def is_typed_by_hand(table: Table) -> bool:
    return table.format not in ("json", "parquet")


def table_rows(table: Table, rows: Sequence[Row], places: Mapping[str, int]) -> list[Fields]:
    """Sort the cells, and normalise the sentences."""
    field_at = {place: field for field, place in places.items()}
    width = len(table.columns) or max(len(cells) for _, cells in rows)
    extra_at = _extra_names(table.columns or [f"column_{at + 1}" for at in range(width)], field_at)
    sentences, guarded = places.keys() & {*_PAIR, *_SENTENCE}, is_typed_by_hand(table)
    found = []
    for line, cells in rows:
        known, extra = {}, {}
        for place, cell in enumerate(cells):
            if cell is None or (isinstance(cell, float) and math.isnan(cell)):
                continue
            if guarded and isinstance(cell, str):
                cell = unguard(cell)
            if place in field_at:
                known[field_at[place]] = cell
            elif place in extra_at and cell != "":
                extra[extra_at[place]] = cell if isinstance(cell, str | int) else _storable(cell)
        for name in sentences & known.keys():
            known[name] = normalise(as_text(known[name]))
        found.append(Fields(line, _filled(known), extra))
    return found


def _storable(cell: object) -> Any:
    """A cell as JSON can hold it. A date, an infinity or a value nested too deep becomes text."""
    try:
        return from_json(json.dumps([cell], default=str), allow_inf_nan=False)[0]
    except ValueError:
        return as_text(cell)


def _extra_names(columns: Sequence[str], taken: Mapping[int, str]) -> dict[int, str]:
    """A name of its own for each other column, which cannot be mistaken for a field."""
    names: dict[str, int] = {}
    for place, column in enumerate(columns):
        if place not in taken:
            name = column or (f"column_{place + 1}" if place else "index")
            name = renamed(name) if fold_name(name) in _RESERVED else name
            names[f"{name}_{place + 1}" if name in names else name] = place
    return {place: name for name, place in names.items()}


def _filled(values: dict[str, Any]) -> dict[str, Any]:
    return {
        name: value
        for name, value in values.items()
        if not (isinstance(value, str) and not value.strip())
    }
