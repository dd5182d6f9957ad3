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
from konkyo_corpus.review.results import Progress
from konkyo_corpus.tasks import TaskKind
from konkyo_corpus.text import normalise
from konkyo_server.db import existing, reading, writing
from konkyo_server.db.tables.campaigns import items
from konkyo_server.services.adjudication.decisions import (
    IMPORTER,
    PERSONAL_DATA,
    add_decisions,
    decision_row,
    items_by_id,
    select_decided,
)
from konkyo_server.services.adjudication.rulings import outdated_files
from konkyo_server.services.adjudication.sheet_rows import (
    ItemFinder,
    filled_lines,
    queue_cells,
    queue_header,
    read_decision,
)
from konkyo_server.services.bulk import uncollected
from konkyo_server.services.campaigns.holds import read_holds
from konkyo_server.services.campaigns.states import AWAITS_AUTHOR
from konkyo_server.services.campaigns.store import find_campaign
from konkyo_server.services.suggestions import read_suggestions

log = logging.getLogger(__name__)

_IDS_NAMED = 5
_Change = tuple[Row[Any], dict[str, Any]]
"""An item as it stands, and the decision on it."""


@dataclass(frozen=True)
class Queue:
    header: Sequence[str]
    rows: Sequence[Sequence[object]]
    undecided: int
    remaining: float | None
    """The estimate of how many wrong labels no author has read, once it can be made."""
    progress: Progress | None = None
    """Where the authors label alone, how well a model has learned from them."""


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
    # SciPy is slow to load.
    from konkyo_server.services.adjudication.ordering import review_order

    with existing(project) as engine:
        with reading(engine) as connection:
            campaign = find_campaign(connection, name)
        order = review_order(project, engine, campaign)
        with reading(engine) as connection:
            undecided = (items.c.campaign_id == campaign.id) & AWAITS_AUTHOR
            waiting = set(connection.scalars(select(items.c.id).where(undecided)))
            chances = dict(zip(order.items, order.chances, strict=True))
            first = list(items_by_id(connection, [i for i in chances if i in waiting][:limit]))
            # An author who is the only one to judge should not start from a model's answer.
            opinions = read_suggestions(connection, undecided & items.c.votes.is_not(None))
    header = queue_header(campaign.kind, suggested=bool(opinions))
    cells = (queue_cells(campaign.kind, i, chances[i.id], opinions.get(i.id, {})) for i in first)
    rows = [[row.get(column, "") for column in header] for row in cells]
    return Queue(header, rows, len(waiting), order.remaining, order.progress)


@uncollected()
def decide_from_file(
    project: Project,
    name: str,
    path: str | os.PathLike[str],
    author: str | None = None,
    overwrite: bool = False,
    *,
    encoding: str | None = None,
) -> Decided:
    """Record the decisions in a table with `id` and `label`: all of them or none.

    Blank rows are skipped. `author` is by default the system's user name. Changing another
    author's decision, or an exclusion for personal data, is refused unless `overwrite`.
    """
    author = normalise(author or "") or getpass.getuser()
    path = Path(path)
    lines = filled_lines(path, encoding)
    with existing(project) as engine, writing(engine) as connection:
        campaign = find_campaign(connection, name)
        known = connection.execute(select_decided().where(items.c.campaign_id == campaign.id))
        finder, kind = ItemFinder(campaign, known.all()), campaign.kind
        wanted: dict[int, tuple[int, Row[Any], dict[str, Any]]] = {}
        for line, cells in lines:
            try:
                item = finder.find(cells)
                row = decision_row(kind, item, author, read_decision(kind, item, author, cells))
                first, _, earlier = wanted.setdefault(item.id, (line, item, row))
                if earlier != row:
                    raise KonkyoError(f"line {first} decides {item.key} otherwise. Remove one.")
                if _replaces(item, row) and not overwrite:
                    _check_replaceable(item, row, author)
            except (ValueError, KonkyoError) as error:
                raise KonkyoError(f"{path}, line {line}: {str(error).rstrip('.')}.") from None
        changes = [(item, row) for _, item, row in wanted.values() if _differs(item, row)]
        add_decisions(connection, campaign, author, [row for _, row in changes])
        holds = read_holds(connection).values()
    _warn_of_unmarked(kind, changes)
    if any(row.get("private") for _, row in changes):
        log.info("Personal data is now withheld throughout the project. See Held items.")
        for file in outdated_files(project, holds):
            log.warning("%s may still have it. Make that file again before sharing it.", file)
    return _summary(changes, len(wanted))


def _summary(changes: Sequence[_Change], total: int) -> Decided:
    settled = [(item, row) for item, row in changes if _changes_outcome(item, row)]
    labelled = [(item, row["label"]) for item, row in settled if row.get("label")]
    return Decided(
        decided=len(labelled),
        overturned=sum(item.majority not in (None, label) for item, label in labelled),
        excluded=sum(bool(row.get("reason")) for _, row in settled),
        replaced=sum(_replaces(item, row) for item, row in settled),
        unchanged=total - len(changes),
    )


def _warn_of_unmarked(kind: TaskKind, changes: Sequence[_Change]) -> None:
    unmarked = [
        item.key
        for item, row in changes
        if row.get("label") in kind.rationale_labels and item.tokens and not row["rationale"]
        if row["label"] != (item.label or item.majority)
    ]
    if unmarked:
        log.warning(
            "Saved with no rationale, though the new label takes one: %s%s. "
            "Fill in the rationale column and decide again.",
            ", ".join(unmarked[:_IDS_NAMED]),
            f" and {len(unmarked) - _IDS_NAMED:,} more" if unmarked[_IDS_NAMED:] else "",
        )


def _check_replaceable(item: Row[Any], row: Mapping[str, Any], author: str) -> None:
    advice = "Clear this row, or give --overwrite."
    if item.excluded == PERSONAL_DATA != row.get("reason"):
        raise KonkyoError(
            f"{item.key} is excluded for personal data, which this would free. {advice}"
        )
    if item.decided_by not in (author, IMPORTER):
        outcome = item.label or "excluded"
        raise KonkyoError(f"{item.decided_by} has decided {item.key}: {outcome}. {advice}")


def _changes_outcome(item: Row[Any], row: Mapping[str, Any]) -> bool:
    outcome = row.get("label"), row.get("rationale") or None, row.get("reason"), row.get("private")
    return outcome != (item.label, item.rationale or None, item.excluded, item.private)


def _differs(item: Row[Any], row: Mapping[str, Any]) -> bool:
    return _changes_outcome(item, row) or row["note"] != item.note


def _replaces(item: Row[Any], row: Mapping[str, Any]) -> bool:
    return bool(item.label or item.excluded) and _changes_outcome(item, row)
