"""An item as a row of a spreadsheet, and an author's decision as read from such a row."""

from collections.abc import Mapping, Sequence
from pathlib import Path
from typing import Any

from sqlalchemy import Row

from konkyo_corpus.errors import KonkyoError
from konkyo_corpus.records.fields import parse_label, parse_rationale
from konkyo_corpus.spreadsheet import unguard
from konkyo_corpus.suggestions import Suggestion
from konkyo_corpus.tables import open_table
from konkyo_corpus.tasks import TaskKind
from konkyo_corpus.text import fold, fold_name, normalise
from konkyo_server.services.adjudication.cards import shown_rationale
from konkyo_server.services.adjudication.decisions import (
    REASONS,
    Decision,
    standing_rationale,
)
from konkyo_server.services.campaigns.store import Campaign

_COLUMNS = {
    "id": ("id",),
    "label": ("label", "ラベル"),
    "rationale": ("rationale", "根拠"),
    "exclude": ("exclude", "除外"),
    "note": ("note", "メモ"),
    "premise": ("premise",),
    "hypothesis": ("hypothesis",),
    "text": ("text",),
    "marked": ("marked",),
}
_ANSWERS = ("label", "rationale", "exclude", "note")
_REASONS = {fold_name(reason): reason for reason in REASONS}

Cells = Mapping[str, str]
"""A row's text for each of `_COLUMNS` that its file has."""


def queue_header(kind: TaskKind, *, suggested: bool) -> list[str]:
    marks = bool(kind.rationale_labels)
    return [
        *("id", "label", "majority", "doubt"),
        *(("premise", "hypothesis") if kind.paired else ("text",)),
        *["marked"] * marks,
        *(f"votes_{answer}" for answer in kind.answers),
        *["model_suggestion"] * suggested,
        *["rationale"] * marks,
        *("exclude", "note"),
    ]


def queue_cells(
    kind: TaskKind, item: Row[Any], doubt: float, opinions: Mapping[str, Suggestion]
) -> dict[str, object]:
    return {
        "id": item.key,
        "majority": item.majority or "",
        "doubt": doubt,
        "premise": item.premise,
        "hypothesis": item.hypothesis,
        "text": item.text,
        "marked": _marked(item, shown_rationale(kind, item)),
        **{f"votes_{answer}": (item.votes or {}).get(answer, 0) for answer in kind.answers},
        "model_suggestion": "; ".join(f"{name}: {one.label}" for name, one in opinions.items()),
    }


def _marked(item: Row[Any], rationale: Sequence[int]) -> str:
    pieces = (f"[{token}]" if i in rationale else token for i, token in enumerate(item.tokens))
    return "".join(pieces) if rationale else ""


def filled_lines(path: Path, encoding: str | None) -> list[tuple[int, Cells]]:
    """The rows in which the author has written something, each with its line."""
    names = [name for spellings in _COLUMNS.values() for name in spellings]
    with open_table(path, names, encoding=encoding) as table:
        rows = list(table.rows)
        places = {column: table.find(*spellings) for column, spellings in _COLUMNS.items()}
        if places["id"] is None or places["label"] is None:
            found = f", but has {', '.join(table.columns)}" if table.columns else " in a header"
            raise KonkyoError(f"{path} needs the columns id and label{found}.")
        present = {column: at for column, at in places.items() if at is not None}
        lines = (
            (row[0], {column: unguard(table.text(row, at)) for column, at in present.items()})
            for row in rows
        )
        return [(line, cells) for line, cells in lines if any(map(cells.get, _ANSWERS))]


class ItemFinder:
    """Finds a row's item, also after a spreadsheet has read its id as a number or a date."""

    def __init__(self, campaign: Campaign, known: Sequence[Row[Any]]) -> None:
        self._campaign, self._known = campaign, known
        self._names = ("premise", "hypothesis") if campaign.kind.paired else ("text",)
        self._by_id = {item.key: item for item in known}
        self._by_content: dict[tuple[str, ...], list[Row[Any]]] = {}

    def find(self, cells: Cells) -> Row[Any]:
        item = self._by_id.get(cells["id"]) or self._by_id.get(fold(cells["id"]))
        content = self._content(cells)
        if not all(content) or (item and self._content(item._asdict()) == content):
            same = []
        else:
            same = self._with_content(content)
        if item and same and same[0].key.lstrip("0") != item.key:
            raise KonkyoError(
                f"the id is {item.key}, but the text is that of {same[0].key}. "
                "Were the columns sorted apart?"
            )
        if len(same) == 1:
            return same[0]
        if not item:
            raise KonkyoError(f"{self._campaign.name} has no item with the id {cells['id']!r:.60}")
        return item

    def _content(self, cells: Cells) -> tuple[str, ...]:
        return tuple(normalise(cells.get(name, "")) for name in self._names)

    def _with_content(self, content: tuple[str, ...]) -> list[Row[Any]]:
        if not self._by_content:
            for item in self._known:
                self._by_content.setdefault(self._content(item._asdict()), []).append(item)
        return self._by_content.get(content, [])


def read_decision(kind: TaskKind, item: Row[Any], author: str, cells: Cells) -> Decision:
    label = parse_label(kind, cells["label"]) if cells["label"] else None
    named, _, private = fold(cells.get("exclude", "")).partition(":")
    return Decision(
        label=label,
        rationale=_rationale(kind, item, label, cells),
        reason=_REASONS.get(fold_name(named), named) or None,
        note=_note(item, author, cells.get("note", "").strip()),
        private=[fold_name(name) for name in private.split(",") if name.strip()],
    )


def _rationale(
    kind: TaskKind, item: Row[Any], label: str | None, cells: Cells
) -> Sequence[int] | None:
    """What the author wrote, else what the sheet showed them. The votes may have changed since."""
    if not (given := cells.get("rationale")):
        if "marked" not in cells or label not in kind.rationale_labels or label == item.label:
            return None
        standing = standing_rationale(kind, item, label) or ()
        if normalise(given := cells["marked"]) == normalise(_marked(item, standing)):
            return None
        if not given:
            return ()
    if not item.tokens and given != "[]":
        raise KonkyoError("this item has no tokens, so it takes no rationale. Clear that cell.")
    sentence, tokens = item.text or item.hypothesis, tuple(item.tokens)
    return parse_rationale(given, sentence, tokens, lambda _: ())[1]


def _note(item: Row[Any], author: str, typed: str) -> str | None:
    """A sheet does not show the note that is there, so another author's is added to."""
    if not item.note or item.noted_by == author:
        return typed or None
    if typed in item.note:
        return None
    return typed if item.note in typed else f"{item.note} / {typed}"
