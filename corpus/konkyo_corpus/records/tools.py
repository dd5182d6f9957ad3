"""Other annotation tools' exports, in which an item has an answer from each annotator.

Label Studio's JSON nests the annotations in their task; its CSV and JSON-MIN have a row for each.
doccano writes a list of labels (joined by `#` in CSV), in one file for each annotator.
"""

from collections import Counter, defaultdict
from collections.abc import Hashable, Iterator, Sequence, Set
from dataclasses import replace
from typing import Any

from konkyo_corpus.errors import KonkyoError
from konkyo_corpus.records.fields import label_key
from konkyo_corpus.records.rows import Fields, renamed
from konkyo_corpus.tables import Row, Table
from konkyo_corpus.tables.table import as_text

ANNOTATIONS = "annotations"

_ANNOTATION_ID, _GROUND_TRUTH, _COMMENTS = "annotation_id", "ground_truth", "Comments"
_ABOUT_WHO = {
    *("annotator", _ANNOTATION_ID, _GROUND_TRUTH),
    *("created_at", "updated_at", "lead_time", "agreement", "history"),
}
"""What Label Studio says of who answered, when and how quickly. None of it is kept."""


def flatten_label_studio(table: Table, rows: list[Row]) -> tuple[Table, list[Row], list[str]]:
    """Label Studio's JSON as its CSV has it, with a row for each annotation. Others are kept.

    Also gives the columns that could be the annotators' choices.
    """
    if table.format != "json" or not {"data", ANNOTATIONS} <= {*table.columns}:
        return table, rows, [name for name in table.columns if name not in (*_ABOUT_WHO, "id")]
    tasks: list[tuple[int, dict[str, Any], list[dict[str, Any]]]] = []
    for line, cells in rows:
        task = dict(zip(table.columns, cells, strict=False))
        try:
            tasks.append((line, {"id": task.get("id"), **task["data"]}, list(_annotations(task))))
        except (TypeError, KeyError, AttributeError):
            raise table.fault(line, "this is no task as Label Studio exports it.") from None
    answered = dict.fromkeys(name for *_, answers in tasks for answer in answers for name in answer)
    answered |= dict.fromkeys(("annotator", _ANNOTATION_ID))
    data = dict.fromkeys(name for _, item, _ in tasks for name in item)
    columns = [*(renamed(name) if name in answered else name for name in data), *answered]
    flat = [
        (line, [*map(item.get, data), *map(answer.get, answered)])
        for line, item, answers in tasks
        for answer in answers or [{}]
    ]
    tags = [name for name in answered if name not in _ABOUT_WHO]
    return replace(table, columns=columns), flat, tags


def _annotations(task: dict[str, Any]) -> Iterator[dict[str, Any]]:
    """Skipped annotations are no answers, and neither are drafts or a model's predictions."""
    for annotation in task.get(ANNOTATIONS) or ():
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


def choice_column(
    table: Table, rows: Sequence[Row], tags: Sequence[str], names: Set[str]
) -> int | None:
    """The one of `tags` that holds only `names`. Label Studio calls it what the project does."""
    fitting = []
    for tag in tags:
        place = table.columns.index(tag)
        values = {table.text(row, place) for row in rows} - {""}
        if len(tags) == 1 or (values and all(label_key(value) in names for value in values)):
            fitting.append(tag)
    if len(fitting) > 1:
        raise KonkyoError(
            "{path} does not show which of {columns:.300} is the label.",
            path=table.path,
            columns=", ".join(fitting),
            shell="Name it, with --map label=COLUMN.",
        )
    return table.columns.index(fitting[0]) if fitting else None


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
        if name not in _ABOUT_WHO and all(row.extra.get(name) == value for row in rows)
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
