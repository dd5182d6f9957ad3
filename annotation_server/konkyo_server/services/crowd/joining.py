"""Who a worker is: joining by invitation, and coming back in the same or another browser."""

import re
import secrets
from dataclasses import dataclass
from typing import Any

from sqlalchemy import Connection, Row, bindparam, insert, select, update

from konkyo_corpus.errors import KonkyoError
from konkyo_corpus.records import MAX_ID_LENGTH
from konkyo_corpus.text import normalise
from konkyo_server.db.tables.campaigns import campaigns
from konkyo_server.db.tables.crowd import tasks, worker_sessions, workers
from konkyo_server.services.campaigns.store import Campaign
from konkyo_server.services.errors import Conflict, NotFound, NotSignedIn
from konkyo_server.services.keys import digest, new_token, typed_code

_COOKIE = re.compile(r"([0-9]{1,9})\.([0-9a-f]{32})")
_WORKER = (
    select(workers, *worker_sessions.c["browser", "submission"], campaigns.c.revision)
    .select_from(worker_sessions.join(workers).join(campaigns))
    .where(worker_sessions.c.browser == bindparam("browser"))
    .where(worker_sessions.c.worker_id == bindparam("worker"))
)


@dataclass(frozen=True)
class Arrival:
    """What a browser brings to a campaign."""

    invite: str
    platform_id: str | None = None
    submission: str | None = None
    code: str | None = None
    """Proof of being a worker who began in another browser."""
    cookie: str = ""
    device: str = ""
    """The address and the browser's make."""


def invited_campaign(connection: Connection, invite: str) -> Campaign:
    row = connection.execute(select(campaigns).filter_by(invite=invite)).first()
    if not row:
        raise NotFound("This invitation link is not valid. Check that you copied all of it.")
    return Campaign.of(row)


def current_worker(connection: Connection, cookie: str) -> Row[Any]:
    """Their row, with the session's `browser` and `submission` and the campaign's `revision`."""
    if parts := _COOKIE.fullmatch(cookie):
        session = {"worker": int(parts[1]), "browser": digest(parts[2])}
        if worker := connection.execute(_WORKER, session).first():
            return worker
    raise NotSignedIn("Join by the invitation link first, with cookies allowed.")


def join(connection: Connection, arrival: Arrival, now: float, *, simulated: bool = False) -> str:
    """Find or make the worker, and return their cookie: the worker's id and the browser's secret.

    A browser keeps its secret across campaigns and ids, so it is known again in each. Needs a
    write transaction.
    """
    platform_id, submission = map(_platform_value, (arrival.platform_id, arrival.submission))
    campaign = invited_campaign(connection, arrival.invite)
    if campaign.simulated != simulated:
        raise Conflict("This campaign holds simulated answers, so people cannot join it.")
    secret, known = _browser(connection, arrival.cookie, campaign)
    worker_id: int | None
    if arrival.code:
        worker_id = _proven_worker(connection, campaign, platform_id, typed_code(arrival.code))
    else:
        worker_id = _known_worker(connection, campaign, platform_id, known)
    if not worker_id:
        worker_id = _new_worker(connection, campaign, platform_id, arrival.device, now)
    session = {"browser": digest(secret), "worker_id": worker_id}
    if all(worker.id != worker_id for worker in known):
        connection.execute(insert(worker_sessions), session | {"submission": submission})
    elif submission:
        mine = update(worker_sessions).filter_by(**session)
        connection.execute(mine.values(submission=submission))
    return f"{worker_id}.{secret}"


def _platform_value(value: str | None) -> str | None:
    value = normalise(value or "")
    if len(value) > MAX_ID_LENGTH:
        raise KonkyoError(f"An ID may have at most {MAX_ID_LENGTH} characters.")
    if value.startswith("{{") and value.endswith("}}") and "_" in value:
        raise KonkyoError("The platform did not fill in your ID. Open the link from the platform.")
    return value or None


def _browser(connection: Connection, cookie: str, campaign: Campaign) -> tuple[str, list[Row[Any]]]:
    """The browser's secret, and its workers in the campaign, the cookie's own first."""
    if parts := _COOKIE.fullmatch(cookie):
        sessions = select(workers).join(worker_sessions).filter_by(browser=digest(parts[2]))
        order = (workers.c.id != int(parts[1]), workers.c.id.desc())
        if known := connection.execute(sessions.order_by(*order)).all():
            return parts[2], [worker for worker in known if worker.campaign_id == campaign.id]
    return new_token(), []


def _known_worker(
    connection: Connection, campaign: Campaign, platform_id: str | None, known: list[Row[Any]]
) -> int | None:
    if not platform_id:
        return known[0].id if known else None
    named = select(workers).filter_by(campaign_id=campaign.id, platform_id=platform_id)
    if worker := connection.execute(named).first():
        # Until the first task there is nothing to protect, and a join may simply be a retry.
        if worker.tasks_given and all(other.id != worker.id for other in known):
            raise Conflict(
                "This ID has begun in another browser. To go on here, enter your return code "
                "or one of your completion codes. If you have neither, ask the requester."
            )
    elif worker := next((other for other in known if other.platform_id is None), None):
        connection.execute(update(workers).filter_by(id=worker.id).values(platform_id=platform_id))
    return worker.id if worker else None


def _proven_worker(
    connection: Connection, campaign: Campaign, platform_id: str | None, code: str
) -> int:
    candidates = select(workers.c.id).filter_by(campaign_id=campaign.id)
    found: int | None = connection.scalar(candidates.filter_by(return_code=code))
    if not found and platform_id:
        named = candidates.filter_by(platform_id=platform_id)
        found = connection.scalar(named.join(tasks).filter_by(code=code))
    if not found:
        raise Conflict("That code is not known. Check it and try again.")
    return found


def _new_worker(
    connection: Connection, campaign: Campaign, platform_id: str | None, device: str, now: float
) -> int:
    if campaign.rules.needs_id and not platform_id:
        raise KonkyoError("This job needs your ID on the crowdsourcing platform.")
    row = {
        "campaign_id": campaign.id,
        "platform_id": platform_id,
        "pseudonym": f"w{secrets.token_hex(6)}",
        "joined_at": now,
        "device": digest(f"{campaign.invite} {device}")[:16],
    }
    worker_id: int = connection.execute(insert(workers).returning(workers.c.id), row).scalar_one()
    return worker_id
