"""Personal data is a property of a sentence, and a decision holds its own rationale."""

import json
import re
import time
from collections.abc import Iterator
from contextlib import contextmanager
from typing import Any

import sqlalchemy as sa
from alembic import op

from konkyo_corpus.personal_data import has_personal_data
from konkyo_corpus.withheld import Withheld, sentence_key

revision = "0004"
down_revision = "0003"

_FIELDS = ("premise", "hypothesis", "text")
_JRTE_ID = re.compile(r"(rte|rhr|pn)[A-Z]?\d+q\d{5}")
_GAP = r"[-‐-―ー─ ./・()]{0,3}"
# What 0.2.0 held. An item that has it and is not held was released by an author.
_HELD_BEFORE = re.compile(
    rf"""
    [a-z0-9_.+-] \s? (?: @ | [(\[] (?:at|@) [)\]] | アット(?:マーク)? | [☆★] ) \s?
        (?: [a-z0-9-]{{1,63}} \. ){{1,8}} [a-z]{{2}}
    | (?<!\d) 0 [1-9] (?: {_GAP} \d ){{8,9}} (?!\d)
    | \+ \d (?: {_GAP} \d ){{8,14}} (?!\d)
    | (?<!\d) \d{{3}} (?: \)\ ? | [-.] ) \d{{3}} [-.] \d{{4}} (?!\d)
    | (?: tel | fax | 電話 | 携帯 | ☎ ) \D{{0,5}} \d{{2,4}} - \d{{4}} (?!\d)
    """,
    re.VERBOSE | re.IGNORECASE,
)
_PRECEDENCE = (None, "waiting", "released", "withheld")


def upgrade() -> None:
    holds = op.create_table(
        "holds",
        sa.Column("id", sa.Integer(), nullable=False),
        sa.Column("sentence", sa.Text(), nullable=False),
        sa.Column("ruling", sa.Text()),
        sa.Column("exclusions", sa.Text()),
        sa.Column("author", sa.Text()),
        sa.Column("changed_at", sa.Double(), nullable=False),
        sa.PrimaryKeyConstraint("id", name="pk_holds"),
    )
    for name in ("private", "decided_by", "noted_by"):
        op.add_column("decisions", sa.Column(name, sa.Text()))
    op.add_column("checks", sa.Column("hold", sa.Text()))
    op.add_column(
        "campaigns", sa.Column("public", sa.Boolean(), nullable=False, server_default=sa.false())
    )
    op.drop_index("ix_items_overview", "items")
    counted = ["campaign_id", "finished", "majority", "label", "excluded", "hold", "votes"]
    op.create_index("ix_items_overview", "items", counted)
    _date_discards()
    with _decisions_unlocked():
        _freeze_rationales()
        _name_private_sentences()
        _name_deciders()
    found = _holds()
    op.bulk_insert(holds, [row | {"exclusions": _as_json(row["exclusions"])} for row in found])
    _apply(found)
    _pause_unguarded()


def _rows(query: str) -> list[sa.Row[*tuple[Any, ...]]]:
    return list(op.get_bind().execute(sa.text(query)))


def _update(table: str, column: str, values: dict[int, Any]) -> None:
    if values:
        change = sa.text(f"UPDATE {table} SET {column} = :value WHERE id = :id")
        op.get_bind().execute(change, [{"id": key, "value": v} for key, v in values.items()])


def _as_json(values: list[Any]) -> str | None:
    return json.dumps(values, separators=(",", ":")) if values else None


def _date_discards() -> None:
    """0.2.0 kept no date. It lies before any task that still counts, handed in once unblocked."""
    op.create_table(
        "discards",
        sa.Column("worker_id", sa.Integer(), nullable=False),
        sa.Column("discarded_at", sa.Double(), nullable=False),
        sa.ForeignKeyConstraint(
            ["worker_id"], ["workers.id"], name="fk_discards_worker_id", ondelete="CASCADE"
        ),
        sa.PrimaryKeyConstraint("worker_id", name="pk_discards"),
    )
    op.execute(
        "INSERT INTO discards SELECT id, coalesce(("
        "SELECT max(submitted_at) FROM tasks WHERE worker_id = workers.id AND NOT EXISTS ("
        "SELECT 1 FROM tasks AS kept WHERE kept.worker_id = workers.id AND kept.state = 'accepted' "
        "AND kept.submitted_at <= tasks.submitted_at)), 0) FROM workers WHERE discarded"
    )


@contextmanager
def _decisions_unlocked() -> Iterator[None]:
    if op.get_bind().dialect.name == "sqlite":
        ((trigger,),) = _rows("SELECT sql FROM sqlite_master WHERE name = 'decisions_no_update'")
        unlock, lock = "DROP TRIGGER decisions_no_update", trigger
    else:
        switch = "ALTER TABLE decisions {} TRIGGER decisions_no_update"
        unlock, lock = switch.format("DISABLE"), switch.format("ENABLE")
    op.execute(unlock)
    yield
    op.execute(lock)


def _freeze_rationales() -> None:
    """Store what 0.2.0 released for a decision that had no rationale: the majority's tokens."""
    rows = _rows(
        "SELECT decisions.id, tokens, votes, token_votes FROM decisions "
        "JOIN items ON items.id = item_id WHERE decisions.label = 'non_entailment' "
        "AND rationale IS NULL AND token_votes IS NOT NULL"
    )
    frozen = {row.id: _voted(*(json.loads(cell or "{}") for cell in row[1:])) for row in rows}
    _update("decisions", "rationale", {key: json.dumps(marks) for key, marks in frozen.items()})


def _voted(tokens: list[str], votes: dict[str, int], counts: list[int]) -> list[int]:
    workers = sum(votes.values()) or 3
    marking = workers - votes.get("entailment", 0) - votes.get("unknown", 0)
    for first in [index for index, count in enumerate(counts) if count > marking]:
        places = [index for index, token in enumerate(tokens) if token == tokens[first]]
        if not any(counts[index] for index in places[1:]):
            each, left = divmod(counts[places[0]], len(places))
            for turn, index in enumerate(places):
                counts[index] = each + (turn < left)
    return [index for index, count in enumerate(counts) if 2 * count > workers]


def _flagged(row: sa.Row[*tuple[Any, ...]]) -> list[str]:
    return [name for name in _FIELDS if has_personal_data(getattr(row, name))]


def _private(row: sa.Row[*tuple[Any, ...]]) -> list[str]:
    return _flagged(row) or [name for name in _FIELDS if getattr(row, name)]


def _name_private_sentences() -> None:
    rows = _rows(
        "SELECT decisions.id, premise, hypothesis, text FROM decisions "
        "JOIN items ON items.id = item_id WHERE reason = 'personal_data'"
    )
    _update("decisions", "private", {row.id: _as_json(_private(row)) for row in rows})


def _name_deciders() -> None:
    """A note on another author's decision leaves that decision theirs."""
    deciders: dict[int, str] = {}
    for note, earlier, author in _rows(
        "SELECT note.id, earlier.id, earlier.author FROM decisions AS note "
        "JOIN decisions AS earlier ON earlier.id = note.previous_id "
        "WHERE note.action = 'note' ORDER BY note.id"
    ):
        deciders[note] = deciders.get(earlier, author)
    _update("decisions", "decided_by", deciders)


def _holds() -> list[dict[str, Any]]:
    """A row for each sentence that was held, released or excluded, or would be held today."""
    found: dict[str, dict[str, Any]] = {}
    blank = {"ruling": None, "author": None, "changed_at": time.time()}

    def hold(row: sa.Row[*tuple[Any, ...]], names: list[str], ruling: str | None) -> None:
        for sentence in (getattr(row, name) for name in names):
            new: dict[str, Any] = blank | {"sentence": sentence, "exclusions": []}
            entry = found.setdefault(sentence_key(sentence), new)
            entry["ruling"] = max(entry["ruling"], ruling, key=_PRECEDENCE.index)
            if ruling is None:
                entry["exclusions"].append(row.id)

    for row in _rows(
        "SELECT items.id, key, premise, hypothesis, text, hold, excluded, source_file FROM items "
        "JOIN campaigns ON campaigns.id = campaign_id ORDER BY items.id"
    ):
        if row.excluded == "personal_data":
            hold(row, _private(row), None)
        if row.hold:
            hold(row, _private(row), row.hold)
        elif not _JRTE_ID.fullmatch(row.key) and (names := _flagged(row)):
            read = not row.source_file and any(_HELD_BEFORE.search(text) for text in row[2:5])
            hold(row, names, "released" if read else "waiting")
    for row in _rows("SELECT key, premise, hypothesis, text FROM checks ORDER BY id"):
        if not _JRTE_ID.fullmatch(row.key):
            hold(row, _flagged(row), "waiting")
    return list(found.values())


def _apply(found: list[dict[str, Any]]) -> None:
    """Give each item and check the hold that follows from its sentences."""
    withheld = Withheld(
        row["sentence"] for row in found if row["exclusions"] or row["ruling"] == "withheld"
    )
    waiting = Withheld(row["sentence"] for row in found if row["ruling"] == "waiting")
    for table in ("items", "checks") if found else ():
        changes = {}
        for row in _rows(f"SELECT id, key, premise, hypothesis, text, hold FROM {table}"):
            hold = None
            if any(sentence in withheld for sentence in row[2:5]):
                hold = "withheld"
            elif any(sentence in waiting for sentence in row[2:5]):
                hold = None if _JRTE_ID.fullmatch(row.key) else "waiting"
            if hold != row.hold:
                changes[row.id] = hold
        _update(table, "hold", changes)


def _pause_unguarded() -> None:
    """Pause each campaign that holds have left with too few checks to fill a task."""
    left = "count(DISTINCT CASE WHEN hold IS NULL THEN {} END)".format
    rows = _rows(
        f"SELECT campaigns.id, rules, {left('checks.id')}, {left('label')} FROM checks "
        "JOIN campaigns ON campaigns.id = campaign_id WHERE NOT retired "
        "GROUP BY campaigns.id, rules HAVING count(hold) > 0"
    )
    for campaign, rules, count, labels in rows:
        if (wanted := json.loads(rules)["checks_per_task"]) and (count < wanted or labels < 2):
            _update("campaigns", "paused", {campaign: True})
