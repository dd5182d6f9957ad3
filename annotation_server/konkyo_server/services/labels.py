"""Where each item stands, and the labelled records that follow from votes and decisions."""

from collections import Counter
from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass
from enum import StrEnum
from typing import Any

from sqlalchemy import Connection, Engine, Row, Select, case, func, insert, select

from konkyo_corpus.errors import KonkyoError
from konkyo_corpus.records import Record
from konkyo_corpus.release.parts import BY_AUTHOR, BY_MAJORITY, SIMULATED
from konkyo_corpus.splits import Sentences, Splitter
from konkyo_corpus.tasks import ENTAILMENT, TaskKind
from konkyo_corpus.votes import voted_rationale
from konkyo_server.db import reading, writing
from konkyo_server.db.tables import Hold, campaigns, decisions, items, splits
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
_LABELLED = STATE.in_((State.MAJORITY, State.DECIDED))
USABLE = _LABELLED & items.c.hold.is_(None)
"""The items that may be trained on or released."""
AWAITS_WORKERS = (
    items.c.finished.is_(False)
    & items.c.excluded.is_(None)
    & items.c.hold.is_distinct_from(Hold.WITHHELD)
)
AWAITS_AUTHOR = items.c.finished & items.c.label.is_(None) & items.c.excluded.is_(None)
WITH_DECISION = items.outerjoin(decisions, decisions.c.id == items.c.decision_id)
"""Items beside the decision that is in force for each."""


def select_items() -> Select[*tuple[Any, ...]]:
    """What there is to know of items, in the order of their file."""
    content = items.c["key", "premise", "hypothesis", "text", "tokens", "split"]
    votes = items.c["votes", "token_votes", "vote_rounds", "majority"]
    rest = (*items.c["id", "label", "excluded"], decisions.c.rationale)
    return select(*content, *votes, *rest).select_from(WITH_DECISION).order_by(items.c.position)


def sentences_of(premise: str, hypothesis: str, text: str) -> Sentences:
    return (text,) if text else (premise, hypothesis)


def labelled_record(campaign: Campaign, row: Row[*tuple[Any, ...]], splitter: Splitter) -> Record:
    """A labelled row of `select_items`, with the label, the rationale and the split in force."""
    key, premise, hypothesis, text, tokens, split, votes, token_votes, rounds, majority = row[:10]
    label, rationale = row.label or majority, row.rationale
    if tokens and label != campaign.kind.rationale_label:
        rationale = ()
    elif rationale is None and token_votes is not None:
        rationale = voted_rationale(row)
    return Record(
        id=key,
        premise=premise,
        hypothesis=hypothesis,
        text=text,
        tokens=tuple(tokens),
        label=label,
        rationale=None if rationale is None else tuple(rationale),
        split=split or splitter.split(sentences_of(premise, hypothesis, text)),
        votes=votes,
        token_votes=None if token_votes is None else tuple(token_votes),
        vote_rounds=rounds,
        settled_by=BY_AUTHOR if row.label else BY_MAJORITY,
        extra={SIMULATED: True} if campaign.simulated else {},
    )


def project_splitter(connection: Connection, simulated: bool) -> Splitter:
    """Splits are settled across all the real campaigns, or all the simulated ones."""
    memory = dict(connection.execute(select(splits.c.key, splits.c.split)).all())
    rows = connection.execute(
        select(*items.c["premise", "hypothesis", "text", "split"])
        .join(campaigns)
        .where(campaigns.c.simulated == simulated, items.c.excluded.is_(None))
        .order_by(items.c.id)
    )
    return Splitter(((sentences_of(*row[:3]), row[3]) for row in rows), memory)


def remember_splits(engine: Engine, given: Mapping[str, str]) -> None:
    """Fix for good the splits that a `Splitter` has given."""
    entries = sorted(given.items())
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
        splitter = project_splitter(connection, simulated=False)
        rows = connection.execute(select_items().where(items.c.campaign_id == campaign.id, USABLE))
        records = [labelled_record(campaign, row, splitter) for row in rows]
    remember_splits(engine, splitter.to_remember)
    return campaign.kind, records


def settled_pairs(engine: Engine) -> Iterator[Record]:
    """Every labelled pair of the real campaigns, without votes or tokens.

    A later record outranks an earlier one: majorities come first, then decisions, oldest first.
    """
    with reading(engine) as connection:
        rows = connection.execute(
            select(*items.c["key", "premise", "hypothesis", "label", "majority"])
            .join(campaigns)
            .where(~campaigns.c.simulated, campaigns.c.kind == ENTAILMENT.name)
            .where(_LABELLED)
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
