"""Suggestions from a table, such as what `konkyo predict` or any other program wrote."""

from collections.abc import Iterator, Mapping, Sequence
from contextlib import suppress
from pathlib import Path
from statistics import fmean
from typing import Any

from konkyo_corpus.digests import checksum, digest
from konkyo_corpus.errors import BadValue, KonkyoError
from konkyo_corpus.records import Record
from konkyo_corpus.records.fields import from_json, make_record, parse_label, token_spans
from konkyo_corpus.records.labels import Labels, class_names
from konkyo_corpus.records.options import AS_WRITTEN, ReadOptions
from konkyo_corpus.records.rows import OWN_COLUMNS, mapped_column, table_rows
from konkyo_corpus.suggestions import Suggestion
from konkyo_corpus.tables import Row, Table, open_table
from konkyo_corpus.tables.table import as_text
from konkyo_corpus.tasks import TaskKind
from konkyo_corpus.text import fold

_COLUMNS = {
    **{field: OWN_COLUMNS[field] for field in ("id", "premise", "hypothesis", "text")},
    # A file that has both holds the true labels under `label`.
    "label": ("prediction", "predicted_label", "predicted", "pred", *OWN_COLUMNS["label"]),
    **{field: OWN_COLUMNS[field] for field in ("rationale", "tokens")},
    **{field: (field,) for field in ("probabilities", "probability", "score")},
}
_ROUNDING = 0.02
"""How far above 1 a row's probabilities may add up."""


class FileSource:
    """A row names its item by its sentences or by `id`, and has a `label`.

    It may have a `rationale`, and one of `probabilities` (JSON, by label), `probability` (of its
    own label) and `score`.
    """

    def __init__(
        self, path: Path, kind: TaskKind, name: str | None = None, options: ReadOptions = AS_WRITTEN
    ) -> None:
        self._kind = kind
        self._sentences = ("premise", "hypothesis") if kind.paired else ("text",)
        names = [name for names in _COLUMNS.values() for name in names]
        with open_table(path, [*names, *options.columns.values()], options.encoding) as table:
            rows = list(table.rows)
        if not rows:
            raise KonkyoError(f"{path} has no rows.")
        places = self._places(table, rows, options.columns)
        self._table, self._rows = table, table_rows(table, rows, places)
        Labels(table, self._rows, class_names(table, places["label"]), options.labels).spell_out(
            kind
        )
        self.name = name or path.stem
        self.fingerprint = digest([checksum(path), dict(options.columns), dict(options.labels)])

    def suggest(self, records: Sequence[Record]) -> Iterator[dict[str, Suggestion]]:
        """One batch, so that a faulty file stores nothing."""
        by_id = {record.id: record for record in records}
        by_content = {record.sentences: record for record in records}
        found: dict[str, tuple[int, Suggestion]] = {}
        scores_own_label = self._scores_own_label()
        for row in self._rows:
            content = tuple(row.known.get(field, "") for field in self._sentences)
            # Sentences outrank the id: another file's row 7 is not this campaign's item 7.
            record = by_id.get(as_text(row.known.get("id")).strip())
            if all(content) and not (record and record.sentences == content):
                record = by_content.get(content)
            if not record or "label" not in row.known:
                continue
            try:
                suggestion = self._suggestion(record, row.known, scores_own_label)
            except BadValue as error:
                raise self._table.fault(row.line, error) from None
            first, earlier = found.setdefault(record.id, (row.line, suggestion))
            if earlier.label != suggestion.label:
                problem = BadValue(f"line {first} gives {record.id} another label. Remove one.")
                raise self._table.fault(row.line, problem)
        yield {key: suggestion for key, (_, suggestion) in found.items()}

    def _places(
        self, table: Table, rows: Sequence[Row], mapped: Mapping[str, str]
    ) -> dict[str, int]:
        if unknown := mapped.keys() - _COLUMNS:
            raise KonkyoError(
                f"A suggestion has no field {min(unknown)!r}. Use {', '.join(_COLUMNS)}."
            )
        given = {field: mapped_column(table, rows, column) for field, column in mapped.items()}
        usual = {field: table.find(*names) for field, names in _COLUMNS.items()}
        places = {f: at for f, at in usual.items() if at not in (None, *given.values())} | given
        if "label" not in places or not ("id" in places or places.keys() >= {*self._sentences}):
            found = f", but has {', '.join(table.columns)}" if table.columns else " in a header"
            raise KonkyoError(
                f"{table.path} needs the column label, and id or {' and '.join(self._sentences)}"
                f"{found}. Say which is which, with --map FIELD=COLUMN."
            )
        return {field: at for field, at in places.items() if at is not None}

    def _scores_own_label(self) -> bool:
        """konkyo's `score` is of the kind's first label, and transformers' of the row's own.

        The rows with another label tell which: their scores are low by the one, high by the other.
        """
        scores = []
        for row in self._rows:
            if row.known.get("label") in self._kind.labels[1:]:
                with suppress(BadValue):
                    scores.append(_probability(row.known.get("score")))
        return bool(scores) and fmean(scores) > 1 / len(self._kind.labels)

    def _suggestion(
        self, record: Record, cells: Mapping[str, Any], scores_own_label: bool
    ) -> Suggestion:
        kind = self._kind
        label = parse_label(kind, cells["label"])
        if "probabilities" in cells:
            given = _by_label(kind, cells["probabilities"])
        elif "probability" in cells:
            given = {label: _probability(cells["probability"])}
        elif "score" in cells:
            given = {label if scores_own_label else kind.labels[0]: _probability(cells["score"])}
        else:
            given = {}
        if (total := sum(given.values())) > 1 + _ROUNDING:
            raise BadValue(f"the probabilities add up to {total:.2f}, which is more than 1.")
        if given and len(missing := [name for name in kind.labels if name not in given]) == 1:
            given[missing[0]] = max(1 - total, 0)
        marks = "rationale" in cells and label in kind.rationale_labels and record.tokens
        return Suggestion(label, given or None, self._rationale(record, cells) if marks else None)

    def _rationale(self, record: Record, cells: Mapping[str, Any]) -> tuple[int, ...]:
        """The item's tokens that share a character with the marked ones, however those are cut."""
        fields = dict(zip(self._sentences, record.sentences, strict=True))
        fields |= {
            "tokens": cells.get("tokens", list(record.tokens)),
            "rationale": cells["rationale"],
        }
        theirs = make_record(self._kind, fields, {}, lambda _: record.tokens)
        own, spans = (token_spans(each.tokens, record.sentences[-1]) for each in (record, theirs))
        marked = {at for index in theirs.rationale or () for at in range(*spans[index])}
        return tuple(index for index, span in enumerate(own) if marked.intersection(range(*span)))


def _by_label(kind: TaskKind, value: object) -> dict[str, float]:
    if not isinstance(named := from_json("probabilities", value), dict):
        raise BadValue('probabilities must give a number for each label, as in {"yes": 0.9}.')
    return {parse_label(kind, name): _probability(each) for name, each in named.items()}


def _probability(value: object) -> float:
    with suppress(ValueError):
        if 0 <= (number := float(fold(as_text(value)).replace(",", "."))) <= 1:
            return number
    raise BadValue(f"{value!r:.40} is no probability. Use a number from 0 to 1.")
