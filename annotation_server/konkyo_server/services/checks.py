"""A campaign's check questions: adding, promoting and retiring them."""

from collections.abc import Sequence
from dataclasses import replace
from typing import Any

from sqlalchemy import Connection, Engine, Row, insert, select, update

from konkyo_corpus.errors import KonkyoError
from konkyo_corpus.grading import shortfall
from konkyo_corpus.records import Record
from konkyo_corpus.tasks import TaskKind
from konkyo_corpus.votes import majority_rationale
from konkyo_server.db import writing
from konkyo_server.db.tables import checks, decisions, items, judgments, workers
from konkyo_server.services.campaigns import Campaign, find_campaign, revise_campaign
from konkyo_server.services.contacts import has_contact
from konkyo_server.services.errors import Conflict, NotFound
from konkyo_server.services.items import content_columns, content_of

MAX_CHECKS = 10_000


def question_record(row: Row[Any], **known: Any) -> Record:
    """The question in a row of `items` or `checks`."""
    return Record(row.key, row.premise, row.hypothesis, row.text, tuple(row.tokens), **known)


def with_voted_rationale(kind: TaskKind, record: Record) -> Record:
    """Give a record the tokens that most of its workers marked, if it has no rationale."""
    if record.rationale or record.label != kind.rationale_label or not record.token_votes:
        return record
    voters = sum((record.votes or {}).values()) or kind.workers_per_item
    return replace(record, rationale=majority_rationale(record.token_votes, voters))


def flaw(kind: TaskKind, record: Record) -> str | None:
    """Why a labelled, tokenised record cannot serve as a check."""
    if has_contact(*record.sentences):
        return "A check must not hold an e-mail address or a phone number."
    if record.label != kind.rationale_label:
        return "Only a non-entailment check has marked words." if record.rationale else None
    if not record.rationale:
        return "A non-entailment check needs its unsupported words marked."
    if len(record.tokens) < 2:
        return "A non-entailment check needs two or more tokens to choose from."
    return None


def insert_checks(connection: Connection, campaign: Campaign, records: Sequence[Record]) -> int:
    """Add the flawless records that are not checks yet, and return how many those were."""
    active = select(checks).filter_by(campaign_id=campaign.id, retired=False)
    labels = {content_of(row): row.label for row in connection.execute(active)}
    rows = []
    for record in records:
        content = content_of(record)
        if content not in labels:
            labels[content] = record.label
            answer = {"label": record.label, "rationale": record.rationale or ()}
            rows.append(content_columns(record) | answer | {"campaign_id": campaign.id})
        elif labels[content] != record.label:
            raise Conflict(f"Two checks ask {record.sentences[-1]!r} but differ in their answers.")
    if len(labels) > MAX_CHECKS:
        raise KonkyoError(f"A campaign holds at most {MAX_CHECKS:,} checks. Use fewer.")
    if rows:
        connection.execute(insert(checks), rows)
        revise_campaign(connection, campaign)
    return len(rows)


def check_labels(connection: Connection, campaign: Campaign) -> list[str]:
    """The label of each check in use."""
    active = select(checks.c.label).filter_by(campaign_id=campaign.id, retired=False)
    return list(connection.scalars(active))


def require_checks(connection: Connection, campaign: Campaign, advice: str) -> None:
    """Refuse to let a campaign run on checks that cannot guard it."""
    if campaign.rules.checks_per_task and (lack := shortfall(check_labels(connection, campaign))):
        raise Conflict(f"The campaign {campaign.name} {lack}. {advice}")


def add_check(engine: Engine, campaign: Campaign, record: Record) -> None:
    """Add one check that an author has written or promoted."""
    if problem := flaw(campaign.kind, record):
        raise KonkyoError(problem)
    premise, hypothesis, text = content_of(record)
    same = select(items).filter_by(
        campaign_id=campaign.id, premise=premise, hypothesis=hypothesis, text=text
    )
    with writing(engine) as connection:
        item = connection.execute(same).first()
        if item and not item.finished:
            raise Conflict("Workers are still judging this item. Promote it once it is finished.")
        if not insert_checks(
            connection, campaign, [replace(record, id=item.key) if item else record]
        ):
            raise Conflict("This is a check already.")
        if item:
            _count_as_met(connection, item)


def _count_as_met(connection: Connection, item: Row[Any]) -> None:
    """Those who judged a promoted item meet it again only after all the other checks."""
    check = connection.scalar(select(checks.c.id).order_by(checks.c.id.desc()).limit(1))
    judges = select(workers).join(judgments).where(judgments.c.item_id == item.id)
    for worker in connection.execute(judges).all():
        met = [*worker.checks_met, check]
        connection.execute(update(workers).filter_by(id=worker.id).values(checks_met=met))


def settled_item(connection: Connection, campaign: Campaign, item_id: int) -> Record:
    """An item with the label and rationale that it has been given, to promote to a check."""
    found = (
        select(items, decisions.c.rationale)
        .where(items.c.campaign_id == campaign.id, items.c.id == item_id)
        .outerjoin(decisions, decisions.c.id == items.c.decision_id)
    )
    if not (item := connection.execute(found).first()):
        raise NotFound("There is no such item.")
    if item.excluded or not (label := item.label or item.majority):
        raise Conflict("Only an item with a label can become a check.")
    record = question_record(item, label=label, votes=item.votes, token_votes=item.token_votes)
    if item.rationale is not None:
        return replace(record, rationale=tuple(item.rationale))
    return with_voted_rationale(campaign.kind, record)


def retire_check(engine: Engine, name: str, check_id: int) -> None:
    """Stop using a check. Its past results stay."""
    with writing(engine) as connection:
        campaign = find_campaign(connection, name)
        chosen = update(checks).filter_by(campaign_id=campaign.id, id=check_id)
        if not connection.execute(chosen.values(retired=True)).rowcount:
            raise NotFound("There is no such check.")
        if not campaign.paused:
            require_checks(connection, campaign, "Add another first, or pause the campaign.")
        revise_campaign(connection, campaign)
