"""All that the label model learns from, as the database holds it at one moment."""

from collections.abc import Callable, Iterator, Sequence
from contextlib import suppress
from dataclasses import dataclass, fields
from functools import cached_property
from itertools import pairwise
from pathlib import Path
from typing import Any, TypeVar
from zipfile import BadZipFile

import numpy as np
from scipy.sparse import csr_array
from sqlalchemy import ColumnElement, Connection, Engine, Row, case, func, select
from threadpoolctl import threadpool_limits

from konkyo_corpus.atomic import atomic_file
from konkyo_corpus.digests import digest
from konkyo_corpus.features import dictionary_version
from konkyo_corpus.linear import Vector
from konkyo_corpus.project import Project
from konkyo_corpus.records import Record
from konkyo_corpus.review.features import Features, text_features
from konkyo_corpus.review.habits import Habits, Suggestions, learn_habits
from konkyo_corpus.review.model import Crowd, label_scores
from konkyo_corpus.tasks import TaskKind
from konkyo_server.db import reading
from konkyo_server.db.tables.adjudication import decisions
from konkyo_server.db.tables.campaigns import items
from konkyo_server.db.tables.crowd import COUNTED_JUDGMENTS, judgments
from konkyo_server.services.adjudication.decisions import Action
from konkyo_server.services.campaigns.states import IN_PLAY, WITH_DECISION
from konkyo_server.services.campaigns.store import Campaign
from konkyo_server.services.reports.statistics import check_records
from konkyo_server.services.suggestions import read_suggestions

_VERSION = 3
"""Raise it with any change to the features or the habits, or the kept ones are used again."""
_MOST_AT_ONCE = 120_000
_SPARSE_PARTS = ("data", "indices", "indptr", "shape")

Kept = TypeVar("Kept", Features, Habits)


@dataclass(frozen=True)
class Evidence:
    """A campaign, or a piece of a huge one."""

    kind: TaskKind
    chosen: ColumnElement[bool]
    """Which `items` it holds."""
    rows: Sequence[Row[*tuple[Any, ...]]]
    """Each item's `id`, `majority`, `finished`, `decision_id` and `in_play`."""
    records: Sequence[Record]
    """A label is an author's, who has read the item."""
    suggestions: Suggestions
    crowd: Crowd
    cache: Path

    @cached_property
    def features(self) -> Features:
        def make() -> Features:
            return text_features(self.kind, self.records)

        return _kept(self.cache.with_suffix(".text.npz"), self._text_key, Features, make)

    @cached_property
    def habits(self) -> Habits:
        def make() -> Habits:
            return learn_habits(self.kind, self.records, self.features, self.suggestions)

        votes = [(r.tokens, r.votes, r.token_votes, r.token_voters) for r in self.records]
        opinions = [
            [(model, each.label, each.probabilities) for model, each in sorted(given.items())]
            for given in self.suggestions
        ]
        key = digest([self._text_key, votes, opinions])
        return _kept(self.cache.with_suffix(".habits.npz"), key, Habits, make)

    def scores(self) -> Vector:
        return label_scores(self.kind, self.records, self.features, self.habits, self.crowd)

    @cached_property
    def _text_key(self) -> str:
        sentences = [record.sentences for record in self.records]
        return digest([_VERSION, dictionary_version(), self.kind.stored(), sentences])


def gather(project: Project, engine: Engine, campaign: Campaign) -> Iterator[Evidence]:
    """The campaign in pieces of equal size, which bounds the memory. Most are one piece."""
    own = items.c.campaign_id == campaign.id
    with reading(engine) as connection:
        size = (connection.scalar(select(func.max(items.c.position)).where(own)) or 0) + 1
    bounds = np.linspace(0, size, -(-size // _MOST_AT_ONCE) + 1, dtype=int).tolist()
    # One thread is as fast on these thin vectors, and always sums in the same order.
    with threadpool_limits(1):
        for number, (start, stop) in enumerate(pairwise(bounds)):
            chosen = own & items.c.position.between(start, stop - 1)
            cache = project.work / "review" / f"{campaign.id}-{number}"
            with reading(engine) as connection:
                piece = _read(connection, campaign, chosen, cache)
            if piece.rows:
                yield piece


def _read(
    connection: Connection, campaign: Campaign, chosen: ColumnElement[bool], cache: Path
) -> Evidence:
    content = items.c["premise", "hypothesis", "text", "tokens"]
    votes = items.c["votes", "token_votes", "token_voters"]
    read_label = case((decisions.c.action != Action.ACCEPT, items.c.label))
    standing = (*items.c["id", "majority", "finished", "decision_id"], IN_PLAY.label("in_play"))
    rows = connection.execute(
        select(*content, *votes, read_label, *standing)
        .select_from(WITH_DECISION)
        .where(chosen)
        .order_by(items.c.position)
    ).all()
    records = [
        Record("", *row[:4], votes=row[4], token_votes=row[5], token_voters=row[6], label=row[7])
        for row in rows
    ]
    places = {row.id: index for index, row in enumerate(rows)}
    answers = connection.execute(
        select(judgments.c.item_id, judgments.c.worker_id, judgments.c.label)
        .select_from(COUNTED_JUDGMENTS)
        .where(judgments.c.item_id.in_(select(items.c.id).where(chosen)))
        .order_by(judgments.c.item_id, judgments.c.worker_id)
    )
    crowd = Crowd(
        [(places[item], worker, label) for item, worker, label in answers],
        check_records(connection, campaign),
    )
    suggested = read_suggestions(connection, chosen)
    suggestions = [suggested.get(item, {}) for item in places]
    return Evidence(campaign.kind, chosen, rows, records, suggestions, crowd, cache)


def _kept(path: Path, key: str, shape: type[Kept], make: Callable[[], Kept]) -> Kept:
    """What `make` gives, kept at `path` for as long as `key` stays the same."""
    with suppress(FileNotFoundError, BadZipFile, EOFError), np.load(path) as kept:
        if kept["key"] == key:
            return shape(*(_loaded(kept, field.name) for field in fields(shape)))
    made = make()
    arrays: dict[str, Any] = {}
    for name, value in vars(made).items():
        if isinstance(value, csr_array):
            arrays |= {f"{name}.{part}": getattr(value, part) for part in _SPARSE_PARTS}
        else:
            arrays[name] = value
    with atomic_file(path) as draft, draft.open("wb") as file:
        np.savez(file, key=key, **arrays)
    return made


def _loaded(kept: Any, name: str) -> Any:
    if name in kept:
        return kept[name]
    *parts, shape = (kept[f"{name}.{part}"] for part in _SPARSE_PARTS)
    return csr_array(tuple(parts), tuple(shape))
