"""Suggestions from a table, such as what `konkyo predict` or any other program wrote."""

import json
from collections.abc import Iterator, Mapping, Sequence
from pathlib import Path

from konkyo_corpus.digests import checksum
from konkyo_corpus.errors import KonkyoError
from konkyo_corpus.record_fields import parse_label, parse_rationale
from konkyo_corpus.records import Record
from konkyo_corpus.spreadsheet import unguard
from konkyo_corpus.suggestions import Suggestion
from konkyo_corpus.tables import open_table
from konkyo_corpus.tasks import TaskKind
from konkyo_corpus.text import normalise

_SENTENCES = ("premise", "hypothesis", "text")
_COLUMNS = ("id", *_SENTENCES, "label", "score", "probability", "probabilities", "rationale")
_ROUNDING = 0.02
"""How far above 1 a row's probabilities may add up."""

_Cells = Mapping[str, str]


class FileSource:
    """A row names its item by `id` or by its sentences, and has a `label`.

    It may have a `rationale`, and one of `probabilities` (JSON, by label), `probability` (of its
    own label) and `score` (of the kind's first label).
    """

    def __init__(self, path: Path, kind: TaskKind, name: str | None = None) -> None:
        self._path, self._kind = path, kind
        self._sentences = ("premise", "hypothesis") if kind.paired else ("text",)
        self._lines = self._read()
        self.name, self.fingerprint = name or path.stem, checksum(path)

    def suggest(self, records: Sequence[Record]) -> Iterator[dict[str, Suggestion]]:
        """One batch, so that a faulty file stores nothing."""
        by_id = {record.id: record for record in records}
        by_content = {record.sentences: record for record in records}
        found: dict[str, tuple[int, Suggestion]] = {}
        for line, cells in self._lines:
            content = tuple(normalise(cells[name]) for name in self._sentences)
            # Sentences outrank the id: another file's row 7 is not this campaign's item 7.
            record = by_id.get(cells["id"])
            if all(content) and not (record and record.sentences == content):
                record = by_content.get(content)
            if not record or not cells["label"]:
                continue
            try:
                suggestion = self._suggestion(record, cells)
                first, earlier = found.setdefault(record.id, (line, suggestion))
                if earlier.label != suggestion.label:
                    raise ValueError(f"line {first} gives {record.id} another label. Remove one")
            except ValueError as error:
                raise KonkyoError(f"{self._path}, line {line}: {error}.") from None
        yield {key: suggestion for key, (_, suggestion) in found.items()}

    def _read(self) -> list[tuple[int, _Cells]]:
        with open_table(self._path, _COLUMNS) as table:
            rows = list(table.rows)
            places = {column: table.find(column) for column in _COLUMNS}
            has = {column for column, place in places.items() if place is not None}
            if "label" not in has or not ("id" in has or has.issuperset(self._sentences)):
                found = f", but has {', '.join(table.columns)}" if table.columns else " in a header"
                raise KonkyoError(
                    f"{self._path} needs the column label, and id or "
                    f"{' and '.join(self._sentences)}{found}."
                )
            return [
                (row[0], {column: unguard(table.text(row, at)) for column, at in places.items()})
                for row in rows
            ]

    def _suggestion(self, record: Record, cells: _Cells) -> Suggestion:
        label, rationale = parse_label(self._kind, cells["label"]), None
        if cells["rationale"] and label in self._kind.rationale_labels:
            marked = record.sentences[-1]
            _, rationale = parse_rationale(cells["rationale"], marked, record.tokens, lambda _: ())
        return Suggestion(label, _probabilities(self._kind, label, cells), rationale)


def _probabilities(kind: TaskKind, label: str, cells: _Cells) -> dict[str, float] | None:
    if cells["probabilities"]:
        try:
            named = json.loads(cells["probabilities"]).items()
        except (ValueError, AttributeError):
            raise ValueError("probabilities must be JSON with a number for each label") from None
        given = {parse_label(kind, name): _probability(value) for name, value in named}
    elif cells["probability"]:
        given = {label: _probability(cells["probability"])}
    elif cells["score"]:
        given = {kind.labels[0]: _probability(cells["score"])}
    else:
        return None
    if (total := sum(given.values())) > 1 + _ROUNDING:
        raise ValueError(f"the probabilities add up to {total:.2f}, which is more than 1")
    if len(missing := [name for name in kind.labels if name not in given]) == 1:
        given[missing[0]] = max(1 - total, 0)
    return given


def _probability(value: object) -> float:
    try:
        if 0 <= (number := float(str(value))) <= 1:
            return number
    except ValueError:
        pass
    raise ValueError(f"{value!r:.40} is no probability. Use a number from 0 to 1")
