"""Offers a campaign's own items as checks, for an author to confirm or reject.

Drafts are worked out when they are asked for, so they follow the suggestions and the votes. Only
what the author makes of them is stored.
"""

from dataclasses import replace
from itertools import islice

from sqlalchemy import ColumnElement, Connection, exists, select

from konkyo_corpus.drafting import Draft, in_order
from konkyo_server.db.tables.campaigns import checks, items, rejected_drafts
from konkyo_server.services.campaigns.checks import (
    UNTOUCHED,
    check_record,
    flaw,
    question_record,
    settled_record,
)
from konkyo_server.services.campaigns.items import content_of
from konkyo_server.services.campaigns.states import IN_PLAY, select_items
from konkyo_server.services.campaigns.store import Campaign
from konkyo_server.services.suggestions import read_suggestions

ENOUGH_CHECKS = 40
"""A worker then does twenty tasks before meeting a check again."""
POOL = 1_000
"""How many items drafts are chosen from. A model reads that many in about ten seconds."""
_LEAST_VOTES = 2
_NOT_REJECTED = ~exists().where(rejected_drafts.c.item_id == items.c.id)


def unasked_pool(campaign: Campaign) -> ColumnElement[bool]:
    """The items that are drafted before anyone has answered: those that would go out last."""
    unasked = items.c.finished.is_(False) & UNTOUCHED & items.c.label.is_(None)
    if campaign.rules.budget:
        # Under a budget, a test row is promised a majority of people.
        unasked &= items.c.split.is_distinct_from("test")
    last = select(items.c.id).where(items.c.campaign_id == campaign.id, IN_PLAY, unasked)
    return items.c.id.in_(last.order_by(items.c.id.desc()).limit(POOL).correlate(None))


def next_drafts(connection: Connection, campaign: Campaign, count: int) -> list[Draft]:
    """The best `count` drafts, in the order in which to read them."""
    if not (count and campaign.rules.checks_per_task):
        return []
    rows = connection.execute(select(checks).filter_by(campaign_id=campaign.id)).all()
    tried = {content_of(row) for row in rows}
    drafts = [*unanimous_drafts(connection, campaign), *_unasked_drafts(connection, campaign)]
    fresh = [draft for draft in drafts if content_of(draft.record) not in tried]
    in_use = [check_record(row) for row in rows if not (row.retired or row.hold)]
    return list(islice(in_order(campaign.kind, fresh, in_use), count))


def unanimous_drafts(connection: Connection, campaign: Campaign) -> list[Draft]:
    """The latest settled items on which every worker agreed, and any author with them."""
    settled = select_items().where(
        items.c.campaign_id == campaign.id,
        items.c.finished,
        items.c.majority.is_not(None),
        IN_PLAY,
        _NOT_REJECTED,
    )
    drafts = []
    for item in connection.execute(settled.order_by(None).order_by(items.c.id.desc()).limit(POOL)):
        record = settled_record(campaign.kind, item)
        if sum(item.votes.values()) >= _LEAST_VOTES and not flaw(campaign.kind, record):
            drafts.append(Draft(item.id, record))
    return drafts


def _unasked_drafts(connection: Connection, campaign: Campaign) -> list[Draft]:
    pool = unasked_pool(campaign) & _NOT_REJECTED
    suggested = read_suggestions(connection, pool)
    content = select(*items.c["id", "key", "premise", "hypothesis", "text", "tokens"])
    drafts = []
    for item in connection.execute(content.where(pool).order_by(items.c.id.desc())):
        draft = Draft(item.id, question_record(item))
        for model, said in islice(suggested.get(item.id, {}).items(), 1):
            record = replace(draft.record, label=said.label, rationale=said.rationale)
            draft = Draft(item.id, record, model, said.probability)
        drafts.append(draft)
    return drafts
