"""Reads records from JSON Lines, JRTE's TSV or any table, and writes JSON Lines."""

import json
import logging
import os
from collections import Counter
from collections.abc import Iterable, Sequence, Set
from dataclasses import dataclass, replace
from pathlib import Path
from typing import Any

from konkyo_corpus.atomic import atomic_file
from konkyo_corpus.errors import BadValue, KonkyoError, Message
from konkyo_corpus.japanese.marks import without_stop
from konkyo_corpus.records import BY_MAJORITY, SPLITS, Record, content_id, jrte, tools
from konkyo_corpus.records.fields import (
    Tokenise,
    has_tokens,
    label_key,
    label_names,
    make_record,
    without_brackets,
)
from konkyo_corpus.records.labels import Labels, class_names
from konkyo_corpus.records.options import AS_WRITTEN, ReadOptions
from konkyo_corpus.records.rows import (
    OWN_COLUMNS,
    RECORD_FIELDS,
    Fields,
    find_columns,
    header_names,
    is_jrte_layout,
    is_typed_by_hand,
    jrte_rows,
    renamed,
    table_rows,
)
from konkyo_corpus.tables import Row, Table, open_table
from konkyo_corpus.tables.table import as_text
from konkyo_corpus.tasks import BUILT_IN, ENTAILMENT, NLI, TaskKind
from konkyo_corpus.votes import majority

logger = logging.getLogger(__name__)

DOCCANO = "doccano"
_ANSWER_FIELDS = {*OWN_COLUMNS} - {"id", "premise", "hypothesis", "text", "tokens", "split"}


class UnclearKind(KonkyoError):
    """A file's labels fit more than one kind, and none was asked for."""


@dataclass(frozen=True)
class RecordFile:
    """A file's records in order, one for each item."""

    path: Path
    kind: TaskKind
    layout: str
    """`jrte`, `jsonl`, `table`, or `doccano` for a file that may be one annotator's share."""
    records: list[Record]
    lines: list[int]
    answered: bool = True
    """Whether the file has a place for labels or votes, even if it is empty."""

    def fault(self, index: int, problem: str | Message | KonkyoError, **values: Any) -> KonkyoError:
        """An error that names the line of `records[index]`. `values` fill a template."""
        worded = Message(problem, **values) if isinstance(problem, str) else problem
        return KonkyoError(
            "{path}, line {line}: {problem}", path=self.path, line=self.lines[index], problem=worded
        )

    def distinct(self) -> "RecordFile":
        """Leave out rows that repeat an earlier one, and refuse an id with two meanings.

        Rows that came with no id and share their sentences are kept if they differ otherwise.
        """
        kept: dict[int, Record] = {}
        first: dict[str, int] = {}
        versions: dict[str, set[str]] = {}
        for index, record in enumerate(self._in_one_split_each()):
            earlier = first.setdefault(record.id, index)
            if earlier == index:
                kept[index] = record
            elif record != kept[earlier]:
                if record.id != content_id(*record.sentences):
                    raise self.fault(
                        index,
                        "line {line} has the same id ({id}) but differs. "
                        "Remove one, or give each row an id of its own.",
                        line=self.lines[earlier],
                        id=record.id,
                    )
                others = versions.setdefault(record.id, set())
                if repr(record) not in others:
                    others.add(repr(record))
                    kept[index] = replace(record, id=f"{record.id}-{len(others) + 1}")
        if repeats := len(self.records) - len(kept):
            logger.info("%s: %d repeated rows count once.", self.path, repeats)
        if differing := sum(map(len, versions.values())):
            logger.info(
                "%s: %d rows repeat earlier sentences with other labels or columns, and are kept.",
                *(self.path, differing),
            )
        return replace(self, records=list(kept.values()), lines=[self.lines[i] for i in kept])

    def _in_one_split_each(self) -> list[Record]:
        """An item with no id that is in two splits goes to the later one, so as not to leak."""
        splits: dict[str, set[str]] = {}
        copies = Counter(record.id for record in self.records)
        for row in self.records:
            if row.split and copies[row.id] > 1 and row.id == content_id(*row.sentences):
                splits.setdefault(row.id, set()).add(row.split)
        torn = {key: sorted(its, key=SPLITS.index) for key, its in splits.items() if len(its) > 1}
        for (*earlier, last), count in Counter(map(tuple, torn.values())).items():
            logger.warning(
                "%s: the split %s repeats %d of the items of %s. They are kept in %s alone.",
                *(self.path, last, count, " and ".join(earlier), last),
            )
        return [replace(r, split=torn[r.id][-1]) if r.id in torn else r for r in self.records]


def read_records(
    path: str | os.PathLike[str],
    kind: TaskKind | None = None,
    tokenise: Tokenise | None = None,
    *,
    options: ReadOptions = AS_WRITTEN,
    ignore_labels: bool = False,
    kinds: Iterable[TaskKind] = BUILT_IN.values(),
) -> RecordFile:
    """Read and check a whole file. Without `kind`, its labels must tell which of `kinds` it is.

    Three NLI labels are read as two if entailment is asked for. With `ignore_labels`, labels,
    rationales and votes are dropped unchecked.

    Sentences are normalised. Rows get no tokens here, except those whose rationale is written
    in brackets: `tokenise` makes theirs, and without it they are cut at the brackets only.
    """
    path = Path(path)
    mapped = {
        field: column
        for field, column in options.columns.items()
        if not (ignore_labels and field in _ANSWER_FIELDS)
    }
    names = [*header_names(mapped), tools.ANNOTATIONS]
    with open_table(path, names, options.encoding, jrte.UNQUOTED_LINE) as table:
        rows = list(table.rows)
    if not rows:
        raise KonkyoError("{path} has no rows.", path=path)
    request = _Request(kind, list(kinds), replace(options, columns=mapped), ignore_labels)
    read = _read_jrte if is_jrte_layout(table, rows[0], mapped) else _read_table
    file, found = read(table, rows, request)
    for row in found:
        if ignore_labels:
            row.known = {name: row.known[name] for name in row.known.keys() - _ANSWER_FIELDS}
        try:
            file.records.append(
                make_record(file.kind, row.known, row.extra, tokenise or _one_token)
            )
        except BadValue as error:
            raise table.fault(row.line, error) from None
        file.lines.append(row.line)
    return _with_votings_joined(file) if file.layout == "jrte" else file


@dataclass(frozen=True)
class _Request:
    asked: TaskKind | None
    kinds: Sequence[TaskKind]
    options: ReadOptions
    ignore_labels: bool

    def kind(self, table: Table, paired: bool, told: Sequence[TaskKind]) -> TaskKind:
        """The kind to read a file as, given those that it could be of."""
        if not (asked := self.asked):
            if len(told) == 1 or ENTAILMENT in told:
                return next((kind for kind in told if kind == ENTAILMENT), told[0])
            raise UnclearKind(
                "{path} does not show whether its rows are for {kinds}. "
                "Name the task, or write its labels as words.",
                path=table.path,
                kinds=" / ".join(k.name for k in told or self.kinds if k.paired == paired),
            )
        folds = asked == ENTAILMENT and NLI in told
        fits = asked in told or not told or folds or self.ignore_labels
        if asked.paired != paired or not fits:
            held = told[0].name if told else "text"
            raise KonkyoError(
                "{path} holds {held} rows, but {asked} was asked for.",
                path=table.path,
                held=held,
                asked=asked.name,
            )
        return asked


def _one_token(text: str) -> list[str]:
    return [without_stop(text)]


def _read_jrte(table: Table, rows: list[Row], request: _Request) -> tuple[RecordFile, list[Fields]]:
    if request.options.labels or request.options.columns:
        logger.warning("%s is in JRTE's layout, so --map and --label do not apply.", table.path)
    found = jrte_rows(table, rows)
    paired = "text" not in found[0].known
    kinds = [request.asked, *request.kinds] if request.asked else request.kinds
    told = jrte.jrte_kind(found[0].known.get("id", ""), paired, kinds)
    kind = request.kind(table, paired, [told] if told else [])
    return RecordFile(table.path, kind, "jrte", [], []), found


def _with_votings_joined(file: RecordFile) -> RecordFile:
    """Read `judges` and `reasoning` as one voting, if the whole file can be read so."""
    joined = {i: jrte.one_voting(r) for i, r in enumerate(file.records) if r.token_voters}
    if all(joined.values()):
        for index, votes in joined.items():
            file.records[index] = replace(file.records[index], votes=votes, token_voters=None)
    return file


def _read_table(
    table: Table, rows: list[Row], request: _Request
) -> tuple[RecordFile, list[Fields]]:
    table, rows, tags = tools.flatten_label_studio(table, rows)
    places = find_columns(table, rows, request.options.columns, request.asked)
    paired, studio = "text" not in places, tools.is_label_studio(table)
    kinds = [k for k in (request.asked, *request.kinds) if k and k.paired == paired]
    if studio and "label" not in request.options.columns and not request.ignore_labels:
        names = set(map(label_key, request.options.labels)).union(*map(label_names, kinds))
        if (choice := tools.choice_column(table, rows, tags, names)) is not None:
            places["label"] = choice
    found = table_rows(table, rows, places)
    layout, counted = "jsonl" if table.format == "json" else "table", True
    if studio or ("annotator" in places and tools.has_row_per_annotator(found)):
        found = tools.count_annotators(found)
    elif tools.is_doccano(table, found):
        layout = DOCCANO
        tools.count_listed_labels(found)
    else:
        counted = False

    labels = Labels(table, found, class_names(table, places.get("label")), request.options.labels)
    kind = request.kind(
        table, paired, labels.best_kinds(kinds, by_codes=not (paired or request.asked))
    )
    marked = "hypothesis" if paired else "text"
    if is_typed_by_hand(table) and not counted and table.find(*OWN_COLUMNS[marked]) is not None:
        _take_brackets(found, marked, kind, labels.answers(kind))
    if not request.ignore_labels:
        labels.spell_out(kind)
        if counted:
            _label_by_majority(found, kind)
    if not has_tokens(kind):
        _keep_as_extra(found, places.keys() & {"tokens", "rationale", "token_votes"})
    answered = bool(places.keys() & {"label", "votes"})
    return RecordFile(table.path, kind, layout, [], [], answered), found


def _take_brackets(
    rows: Iterable[Fields], field: str, kind: TaskKind, answers: dict[str, str | None]
) -> None:
    """Brackets in a sentence are its rationale, if its label takes one and it has no other."""
    for known in (row.known for row in rows):
        if "[" in (sentence := known.get(field, "")):
            label = answers.get(label_key(as_text(known.get("label"))))
            bare = without_brackets(sentence)
            has_other = known.keys() & {"rationale", "token_votes"}
            if label in kind.rationale_labels and bare != sentence and not has_other:
                known |= {"rationale": sentence, field: bare}


def _keep_as_extra(rows: Iterable[Fields], names: Set[str]) -> None:
    for row in rows if names else ():
        row.extra |= {
            renamed(name): as_text(row.known.pop(name)) for name in sorted(names & row.known.keys())
        }


def _label_by_majority(rows: Iterable[Fields], kind: TaskKind) -> None:
    for known in (row.known for row in rows):
        if "label" not in known and (label := majority(kind, known.get("votes", {}))):
            known |= {"label": label, "settled_by": BY_MAJORITY}


def record_to_dict(record: Record) -> dict[str, Any]:
    """The JSON form of a record: the fields that it has, then its extra ones."""
    values = ((name, getattr(record, name)) for name in RECORD_FIELDS)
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
