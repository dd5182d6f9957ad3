"""Offers a campaign's own items as checks, for an author to confirm or reject.

Drafts are worked out when they are asked for, so they follow the suggestions and the votes. Only
what the author makes of them is stored.
"""

from collections.abc import Sequence
from dataclasses import replace
from itertools import islice

from sqlalchemy import ColumnElement, Connection, Engine, delete, exists, insert, select

from konkyo_corpus.drafting import Draft, in_order
from konkyo_corpus.records import Record
from konkyo_server.db import writing
from konkyo_server.db.tables.campaigns import checks, items, rejected_drafts
from konkyo_server.services.adjudication import history
from konkyo_server.services.adjudication.decisions import select_decided
from konkyo_server.services.campaigns.checks import (
    UNTOUCHED,
    add_own_check,
    check_record,
    flaw,
    question_record,
    require_checks,
    settled_record,
    withdraw_check,
)
from konkyo_server.services.campaigns.items import content_of
from konkyo_server.services.campaigns.states import IN_PLAY
from konkyo_server.services.campaigns.store import Campaign, find_campaign
from konkyo_server.services.campaigns.tallies import SAVE_TALLY, tally
from konkyo_server.services.errors import Conflict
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
    settled = select_decided().where(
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


def confirm_draft(
    engine: Engine, campaign: Campaign, author: str, item_id: int, label: str, marked: Sequence[int]
) -> str | None:
    """Make an item a check with the answer that the author saw. Returns the decision's batch."""
    with writing(engine) as connection:
        item = _question(connection, campaign, item_id)
        models = read_suggestions(connection, (items.c.id == item_id) & UNTOUCHED)
        model = next(iter(models.get(item_id, ())), None)
        rationale = tuple(sorted(set(marked))) if label in campaign.kind.rationale_labels else ()
        record = replace(item, label=label, rationale=rationale)
        return add_own_check(connection, campaign, author, record, model)


def reject_draft(engine: Engine, campaign: Campaign, item_id: int) -> None:
    """Offer an item no more. It goes to workers like any other."""
    with writing(engine) as connection:
        _question(connection, campaign, item_id)
        connection.execute(delete(rejected_drafts).filter_by(item_id=item_id))
        connection.execute(insert(rejected_drafts), {"item_id": item_id})


def take_back_draft(
    engine: Engine, campaign: Campaign, author: str, item_id: int, batch: str | None
) -> None:
    """Undo a rejection, or the confirmation that made `batch`, and offer the item again."""
    with writing(engine) as connection:
        campaign = find_campaign(connection, campaign.name)
        record = _question(connection, campaign, item_id)
        connection.execute(delete(rejected_drafts).filter_by(item_id=item_id))
        if not batch:
            return
        history.take_back(connection, campaign, author, batch)
        own = select(checks).filter_by(campaign_id=campaign.id, key=record.id, retired=False)
        for check in connection.execute(own).all():
            if content_of(check) == content_of(record):
                withdraw_check(connection, campaign, check.id)
        if item := connection.execute(
            select(items).where(items.c.id == item_id, UNTOUCHED)
        ).first():
            connection.execute(SAVE_TALLY, tally(campaign, item, (), afresh=True))
        if not campaign.paused:
            require_checks(connection, campaign)


def _question(connection: Connection, campaign: Campaign, item_id: int) -> Record:
    found = select(items).where(items.c.campaign_id == campaign.id, items.c.id == item_id, IN_PLAY)
    if item := connection.execute(found).first():
        return question_record(item)
    raise Conflict("This item has been held back or excluded meanwhile.")
