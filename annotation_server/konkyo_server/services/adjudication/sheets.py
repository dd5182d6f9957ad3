"""Adjudication through a spreadsheet: the queue goes out, and decisions come back."""

import getpass
import logging
import os
from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from pathlib import Path
from typing import Any

from sqlalchemy import Row, select

from konkyo_corpus.errors import KonkyoError
from konkyo_corpus.project import Project
from konkyo_corpus.record_fields import parse_label, parse_rationale
from konkyo_corpus.spreadsheet import unguard
from konkyo_corpus.tables import open_table
from konkyo_corpus.text import fold, fold_name, normalise
from konkyo_corpus.votes import voted_rationale
from konkyo_server.db import existing, reading, writing
from konkyo_server.db.tables.campaigns import items
from konkyo_server.services.adjudication.decisions import (
    IMPORTER,
    REASONS,
    Decision,
    add_decisions,
    decision_row,
    items_by_id,
    select_decided,
)
from konkyo_server.services.bulk import uncollected
from konkyo_server.services.campaigns.states import AWAITS_AUTHOR
from konkyo_server.services.campaigns.store import Campaign, find_campaign

log = logging.getLogger(__name__)

_COLUMNS = {
    "id": ("id",),
    "label": ("label", "ラベル"),
    "rationale": ("rationale", "根拠"),
    "exclude": ("exclude", "除外"),
    "note": ("note", "メモ"),
    "premise": ("premise",),
    "hypothesis": ("hypothesis",),
    "text": ("text",),
}
_REASONS = {fold_name(reason): reason for reason in REASONS}


@dataclass(frozen=True)
class Queue:
    header: Sequence[str]
    rows: Sequence[Sequence[object]]
    undecided: int
    remaining: float | None
    """The estimate of how many wrong labels no author has read, once it can be made."""


@dataclass(frozen=True)
class Decided:
    decided: int
    overturned: int
    excluded: int
    replaced: int
    """How many of them changed an earlier decision."""
    unchanged: int


def review_queue(project: Project, name: str, limit: int | None = None) -> Queue:
    """A campaign's undecided items, most doubtful first, with blank columns for the author."""
    # Only this half of the round trip needs SciPy, which is slow to load.
    from konkyo_server.services.adjudication.ordering import review_order

    with existing(project) as engine:
        with reading(engine) as connection:
            campaign = find_campaign(connection, name)
        order = review_order(project, engine, campaign)
        with reading(engine) as connection:
            own = items.c.campaign_id == campaign.id
            waiting = set(connection.scalars(select(items.c.id).where(own, AWAITS_AUTHOR)))
            chances = dict(zip(order["items"], order["chances"], strict=True))
            first = [item for item in chances if item in waiting][:limit]
            rows = [
                _sheet_row(campaign, row, chances[row.id]) for row in items_by_id(connection, first)
            ]
    kind = campaign.kind
    sentences = ("premise", "hypothesis", "marked") if kind.paired else ("text",)
    header = ["id", "label", "majority", "doubt", *sentences]
    header += [f"votes_{answer}" for answer in kind.answers]
    header += ["rationale"] * kind.paired + ["exclude", "note"]
    return Queue(header, rows, len(waiting), order["remaining"])


def _sheet_row(campaign: Campaign, item: Row[Any], chance: float) -> list[object]:
    kind, sentences = campaign.kind, [item.text]
    if kind.paired:
        marked = voted_rationale(item)
        pieces = (f"[{token}]" if i in marked else token for i, token in enumerate(item.tokens))
        sentences = [item.premise, item.hypothesis, "".join(pieces) if marked else ""]
    votes = [(item.votes or {}).get(answer, 0) for answer in kind.answers]
    blanks = [""] * (kind.paired + 2)
    return [item.key, "", item.majority or "", chance, *sentences, *votes, *blanks]


@uncollected()
def decide_from_file(
    project: Project,
    name: str,
    path: str | os.PathLike[str],
    author: str | None = None,
    overwrite: bool = False,
) -> Decided:
    """Record the decisions in a table with `id` and `label`: all of them or none.

    Blank rows are skipped. `author` is by default the system's user name. Changing another
    author's decision is refused unless `overwrite`.
    """
    author = normalise(author or "") or getpass.getuser()
    path = Path(path)
    lines = _filled_lines(path)
    with existing(project) as engine, writing(engine) as connection:
        campaign = find_campaign(connection, name)
        known = connection.execute(select_decided().where(items.c.campaign_id == campaign.id))
        finder = _Finder(campaign, known.all())
        wanted: dict[int, tuple[int, Row[Any], dict[str, Any]]] = {}
        for line, cells in lines:
            try:
                item = finder.find(cells)
                row = decision_row(campaign.kind, item, author, _verdict(campaign, item, cells))
                first, _, earlier = wanted.setdefault(item.id, (line, item, row))
                if earlier != row:
                    raise KonkyoError(f"line {first} decides {item.key} otherwise. Remove one.")
                if (
                    _replaces(item, row)
                    and not overwrite
                    and item.decided_by not in (author, IMPORTER)
                ):
                    raise KonkyoError(
                        f"{item.decided_by} has decided {item.key}: {item.label or 'excluded'}. "
                        "Clear this row, or give --overwrite."
                    )
            except (ValueError, KonkyoError) as error:
                raise KonkyoError(f"{path}, line {line}: {str(error).rstrip('.')}.") from None
        changes = [(item, row) for _, item, row in wanted.values() if _differs(item, row)]
        add_decisions(connection, campaign, author, [row for _, row in changes])
    labelled = [(item, row["label"]) for item, row in changes if row.get("label")]
    return Decided(
        decided=len(labelled),
        overturned=sum(item.majority not in (None, label) for item, label in labelled),
        excluded=sum(bool(row.get("reason")) for _, row in changes),
        replaced=sum(_replaces(item, row) for item, row in changes),
        unchanged=len(wanted) - len(changes),
    )


def _filled_lines(path: Path) -> list[tuple[int, dict[str, str]]]:
    with open_table(path, [name for names in _COLUMNS.values() for name in names]) as table:
        rows = list(table.rows)
        places = {column: table.find(*names) for column, names in _COLUMNS.items()}
        if places["id"] is None or places["label"] is None:
            found = f", but has {', '.join(table.columns)}" if table.columns else " in a header"
            raise KonkyoError(f"{path} needs the columns id and label{found}.")
        lines = (
            (row[0], {column: unguard(table.text(row, at)) for column, at in places.items()})
            for row in rows
        )
        answers = ("label", "rationale", "exclude", "note")
        return [(line, cells) for line, cells in lines if any(cells[name] for name in answers)]


class _Finder:
    """Finds a row's item, also after a spreadsheet has read its id as a number or a date."""

    def __init__(self, campaign: Campaign, known: Sequence[Row[Any]]) -> None:
        self._campaign, self._known = campaign, known
        self._names = ("premise", "hypothesis") if campaign.kind.paired else ("text",)
        self._by_id = {item.key: item for item in known}
        self._by_content: dict[tuple[str, ...], list[Row[Any]]] = {}

    def find(self, cells: Mapping[str, str]) -> Row[Any]:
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

    def _content(self, cells: Mapping[str, str]) -> tuple[str, ...]:
        return tuple(normalise(cells[name]) for name in self._names)

    def _with_content(self, content: tuple[str, ...]) -> list[Row[Any]]:
        if not self._by_content:
            for item in self._known:
                self._by_content.setdefault(self._content(item._asdict()), []).append(item)
        return self._by_content.get(content, [])


def _verdict(campaign: Campaign, item: Row[Any], cells: Mapping[str, str]) -> Decision:
    label = parse_label(campaign.kind, cells["label"]) if cells["label"] else None
    rationale = None
    if cells["rationale"] not in ("", "[]") and not item.tokens:
        raise KonkyoError("this item has no tokens, so it takes no rationale. Clear that cell.")
    if cells["rationale"]:
        tokens = tuple(item.tokens)
        _, rationale = parse_rationale(cells["rationale"], item.hypothesis, tokens, lambda _: ())
    reason = _REASONS.get(fold_name(cells["exclude"]), cells["exclude"]) or None
    return Decision(label, rationale, reason, cells["note"] or None)


def _changes_outcome(item: Row[Any], row: Mapping[str, Any]) -> bool:
    outcome = row.get("label"), row.get("rationale"), row.get("reason")
    return outcome != (item.label, item.rationale, item.excluded)


def _differs(item: Row[Any], row: Mapping[str, Any]) -> bool:
    return _changes_outcome(item, row) or row["note"] != item.note


def _replaces(item: Row[Any], row: Mapping[str, Any]) -> bool:
    return bool(item.label or item.excluded) and _changes_outcome(item, row)
