"""The questions whose answers must stay secret, since workers still meet them as checks."""

from typing import Any

from sqlalchemy import Connection, Row, exists, select

from konkyo_corpus.text import normalise
from konkyo_server.db.tables.campaigns import campaigns, checks, items
from konkyo_server.services.campaigns.states import AWAITS_WORKERS, CHECK_IN_USE, SENTENCE_COLUMNS

IS_OPEN = ~campaigns.c.simulated & exists().where(
    items.c.campaign_id == campaigns.c.id, AWAITS_WORKERS
)
"""The real campaigns that have work left for workers."""


class OpenChecks:
    """The checks of the open campaigns. `in` tells whether a row of `items` asks one of them."""

    def __init__(self, connection: Connection) -> None:
        own = checks.c.campaign_id.in_(select(campaigns.c.id).where(IS_OPEN))
        rows = connection.execute(select(*checks.c[SENTENCE_COLUMNS]).where(own, CHECK_IN_USE))
        self._questions = set(map(_question, rows))

    def __contains__(self, row: Row[*tuple[Any, ...]]) -> bool:
        return bool(self._questions) and _question(row) in self._questions


def _question(row: Row[*tuple[Any, ...]]) -> tuple[str, ...]:
    return tuple(map(normalise, filter(None, (row.premise, row.hypothesis, row.text))))
