"""The labelled records that follow from votes and decisions."""

from collections.abc import Iterator, Sequence
from typing import Any

from sqlalchemy import Engine, Row, Select, case, null, select

from konkyo_corpus.errors import KonkyoError
from konkyo_corpus.project import Project
from konkyo_corpus.records import BY_AUTHOR, BY_MAJORITY, BY_VOTES_AND_MODEL, Record
from konkyo_corpus.release.parts import PROBABILITY, SIMULATED
from konkyo_corpus.splits import Splitter
from konkyo_corpus.tasks import ENTAILMENT, TaskKind
from konkyo_corpus.votes import voted_rationale
from konkyo_server.db import reading
from konkyo_server.db.tables.campaigns import campaigns, items
from konkyo_server.services.adjudication.refitting import refit_budget
from konkyo_server.services.campaigns.budget import by_people
from konkyo_server.services.campaigns.splits import project_splitter, remember_splits
from konkyo_server.services.campaigns.states import USABLE, select_items, sentences_of
from konkyo_server.services.campaigns.store import Campaign, find_campaign, list_campaigns

SETTLED_BY = "settled_by"
"""Among an imported item's extra columns: its file said that a model had a part in its label."""

_PROBABILITY_DIGITS = 4


def select_labelled(campaign: Campaign) -> Select[*tuple[Any, ...]]:
    """A campaign's usable items. Only an imported file's extra columns are ever given out."""
    extra = items.c.extra if campaign.imported else null().label("extra")
    chosen = select_items().add_columns(items.c.probability, extra)
    return chosen.where(items.c.campaign_id == campaign.id, USABLE)


def labelled_record(campaign: Campaign, row: Row[*tuple[Any, ...]], splitter: Splitter) -> Record:
    """A row of `select_labelled`, with the label, the rationale and the split in force."""
    key, premise, hypothesis, text, tokens, split, votes, token_votes, rounds, majority = row[:10]
    label, extra = row.label or majority, dict(row.extra or {})
    settled_by = extra.pop(SETTLED_BY, BY_MAJORITY)
    if row.label:
        if settled_by == BY_VOTES_AND_MODEL:
            extra.pop(PROBABILITY, None)
        settled_by = BY_AUTHOR
    elif row.probability is not None:
        extra[PROBABILITY] = round(row.probability, _PROBABILITY_DIGITS)
        settled_by = BY_MAJORITY if by_people(campaign, votes, label) else BY_VOTES_AND_MODEL
    if campaign.simulated:
        extra[SIMULATED] = True
    return Record(
        id=key,
        premise=premise,
        hypothesis=hypothesis,
        text=text,
        tokens=tuple(tokens),
        label=label,
        rationale=_rationale(campaign.kind, row, label, settled_by),
        split=split or splitter.split(sentences_of(premise, hypothesis, text)),
        votes=votes,
        token_votes=None if token_votes is None else tuple(token_votes),
        vote_rounds=rounds,
        settled_by=settled_by,
        extra=extra,
        token_voters=row.token_voters,
    )


def _rationale(
    kind: TaskKind, row: Row[*tuple[Any, ...]], label: str, settled_by: str
) -> tuple[int, ...] | None:
    """An author's is what their decision holds, whatever has become of the votes since."""
    if label not in kind.rationale_labels:
        return () if row.tokens else None
    if settled_by == BY_AUTHOR:
        return None if row.rationale is None else tuple(row.rationale)
    if row.token_votes is None:
        return None
    if (voted := voted_rationale(row)) or settled_by == BY_MAJORITY:
        return voted
    # The label may rest on one of two votes, so those who marked nothing have no say.
    marking = {answer: row.votes.get(answer, 0) for answer in kind.rationale_labels}
    return voted_rationale(
        Record("", tokens=row.tokens, token_votes=row.token_votes, votes=marking)
    )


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
    """Every labelled pair of the real campaigns, without votes or tokens.

    A later record outranks an earlier one: majorities come first, then decisions, oldest first.
    """
    with reading(engine) as connection:
        rows = connection.execute(
            select(*items.c["key", "premise", "hypothesis", "label", "majority"])
            .join(campaigns)
            .where(~campaigns.c.simulated, campaigns.c.kind == ENTAILMENT.name)
            .where(USABLE)
            .order_by(case((items.c.label.is_(None), 0), else_=items.c.decision_id), items.c.id)
        ).all()
    for key, premise, hypothesis, label, majority in rows:
        settled_by = BY_AUTHOR if label else BY_MAJORITY
        yield Record(key, premise, hypothesis, label=label or majority, settled_by=settled_by)
