"""Items that are held back from workers until an author has read them."""

from collections.abc import Iterable
from typing import Any

from sqlalchemy import Connection, Engine, Row, func, select, update

from konkyo_server.db import reading, writing
from konkyo_server.db.tables.campaigns import Hold, items
from konkyo_server.services.campaigns.store import Campaign


def held_items(
    connection: Connection, campaign: Campaign, hold: Hold, limit: int
) -> list[Row[Any]]:
    chosen = select(items).filter_by(campaign_id=campaign.id, hold=hold)
    return list(connection.execute(chosen.order_by(items.c.id).limit(limit)))


def count_held(connection: Connection, campaign: Campaign, hold: Hold) -> int:
    count = select(func.count()).select_from(items).filter_by(campaign_id=campaign.id, hold=hold)
    return connection.execute(count).scalar_one()


def settle_holds(engine: Engine, campaign: Campaign, ids: Iterable[int], *, release: bool) -> None:
    """Let workers see held items, or keep them back for good."""
    chosen = update(items).where(
        items.c.campaign_id == campaign.id, items.c.hold.is_not(None), items.c.id.in_(ids)
    )
    with writing(engine) as connection:
        connection.execute(chosen.values(hold=None if release else Hold.WITHHELD))


def withheld_sentences(engine: Engine) -> set[str]:
    """The sentences that an author has found to hold personal data, in any campaign."""
    private = (items.c.excluded == "personal_data") | (items.c.hold == Hold.WITHHELD)
    with reading(engine) as connection:
        rows = connection.execute(select(*items.c["premise", "hypothesis", "text"]).where(private))
        return {sentence for row in rows for sentence in row if sentence}
