"""Takes the majority's label and rationale for many items at once."""

from collections import defaultdict
from dataclasses import dataclass
from typing import Any

from sqlalchemy import (
    ColumnElement,
    Connection,
    Engine,
    Integer,
    Select,
    bindparam,
    func,
    literal,
    select,
)

from konkyo_corpus.tasks import TaskKind
from konkyo_server.db import writing
from konkyo_server.db.tables.adjudication import decisions
from konkyo_server.db.tables.campaigns import items
from konkyo_server.db.tables.crowd import judgments
from konkyo_server.services.adjudication.decisions import (
    Action,
    Batch,
    copy_decisions,
    new_act,
    put_in_force,
    standing_rationale,
)
from konkyo_server.services.bulk import uncollected
from konkyo_server.services.campaigns.states import AWAITS_AUTHOR, WITH_DECISION
from konkyo_server.services.campaigns.store import Campaign
from konkyo_server.services.errors import Conflict

_TAKEN: dict[str, ColumnElement[Any]] = {
    "previous_id": items.c.decision_id,
    "label": items.c.majority,
    "note": decisions.c.note,
    "noted_by": decisions.c.noted_by,
}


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
    chosen = select(items.c.id).select_from(WITH_DECISION).where(_acceptable(campaign, matching))
    if offer:
        since = select(judgments.c.item_id).where(judgments.c.id > offer.last_judgment)
        chosen = chosen.where(items.c.id.not_in(since))
    marked = items.c.majority.in_(campaign.kind.rationale_labels) & items.c.token_votes.is_not(None)
    with writing(engine) as connection:
        act = new_act(campaign, author) | {"action": Action.ACCEPT}
        by_rationale = _by_rationale(connection, campaign.kind, chosen.where(marked))
        copy_decisions(connection, act, chosen.where(~marked), _TAKEN)
        each = select(items.c.id).select_from(WITH_DECISION)
        for rationale, ids in by_rationale.items():
            # Written into the query, which has room for only so many parameters.
            theirs = items.c.id.in_(bindparam(None, ids, Integer, literal_execute=True))
            columns = _TAKEN | {"rationale": literal(rationale, decisions.c.rationale.type)}
            copy_decisions(connection, act, each.where(theirs), columns)
        batch = put_in_force(connection, campaign, act, decisions.c.id)
        if offer and batch.size != offer.count:
            raise Conflict("The items have changed since they were counted, so none was accepted.")
        return batch


def _by_rationale(
    connection: Connection, kind: TaskKind, chosen: Select[int]
) -> dict[tuple[int, ...], list[int]]:
    """The ids of the items that have each rationale. Many items share few rationales."""
    votes = items.c["tokens", "votes", "token_votes", "token_voters", "majority", "label"]
    found = defaultdict(list)
    for item in connection.execute(chosen.add_columns(*votes)):
        found[tuple(standing_rationale(kind, item, item.majority) or ())].append(item.id)
    return found
