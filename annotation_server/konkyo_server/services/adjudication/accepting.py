"""Takes the majority's label and rationale for many items at once."""

from dataclasses import dataclass

from sqlalchemy import ColumnElement, Connection, Engine, func, select

from konkyo_server.db import writing
from konkyo_server.db.tables.adjudication import decisions
from konkyo_server.db.tables.campaigns import items
from konkyo_server.db.tables.crowd import judgments
from konkyo_server.services.adjudication.decisions import (
    Action,
    Batch,
    add_decisions,
    standing_rationale,
)
from konkyo_server.services.bulk import uncollected
from konkyo_server.services.campaigns.states import AWAITS_AUTHOR, WITH_DECISION
from konkyo_server.services.campaigns.store import Campaign
from konkyo_server.services.errors import Conflict


@dataclass(frozen=True)
class Offer:
    """What an author is asked to confirm."""

    count: int
    last_judgment: int
    """Items that workers finish after this judgment are no part of the offer."""


def _acceptable(campaign: Campaign, matching: ColumnElement[bool]) -> ColumnElement[bool]:
    own = items.c.campaign_id == campaign.id
    return own & AWAITS_AUTHOR & items.c.majority.is_not(None) & matching


def make_offer(connection: Connection, campaign: Campaign, matching: ColumnElement[bool]) -> Offer:
    """How many items `accept_all` would take now."""
    count = connection.scalar(select(func.count()).where(_acceptable(campaign, matching)))
    return Offer(count or 0, connection.scalar(select(func.max(judgments.c.id))) or 0)


@uncollected()
def accept_all(
    engine: Engine,
    campaign: Campaign,
    author: str,
    matching: ColumnElement[bool],
    offer: Offer | None = None,
) -> Batch:
    """Accept the majority on each undecided item that is `matching`. Ties are left.

    Raises `Conflict` if that is no longer as many items as the `offer` said.
    """
    votes = items.c["tokens", "votes", "token_votes", "token_voters", "majority", "label"]
    chosen = select(*items.c["id", "decision_id"], *votes, *decisions.c["note", "noted_by"])
    chosen = chosen.select_from(WITH_DECISION).where(_acceptable(campaign, matching))
    if offer:
        since = select(judgments.c.item_id).where(judgments.c.id > offer.last_judgment)
        chosen = chosen.where(items.c.id.not_in(since))
    with writing(engine) as connection:
        rows = [
            {
                "item_id": item.id,
                "previous_id": item.decision_id,
                "action": Action.ACCEPT,
                "label": item.majority,
                "rationale": standing_rationale(campaign.kind, item, item.majority),
                "note": item.note,
                "noted_by": item.noted_by,
            }
            for item in connection.execute(chosen)
        ]
        if offer and len(rows) != offer.count:
            raise Conflict("The items have changed since they were counted, so none was accepted.")
        return add_decisions(connection, campaign, author, rows)
