"""The worker behind a cookie, and the record that follows a person from one id to the next."""

import re
from collections.abc import Sequence
from typing import Any

from sqlalchemy import Connection, FromClause, Row, Select, bindparam, func, select, update

from konkyo_server.db.prepared import Prepared
from konkyo_server.db.tables.campaigns import campaigns
from konkyo_server.db.tables.crowd import addresses, worker_sessions, workers
from konkyo_server.services.crowd.setup import VERSION
from konkyo_server.services.errors import NotSignedIn
from konkyo_server.services.keys import digest

COOKIE = re.compile(r"([0-9]{1,9})\.([0-9a-f]{32})")
"""The worker's id and the browser's secret."""
RECORD = (
    *("person", "blocked", "tasks_given", "recent", "checks_met", "last_item"),
    *("proof", "doubt", "last_answers"),
)
SAVE_WORKER = update(workers).where(workers.c.id == bindparam("worker"))
SAVE_RECORD = Prepared(update(workers).where(workers.c.person == bindparam("who")))
"""For the columns of `RECORD`, which all of a person's workers have in common."""
IDS_OF_PERSON = select(workers.c.id).where(workers.c.person == bindparam("who"))


def _session(record: FromClause) -> Select[*tuple[Any, ...]]:
    own = workers.c["id", "platform_id", "address", "return_code"]
    doubted = addresses.c.address == workers.c.address
    return (
        select(*own, *record.c[RECORD], *worker_sessions.c["browser", "submission"])
        .add_columns(*VERSION)
        .add_columns(func.coalesce(addresses.c.doubt, 0).label("address_doubt"))
        .select_from(worker_sessions.join(workers).join(campaigns).outerjoin(addresses, doubted))
        .where(worker_sessions.c.browser == bindparam("browser"))
        .where(worker_sessions.c.worker_id == bindparam("worker"))
    )


_WORKER = Prepared(_session(workers))
_earlier, _same_browser = workers.alias(), worker_sessions.alias()
_WITH_BROWSERS_RECORD = (
    _session(_earlier)
    .join(_same_browser, _same_browser.c.browser == worker_sessions.c.browser)
    .join(_earlier, _earlier.c.id == _same_browser.c.worker_id)
    .where(_earlier.c.campaign_id == workers.c.campaign_id)
    .order_by(_earlier.c.blocked.is_(None), _earlier.c.return_code.is_(None))
    .order_by(_earlier.c.id != workers.c.id)
    .limit(1)
)


def session_worker(connection: Connection, browser: str, worker_id: int) -> Row[Any] | None:
    """A worker of that browser, with `submission`, `address_doubt` and the campaign's `VERSION`.

    An id that has had no task yet is nobody's, so it has the record of the browser that holds it.
    """
    session = {"worker": worker_id, "browser": browser}
    worker: Row[Any] | None = _WORKER.first(connection, session)
    if worker and not worker.return_code:
        return connection.execute(_WITH_BROWSERS_RECORD, session).one()
    return worker


def current_worker(connection: Connection, cookie: str) -> Row[Any]:
    """The `session_worker` that a cookie names."""
    parts = COOKIE.fullmatch(cookie)
    if worker := parts and session_worker(connection, digest(parts[2]), int(parts[1])):
        return worker
    raise NotSignedIn("Join by the invitation link first, with cookies allowed.")


def merge_persons(connection: Connection, of_one_browser: Sequence[Row[Any]]) -> None:
    """Make one person of workers who have each had tasks. The worse of each record holds."""
    persons = list({row.person: row for row in of_one_browser if row.return_code}.values())
    if len(persons) < 2:
        return
    record = {
        "person": persons[0].person,
        "blocked": next((row.blocked for row in persons if row.blocked), None),
        "tasks_given": sum(row.tasks_given for row in persons),
        "recent": max((row.recent for row in persons), key=lambda recent: recent.count(False)),
        "checks_met": list(dict.fromkeys(check for row in persons for check in row.checks_met)),
        "last_item": max(row.last_item for row in persons),
        "proof": min(row.proof for row in persons),
        "doubt": max(row.doubt for row in persons),
        "last_answers": [],
    }
    SAVE_RECORD.run(connection, *(record | {"who": row.person} for row in persons))
