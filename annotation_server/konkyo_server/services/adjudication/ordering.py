"""A campaign's review order, from what the database holds."""

from collections.abc import Sequence
from itertools import pairwise
from pathlib import Path
from typing import Any, NamedTuple
from zipfile import BadZipFile

import numpy as np
from scipy.sparse import csr_array
from sqlalchemy import ColumnElement, Connection, Engine, case, func, select
from threadpoolctl import threadpool_limits

from konkyo_corpus.atomic import atomic_file
from konkyo_corpus.digests import digest
from konkyo_corpus.project import Project
from konkyo_corpus.records import Record
from konkyo_corpus.review.evidence import Evidence, gather_evidence
from konkyo_corpus.review.order import Crowd, doubts
from konkyo_corpus.tasks import TaskKind
from konkyo_server.db import reading
from konkyo_server.db.tables.adjudication import decisions
from konkyo_server.db.tables.campaigns import items
from konkyo_server.db.tables.crowd import COUNTED_JUDGMENTS, judgments
from konkyo_server.services.adjudication.decisions import Action
from konkyo_server.services.bulk import uncollected
from konkyo_server.services.campaigns.states import WITH_DECISION
from konkyo_server.services.campaigns.store import Campaign
from konkyo_server.services.reports.statistics import check_records

_EVIDENCE_VERSION = 2
_MOST_AT_ONCE = 120_000


@uncollected()
def review_order(project: Project, engine: Engine, campaign: Campaign) -> dict[str, Any]:
    """The finished `items`, most doubtful first, with their `chances` of a wrong majority.

    `remaining` estimates the wrong labels that no author has read. It is None until there are
    enough decisions to tell.
    """
    own = items.c.campaign_id == campaign.id
    with reading(engine) as connection:
        size = (connection.scalar(select(func.max(items.c.position)).where(own)) or 0) + 1
    # Ranking a huge campaign piece by piece bounds the memory.
    bounds = np.linspace(0, size, -(-size // _MOST_AT_ONCE) + 1, dtype=int).tolist()
    pieces = [_rank(project, engine, campaign, *span) for span in pairwise(bounds)]
    ids = np.array([item for piece in pieces for item in piece.ids], int)
    chances = np.array([chance for piece in pieces for chance in piece.chances])
    order = np.argsort(-chances, kind="stable")
    estimates = [piece.remaining for piece in pieces if piece.ids]
    return {
        "items": ids[order].tolist(),
        "chances": chances[order].round(4).tolist(),
        "remaining": None if None in estimates or not estimates else sum(filter(None, estimates)),
    }


class _Piece(NamedTuple):
    ids: list[int]
    chances: list[float]
    remaining: float | None


def _rank(project: Project, engine: Engine, campaign: Campaign, start: int, stop: int) -> _Piece:
    """Score the finished items whose position is from `start` up to `stop`."""
    within = items.c.position.between(start, stop - 1)
    chosen = (items.c.campaign_id == campaign.id) & within & items.c.finished
    read_label = case((decisions.c.action != Action.ACCEPT, items.c.label))
    content = items.c["premise", "hypothesis", "text", "tokens", "votes", "token_votes"]
    with reading(engine) as connection:
        rows = connection.execute(
            select(*content, read_label, *items.c["id", "majority", "excluded"])
            .select_from(WITH_DECISION)
            .where(chosen)
            .order_by(items.c.position)
        ).all()
        ids = [row.id for row in rows]
        crowd = _crowd(connection, campaign, chosen, ids)
    if not rows:
        return _Piece([], [], None)
    records = [Record("", *row[:4], votes=row[4], token_votes=row[5], label=row[6]) for row in rows]
    # One thread is as fast on these thin vectors, and always sums in the same order.
    with threadpool_limits(1):
        path = project.work / "review" / f"{campaign.id}-{start // (_MOST_AT_ONCE // 2)}.npz"
        found = doubts(campaign.kind, records, _evidence(path, campaign.kind, records), crowd)
    unread = [bool(row.majority and not row.excluded and not row[6]) for row in rows]
    remaining = float(found.chances[unread].sum()) if found.calibrated else None
    return _Piece(ids, found.chances.tolist(), remaining)


def _crowd(
    connection: Connection, campaign: Campaign, chosen: ColumnElement[bool], ids: Sequence[int]
) -> Crowd:
    places = {item: index for index, item in enumerate(ids)}
    answers = connection.execute(
        select(judgments.c.item_id, judgments.c.worker_id, judgments.c.label)
        .select_from(COUNTED_JUDGMENTS)
        .where(judgments.c.item_id.in_(select(items.c.id).where(chosen)))
        .order_by(judgments.c.item_id, judgments.c.worker_id)
    )
    return Crowd(
        [(places[item], worker, label) for item, worker, label in answers],
        check_records(connection, campaign),
    )


def _evidence(path: Path, kind: TaskKind, records: Sequence[Record]) -> Evidence:
    """The evidence, kept at `path` for as long as the items and their votes stay the same."""
    inputs = [(r.sentences, r.tokens, r.votes, r.token_votes) for r in records]
    key = digest([_EVIDENCE_VERSION, kind.name, inputs])
    try:
        with np.load(path) as kept:
            if kept["digest"] == key:
                parts = kept["data"], kept["indices"], kept["indptr"]
                return Evidence(csr_array(parts, tuple(kept["shape"])), kept["expected"])
    except (FileNotFoundError, BadZipFile, EOFError):
        pass
    evidence = gather_evidence(kind, records)
    arrays = {name: getattr(evidence.features, name) for name in ("data", "indices", "indptr")}
    with atomic_file(path) as draft, draft.open("wb") as file:
        shape = evidence.features.shape
        np.savez(file, digest=key, shape=shape, expected=evidence.expected, **arrays)
    return evidence


def refit_budget(project: Project, engine: Engine, campaign: Campaign) -> None:
    pass
