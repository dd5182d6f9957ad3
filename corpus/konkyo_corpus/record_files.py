"""Reads records from JSON Lines, JRTE's TSV or any table, and writes JSON Lines."""

import json
import logging
import os
from collections.abc import Callable, Iterable, Iterator
from dataclasses import dataclass, fields
from itertools import chain, islice
from pathlib import Path
from typing import Any

from konkyo_corpus import jrte
from konkyo_corpus.atomic import atomic_file
from konkyo_corpus.errors import KonkyoError
from konkyo_corpus.japanese.marks import without_stop
from konkyo_corpus.record_fields import Tokenise, find_answer, make_record, without_brackets
from konkyo_corpus.record_options import AS_WRITTEN, ReadOptions
from konkyo_corpus.records import Record
from konkyo_corpus.spreadsheet import unguard
from konkyo_corpus.tables import Row, Table, open_table
from konkyo_corpus.tables.table import as_text
from konkyo_corpus.tasks import BUILT_IN, ENTAILMENT, FEATURE, POLARITY, TaskKind
from konkyo_corpus.text import normalise

logger = logging.getLogger(__name__)

_FIELDS = tuple(field.name for field in fields(Record) if field.name != "extra")
_SENTENCES = ("premise", "hypothesis", "text")
_COLUMNS = {name: (name,) for name in _FIELDS} | {
    "premise": ("premise", "前提", "前提文"),
    "hypothesis": ("hypothesis", "仮説", "仮説文"),
    "text": ("text", "sentence", "文", "テキスト"),
    "label": ("label", "ラベル"),
    "rationale": ("rationale", "根拠"),
}
_ANSWERS = {"label", "rationale", "votes", "token_votes", "vote_rounds", "settled_by"}
_ROWS_THAT_TELL_THE_TASK = 1_000

_Fields = tuple[dict[str, Any], dict[str, Any]]


@dataclass(frozen=True)
class RecordFile:
    """A file's records in order, one for each row."""

    path: Path
    kind: TaskKind
    layout: str
    """`jrte`, `jsonl` or `table`."""
    records: list[Record]
    lines: list[int]

    def fault(self, index: int, problem: str) -> KonkyoError:
        """An error that names the line of `records[index]`."""
        return KonkyoError(f"{self.path}, line {self.lines[index]}: {problem}")

    def distinct(self) -> "RecordFile":
        """Leave out rows that repeat an earlier one, and refuse an id with two meanings."""
        first: dict[str, int] = {}
        for index, record in enumerate(self.records):
            earlier = first.setdefault(record.id, index)
            if earlier != index and self.records[earlier] != record:
                raise self.fault(
                    index,
                    f"line {self.lines[earlier]} has the same id ({record.id}) but differs. "
                    "Remove one, or give each row an id of its own.",
                )
        if repeats := len(self.records) - len(first):
            logger.info("%s: %d repeated rows count once.", self.path, repeats)
        records = [self.records[index] for index in first.values()]
        lines = [self.lines[index] for index in first.values()]
        return RecordFile(self.path, self.kind, self.layout, records, lines)


def read_records(
    path: str | os.PathLike[str],
    kind: TaskKind | None = None,
    tokenise: Tokenise | None = None,
    *,
    options: ReadOptions = AS_WRITTEN,
    ignore_labels: bool = False,
    kinds: Iterable[TaskKind] = BUILT_IN.values(),
) -> RecordFile:
    """Read and check a whole file. Without `kind`, its columns or labels must tell the task.

    Sentences are normalised. Rows get no tokens here, except those whose rationale is written
    in brackets: `tokenise` makes theirs, and without it they are cut at the brackets only.
    """
    path = Path(path)
    names = chain(*_COLUMNS.values(), options.columns.values())
    with open_table(path, names, options.encoding, jrte.UNQUOTED_LINE) as table:
        # JSON tells all its columns only at the end.
        rows: Iterator[Row] = iter(list(table.rows)) if table.format == "json" else table.rows
        head = list(islice(rows, _ROWS_THAT_TELL_THE_TASK))
        if not head:
            raise KonkyoError(f"{path} has no rows.")
        layout, kind, read = _layout(table, head, kind, options)
        records, lines = [], []
        for row in chain(head, rows):
            try:
                known, extra = read(row)
                if ignore_labels:
                    known = {name: known[name] for name in known.keys() - _ANSWERS}
                elif (label := as_text(known.get("label"))) in options.labels:
                    known["label"] = options.labels[label]
                records.append(make_record(kind, known, extra, tokenise or _one_token))
            except ValueError as error:
                raise table.fault(row[0], f"{error}.") from None
            lines.append(row[0])
    return RecordFile(path, kind, layout, records, lines)


def _one_token(text: str) -> list[str]:
    return [without_stop(text)]


def _layout(
    table: Table, head: list[Row], asked: TaskKind | None, options: ReadOptions
) -> tuple[str, TaskKind, Callable[[Row], _Fields]]:
    if table.columns:
        places = {name: table.find(*names) for name, names in _COLUMNS.items()}
        places |= {name: table.find(column) for name, column in options.columns.items()}
        columns = {name: place for name, place in places.items() if place is not None}
        kind = _settle_kind(table, _table_kind(table, columns, head, asked), asked)
        layout = "jsonl" if table.format == "json" else "table"
        return layout, kind, _table_reader(table, columns)
    first = _jrte_cells(head[0])
    if len(first) in (jrte.PAIR_WIDTH, jrte.SENTENCE_WIDTH):
        kind = _settle_kind(table, jrte.jrte_kind(first), asked)
        return "jrte", kind, lambda row: (_filled(jrte.jrte_fields(kind, _jrte_cells(row))), {})
    if len(first) == 1 and asked and not asked.paired:
        return "table", asked, _table_reader(table, {"text": 0})
    raise table.fault(
        head[0][0],
        f"{', '.join(first)!r:.80} is neither a header nor a row of JRTE's layout. "
        "Name the columns premise and hypothesis, or text.",
    )


def _jrte_cells(row: Row) -> list[str]:
    cells = [as_text(cell).strip() for cell in row[1]]
    while not cells[-1] and len(cells) not in (jrte.PAIR_WIDTH, jrte.SENTENCE_WIDTH, 1):
        cells.pop()
    return cells


def _table_kind(
    table: Table, columns: dict[str, int], head: list[Row], asked: TaskKind | None
) -> TaskKind | None:
    sentences_asked = asked is not None and not asked.paired
    usable_text = "text" in columns and (sentences_asked or not asked)
    if {"premise", "hypothesis"} <= columns.keys() and not (usable_text and sentences_asked):
        return asked if asked and asked.paired else ENTAILMENT
    if not usable_text:
        wanted = "premise and hypothesis" + ("" if asked else ", or text")
        needs = "a column text" if sentences_asked else f"the columns {wanted}"
        raise KonkyoError(f"{table.path} needs {needs}, but has {', '.join(table.columns)}.")
    labels = {table.text(row, columns.get("label")) for row in head} - {""}
    fitting = [
        kind for kind in (FEATURE, POLARITY) if any(find_answer(kind, label) for label in labels)
    ]
    return fitting[0] if len(fitting) == 1 else None


def _settle_kind(table: Table, found: TaskKind | None, asked: TaskKind | None) -> TaskKind:
    if found and asked and found != asked and asked.name in BUILT_IN:
        raise KonkyoError(f"{table.path} holds {found.name} rows, but {asked.name} was asked for.")
    if kind := asked or found:
        return kind
    raise KonkyoError(
        f"{table.path} does not show whether its sentences are for feature or polarity. "
        "Name the task, or write its labels as words."
    )


def _table_reader(table: Table, columns: dict[str, int]) -> Callable[[Row], _Fields]:
    names = {place: name for name, place in columns.items()}
    typed_by_hand = table.format not in ("json", "parquet")

    def read(row: Row) -> _Fields:
        known, extra = {}, {}
        for place, cell in enumerate(row[1]):
            if place in names:
                known[names[place]] = cell
            elif place < len(table.columns) and table.columns[place] and cell not in (None, ""):
                plain = isinstance(cell, str | int | float | list | dict)
                extra[table.columns[place]] = cell if plain else str(cell)
        for name in known.keys() & _SENTENCES:
            text = as_text(known[name])
            known[name] = normalise(unguard(text) if typed_by_hand else text)
        known = _filled(known)
        if typed_by_hand and _marks_hypothesis(known):
            known["rationale"] = known["hypothesis"]
            known["hypothesis"] = without_brackets(known["hypothesis"])
        return known, extra

    return read


def _marks_hypothesis(known: dict[str, Any]) -> bool:
    """Whether brackets in the hypothesis are its rationale rather than part of the sentence."""
    hypothesis = known.get("hypothesis", "")
    return (
        "rationale" not in known
        and "token_votes" not in known
        and without_brackets(hypothesis) != hypothesis
        and find_answer(ENTAILMENT, known.get("label")) in ENTAILMENT.rationale_labels
    )


def _filled(values: dict[str, Any]) -> dict[str, Any]:
    return {
        name: value
        for name, value in values.items()
        if value is not None and not (isinstance(value, str) and not value.strip())
    }


def record_to_dict(record: Record) -> dict[str, Any]:
    """The JSON form of a record: the fields that it has, then its extra ones."""
    values = ((name, getattr(record, name)) for name in _FIELDS)
    known = {
        name: list(value) if isinstance(value, tuple) else value
        for name, value in values
        if value or (name == "rationale" and value is not None)
    }
    return known | {name: value for name, value in record.extra.items() if name not in known}


def write_jsonl(path: str | os.PathLike[str], records: Iterable[Record]) -> None:
    """Write records as JSON Lines, replacing `path` only once they are all there."""
    with atomic_file(Path(path)) as draft, draft.open("w", encoding="utf-8", newline="\n") as file:
        for record in records:
            file.write(json.dumps(record_to_dict(record), ensure_ascii=False) + "\n")
