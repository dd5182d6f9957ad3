"""Stores models' suggestions and reads them back, for authors only."""

import time
from collections import defaultdict
from collections.abc import Mapping
from dataclasses import dataclass
from itertools import islice

from sqlalchemy import (
    ColumnElement,
    Connection,
    Engine,
    delete,
    exists,
    func,
    insert,
    select,
    true,
    update,
)

from konkyo_corpus.records import Record
from konkyo_corpus.suggestions import Source, Suggestion
from konkyo_server.db import reading, writing
from konkyo_server.db.tables.campaigns import items
from konkyo_server.db.tables.suggestions import suggestions
from konkyo_server.services.campaigns.states import IN_PLAY

_ALL = true()
_ROWS_PER_COMMIT = 5_000


@dataclass(frozen=True)
class Suggested:
    """What one run of a source did."""

    model: str
    new: int
    unanswered: int
    """Items that the model was asked about and gave no usable answer for."""
    earlier: int
    """Items that this model had been asked about before, and was not asked about again."""
    missing: int
    """Items that the source left out. The next run offers them again."""
    held: int
    """Held and excluded items, which no model is shown."""


def collect_suggestions(
    engine: Engine, campaign_id: int, source: Source, among: ColumnElement[bool] = _ALL
) -> Suggested:
    """Ask `source` about each item that it has not been asked about, and store what it says.

    `among` is a condition on `items`.
    """
    own = (items.c.campaign_id == campaign_id) & among
    asked = exists().where(
        suggestions.c.item_id == items.c.id,
        suggestions.c.model == source.name,
        suggestions.c.fingerprint == source.fingerprint,
    )
    content = items.c["key", "premise", "hypothesis", "text", "tokens", "id"]
    with reading(engine) as connection:
        wanted = select(*content).where(own, IN_PLAY, ~asked).order_by(items.c.position)
        rows = connection.execute(wanted).all()
        count = select(func.count()).where(own)
        held = connection.execute(count.where(~IN_PLAY)).scalar_one()
        earlier = connection.execute(count.where(IN_PLAY, asked)).scalar_one()
    ids = {row.key: row.id for row in rows}
    records = [
        Record(row.key, row.premise, row.hypothesis, row.text, tuple(row.tokens)) for row in rows
    ]
    stored = unanswered = 0
    for batch in source.suggest(records) if records else ():
        _store(engine, source, {ids[key]: suggestion for key, suggestion in batch.items()})
        stored += len(batch)
        unanswered += sum(suggestion.label is None for suggestion in batch.values())
    return Suggested(
        source.name, stored - unanswered, unanswered, earlier, len(rows) - stored, held
    )


def is_open_to_models(engine: Engine, campaign_id: int, record: Record) -> bool:
    """Whether an item may still be shown to a model, for a source whose run takes hours."""
    item = select(items.c.id).filter_by(campaign_id=campaign_id, key=record.id)
    with reading(engine) as connection:
        return connection.scalar(item.where(IN_PLAY)) is not None


def _store(engine: Engine, source: Source, batch: Mapping[int, Suggestion]) -> None:
    origin = {"model": source.name, "fingerprint": source.fingerprint, "created_at": time.time()}
    entries = iter(batch.items())
    # In short transactions, so that workers are not kept waiting.
    while part := dict(islice(entries, _ROWS_PER_COMMIT)):
        rows = [
            {
                "item_id": item,
                "label": suggestion.label,
                "probabilities": suggestion.probabilities and dict(suggestion.probabilities),
                "rationale": suggestion.rationale,
            }
            | origin
            for item, suggestion in part.items()
        ]
        with writing(engine) as connection:
            outdated = delete(suggestions).filter_by(model=source.name)
            connection.execute(outdated.where(suggestions.c.item_id.in_(part)))
            connection.execute(insert(suggestions), rows)
            budgeted = items.c.id.in_(part) & items.c.reserved.is_not(None)
            connection.execute(update(items).where(budgeted).values(unfitted=True))


def read_suggestions(
    connection: Connection, chosen: ColumnElement[bool]
) -> dict[int, dict[str, Suggestion]]:
    """For each item that meets `chosen` and has any: each model's suggestion, the newest first.

    `chosen` is a condition on `items`. Every suggestion returned has a label.
    """
    rows = connection.execute(
        select(*suggestions.c["item_id", "model", "label", "probabilities", "rationale"])
        .join(items)
        .where(chosen, suggestions.c.label.is_not(None))
        .order_by(suggestions.c.created_at.desc(), suggestions.c.model)
    )
    found: defaultdict[int, dict[str, Suggestion]] = defaultdict(dict)
    for item, model, label, probabilities, rationale in rows:
        marked = None if rationale is None else tuple(rationale)
        found[item][model] = Suggestion(label, probabilities, marked)
    return dict(found)


def latest_suggestion(connection: Connection) -> float | None:
    """When the project's suggestions last changed."""
    latest: float | None = connection.scalar(select(func.max(suggestions.c.created_at)))
    return latest
