"""Who a worker is: joining by invitation, and coming back in the same or another browser."""

import secrets
from dataclasses import dataclass
from typing import Any

from sqlalchemy import Connection, Row, insert, select, update

from konkyo_corpus.errors import KonkyoError
from konkyo_corpus.records import MAX_ID_LENGTH
from konkyo_corpus.text import normalise
from konkyo_corpus.worker_ids import id_key
from konkyo_server.db.tables.crowd import tasks, worker_sessions, workers
from konkyo_server.services.campaigns.store import Campaign
from konkyo_server.services.crowd.persons import COOKIE, SAVE_WORKER, merge_persons
from konkyo_server.services.crowd.setup import VERSION, setup_of
from konkyo_server.services.errors import Conflict, NotFound
from konkyo_server.services.keys import digest, new_token, typed_code


@dataclass(frozen=True)
class Arrival:
    """What a browser brings to a campaign."""

    invite: str
    platform_id: str | None = None
    submission: str | None = None
    code: str | None = None
    """Proof of being a worker who began in another browser."""
    cookie: str = ""
    address: str = ""
    agent: str = ""
    """The browser's make."""


def invited_campaign(connection: Connection, invite: str) -> Campaign:
    row = connection.execute(select(*VERSION).filter_by(invite=invite)).first()
    if not row:
        raise NotFound("This invitation link is not valid. Check that you copied all of it.")
    return setup_of(connection, row).campaign


def join(connection: Connection, arrival: Arrival, now: float, *, simulated: bool = False) -> str:
    """Find or make the worker, and return their cookie: the worker's id and the browser's secret.

    A browser keeps its secret across campaigns and ids, so it is known again in each. Needs a
    write transaction.
    """
    platform_id, submission = map(_platform_value, (arrival.platform_id, arrival.submission))
    campaign = invited_campaign(connection, arrival.invite)
    if campaign.simulated != simulated:
        raise Conflict("This campaign holds simulated answers, so people cannot join it.")
    secret, known = browser_of(connection, arrival.cookie, campaign)
    named = _named(connection, campaign, platform_id)
    worker: Row[Any] | None
    if arrival.code:
        code = typed_code(arrival.code)
        worker = next((one for one in known if one.return_code == code), None)
        worker = worker or _proven_worker(connection, campaign, named, code)
    else:
        worker = _known_worker(platform_id, named, known)
    if campaign.rules.needs_id and not (platform_id or (worker and worker.platform_id)):
        raise KonkyoError("This job needs your ID on the crowdsourcing platform.")
    worker = worker or _new_worker(connection, campaign, arrival, now)
    if platform_id and not worker.platform_id and not named:
        name = {"platform_id": platform_id, "id_key": id_key(platform_id)}
        connection.execute(SAVE_WORKER, {"worker": worker.id} | name)
    session = {"browser": digest(secret), "worker_id": worker.id}
    if all(other.id != worker.id for other in known):
        connection.execute(insert(worker_sessions), session | {"submission": submission})
    elif submission:
        mine = update(worker_sessions).filter_by(**session)
        connection.execute(mine.values(submission=submission))
    merge_persons(connection, [worker, *known])
    return f"{worker.id}.{secret}"


def browser_of(
    connection: Connection, cookie: str, campaign: Campaign
) -> tuple[str, list[Row[Any]]]:
    """The browser's secret, and its workers in the campaign, the cookie's own first."""
    if parts := COOKIE.fullmatch(cookie):
        sessions = select(workers).join(worker_sessions).filter_by(browser=digest(parts[2]))
        order = (workers.c.id != int(parts[1]), workers.c.id.desc())
        if known := connection.execute(sessions.order_by(*order)).all():
            return parts[2], [worker for worker in known if worker.campaign_id == campaign.id]
    return new_token(), []


def _platform_value(value: str | None) -> str | None:
    value = normalise(value or "")
    if len(value) > MAX_ID_LENGTH:
        raise KonkyoError("An ID may have at most {limit} characters.", limit=MAX_ID_LENGTH)
    if value.startswith("{{") and value.endswith("}}") and "_" in value:
        raise KonkyoError("The platform did not fill in your ID. Open the link from the platform.")
    return value or None


def _named(connection: Connection, campaign: Campaign, platform_id: str | None) -> Row[Any] | None:
    if not platform_id:
        return None
    same = select(workers).filter_by(campaign_id=campaign.id, id_key=id_key(platform_id))
    # 0.2.0 let ids differ in case alone, and each of those workers keeps their own spelling.
    return connection.execute(same.order_by(workers.c.platform_id != platform_id)).first()


def _known_worker(
    platform_id: str | None, named: Row[Any] | None, known: list[Row[Any]]
) -> Row[Any] | None:
    if not named:
        return next((one for one in known if not (platform_id and one.platform_id)), None)
    # Until the first task there is nothing to protect, and a join may simply be a retry.
    if named.return_code and all(one.id != named.id for one in known):
        raise Conflict(
            "This ID has begun in another browser. To go on here, enter your return code "
            "or one of your completion codes. If you have neither, ask the requester."
        )
    return named


def _proven_worker(
    connection: Connection, campaign: Campaign, named: Row[Any] | None, code: str
) -> Row[Any]:
    owner = select(workers).filter_by(campaign_id=campaign.id, return_code=code)
    if worker := connection.execute(owner).first():
        return worker
    if named and connection.scalar(select(tasks.c.id).filter_by(worker_id=named.id, code=code)):
        return named
    raise Conflict("That code is not known. Check it and try again.")


def _new_worker(
    connection: Connection, campaign: Campaign, arrival: Arrival, now: float
) -> Row[Any]:
    place = f"{campaign.invite} {arrival.address}"
    row = {
        "campaign_id": campaign.id,
        "pseudonym": f"w{secrets.token_hex(6)}",
        "joined_at": now,
        "address": digest(place)[:16],
        "device": digest(f"{place} {arrival.agent}")[:16],
    }
    return connection.execute(insert(workers).returning(workers), row).one()
