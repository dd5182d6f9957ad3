"""Deletes a campaign that holds nobody's work."""

import time
from collections.abc import Iterator
from contextlib import contextmanager

from sqlalchemy import ColumnElement, Connection, Engine, Table, delete, exists, select

from konkyo_server.db import writing
from konkyo_server.db.tables import metadata
from konkyo_server.db.tables.campaigns import campaigns, checks, items
from konkyo_server.db.tables.crowd import TASK_IS_OPEN, tasks
from konkyo_server.services.campaigns.holds import keep_exclusions
from konkyo_server.services.campaigns.store import Campaign, find_campaign
from konkyo_server.services.errors import Conflict

_TRIGGER = "decisions_no_delete"


def remove_campaign(engine: Engine, name: str) -> None:
    """Delete a campaign with its items and checks, or refuse if an answer would be lost."""
    with writing(engine) as connection:
        campaign = find_campaign(connection, name)
        if holds_answers(connection, campaign):
            raise Conflict("{name} holds answers, so it cannot be deleted.", name=campaign.name)
        under_way = (TASK_IS_OPEN, tasks.c.expires_at > time.time())
        if connection.scalar(
            select(exists().where(tasks.c.campaign_id == campaign.id, *under_way))
        ):
            raise Conflict(
                "A worker is doing a task of {name}. Pause it, and wait for the time to run out.",
                name=campaign.name,
            )
        keep_exclusions(connection, campaign)
        with _decisions_deletable(connection):
            _delete_with_dependants(connection, campaigns, campaigns.c.id == campaign.id)


def holds_answers(connection: Connection, campaign: Campaign) -> bool:
    """Whether a worker has handed in a task, or an item that is no check has a label or votes."""
    handed_in = exists().where(
        tasks.c.campaign_id == campaign.id, tasks.c.submitted_at.is_not(None)
    )
    confirmed = select(checks.c.key).filter_by(campaign_id=campaign.id)
    labelled = exists().where(
        items.c.campaign_id == campaign.id,
        items.c.votes.is_not(None) | (items.c.label.is_not(None) & items.c.key.not_in(confirmed)),
    )
    return bool(connection.scalar(select(handed_in | labelled)))


@contextmanager
def _decisions_deletable(connection: Connection) -> Iterator[None]:
    """Lift the append-only rule within this transaction, for the decisions that confirmed drafts.

    The rule on workers' answers stays, so the database itself refuses to lose one.
    """
    if connection.dialect.name == "sqlite":
        stored = f"SELECT sql FROM sqlite_master WHERE name = '{_TRIGGER}'"
        lift, restore = f"DROP TRIGGER {_TRIGGER}", connection.exec_driver_sql(stored).scalar_one()
    else:
        lift, restore = (
            f"ALTER TABLE decisions {to} TRIGGER {_TRIGGER}" for to in ("DISABLE", "ENABLE")
        )
    connection.exec_driver_sql(lift)
    yield
    connection.exec_driver_sql(restore)


def _delete_with_dependants(
    connection: Connection, table: Table, chosen: ColumnElement[bool]
) -> None:
    # PostgreSQL refuses a delete on an append-only table even if it would touch no row.
    if not connection.scalar(select(exists().where(chosen))):
        return
    for other in reversed(metadata.sorted_tables):
        for key in other.foreign_keys:
            if key.column.table is table and other is not table:
                referring = key.parent.in_(select(key.column).where(chosen))
                _delete_with_dependants(connection, other, referring)
    connection.execute(delete(table).where(chosen))
