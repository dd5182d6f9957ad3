"""The checks that an author writes, mends or confirms. One that is an item decides it too."""

from collections.abc import Sequence
from dataclasses import replace

from sqlalchemy import Connection, Engine, delete, exists, insert, select, update

from konkyo_corpus.errors import KonkyoError
from konkyo_corpus.records import Record
from konkyo_server.db import writing
from konkyo_server.db.tables.campaigns import checks, items, rejected_drafts
from konkyo_server.db.tables.crowd import tasks
from konkyo_server.services.adjudication import history
from konkyo_server.services.adjudication.decisions import (
    Decision,
    add_decisions,
    decision_row,
    items_by_id,
)
from konkyo_server.services.campaigns.checks import (
    UNTOUCHED,
    add_checks,
    find_check,
    flaw,
    items_like,
    question_record,
    require_checks,
)
from konkyo_server.services.campaigns.holds import held_sentences
from konkyo_server.services.campaigns.items import content_of
from konkyo_server.services.campaigns.states import IN_PLAY
from konkyo_server.services.campaigns.store import Campaign, find_campaign, revise_campaign
from konkyo_server.services.campaigns.tallies import SAVE_TALLY, tally
from konkyo_server.services.errors import Conflict
from konkyo_server.services.suggestions import read_suggestions


def save_check(
    engine: Engine, campaign: Campaign, author: str, record: Record, replacing: int | None = None
) -> None:
    """Add a check that an author has written or promoted, or one `replacing` an old one."""
    with writing(engine) as connection:
        campaign = find_campaign(connection, campaign.name)
        old = find_check(connection, campaign, replacing) if replacing else None
        if old and old.retired:
            raise Conflict("Someone has changed or retired this check meanwhile.")
        if old:
            _withdraw_check(connection, campaign, old.id)
        _add_own_check(connection, campaign, author, record, old.drafted_by if old else None)
        if old and not campaign.paused:
            require_checks(connection, campaign)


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
        return _add_own_check(connection, campaign, author, record, model)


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
                _withdraw_check(connection, campaign, check.id)
        unasked = select(items).where(items.c.id == item_id, UNTOUCHED)
        if item := connection.execute(unasked).first():
            connection.execute(SAVE_TALLY, tally(campaign, item, (), afresh=True))
        if not campaign.paused:
            require_checks(connection, campaign)


def _add_own_check(
    connection: Connection,
    campaign: Campaign,
    author: str,
    record: Record,
    drafted_by: str | None,
) -> str | None:
    """Add a check whose answer `author` has given.

    If it is an item too, that answer becomes the author's decision on it, so the item is released
    with its label and no worker is paid for it. The decision's batch is then returned.
    """
    if problem := flaw(campaign.kind, record):
        raise KonkyoError(problem)
    batch = None
    twin = items_like(connection, campaign, [record]).get(content_of(record))
    item = next(items_by_id(connection, [twin.id])) if twin else None
    if item and not item.excluded:
        same_tokens = tuple(item.tokens) == record.tokens
        decision = Decision(record.label, record.rationale if same_tokens else None)
        row = decision_row(campaign.kind, item, author, decision)
        batch = add_decisions(connection, campaign, author, [row]).token
    if not add_checks(connection, campaign, [record], drafted_by):
        raise Conflict("This is a check already.")
    held = held_sentences(connection)
    if not item and any(sentence in held for sentence in record.sentences):
        raise KonkyoError("A check must not hold personal data, such as a name or a phone number.")
    return batch


def _question(connection: Connection, campaign: Campaign, item_id: int) -> Record:
    found = select(items).where(items.c.campaign_id == campaign.id, items.c.id == item_id, IN_PLAY)
    if item := connection.execute(found).first():
        return question_record(item)
    raise Conflict("This item has been held back or excluded meanwhile.")


def _withdraw_check(connection: Connection, campaign: Campaign, check_id: int) -> None:
    """Delete a check, or only retire it once tasks may hold it, so they can still be graded."""
    if connection.scalar(select(exists().where(tasks.c.campaign_id == campaign.id))):
        connection.execute(update(checks).filter_by(id=check_id).values(retired=True))
    else:
        connection.execute(delete(checks).filter_by(id=check_id))
    revise_campaign(connection, campaign)
