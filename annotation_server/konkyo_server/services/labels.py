"""Where each item stands, and the labelled records that follow from votes and decisions."""

from collections import Counter
from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass, replace
from enum import StrEnum
from typing import Any

from sqlalchemy import Connection, Engine, Row, Select, case, func, insert, select

from konkyo_corpus.errors import KonkyoError
from konkyo_corpus.records import Record
from konkyo_corpus.release.parts import BY_AUTHOR, BY_MAJORITY, SIMULATED
from konkyo_corpus.splits import Splitter
from konkyo_corpus.tasks import ENTAILMENT, TaskKind
from konkyo_corpus.votes import majority_rationale
from konkyo_server.db import reading, writing
from konkyo_server.db.tables import campaigns, decisions, items, splits
from konkyo_server.services.campaigns import Campaign, find_campaign

_SPLITS_PER_COMMIT = 5_000


class State(StrEnum):
    UNFINISHED = "unfinished"
    TIED = "tied"
    MAJORITY = "majority"
    """Labelled by the majority, and not yet read by an author."""
    DECIDED = "decided"
    EXCLUDED = "excluded"


STATE = case(
    (items.c.excluded.is_not(None), State.EXCLUDED),
    (items.c.label.is_not(None), State.DECIDED),
    (~items.c.finished, State.UNFINISHED),
    (items.c.majority.is_(None), State.TIED),
    else_=State.MAJORITY,
)
AWAITS_AUTHOR = items.c.finished & items.c.label.is_(None) & items.c.excluded.is_(None)
WITH_DECISION = items.outerjoin(decisions, decisions.c.id == items.c.decision_id)
"""Items beside the decision that is in force for each."""


def select_items() -> Select[Any]:
    """The columns that `record_of` needs, in the order of the items' file."""
    names = ("id", "key", "premise", "hypothesis", "text", "tokens", "split", "votes")
    more = ("token_votes", "vote_rounds", "majority", "label", "excluded", "hold")
    columns = (*(items.c[name] for name in names + more), decisions.c.rationale)
    chosen = select(*columns, STATE.label("state")).select_from(WITH_DECISION)
    return chosen.order_by(items.c.position)


def record_of(campaign: Campaign, row: Row[Any]) -> Record:
    """An item with the label and the rationale that it has now, if any."""
    label = None if row.excluded else row.label or row.majority
    tokens, token_votes = tuple(row.tokens), row.token_votes
    rationale = row.rationale if label else None
    if label and tokens and label != campaign.kind.rationale_label:
        rationale = ()
    elif label and rationale is None and token_votes is not None:
        rationale = crowd_rationale(tokens, token_votes, row.votes)
    return Record(
        id=row.key,
        premise=row.premise,
        hypothesis=row.hypothesis,
        text=row.text,
        tokens=tokens,
        label=label,
        rationale=None if rationale is None else tuple(rationale),
        split=row.split,
        votes=row.votes,
        token_votes=None if token_votes is None else tuple(token_votes),
        vote_rounds=row.vote_rounds,
        settled_by=label and (BY_AUTHOR if row.label else BY_MAJORITY),
        extra={SIMULATED: True} if campaign.simulated else {},
    )


def crowd_rationale(
    tokens: Sequence[str], token_votes: Sequence[int] | None, votes: Mapping[str, int] | None
) -> tuple[int, ...]:
    """The tokens that more than half the workers marked."""
    if not (token_votes and votes):
        return ()
    voters = sum(votes.values())
    if max(token_votes) > voters:
        # JRTE adds up the votes of a repeated token on its first occurrence. Share them out.
        pairs = list(zip(tokens, token_votes, strict=True))
        sums = {token: count for token, count in pairs if count > voters}
        token_votes = [sums[t] // tokens.count(t) if t in sums else count for t, count in pairs]
    return majority_rationale(token_votes, voters)


class Splits:
    """The splits of a project's items, which are settled across all its real campaigns."""

    def __init__(self, connection: Connection, simulated: bool) -> None:
        self._simulated = simulated
        rows = connection.execute(
            select(items.c.premise, items.c.hypothesis, items.c.text, items.c.split)
            .join(campaigns)
            .where(campaigns.c.simulated == simulated, items.c.excluded.is_(None))
            .order_by(items.c.campaign_id, items.c.position)
        )
        records = [Record("", *sentences, split=split) for *sentences, split in rows]
        memory = {row.key: row.split for row in connection.execute(select(splits))}
        self._splitter = Splitter(records, memory)
        self._given: list[Record] = []

    def give(self, records: Sequence[Record]) -> list[Record]:
        """The records, each with its split."""
        self._given += records
        return [r if r.split else replace(r, split=self._splitter.split(r)) for r in records]

    def remember(self, engine: Engine) -> None:
        """Fix for good the splits that `give` has given."""
        entries = [] if self._simulated else sorted(self._splitter.to_remember(self._given).items())
        # In short transactions, so that workers are not kept waiting.
        for start in range(0, len(entries), _SPLITS_PER_COMMIT):
            new = dict(entries[start : start + _SPLITS_PER_COMMIT])
            with writing(engine) as connection:
                for key in connection.scalars(select(splits.c.key).where(splits.c.key.in_(new))):
                    del new[key]
                if new:
                    rows = [{"key": key, "split": split} for key, split in new.items()]
                    connection.execute(insert(splits), rows)


def labelled_records(engine: Engine, name: str) -> tuple[TaskKind, list[Record]]:
    """A campaign's labelled items for training, with the splits that any release will give them."""
    with reading(engine) as connection:
        campaign = find_campaign(connection, name)
        if campaign.simulated:
            raise KonkyoError(
                f"The answers in {campaign.name!r} are simulated, so no model may learn from them. "
                "Use a campaign that people answered."
            )
        rows = connection.execute(select_items().where(items.c.campaign_id == campaign.id))
        records = [record_of(campaign, row) for row in rows if not row.hold]
        project_splits = Splits(connection, simulated=False)
    labelled = project_splits.give([record for record in records if record.label])
    project_splits.remember(engine)
    return campaign.kind, labelled


def settled_pairs(engine: Engine) -> Iterator[Record]:
    """Every labelled pair of the real campaigns, without votes or tokens.

    A later record outranks an earlier one: majorities come first, then decisions, oldest first.
    """
    with reading(engine) as connection:
        rows = connection.execute(
            select(items.c["key", "premise", "hypothesis", "label", "majority"])
            .join(campaigns)
            .where(~campaigns.c.simulated, campaigns.c.kind == ENTAILMENT.name)
            .where(STATE.in_([State.MAJORITY, State.DECIDED]))
            .order_by(case((items.c.label.is_(None), 0), else_=items.c.decision_id), items.c.id)
        ).all()
    for key, premise, hypothesis, label, majority in rows:
        settled_by = BY_AUTHOR if label else BY_MAJORITY
        yield Record(key, premise, hypothesis, label=label or majority, settled_by=settled_by)


@dataclass(frozen=True)
class Standing:
    """A campaign's items in figures."""

    items: int
    finished: int
    states: Mapping[State, int]
    """A count for every state. `tied` and `majority` are those that await an author."""
    labels: Mapping[str, int]
    overturned: int
    tallies: Sequence[tuple[Mapping[str, int], int]]
    """Each tally of votes that occurs, with the number of items that have it."""

    @property
    def waiting(self) -> int:
        return self.states[State.TIED] + self.states[State.MAJORITY]

    @property
    def judgments(self) -> int:
        return sum(sum(votes.values()) * times for votes, times in self.tallies)


def standing(connection: Connection, campaign: Campaign) -> Standing:
    """Count a campaign's items, in one pass over an index."""
    grouped = items.c["finished", "majority", "label", "excluded", "votes"]
    rows = connection.execute(
        select(*grouped, STATE.label("state"), func.count().label("times"))
        .where(items.c.campaign_id == campaign.id)
        .group_by(*grouped)
    ).all()
    states: Counter[str] = Counter()
    labels: Counter[str] = Counter()
    for row in rows:
        states[row.state] += row.times
        if not row.excluded:
            labels[row.label or row.majority] += row.times
    return Standing(
        items=states.total(),
        finished=sum(row.times for row in rows if row.finished),
        states={state: states[state] for state in State},
        labels={label: labels[label] for label in campaign.kind.labels},
        overturned=sum(r.times for r in rows if r.label and r.majority not in (None, r.label)),
        tallies=[(row.votes, row.times) for row in rows if row.votes],
    )
