"""What giving and grading a task need to know of a campaign, cached between requests."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from weakref import WeakKeyDictionary

from sqlalchemy import Connection, Engine, select

from konkyo_corpus.grading import Check, calibrate
from konkyo_server.db.tables.campaigns import campaigns, checks
from konkyo_server.services.campaigns.checks import question_record
from konkyo_server.services.campaigns.store import Campaign


@dataclass(frozen=True)
class TaskSetup:
    campaign: Campaign
    checks: Mapping[int, Check]
    """Retired ones too, since an open task may hold them."""
    in_use: Mapping[str, Sequence[int]]
    """The ids of the checks to give out, by label."""


_cache: WeakKeyDictionary[Engine, dict[int, TaskSetup]] = WeakKeyDictionary()


def setup_of(connection: Connection, campaign_id: int, revision: int) -> TaskSetup:
    """The setup at the `revision` that this transaction has read."""
    known = _cache.setdefault(connection.engine, {})
    setup = known.get(campaign_id)
    if not setup or setup.campaign.revision != revision:
        setup = known[campaign_id] = _load(connection, campaign_id)
    return setup


def _load(connection: Connection, campaign_id: int) -> TaskSetup:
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
    return TaskSetup(campaign, retired | calibrate(active), in_use)
