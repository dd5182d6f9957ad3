"""Other annotation tools' exports, in which an item has an answer from each annotator.

Label Studio's JSON nests the annotations in their task; its CSV and JSON-MIN have a row for each.
doccano writes a list of labels (joined by `#` in CSV), in one file for each annotator.
"""

from collections import Counter, defaultdict
from collections.abc import Hashable, Iterable, Iterator, Sequence
from dataclasses import replace
from typing import Any

from konkyo_corpus.errors import KonkyoError
from konkyo_corpus.record_fields import label_key, label_names
from konkyo_corpus.record_rows import Fields
from konkyo_corpus.tables import Row, Table
from konkyo_corpus.tables.table import as_text
from konkyo_corpus.tasks import TaskKind

LABEL_STUDIO_TASK = ("data", "annotations")

_ANNOTATION_ID, _GROUND_TRUTH, _COMMENTS = "annotation_id", "ground_truth", "Comments"
_ABOUT_THE_ANNOTATION = {
    *(_ANNOTATION_ID, _GROUND_TRUTH),
    *("created_at", "updated_at", "lead_time", "agreement", "history"),
}


def flatten_label_studio(table: Table, rows: list[Row]) -> tuple[Table, list[Row]]:
    """Label Studio's JSON as its CSV has it, with a row for each annotation. Others are kept."""
    if table.format != "json" or not {*LABEL_STUDIO_TASK} <= {*table.columns}:
        return table, rows
    flat: list[tuple[int, dict[str, Any]]] = []
    for line, cells in rows:
        task = dict(zip(table.columns, cells, strict=False))
        try:
            item = {**task["data"], "id": task.get("id"), "annotator": None, _ANNOTATION_ID: None}
            flat += [(line, item | answer) for answer in list(_annotations(task)) or [{}]]
        except (TypeError, KeyError, AttributeError):
            raise table.fault(line, "this is no task as Label Studio exports it.") from None
    columns = list(dict.fromkeys(name for _, row in flat for name in row))
    rows = [(line, list(map(row.get, columns))) for line, row in flat]
    return replace(table, columns=columns), rows


def _annotations(task: dict[str, Any]) -> Iterator[dict[str, Any]]:
    """Skipped annotations are no answers, and neither are drafts or a model's predictions."""
    for annotation in task.get("annotations") or ():
        if not (annotation.get("was_cancelled") or annotation.get("skipped")):
            who = annotation.get("completed_by")
            yield {
                "annotator": who.get("id", who.get("email")) if isinstance(who, dict) else who,
                _ANNOTATION_ID: annotation.get("id"),
                _GROUND_TRUTH: annotation.get(_GROUND_TRUTH),
            } | {
                result.get("from_name", "label"): choices[0] if len(choices) == 1 else choices
                for result in annotation["result"]
                if (choices := result.get("value", {}).get("choices"))
            }


def is_label_studio(table: Table) -> bool:
    return {"annotator", _ANNOTATION_ID} <= {*table.columns}


def choice_column(table: Table, rows: Sequence[Row], names: Iterable[str]) -> int:
    """The one column that holds only `names`. Label Studio calls it what the project's tag is."""
    keys, fitting = set(names), []
    for place, column in enumerate(table.columns):
        values = {table.text(row, place) for row in rows} - {""}
        about = column in (*_ABOUT_THE_ANNOTATION, "annotator", "id")
        if values and not about and all(label_key(value) in keys for value in values):
            fitting.append(place)
    if len(fitting) != 1:
        raise KonkyoError(
            "{path} does not show which of {columns:.300} is the label.",
            path=table.path,
            columns=", ".join(table.columns),
            shell="Name it, with --map label=COLUMN.",
        )
    return fitting[0]


def known_names(kinds: Iterable[TaskKind]) -> set[str]:
    return {name for kind in kinds for name in label_names(kind)}


def has_row_per_annotator(rows: Sequence[Fields]) -> bool:
    """Whether the rows of a table with an `annotator` are plain answers to recurring items."""
    plain = not any(row.known.keys() & {"votes", "rationale"} for row in rows)
    return plain and len(set(map(_item, rows))) < len(rows)


def _item(row: Fields) -> Hashable:
    """An id alone would not do: two exports that were joined both count their tasks from 1."""
    return tuple(as_text(row.known.get(name)) for name in ("id", "premise", "hypothesis", "text"))


def count_annotators(rows: Sequence[Fields]) -> list[Fields]:
    """One row for each item, with a vote from each annotator: the latest, if there are several."""
    by_item: defaultdict[Hashable, list[Fields]] = defaultdict(list)
    for row in rows:
        by_item[_item(row)].append(row)
    return list(map(_counted, by_item.values()))


def _counted(rows: list[Fields]) -> Fields:
    first = rows[0]
    known = {name: value for name, value in first.known.items() if name != "label"}
    answers: dict[str | int, str] = {}
    for turn, row in enumerate(sorted(rows, key=_annotation_number)):
        if "label" in row.known:
            answers[as_text(row.known.get("annotator")) or turn] = as_text(row.known["label"])
            if row.extra.get(_GROUND_TRUTH) is True:
                known["label"] = row.known["label"]
    if answers:
        known["votes"] = dict(Counter(answers.values()))
    # Only what all the rows share is about the item.
    extra = {
        name: value
        for name, value in first.extra.items()
        if name not in _ABOUT_THE_ANNOTATION and all(row.extra.get(name) == value for row in rows)
    }
    return Fields(first.line, known, extra)


def _annotation_number(row: Fields) -> tuple[int, str]:
    digits = as_text(row.extra.get(_ANNOTATION_ID))
    return len(digits), digits


def is_doccano(table: Table, rows: Sequence[Fields]) -> bool:
    listed = any(isinstance(row.known.get("label"), list) for row in rows)
    return listed or {"id", "text", "label", _COMMENTS} <= {*table.columns}


def count_listed_labels(rows: Sequence[Fields]) -> None:
    """Make each of doccano's labels a vote. The annotators' comments are theirs, and left out."""
    for row in rows:
        row.extra.pop(_COMMENTS, None)
        given = row.known.pop("label", [])
        if labels := given if isinstance(given, list) else as_text(given).split("#"):
            row.known["votes"] = dict(Counter(map(as_text, labels)))
