"""The page on which an author releases or withholds held items."""

from typing import Annotated

from fastapi import Form, Request, Response

from konkyo_server.db import reading
from konkyo_server.db.tables.campaigns import Hold
from konkyo_server.services.campaigns import holds
from konkyo_server.web.dependencies import Database, NamedCampaign, RowIds, dashboard_router
from konkyo_server.web.pages import campaign_url, redirect, render

router = dashboard_router("/campaigns/{name}")

Switch = Annotated[bool, Form()]
_HELD_A_PAGE = 200


@router.get("/held")
def held_page(request: Request, engine: Database, campaign: NamedCampaign) -> Response:
    with reading(engine) as connection:
        held = {hold: holds.held_items(connection, campaign, hold, _HELD_A_PAGE) for hold in Hold}
        counts = {hold: holds.count_held(connection, campaign, hold) for hold in Hold}
    return render(request, "held.html", campaign=campaign, held=held, counts=counts)


@router.post("/held")
def settle_held(
    engine: Database, campaign: NamedCampaign, item: RowIds = (), release: Switch = False
) -> Response:
    holds.settle_holds(engine, campaign, item, release=release)
    return redirect(campaign_url(campaign, "held"))
