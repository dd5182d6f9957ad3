"""Which campaigns and which of their items a release takes, and why it leaves the others."""

import logging
from collections import Counter
from collections.abc import Sequence
from dataclasses import dataclass

from sqlalchemy import Connection, exists, select

from konkyo_corpus.errors import KonkyoError
from konkyo_corpus.records import Record
from konkyo_corpus.splits import Sentences, Splitter
from konkyo_corpus.text import normalise
from konkyo_server.db.tables.campaigns import campaigns, checks, items
from konkyo_server.services.campaigns.splits import project_splitter
from konkyo_server.services.campaigns.states import (
    AWAITS_WORKERS,
    STATE,
    USABLE,
    State,
    select_items,
    sentences_of,
)
from konkyo_server.services.campaigns.store import Campaign, find_campaign, list_campaigns
from konkyo_server.services.release.records import labelled_record

log = logging.getLogger(__name__)

_HELD, _CHECK = "held", "check_in_use"
_CAUSES = (State.UNFINISHED.value, State.TIED.value, State.EXCLUDED.value, _HELD, _CHECK)


@dataclass(frozen=True)
class Selection:
    campaign: Campaign
    records: dict[int, Record]
    """Those that are fit for release, by item id."""
    left_out: dict[str, int]
    """A count for each cause."""
    exclusions: dict[str, int]
    """A count for each reason that authors gave."""


def select_release(
    connection: Connection, names: Sequence[str]
) -> tuple[list[Selection], dict[str, str]]:
    """Sift the named campaigns, by default all the real ones. Also gives the splits to remember."""
    chosen = _choose(connection, names)
    splitter, in_use = project_splitter(connection, chosen[0].simulated), _checks_in_use(connection)
    selections = [_sift(connection, campaign, splitter, in_use) for campaign in chosen]
    return selections, {} if chosen[0].simulated else splitter.to_remember


def _choose(connection: Connection, names: Sequence[str]) -> list[Campaign]:
    """The campaigns in the order of their names: all real, or all simulated."""
    named = {find_campaign(connection, name).id for name in names}
    known = sorted(list_campaigns(connection), key=lambda campaign: campaign.name)
    chosen = [c for c in known if (c.id in named if names else not c.simulated)]
    simulated = ", ".join(c.name for c in (chosen if names else known) if c.simulated)
    if not chosen:
        advice = f" To use the simulated one, give --campaign {simulated}." if simulated else ""
        raise KonkyoError(
            "This project has no campaign that people answered. "
            f"Make one with `konkyo campaign create` or `konkyo import`.{advice}"
        )
    if len({campaign.simulated for campaign in chosen}) > 1:
        raise KonkyoError(
            f"The answers in {simulated} are simulated, and never mix with real ones. Leave it out."
        )
    if simulated and not names:
        log.info("Left out, because the answers are simulated: %s.", simulated)
    return chosen


def _checks_in_use(connection: Connection) -> set[Sentences]:
    """The content of the checks of each real campaign that has work left for workers."""
    has_work = exists().where(items.c.campaign_id == campaigns.c.id, AWAITS_WORKERS)
    open_campaigns = select(campaigns.c.id).where(~campaigns.c.simulated, has_work)
    rows = connection.execute(
        select(*checks.c["premise", "hypothesis", "text"]).where(
            ~checks.c.retired, checks.c.campaign_id.in_(open_campaigns)
        )
    )
    return {_content(*row) for row in rows}


def _content(premise: str, hypothesis: str, text: str) -> Sentences:
    return tuple(map(normalise, sentences_of(premise, hypothesis, text)))


def _sift(
    connection: Connection, campaign: Campaign, splitter: Splitter, in_use: set[Sentences]
) -> Selection:
    records: dict[int, Record] = {}
    causes: Counter[str] = Counter()
    reasons: Counter[str] = Counter()
    own = items.c.campaign_id == campaign.id
    unusable = select(STATE, items.c.hold, items.c.excluded).where(own, ~USABLE)
    for state, hold, reason in connection.execute(unusable):
        causes[_HELD if hold and not reason else state] += 1
        if reason:
            reasons[reason] += 1
    for row in connection.execute(select_items().where(own, USABLE)):
        if in_use and _content(row.premise, row.hypothesis, row.text) in in_use:
            causes[_CHECK] += 1
        else:
            records[row.id] = labelled_record(campaign, row, splitter)
    left_out = {cause: causes[cause] for cause in _CAUSES}
    return Selection(campaign, records, left_out, dict(sorted(reasons.items())))
