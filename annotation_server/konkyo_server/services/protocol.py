"""What giving and grading a task need to know of a campaign, cached between requests."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from weakref import WeakKeyDictionary

from sqlalchemy import Connection, Engine, select

from konkyo_corpus.grading import Check, calibrate
from konkyo_server.db.tables import campaigns, checks
from konkyo_server.services.campaigns import Campaign
from konkyo_server.services.checks import question_record


@dataclass(frozen=True)
class Protocol:
    campaign: Campaign
    checks: Mapping[int, Check]
    """Retired ones too, since an open task may hold them."""
    in_use: Mapping[str, Sequence[int]]
    """The ids of the checks to give out, by label."""


_cache: WeakKeyDictionary[Engine, dict[int, Protocol]] = WeakKeyDictionary()


def protocol_of(connection: Connection, campaign_id: int, revision: int) -> Protocol:
    """The protocol at the `revision` that this transaction has read."""
    known = _cache.setdefault(connection.engine, {})
    protocol = known.get(campaign_id)
    if not protocol or protocol.campaign.revision != revision:
        protocol = known[campaign_id] = _load(connection, campaign_id)
    return protocol


def _load(connection: Connection, campaign_id: int) -> Protocol:
    campaign = Campaign.of(connection.execute(select(campaigns).filter_by(id=campaign_id)).one())
    retired, active = {}, {}
    in_use: dict[str, list[int]] = {}
    for row in connection.execute(select(checks).filter_by(campaign_id=campaign_id).order_by("id")):
        record = question_record(row, label=row.label, rationale=tuple(row.rationale))
        if row.retired:
            retired[row.id] = Check(record)
        else:
            active[row.id] = record
            in_use.setdefault(row.label, []).append(row.id)
    return Protocol(campaign, retired | calibrate(active), in_use)
