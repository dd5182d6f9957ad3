"""Reads anyone's predictions, and finds among them the one for each row that is scored."""

import math
import os
from collections.abc import Callable, Hashable, Sequence
from dataclasses import dataclass
from pathlib import Path

from konkyo_corpus.errors import KonkyoError
from konkyo_corpus.records import Record
from konkyo_corpus.records.fields import (
    find_answer,
    json_list,
    parse_label,
    parse_rationale,
    token_spans,
)
from konkyo_corpus.records.options import ReadOptions
from konkyo_corpus.tables import Row, Table, open_table
from konkyo_corpus.tasks import ENTAILMENT, NLI, TaskKind
from konkyo_corpus.text import normalise
from konkyo_pipeline.models.inference.cross_encoder import shares
from konkyo_pipeline.models.metrics import Prediction

# A file that has both holds the true labels under `label`.
_LABEL_COLUMNS = ("prediction", "predicted_label", "predicted", "pred", "label")
_ID_COLUMNS = ("id", "pair_id", "sentence_pair_id")
_OTHER_COLUMNS = ("premise", "hypothesis", "text", "score", "rationale", "tokens")


@dataclass(frozen=True)
class PredictionsFile:
    table: Table
    rows: list[Row]
    kind: TaskKind
    options: ReadOptions

    @classmethod
    def read(
        cls, path: str | os.PathLike[str], kind: TaskKind, options: ReadOptions
    ) -> "PredictionsFile":
        names = (*_LABEL_COLUMNS, *_ID_COLUMNS, *_OTHER_COLUMNS)
        with open_table(Path(path), names, options.encoding) as table:
            rows = list(table.rows)
        if table.find(*_LABEL_COLUMNS) is None:
            raise KonkyoError(f"{path} has no column named prediction or label. Name it so.")
        return cls(table, rows, kind, options)

    def matched(self, scored: Sequence[Record], everything: Sequence[Record]) -> list[Prediction]:
        """A prediction for each of `scored`, found by its sentences, its id or else its place.

        By place, the file has a row for each of `scored`, or for each of `everything`.
        """
        fields = ("premise", "hypothesis") if self.kind.paired else ("text",)
        if all(self.table.find(field) is not None for field in fields):
            keys: Sequence[Hashable] = [
                tuple(normalise(self._cell(row, field)) for field in fields) for row in self.rows
            ]
            return self._looked_up(scored, keys, lambda record: record.sentences)
        if self.table.find(*_ID_COLUMNS) is not None:
            if len({record.id for record in scored}) < len(scored):
                raise KonkyoError("The labelled files share ids. Score them one at a time.")
            keys = [self._cell(row, *_ID_COLUMNS) for row in self.rows]
            return self._looked_up(scored, keys, lambda record: record.id)
        for records in (scored, everything):
            if len(records) == len(self.rows):
                return self._looked_up(scored, list(map(id, records)), id)
        raise KonkyoError(
            f"{self.table.path} has {len(self.rows):,} rows for {len(scored):,} that are scored, "
            f"and no way to match them. Give it the column id, or {' and '.join(fields)}."
        )

    def _looked_up(
        self, scored: Sequence[Record], keys: Sequence[Hashable], key: Callable[[Record], Hashable]
    ) -> list[Prediction]:
        rows: dict[Hashable, Row] = {}
        for own, row in zip(keys, self.rows, strict=True):
            first = rows.setdefault(own, row)
            if self._cell(first, *_LABEL_COLUMNS) != self._cell(row, *_LABEL_COLUMNS):
                raise self.table.fault(row[0], f"line {first[0]} gives this row another label.")
        if missing := [record for record in scored if key(record) not in rows]:
            raise KonkyoError(
                f"{self.table.path} has no prediction for {len(missing):,} of the {len(scored):,} "
                f"rows that are scored. The first is {missing[0].id}: "
                f"{' → '.join(missing[0].sentences)}"
            )
        return [self._prediction(record, rows[key(record)]) for record in scored]

    def _prediction(self, record: Record, row: Row) -> Prediction:
        try:
            label = self._label(self._cell(row, *_LABEL_COLUMNS))
            return Prediction(label, self._score(row), self._rationale(record, row))
        except ValueError as error:
            raise self.table.fault(row[0], str(error)) from None

    def _label(self, value: str) -> str:
        value = self.options.labels.get(value, value)
        if self.kind == ENTAILMENT and find_answer(NLI, value) in NLI.labels[1:]:
            return ENTAILMENT.labels[1]
        return parse_label(self.kind, value)

    def _score(self, row: Row) -> float:
        """NaN unless it is a probability: other programs give logits, or nothing."""
        try:
            score = float(self._cell(row, "score"))
        except ValueError:
            return math.nan
        return score if 0 <= score <= 1 else math.nan

    def _rationale(self, record: Record, row: Row) -> tuple[int, ...] | None:
        """The record's tokens that lie mostly within the marked ones, however those are cut."""
        if self.table.find("rationale") is None:
            return None
        text, given = record.sentences[-1], self._cell(row, "tokens")
        tokens = tuple(map(str, json_list("tokens", given))) if given else record.tokens
        if sum(len(token.replace(" ", "")) for token in tokens) > len(text.replace(" ", "")):
            raise ValueError(f"the tokens are longer than the sentence {text!r}.")
        marks = self._cell(row, "rationale") or "[]"
        tokens, marked = parse_rationale(marks, text, tokens, lambda _: record.tokens)
        inside = shares(token_spans(record.tokens, text), token_spans(tokens, text))
        return tuple((inside[:, list(marked)].sum(axis=1) >= 0.5).nonzero()[0].tolist())

    def _cell(self, row: Row, *names: str) -> str:
        return self.table.text(row, self.table.find(*names))
