"""Which campaigns and which of their items a release takes, and why it leaves the others."""

import logging
from collections import Counter
from collections.abc import Mapping, Sequence
from dataclasses import dataclass

from sqlalchemy import Connection, exists, select

from konkyo_corpus.errors import KonkyoError
from konkyo_corpus.records import BY_AUTHOR, Record
from konkyo_corpus.splits import Splitter
from konkyo_corpus.tasks import TaskKind
from konkyo_server.db.tables.campaigns import campaigns, items
from konkyo_server.services.campaigns.open_checks import OpenChecks
from konkyo_server.services.campaigns.splits import project_splitter
from konkyo_server.services.campaigns.states import STATE, USABLE, State
from konkyo_server.services.campaigns.store import Campaign, find_campaign, list_campaigns
from konkyo_server.services.crowd.devices import items_on_one_device
from konkyo_server.services.release.records import labelled_record, select_labelled

log = logging.getLogger(__name__)

AS_CHECK = "check_in_use"
"""Why an item with a label stays out: published, it would give workers a check's answer."""
_UNFIT = (State.UNFINISHED, State.UNLABELLED, State.TIED, State.EXCLUDED, State.HELD)
_CAUSES = (*(state.value for state in _UNFIT), AS_CHECK)


@dataclass(frozen=True)
class Selection:
    campaign: Campaign
    records: dict[int, Record]
    """Those that are fit for release, by item id."""
    causes: dict[str, str]
    """Why each of the others is not, by its record's id."""
    exclusions: dict[str, int]
    """A count for each reason that authors gave."""
    one_device: list[str]
    """The ids of the records that no author has decided, and whose answers came from one device."""

    @property
    def kind(self) -> TaskKind:
        return self.campaign.kind

    @property
    def left_out(self) -> dict[str, int]:
        """A count for each cause."""
        return dict.fromkeys(_CAUSES, 0) | Counter(self.causes.values())


def select_release(
    connection: Connection, names: Sequence[str]
) -> tuple[list[Selection], dict[str, str]]:
    """Sift the named campaigns, by default all the real ones. Also gives the splits to remember."""
    chosen = choose_campaigns(connection, names)
    splitter, in_use = project_splitter(connection, chosen[0].simulated), OpenChecks(connection)
    selections = [_sift(connection, campaign, splitter, in_use) for campaign in chosen]
    return selections, {} if chosen[0].simulated else splitter.to_remember


def choose_campaigns(connection: Connection, names: Sequence[str]) -> list[Campaign]:
    """The campaigns in the order of their names: all real, or all simulated."""
    named = {find_campaign(connection, name).id for name in names}
    known = sorted(list_campaigns(connection), key=lambda campaign: campaign.name)
    chosen = [c for c in known if (c.id in named if names else not c.simulated)]
    simulated = [c.name for c in (chosen if names else known) if c.simulated]
    advice = f"To use a simulated one, give --campaign {simulated[0]}." if simulated else ""
    if not chosen:
        raise KonkyoError(
            "This project has no campaign that people answered.",
            shell=f"Make one with `konkyo campaign create` or `konkyo import`. {advice}".strip(),
        )
    if len({campaign.simulated for campaign in chosen}) > 1:
        raise KonkyoError(
            "The answers in {names} are simulated, and never mix with real ones. Leave it out.",
            names=", ".join(simulated),
        )
    if simulated and not names:
        log.info(
            "Left out, because the answers are simulated: %s. %s", ", ".join(simulated), advice
        )
    return chosen


def campaigns_on_offer(connection: Connection) -> list[Campaign]:
    """What the dashboard offers: the real campaigns, unless only simulated ones have labels."""
    labelled = select(campaigns.c.simulated).where(
        exists().where(items.c.campaign_id == campaigns.c.id, USABLE)
    )
    simulated = set(connection.scalars(labelled)) == {True}
    return campaigns_alike(connection, simulated)


def campaigns_alike(connection: Connection, simulated: bool) -> list[Campaign]:
    """The campaigns that can be released together: the simulated, or the real."""
    alike = (campaign for campaign in list_campaigns(connection) if campaign.simulated == simulated)
    return sorted(alike, key=lambda campaign: campaign.name)


def _sift(
    connection: Connection, campaign: Campaign, splitter: Splitter, in_use: OpenChecks
) -> Selection:
    records: dict[int, Record] = {}
    causes: dict[str, str] = {}
    reasons: Counter[str] = Counter()
    unusable = select(items.c.key, STATE, items.c.excluded).filter_by(campaign_id=campaign.id)
    for key, state, reason in connection.execute(unusable.where(~USABLE)):
        causes[key] = str(state)
        reasons.update([reason] if reason else [])
    for row in connection.execute(select_labelled(campaign)):
        if row in in_use:
            causes[row.key] = AS_CHECK
        else:
            records[row.id] = labelled_record(campaign, row, splitter)
    doubted = () if campaign.simulated else sorted(items_on_one_device(connection, campaign.id))
    one_device = [r.id for r in map(records.get, doubted) if r and r.settled_by != BY_AUTHOR]
    return Selection(campaign, records, causes, dict(sorted(reasons.items())), one_device)


def dropped_rows(
    before: Mapping[str, Sequence[Record]], selections: Sequence[Selection]
) -> Counter[tuple[str, str | None]]:
    """The rows of an earlier release that this one lacks, by campaign and cause.

    The cause is None where the campaign is no longer chosen. A row is not lost by being renamed.
    """
    causes = {one.campaign.name: one.causes for one in selections}
    renamed = (one for one in selections if one.campaign.name not in before)
    moved = {(r.id, r.sentences) for one in renamed for r in one.records.values()}
    kept = {(s.campaign.name, r.id, r.sentences) for s in selections for r in s.records.values()}
    return Counter(
        (name, causes.get(name, {}).get(row.id))
        for name, rows in before.items()
        for row in rows
        if (name, row.id, row.sentences) not in kept
        and (name in causes or (row.id, row.sentences) not in moved)
    )
