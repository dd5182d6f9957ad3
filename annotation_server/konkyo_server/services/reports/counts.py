"""A campaign's items, counted by state and by label."""

from collections import Counter
from collections.abc import Mapping, Sequence
from dataclasses import dataclass

from sqlalchemy import Connection, exists, func, select

from konkyo_server.db.tables.adjudication import discards
from konkyo_server.db.tables.campaigns import items
from konkyo_server.db.tables.crowd import tasks
from konkyo_server.services.campaigns.states import STATE, State
from konkyo_server.services.campaigns.store import Campaign

NOT_DISCARDED = ~exists().where(
    discards.c.worker_id == tasks.c.worker_id, discards.c.discarded_at >= tasks.c.submitted_at
)
"""The tasks that count in figures: all but what a worker had handed in when they were discarded."""


@dataclass(frozen=True)
class ItemCounts:
    """A campaign's items in figures."""

    items: int
    finished: int
    states: Mapping[State, int]
    """A count for every state."""
    labels: Mapping[str, int]
    """A count for each label, among the items that a release may take."""
    overturned: int
    tallies: Sequence[tuple[Mapping[str, int], int]]
    """Each tally of votes that occurs, with the number of items that have it."""

    @property
    def waiting(self) -> int:
        """How many await an author."""
        return sum(self.states[state] for state in (State.UNLABELLED, State.TIED, State.MAJORITY))

    @property
    def judgments(self) -> int:
        return sum(sum(votes.values()) * times for votes, times in self.tallies)


def count_items(connection: Connection, campaign: Campaign) -> ItemCounts:
    """Count a campaign's items, in one pass over an index."""
    grouped = items.c["finished", "majority", "label", "excluded", "hold", "votes"]
    rows = connection.execute(
        select(*grouped, STATE.label("state"), func.count().label("times"))
        .where(items.c.campaign_id == campaign.id)
        .group_by(*grouped)
    ).all()
    states: Counter[str] = Counter()
    for row in rows:
        states[row.state] += row.times
    labelled = [row for row in rows if row.state in (State.MAJORITY, State.DECIDED)]
    return ItemCounts(
        items=states.total(),
        finished=sum(row.times for row in rows if row.finished),
        states={state: states[state] for state in State},
        labels={
            label: sum(row.times for row in labelled if (row.label or row.majority) == label)
            for label in campaign.kind.labels
        },
        overturned=sum(r.times for r in labelled if r.label and r.majority not in (None, r.label)),
        tallies=[(row.votes, row.times) for row in rows if row.votes],
    )
