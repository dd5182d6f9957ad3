"""The project's splits: given across all its campaigns, and then fixed for good."""

import logging
from collections.abc import Mapping

from sqlalchemy import Connection, Engine, insert, select

from konkyo_corpus.splits import Splitter
from konkyo_server.db import is_read_only, writing
from konkyo_server.db.tables.campaigns import campaigns, items
from konkyo_server.db.tables.release import splits
from konkyo_server.services.campaigns.states import sentences_of

log = logging.getLogger(__name__)

_SPLITS_PER_COMMIT = 5_000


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
    if given and is_read_only(engine):
        log.warning("The project is read-only, so the splits given now are not fixed for good.")
        return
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
