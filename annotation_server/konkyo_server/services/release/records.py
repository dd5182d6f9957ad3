"""The labelled records that follow from votes and decisions."""

from collections.abc import Iterator, Sequence
from typing import Any

from sqlalchemy import Engine, Row, Select, case, null, select

from konkyo_corpus.errors import KonkyoError
from konkyo_corpus.project import Project
from konkyo_corpus.records import BY_AUTHOR, BY_MAJORITY, BY_VOTES_AND_MODEL, Record
from konkyo_corpus.release.parts import PROBABILITY, SIMULATED
from konkyo_corpus.splits import Splitter
from konkyo_corpus.tasks import ENTAILMENT, NLI, TaskKind
from konkyo_server.db import reading
from konkyo_server.db.tables.adjudication import decisions
from konkyo_server.db.tables.campaigns import campaigns, items
from konkyo_server.services.adjudication.decisions import Action, standing_rationale
from konkyo_server.services.adjudication.refitting import refit_budget
from konkyo_server.services.campaigns.budget import by_people
from konkyo_server.services.campaigns.splits import project_splitter, remember_splits
from konkyo_server.services.campaigns.states import (
    USABLE,
    WITH_DECISION,
    select_items,
    sentences_of,
)
from konkyo_server.services.campaigns.store import Campaign, find_campaign, list_campaigns

SETTLED_BY = "settled_by"
"""Among an imported item's extra columns: its file said that a model had a part in its label."""

_PROBABILITY_DIGITS = 4


def select_labelled(campaign: Campaign) -> Select[*tuple[Any, ...]]:
    """A campaign's usable items. Only an imported file's extra columns are ever given out."""
    extra = items.c.extra if campaign.imported else null().label("extra")
    chosen = select_items().add_columns(items.c.probability, decisions.c.action, extra)
    return chosen.where(items.c.campaign_id == campaign.id, USABLE)


def _settled_by(campaign: Campaign, row: Row[*tuple[Any, ...]]) -> str:
    """A label that was inferred and then accepted in bulk, unread, is still no person's."""
    if row.label and row.action != Action.ACCEPT:
        return BY_AUTHOR
    inferred = row.probability is not None and not by_people(campaign, row.votes, row.majority)
    if inferred or (campaign.imported and SETTLED_BY in (row.extra or ())):
        return BY_VOTES_AND_MODEL
    return BY_AUTHOR if row.label else BY_MAJORITY


def labelled_record(campaign: Campaign, row: Row[*tuple[Any, ...]], splitter: Splitter) -> Record:
    """A row of `select_labelled`, with the label, the rationale and the split in force."""
    key, premise, hypothesis, text, tokens, split, votes, token_votes, rounds, majority = row[:10]
    label, extra = row.label or majority, dict(row.extra or {})
    settled_by = _settled_by(campaign, row)
    if extra.pop(SETTLED_BY, None) and settled_by == BY_AUTHOR:
        extra.pop(PROBABILITY, None)
    if row.probability is not None and settled_by != BY_AUTHOR:
        extra[PROBABILITY] = round(row.probability, _PROBABILITY_DIGITS)
    if campaign.simulated:
        extra[SIMULATED] = True
    return Record(
        id=key,
        premise=premise,
        hypothesis=hypothesis,
        text=text,
        tokens=tuple(tokens),
        label=label,
        rationale=_rationale(campaign.kind, row, label),
        split=split or splitter.split(sentences_of(premise, hypothesis, text)),
        votes=votes,
        token_votes=None if token_votes is None else tuple(token_votes),
        vote_rounds=rounds,
        settled_by=settled_by,
        extra=extra,
        token_voters=row.token_voters,
    )


def _rationale(kind: TaskKind, row: Row[*tuple[Any, ...]], label: str) -> tuple[int, ...] | None:
    """The one that the adjudication page shows, which for a decided item is its decision's."""
    if label not in kind.rationale_labels:
        return () if row.tokens else None
    marked = standing_rationale(kind, row, label)
    return None if marked is None else tuple(marked)


def refit_budgets(project: Project, engine: Engine, names: Sequence[str] = ()) -> None:
    """Bring the labels that budgets infer up to date with the votes, by default everywhere."""
    with reading(engine) as connection:
        named = [find_campaign(connection, name) for name in names] or list_campaigns(connection)
    for campaign in named:
        refit_budget(project, engine, campaign)


def labelled_records(engine: Engine, name: str) -> tuple[TaskKind, list[Record]]:
    """A campaign's labelled items for training, with the splits that any release will give them."""
    with reading(engine) as connection:
        campaign = find_campaign(connection, name)
        if campaign.simulated:
            raise KonkyoError(
                "The answers in {name!r} are simulated, so no model may learn from them. "
                "Use a campaign that people answered.",
                name=campaign.name,
            )
        splitter = project_splitter(connection, simulated=False)
        rows = connection.execute(select_labelled(campaign))
        records = [labelled_record(campaign, row, splitter) for row in rows]
    remember_splits(engine, splitter.to_remember)
    return campaign.kind, records


def settled_pairs(engine: Engine) -> Iterator[Record]:
    """The real campaigns' pairs that are labelled for entailment or `nli`, with no votes or tokens.

    A later record outranks an earlier one: majorities come first, then decisions, oldest first.
    """
    with reading(engine) as connection:
        known = {campaign.id: campaign for campaign in list_campaigns(connection)}
        rows = connection.execute(
            select(*items.c["key", "premise", "hypothesis", "label", "majority", "campaign_id"])
            .add_columns(*items.c["votes", "probability", "extra"], decisions.c.action)
            .select_from(WITH_DECISION.join(campaigns, campaigns.c.id == items.c.campaign_id))
            .where(~campaigns.c.simulated, campaigns.c.kind.in_((ENTAILMENT.name, NLI.name)))
            .where(USABLE)
            .order_by(case((items.c.label.is_(None), 0), else_=items.c.decision_id), items.c.id)
        ).all()
    for row in rows:
        settled_by = _settled_by(known[row.campaign_id], row)
        label = row.label or row.majority
        yield Record(row.key, row.premise, row.hypothesis, label=label, settled_by=settled_by)
