"""A campaign's check questions: adding, retiring and bringing them back."""

from collections.abc import Sequence
from dataclasses import replace
from typing import Any

from sqlalchemy import Connection, Engine, Row, insert, select, update

from konkyo_corpus.errors import KonkyoError, Message
from konkyo_corpus.grading import MIN_CHECKS, shortfall
from konkyo_corpus.records import Record
from konkyo_corpus.tasks import TaskKind
from konkyo_corpus.votes import voted_rationale
from konkyo_server.db import writing
from konkyo_server.db.tables.campaigns import checks, items
from konkyo_server.db.tables.crowd import assignments, workers
from konkyo_server.services.campaigns.budget import keep_open
from konkyo_server.services.campaigns.holds import hold_records
from konkyo_server.services.campaigns.items import Content, content_columns, content_of
from konkyo_server.services.campaigns.states import (
    CHECK_IN_USE,
    IN_PLAY,
    SENTENCE_COLUMNS,
    select_items,
)
from konkyo_server.services.campaigns.store import Campaign, find_campaign, revise_campaign
from konkyo_server.services.errors import Conflict, NotFound

MAX_CHECKS = 10_000
UNTOUCHED = items.c.votes.is_(None) & (items.c.leased == 0)
"""The items that no worker has answered, or is answering."""
_UNASKED = {"needed": 0, "finished": True}


def question_record(row: Row[Any], **known: Any) -> Record:
    """The question in a row of `items` or `checks`."""
    return Record(row.key, row.premise, row.hypothesis, row.text, tuple(row.tokens), **known)


def check_record(row: Row[Any]) -> Record:
    """A row of `checks`, with its answer."""
    return question_record(row, label=row.label, rationale=tuple(row.rationale))


def with_voted_rationale(kind: TaskKind, record: Record) -> Record:
    """Give a record the tokens that most of its workers marked, if it has no rationale."""
    if record.rationale or record.label not in kind.rationale_labels or not record.token_votes:
        return record
    return replace(record, rationale=voted_rationale(record))


def flaw(kind: TaskKind, record: Record) -> Message | None:
    """Why a labelled, tokenised record cannot serve as a check."""
    if any(count for answer, count in (record.votes or {}).items() if answer != record.label):
        return Message("Not every worker gave this answer, so careful workers would fail it.")
    if record.label not in kind.rationale_labels:
        return Message("This answer takes no marked words.") if record.rationale else None
    if not record.rationale:
        return Message("This answer needs its words marked.")
    if len(record.tokens) < 2:
        return Message("This answer needs two or more tokens to choose from.")
    return None


def checks_in_use(connection: Connection, campaign: Campaign) -> list[Record]:
    in_use = select(checks).where(checks.c.campaign_id == campaign.id, CHECK_IN_USE)
    return [check_record(row) for row in connection.execute(in_use.order_by(checks.c.id))]


def check_labels(connection: Connection, campaign: Campaign) -> list[str]:
    """The label of each check in use."""
    in_use = select(checks.c.label).where(checks.c.campaign_id == campaign.id, CHECK_IN_USE)
    return list(connection.scalars(in_use))


def overruled_checks(connection: Connection, campaign: Campaign) -> set[int]:
    """The checks in use whose item an author has since excluded or labelled otherwise."""
    same = [checks.c[name] == items.c[name] for name in ("campaign_id", "key", *SENTENCE_COLUMNS)]
    overruled = items.c.excluded.is_not(None) | (items.c.label != checks.c.label)
    own = select(checks.c.id).where(checks.c.campaign_id == campaign.id, CHECK_IN_USE)
    return set(connection.scalars(own.where(*same, overruled)))


def lacks_checks(connection: Connection, campaign: Campaign) -> bool:
    """Whether the campaign's tasks hold checks, and it has too few to guard them."""
    return bool(campaign.rules.checks_per_task and shortfall(check_labels(connection, campaign)))


def require_checks(connection: Connection, campaign: Campaign, shell: str = "") -> None:
    """Refuse to let a campaign run on checks that cannot guard it."""
    if lacks_checks(connection, campaign):
        raise Conflict(
            "An open campaign needs at least {least} checks, with two different answers among "
            "them. {name} would have {count}.",
            least=MIN_CHECKS,
            name=campaign.name,
            count=len(check_labels(connection, campaign)),
            shell=shell,
        )


def add_checks(
    connection: Connection,
    campaign: Campaign,
    records: Sequence[Record],
    drafted_by: str | None = None,
) -> int:
    """Add the flawless records that are not checks yet, and return how many those were.

    One that is also an item of the campaign takes that item's id.
    """
    if not (new := _new_checks(connection, campaign, records)):
        return 0
    promoted, stored = _promote(connection, campaign, new), []
    for record in new:
        item = promoted.get(content_of(record))
        stored.append(replace(record, id=item.key) if item else record)
        row = content_columns(stored[-1]) | {"campaign_id": campaign.id, "drafted_by": drafted_by}
        row |= {"label": record.label, "rationale": record.rationale or ()}
        check_id = connection.execute(insert(checks).returning(checks.c.id), row).scalar_one()
        if item:
            _count_as_met(connection, item.id, check_id)
    hold_records(connection, campaign, stored)
    revise_campaign(connection, campaign)
    return len(new)


def _promote(
    connection: Connection, campaign: Campaign, records: Sequence[Record]
) -> dict[Content, Row[Any]]:
    """The items that these checks repeat. None of them goes to a worker as an item again."""
    similar = items_like(connection, campaign, records)
    promoted = {key: similar[key] for key in similar.keys() & map(content_of, records)}
    for item in promoted.values():
        spared = update(items).where(items.c.id == item.id, UNTOUCHED)
        if not (item.finished or connection.execute(spared.values(_UNASKED)).rowcount):
            raise Conflict(
                "Workers are still judging {sentence!r}. It can be a check once it is finished.",
                sentence=item.hypothesis or item.text,
            )
    keep_open(connection, campaign)
    return promoted


def items_like(
    connection: Connection, campaign: Campaign, records: Sequence[Record]
) -> dict[Content, Row[Any]]:
    """The items that may ask the same as these records, by their content."""
    asked = items.c.hypothesis if campaign.kind.paired else items.c.text
    similar = select(items).where(
        items.c.campaign_id == campaign.id, asked.in_({record.sentences[-1] for record in records})
    )
    return {content_of(item): item for item in connection.execute(similar)}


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
            raise Conflict(
                "Two checks ask {sentence!r} but differ in their answers.",
                sentence=record.sentences[-1],
            )
    if len(labels) > MAX_CHECKS:
        raise KonkyoError("A campaign holds at most {most:,} checks. Use fewer.", most=MAX_CHECKS)
    return new


def _count_as_met(connection: Connection, item_id: int, check_id: int) -> None:
    """Those who were given a promoted item meet it again only after all the other checks."""
    given = select(workers).join(assignments).where(assignments.c.item_id == item_id)
    for worker in connection.execute(given).all():
        met = [*worker.checks_met, check_id]
        connection.execute(update(workers).filter_by(id=worker.id).values(checks_met=met))


def find_check(connection: Connection, campaign: Campaign, check_id: int) -> Row[Any]:
    found = select(checks).filter_by(campaign_id=campaign.id, id=check_id)
    if check := connection.execute(found).first():
        return check
    raise NotFound("There is no such check.")


def set_retired(engine: Engine, name: str, check_id: int, *, retired: bool) -> None:
    """Stop using a check, or bring it back. Its past results stay."""
    with writing(engine) as connection:
        campaign = find_campaign(connection, name)
        check = find_check(connection, campaign, check_id)
        if check.retired == retired:
            return
        if not retired:
            if not (new := _new_checks(connection, campaign, [check_record(check)])):
                raise Conflict("This is a check already.")
            _promote(connection, campaign, new)
        connection.execute(update(checks).filter_by(id=check_id).values(retired=retired))
        if retired and not campaign.paused:
            require_checks(connection, campaign)
        revise_campaign(connection, campaign)


def settled_item(connection: Connection, campaign: Campaign, item_id: int) -> Record:
    """An item with the label and rationale that it has been given, to promote to a check."""
    found = select_items().where(items.c.campaign_id == campaign.id, items.c.id == item_id)
    item = connection.execute(found.where(IN_PLAY, items.c.finished)).first()
    if not (item and (item.label or item.majority)):
        raise Conflict("Only a finished item with a label can become a check.")
    return settled_record(campaign.kind, item)


def settled_record(kind: TaskKind, item: Row[Any]) -> Record:
    """A row of `select_items`, with its votes and the answer that stands."""
    votes = {name: getattr(item, name) for name in ("votes", "token_votes", "token_voters")}
    record = question_record(item, label=item.label or item.majority, **votes)
    return with_voted_rationale(kind, replace(record, rationale=tuple(item.rationale or ())))
