"""Each item's vector, which the command line stores so that the server needs no encoder."""

from collections.abc import Sequence

import numpy as np
from numpy.typing import NDArray
from sqlalchemy import ColumnElement, Connection, Engine, delete, exists, insert, select

from konkyo_server.db import reading, writing
from konkyo_server.db.tables.campaigns import items
from konkyo_server.db.tables.suggestions import item_vectors
from konkyo_server.services.campaigns.states import IN_PLAY

_STORED_TYPE = np.dtype("<f2")


def lacking_vectors(engine: Engine, campaign_id: int, encoder: str | None) -> dict[int, str]:
    """The sentences, by item, that have no vector from that encoder, or with None from any."""
    has = exists().where(item_vectors.c.item_id == items.c.id)
    has = has.where(item_vectors.c.encoder == encoder) if encoder else has
    wanted = select(items.c.id, items.c.text).where(items.c.campaign_id == campaign_id, IN_PLAY)
    with reading(engine) as connection:
        return dict(connection.execute(wanted.where(~has).order_by(items.c.id)).all())


def save_vectors(
    engine: Engine, encoder: str, ids: Sequence[int], vectors: NDArray[np.float32]
) -> None:
    rows = [
        {"item_id": item, "encoder": encoder, "vector": vector.tobytes()}
        for item, vector in zip(ids, vectors.astype(_STORED_TYPE), strict=True)
    ]
    with writing(engine) as connection:
        connection.execute(delete(item_vectors).where(item_vectors.c.item_id.in_(ids)))
        connection.execute(insert(item_vectors), rows)


def read_vectors(
    connection: Connection, chosen: ColumnElement[bool]
) -> dict[int, NDArray[np.float16]]:
    """The vectors of the items that meet `chosen`, from the encoder that gave the most of them."""
    by_encoder: dict[str, dict[int, NDArray[np.float16]]] = {}
    for row in connection.execute(select(item_vectors).join(items).where(chosen)):
        vector = np.frombuffer(row.vector, _STORED_TYPE)
        by_encoder.setdefault(row.encoder, {})[row.item_id] = vector
    return max(by_encoder.values(), key=len, default={})
