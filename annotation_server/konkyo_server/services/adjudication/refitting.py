"""Brings a budget's labels, probabilities and priorities up to date with the label model."""

from collections.abc import Mapping, Sequence
from itertools import islice
from typing import Any

from sqlalchemy import Connection, Engine, select, update

from konkyo_corpus.project import Project
from konkyo_corpus.review.posterior import prior_of
from konkyo_server.db import is_read_only, reading, writing
from konkyo_server.db.tables.campaigns import items
from konkyo_server.services.bulk import uncollected
from konkyo_server.services.campaigns.budget import is_unfitted
from konkyo_server.services.campaigns.store import Campaign
from konkyo_server.services.campaigns.tallies import SAVE_TALLY, under_budget

_ROWS_PER_COMMIT = 2_000

_Fitted = tuple[Mapping[str, int] | None, Sequence[float]]
"""The votes that the model saw, and the scores that it gave."""


@uncollected()
def refit_budget(project: Project, engine: Engine, campaign: Campaign) -> None:
    """It does nothing unless the campaign has a budget, and the model something new to learn."""
    with reading(engine) as connection:
        if not is_unfitted(connection, campaign) or is_read_only(engine):
            return
    # SciPy is slow to load, and stays out of the server.
    from konkyo_server.services.adjudication.evidence import gather

    for piece in gather(project, engine, campaign):
        fitted = zip((r.votes for r in piece.records), piece.scores().tolist(), strict=True)
        entries = zip((row.id for row in piece.rows), fitted, strict=True)
        # In short transactions, so that workers are not kept waiting.
        while part := dict(islice(entries, _ROWS_PER_COMMIT)):
            with writing(engine) as connection:
                _save(connection, campaign, part)


def _save(connection: Connection, campaign: Campaign, fitted: Mapping[int, _Fitted]) -> None:
    """Answers may have come in since the model read them. Those count as usual workers' do."""
    tallies: list[dict[str, Any]] = []
    # A decided item keeps the label that its author saw, and one that became a check stays unasked.
    kept = items.c.label.is_not(None) | (items.c.finished & items.c.votes.is_(None))
    now = select(*items.c["id", "split", "needed", "votes"])
    for item, split, needed, votes in connection.execute(now.where(items.c.id.in_(fitted), ~kept)):
        seen, scores = fitted[item]
        prior = prior_of(campaign.kind, seen or {}, scores)
        standing = under_budget(campaign, split, votes or {}, prior, needed)
        tallies.append(standing | {"item": item, "unfitted": votes != seen or None})
    if tallies:
        connection.execute(SAVE_TALLY, tallies)
    connection.execute(update(items).where(items.c.id.in_(fitted), kept).values(unfitted=None))
