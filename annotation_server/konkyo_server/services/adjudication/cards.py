"""All that the adjudication page shows of an item."""

from collections import defaultdict
from collections.abc import Collection, Mapping, Sequence
from dataclasses import dataclass, fields
from typing import Any

from sqlalchemy import Connection, Row, select

from konkyo_corpus.tasks import TaskKind
from konkyo_server.db.tables.campaigns import items
from konkyo_server.db.tables.crowd import COUNTED_JUDGMENTS, judgments, tasks, workers
from konkyo_server.services.adjudication.decisions import items_by_id, standing_rationale
from konkyo_server.services.campaigns.budget import by_people
from konkyo_server.services.campaigns.store import Campaign
from konkyo_server.services.crowd.workers import WORKER_NAME
from konkyo_server.services.suggestions import read_suggestions


@dataclass(frozen=True)
class WorkerAnswer:
    worker: int
    name: str
    label: str
    tokens: Sequence[int]
    under_review: bool


@dataclass(frozen=True)
class ModelOpinion:
    model: str
    label: str | None
    probability: float | None
    tokens: Sequence[int]


@dataclass(frozen=True)
class Card:
    """Most fields are the columns of `select_decided`."""

    id: int
    key: str
    premise: str
    hypothesis: str
    text: str
    tokens: Sequence[str]
    finished: bool
    hold: str | None
    votes: Mapping[str, int] | None
    token_votes: Sequence[int] | None
    majority: str | None
    probability: float | None
    decision_id: int | None
    label: str | None
    excluded: str | None
    private: Sequence[str] | None
    note: str | None
    decided_by: str | None
    created_at: float | None

    marks: Sequence[int]
    """The rationale to show."""
    estimated: bool
    """Whether `majority` is a budget's estimate, and not what most of the workers said."""
    doubt: float | None
    answers: Sequence[WorkerAnswer]
    suggestions: Sequence[ModelOpinion]


def shown_rationale(kind: TaskKind, item: Row[Any]) -> Sequence[int]:
    """The marks that an item is shown with. One with no label yet has the workers'."""
    label = item.label or item.majority or next(iter(kind.rationale_labels), None)
    return standing_rationale(kind, item, label) or ()


def item_cards(
    connection: Connection, campaign: Campaign, ids: Sequence[int], doubts: Mapping[int, float]
) -> list[Card]:
    """The campaign's items among `ids`, in that order."""
    known = {row.id: row for row in items_by_id(connection, ids) if row.campaign_id == campaign.id}
    answers, opinions = _answers(connection, known), _opinions(connection, known)
    stored = {field.name for field in fields(Card)}
    return [
        Card(
            **{name: value for name, value in row._asdict().items() if name in stored},
            marks=shown_rationale(campaign.kind, row),
            estimated=bool(
                campaign.rules.budget
                and row.majority
                and not by_people(campaign, row.votes or {}, row.majority)
            ),
            doubt=doubts.get(row.id),
            answers=answers.get(row.id, ()),
            suggestions=opinions.get(row.id, ()),
        )
        for row in known.values()
    ]


def _answers(connection: Connection, ids: Collection[int]) -> dict[int, list[WorkerAnswer]]:
    given = (workers.c.id, WORKER_NAME, *judgments.c["label", "tokens"], tasks.c.marked_for_review)
    answers = defaultdict(list)
    for item, *answer in connection.execute(
        select(judgments.c.item_id, *given)
        .select_from(COUNTED_JUDGMENTS.join(workers, workers.c.id == judgments.c.worker_id))
        .where(judgments.c.item_id.in_(ids))
        .order_by(judgments.c.id)
    ):
        answers[item].append(WorkerAnswer(*answer))
    return answers


def _opinions(connection: Connection, ids: Collection[int]) -> dict[int, list[ModelOpinion]]:
    return {
        item: [
            ModelOpinion(model, given.label, given.probability, given.rationale or ())
            for model, given in by_model.items()
        ]
        for item, by_model in read_suggestions(connection, items.c.id.in_(ids)).items()
    }
