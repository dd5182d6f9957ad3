"""What giving and grading a task need to know of a campaign, cached between requests."""

from collections.abc import Mapping, Sequence, Set
from dataclasses import dataclass
from typing import Any
from weakref import WeakKeyDictionary

from sqlalchemy import Connection, Engine, Row, select

from konkyo_corpus.grading import Check, calibrate
from konkyo_server.db.tables.campaigns import campaigns, checks
from konkyo_server.services.campaigns.checks import check_record
from konkyo_server.services.campaigns.store import Campaign


@dataclass(frozen=True)
class TaskSetup:
    campaign: Campaign
    checks: Mapping[int, Check]
    """Retired ones too, since an open task may hold them."""
    in_use: Mapping[str, Sequence[int]]
    """The ids of the checks to give out, by label."""
    retired_checks: Set[int]
    held_checks: Set[int]

    def is_held(self, source: str, row_id: int, items: Mapping[int, Row[Any]]) -> bool:
        """Whether a question of a task has a sentence that workers must no longer see."""
        return row_id in self.held_checks if source == "check" else bool(items[row_id].hold)


# With the time of creation, since SQLite may give a deleted campaign's id to the next.
VERSION = (campaigns.c.id.label("campaign_id"), campaigns.c.revision, campaigns.c.created_at)
_cache: WeakKeyDictionary[Engine, dict[int, TaskSetup]] = WeakKeyDictionary()


def setup_of(connection: Connection, version: Row[*tuple[Any, ...]]) -> TaskSetup:
    """The setup at the `VERSION` of a campaign that this transaction has read."""
    known = _cache.setdefault(connection.engine, {})
    setup = known.get(version.campaign_id)
    cached = setup and (setup.campaign.revision, setup.campaign.created_at)
    if not setup or cached != (version.revision, version.created_at):
        setup = known[version.campaign_id] = load_setup(connection, version.campaign_id)
    return setup


def load_setup(connection: Connection, campaign_id: int) -> TaskSetup:
    campaign = Campaign.of(connection.execute(select(campaigns).filter_by(id=campaign_id)).one())
    retired, active, held = {}, {}, set()
    in_use: dict[str, list[int]] = {}
    for row in connection.execute(select(checks).filter_by(campaign_id=campaign_id).order_by("id")):
        record = check_record(row)
        if row.hold:
            held.add(row.id)
        if row.retired or row.hold:
            retired[row.id] = Check(record)
        else:
            active[row.id] = record
            in_use.setdefault(row.label, []).append(row.id)
    return TaskSetup(campaign, retired | calibrate(active), in_use, retired.keys(), held)
