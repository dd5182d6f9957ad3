"""Spends a campaign's budget where another judgment is most likely to change a label.

Each item holds a claim on the budget, `reserved`: the judgments that it has or is promised, and
for a test row the most that its majority can take. What is left is granted one judgment at a time,
by `priority`, when a worker finds too little to do. The label model only refreshes the priorities
from the side, so no worker waits for it, and all that a restart needs is in the items' rows.
"""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from math import ceil, floor

from sqlalchemy import ColumnElement, Connection, case, exists, func, select, update

from konkyo_corpus.errors import KonkyoError
from konkyo_corpus.votes import label_votes
from konkyo_server.db.tables.campaigns import ITEM_IS_UNFITTED, items
from konkyo_server.db.tables.crowd import assignments, workers
from konkyo_server.services.campaigns.splits import project_splitter
from konkyo_server.services.campaigns.states import AWAITS_WORKERS, IN_PLAY, sentences_of
from konkyo_server.services.campaigns.store import Campaign
from konkyo_server.services.campaigns.tallies import SAVE_TALLY, TEST, under_budget

_ROUNDING = 1e-6
"""So that 1.15 judgments for each of 100 items are 115, as they are not in floating point."""


@dataclass(frozen=True)
class Spending:
    judgments: int
    """The accepted ones, on the items that are finished for now."""
    saved: int
    """How many fewer that is than `per_item` for each of those items."""
    left: int
    """About how many more workers will be asked for, at most."""
    accuracy: float | None
    """The mean probability of the labels outside `test` that no author has decided."""


def open_budget(connection: Connection, campaign: Campaign) -> None:
    """Fix the splits of a campaign's new items, and reserve what each is sure to need."""
    if not (budget := campaign.rules.budget):
        return
    own = items.c.campaign_id == campaign.id
    splitter = project_splitter(connection, campaign.simulated)
    content = select(*items.c["premise", "hypothesis", "text", "id", "split"])
    rows = []
    for row in connection.execute(content.where(own, items.c.reserved.is_(None))).all():
        split = row.split or splitter.split(sentences_of(*row[:3]))
        fixed = {"item": row.id, "split": split, "unfitted": True}
        rows.append(fixed | under_budget(campaign, split, {}, None, 0))
    if rows:
        connection.execute(SAVE_TALLY, rows)
    totals = select(func.count(), func.count().filter(items.c.split == TEST))
    size, tests, reserved = connection.execute(
        totals.add_columns(func.sum(items.c.reserved)).where(own)
    ).one()
    if rows and reserved > _allowance(campaign, size):
        raise KonkyoError(
            "A budget of {budget:g} is too small. Every item takes a judgment, and each of the "
            "{tests:,} test rows up to {per_item}, which makes {least:g} an item.",
            budget=budget,
            tests=tests,
            per_item=campaign.rules.per_item,
            least=ceil(100 * reserved / size) / 100,
        )


def worth_asking(
    connection: Connection, campaign: Campaign, count: int, person: str
) -> Sequence[int]:
    """Up to `count` items that the budget would ask this person about, the most doubtful first.

    Only items that the budget would reach anyway are taken, in step with the first judgments. So
    a worker who is early, or has met the doubtful items, does not spend it on sure ones.
    """
    if not campaign.rules.budget:
        return ()
    spare, share_judged = _spare(connection, campaign)
    reached = (
        select(*items.c["id", "priority"])
        .where(items.c.campaign_id == campaign.id, items.c.priority.is_not(None))
        .where(IN_PLAY, items.c.label.is_(None))
        .order_by(items.c.priority.desc(), items.c.id.desc())
        .limit(ceil(spare * share_judged))
        .subquery()
    )
    theirs = assignments.c.worker_id.in_(select(workers.c.id).filter_by(person=person))
    met = exists().where(theirs, assignments.c.item_id == reached.c.id)
    best = select(reached.c.id).where(~met).order_by(reached.c.priority.desc(), reached.c.id.desc())
    return connection.scalars(best.limit(count)).all()


def grant_judgments(
    connection: Connection, campaign: Campaign, count: int, person: str = ""
) -> int:
    """Ask for one more judgment on the items that are `worth_asking`, and say how many they are."""
    if chosen := worth_asking(connection, campaign, count, person):
        unsettled = dict.fromkeys(("majority", "probability", "priority"))
        granted = update(items).values(needed=1, reserved=items.c.reserved + 1, finished=False)
        connection.execute(granted.where(items.c.id.in_(chosen)).values(unsettled))
    return len(chosen)


def keep_open(connection: Connection, campaign: Campaign) -> None:
    """See that some item awaits workers while the budget has a use, or it would seem finished."""
    has_work = exists().where(items.c.campaign_id == campaign.id, AWAITS_WORKERS)
    if campaign.rules.budget and not connection.scalar(select(has_work)):
        grant_judgments(connection, campaign, campaign.rules.task_size)


def by_people(campaign: Campaign, votes: Mapping[str, int], label: str) -> bool:
    """Whether more than half of `per_item` people gave the label, as without a budget."""
    return 2 * label_votes(campaign.kind, votes)[label] > campaign.rules.per_item


def is_unfitted(connection: Connection, campaign: Campaign) -> bool:
    """Whether a budget's items, votes or suggestions are newer than its label model."""
    unfitted = exists().where(items.c.campaign_id == campaign.id, ITEM_IS_UNFITTED)
    return bool(campaign.rules.budget and connection.scalar(select(unfitted)))


def spending(connection: Connection, campaign: Campaign) -> Spending | None:
    """What a budget has saved so far. None for a campaign that has none."""
    if not campaign.rules.budget:
        return None
    unbegun, undecided = items.c.votes.is_(None), IN_PLAY & items.c.label.is_(None)
    done = items.c.finished & ~unbegun
    open_to_more = undecided & (items.c.priority.is_not(None) | ~items.c.finished)
    finished, judgments, promised, room, accuracy = connection.execute(
        select(
            func.count().filter(done),
            _total(items.c.reserved, done),
            _total(case((unbegun, items.c.reserved), else_=items.c.needed), AWAITS_WORKERS),
            _total(campaign.rules.per_item - items.c.reserved, open_to_more),
            func.avg(items.c.probability).filter(undecided),
        ).where(items.c.campaign_id == campaign.id)
    ).one()
    left = promised + min(room, _spare(connection, campaign)[0])
    return Spending(judgments, finished * campaign.rules.per_item - judgments, left, accuracy)


def _total(amount: ColumnElement[int], chosen: ColumnElement[bool]) -> ColumnElement[int]:
    return func.coalesce(func.sum(amount).filter(chosen), 0)


def _allowance(campaign: Campaign, size: int) -> int:
    return floor((campaign.rules.budget or 0) * size + _ROUNDING)


def _spare(connection: Connection, campaign: Campaign) -> tuple[int, float]:
    """The judgments that no item has a claim on, and the share of the items that has had one.

    An item that is out of play and unjudged brings nothing in. A test row among them keeps its
    claim, since it may come back.
    """
    judged = items.c.votes.is_not(None)
    counted = (IN_PLAY & ~items.c.finished) | judged
    size, begun, reserved = connection.execute(
        select(
            func.count().filter(counted),
            func.count().filter(judged),
            _total(items.c.reserved, counted | (items.c.split == TEST)),
        ).where(items.c.campaign_id == campaign.id)
    ).one()
    return max(_allowance(campaign, size) - reserved, 0), begun / max(size, 1)
