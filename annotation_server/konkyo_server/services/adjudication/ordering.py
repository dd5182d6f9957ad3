"""The order in which a campaign's authors read its items."""

import numpy as np
from sqlalchemy import Engine

from konkyo_corpus.project import Project
from konkyo_corpus.review.order import DECISIONS_FOR_AN_ESTIMATE, doubts
from konkyo_corpus.review.results import Order
from konkyo_corpus.review.teaching import next_lesson, teaching_rows
from konkyo_server.db import reading
from konkyo_server.services.adjudication.evidence import Evidence, gather
from konkyo_server.services.adjudication.refitting import refit_budget
from konkyo_server.services.bulk import uncollected
from konkyo_server.services.campaigns.store import Campaign
from konkyo_server.services.vectors import read_vectors

_DECIMALS = 4


@uncollected()
def review_order(project: Project, engine: Engine, campaign: Campaign) -> Order:
    """The finished items: most doubtful first or, where nobody votes, most instructive first."""
    refit_budget(project, engine, campaign)
    pieces = gather(project, engine, campaign)
    if not campaign.rules.per_item:
        return _in_turn([_teaching_order(engine, piece) for piece in pieces])
    ranked = [_doubts(piece) for piece in pieces if any(row.finished for row in piece.rows)]
    ids = np.array([item for piece in ranked for item in piece.items], int)
    chances = np.array([chance for piece in ranked for chance in piece.chances])
    order = np.argsort(-chances, kind="stable")
    estimates = [piece.remaining for piece in ranked]
    remaining = None if None in estimates or not estimates else sum(filter(None, estimates))
    return Order(ids[order].tolist(), chances[order].round(_DECIMALS).tolist(), remaining)


def _doubts(piece: Evidence) -> Order:
    """The piece's finished items, not yet sorted."""
    rows = piece.rows
    chances = doubts(piece.kind, piece.scores(), [row.majority for row in rows])
    read = np.array([record.label is not None for record in piece.records])
    labelled = np.array([bool(row.majority and row.in_play) for row in rows])
    can_tell = (read & labelled).sum() >= DECISIONS_FOR_AN_ESTIMATE
    return Order(
        [row.id for row in rows if row.finished],
        chances[[row.finished for row in rows]].tolist(),
        float(chances[labelled & ~read].sum()) if can_tell else None,
    )


def _teaching_order(engine: Engine, piece: Evidence) -> Order:
    with reading(engine) as connection:
        vectors = read_vectors(connection, piece.chosen)
    ids, labels = [row.id for row in piece.rows], [record.label for record in piece.records]
    rows = teaching_rows(piece.features, piece.habits, [vectors.get(item) for item in ids])
    decided = sorted((row.decision_id, at) for at, row in enumerate(piece.rows) if labels[at])
    lesson = next_lesson(
        piece.kind,
        rows,
        piece.habits.logits,
        [(at, str(labels[at])) for _, at in decided],
        [at for at, row in enumerate(piece.rows) if row.in_play and not labels[at]],
    )
    chances = lesson.chances[lesson.order].round(_DECIMALS).tolist()
    return Order([ids[at] for at in lesson.order], chances, progress=lesson.progress)


def _in_turn(pieces: list[Order]) -> Order:
    """One piece of a huge campaign is plenty to learn from, so the others follow it."""
    return Order(
        [item for piece in pieces for item in piece.items],
        [chance for piece in pieces for chance in piece.chances],
        progress=pieces[0].progress if pieces else None,
    )
