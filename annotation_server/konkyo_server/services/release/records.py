"""The labelled records that follow from votes and decisions."""

from collections.abc import Iterator
from typing import Any

from sqlalchemy import Engine, Row, case, select

from konkyo_corpus.errors import KonkyoError
from konkyo_corpus.records import Record
from konkyo_corpus.release.parts import BY_AUTHOR, BY_MAJORITY, SIMULATED
from konkyo_corpus.splits import Splitter
from konkyo_corpus.tasks import ENTAILMENT, TaskKind
from konkyo_corpus.votes import voted_rationale
from konkyo_server.db import reading
from konkyo_server.db.tables.campaigns import campaigns, items
from konkyo_server.services.campaigns.splits import project_splitter, remember_splits
from konkyo_server.services.campaigns.states import _LABELLED, USABLE, select_items, sentences_of
from konkyo_server.services.campaigns.store import Campaign, find_campaign


def labelled_record(campaign: Campaign, row: Row[*tuple[Any, ...]], splitter: Splitter) -> Record:
    """A labelled row of `select_items`, with the label, the rationale and the split in force."""
    key, premise, hypothesis, text, tokens, split, votes, token_votes, rounds, majority = row[:10]
    label, rationale = row.label or majority, row.rationale
    if tokens and label not in campaign.kind.rationale_labels:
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
