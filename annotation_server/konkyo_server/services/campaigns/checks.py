"""A campaign's check questions: adding, promoting and retiring them."""

from collections.abc import Sequence
from dataclasses import replace
from typing import Any

from sqlalchemy import Connection, Engine, Row, insert, select, update

from konkyo_corpus.errors import KonkyoError
from konkyo_corpus.grading import shortfall
from konkyo_corpus.personal_data import has_personal_data
from konkyo_corpus.records import Record
from konkyo_corpus.tasks import TaskKind
from konkyo_corpus.votes import voted_rationale
from konkyo_server.db import writing
from konkyo_server.db.tables.adjudication import decisions
from konkyo_server.db.tables.campaigns import checks, items
from konkyo_server.db.tables.crowd import judgments, workers
from konkyo_server.services.campaigns.items import content_columns, content_of
from konkyo_server.services.campaigns.store import Campaign, find_campaign, revise_campaign
from konkyo_server.services.errors import Conflict, NotFound

MAX_CHECKS = 10_000


def question_record(row: Row[Any], **known: Any) -> Record:
    """The question in a row of `items` or `checks`."""
    return Record(row.key, row.premise, row.hypothesis, row.text, tuple(row.tokens), **known)


def with_voted_rationale(kind: TaskKind, record: Record) -> Record:
    """Give a record the tokens that most of its workers marked, if it has no rationale."""
    if record.rationale or record.label not in kind.rationale_labels or not record.token_votes:
        return record
    return replace(record, rationale=voted_rationale(record))


def flaw(kind: TaskKind, record: Record) -> str | None:
    """Why a labelled, tokenised record cannot serve as a check."""
    if has_personal_data(*record.sentences):
        return "A check must not hold an e-mail address or a phone number."
    if record.label not in kind.rationale_labels:
        return "Only a non-entailment check has marked words." if record.rationale else None
    if not record.rationale:
        return "A non-entailment check needs its unsupported words marked."
    if len(record.tokens) < 2:
        return "A non-entailment check needs two or more tokens to choose from."
    return None


def add_checks(connection: Connection, campaign: Campaign, records: Sequence[Record]) -> int:
    """Add the flawless records that are not checks yet, and return how many those were.

    One that is also an item of the campaign promotes it, and takes its id.
    """
    new = _new_checks(connection, campaign, records)
    if not new:
        return 0
    asked = items.c.hypothesis if campaign.kind.paired else items.c.text
    similar = select(items).filter_by(campaign_id=campaign.id)
    similar = similar.where(asked.in_({record.sentences[-1] for record in new}))
    promoted = {content_of(item): item for item in connection.execute(similar)}
    for record in new:
        item = promoted.get(content_of(record))
        if item and not item.finished:
            raise Conflict(
                f"Workers are still judging {record.sentences[-1]!r}. "
                "It can become a check once it is finished."
            )
        row = content_columns(replace(record, id=item.key) if item else record)
        row |= {"campaign_id": campaign.id, "label": record.label}
        row |= {"rationale": record.rationale or ()}
        check_id = connection.execute(insert(checks).returning(checks.c.id), row).scalar_one()
        if item:
            _count_as_met(connection, item.id, check_id)
    revise_campaign(connection, campaign)
    return len(new)


def _new_checks(
    connection: Connection, campaign: Campaign, records: Sequence[Record]
) -> list[Record]:
    active = select(checks).filter_by(campaign_id=campaign.id, retired=False)
    labels = {content_of(row): row.label for row in connection.execute(active)}
    new = []
    for record in records:
        if content_of(record) not in labels:
            new.append(record)
        if labels.setdefault(content_of(record), record.label) != record.label:
            raise Conflict(f"Two checks ask {record.sentences[-1]!r} but differ in their answers.")
    if len(labels) > MAX_CHECKS:
        raise KonkyoError(f"A campaign holds at most {MAX_CHECKS:,} checks. Use fewer.")
    return new


def _count_as_met(connection: Connection, item_id: int, check_id: int) -> None:
    """Those who judged a promoted item meet it again only after all the other checks."""
    judges = select(workers).join(judgments).where(judgments.c.item_id == item_id)
    for worker in connection.execute(judges).all():
        met = [*worker.checks_met, check_id]
        connection.execute(update(workers).filter_by(id=worker.id).values(checks_met=met))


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
    with writing(engine) as connection:
        if not add_checks(connection, campaign, [record]):
            raise Conflict("This is a check already.")


def settled_item(connection: Connection, campaign: Campaign, item_id: int) -> Record:
    """An item with the label and rationale that it has been given, to promote to a check."""
    found = (
        select(items, decisions.c.rationale)
        .where(items.c.campaign_id == campaign.id, items.c.id == item_id)
        .outerjoin(decisions, decisions.c.id == items.c.decision_id)
    )
    if not (item := connection.execute(found).first()):
        raise NotFound("There is no such item.")
    if item.excluded or not item.finished or not (label := item.label or item.majority):
        raise Conflict("Only a finished item with a label can become a check.")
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
