"""The pages that show how campaigns stand."""

import time
from collections.abc import Sequence
from operator import attrgetter
from typing import Annotated, Any, Literal

from fastapi import Depends, Query, Request, Response

from konkyo_corpus.agreement import label_alpha
from konkyo_server.db import reading
from konkyo_server.db.tables.campaigns import Hold
from konkyo_server.services.background import Background
from konkyo_server.services.campaigns.budget import spending
from konkyo_server.services.campaigns.holds import count_held
from konkyo_server.services.campaigns.store import list_campaigns
from konkyo_server.services.crowd.stalls import stall_of
from konkyo_server.services.jobs import CROWD, ORDER
from konkyo_server.services.reports.counts import count_items
from konkyo_server.services.reports.statistics import (
    activity,
    concord_counts,
    worker_table,
)
from konkyo_server.web.dependencies import Database, NamedCampaign, dashboard_router
from konkyo_server.web.i18n import translate
from konkyo_server.web.pages import render

router = dashboard_router()

_PAGE_SIZE = 100


async def _background(request: Request) -> Background:
    background: Background = request.app.state.background
    return background


Reports = Annotated[Background, Depends(_background)]
Page = Annotated[int, Query(ge=1)]


def paged(rows: Sequence[object], page: int) -> dict[str, Any]:
    """What a template needs to show one page of `rows`."""
    pages = max(-(-len(rows) // _PAGE_SIZE), 1)
    page = min(page, pages)
    start = (page - 1) * _PAGE_SIZE
    place = {"first": start + 1, "total": len(rows), "page": page, "pages": pages}
    return {"rows": rows[start : start + _PAGE_SIZE]} | place


@router.get("")
def campaign_list(request: Request, engine: Database) -> Response:
    with reading(engine) as connection:
        rows = [(c, count_items(connection, c)) for c in list_campaigns(connection)]
    return render(request, "dashboard/campaigns.html", rows=rows)


@router.get("/campaigns/{name}")
def overview(
    request: Request, engine: Database, campaign: NamedCampaign, reports: Reports
) -> Response:
    with reading(engine) as connection:
        counts = count_items(connection, campaign)
        now = time.time()
        stall = stall_of(connection, campaign, now)
        context: dict[str, Any] = {
            "stall": stall and translate(request, stall.message),
            "held": count_held(connection, campaign, Hold.WAITING),
            "activity": activity(connection, campaign, now),
            "spending": spending(connection, campaign),
            "crowd": reports.report(connection, campaign, CROWD),
        }
        if counts.waiting:
            # So that the order is ready by the time that the author turns to it.
            reports.report(connection, campaign, ORDER, refresh=False)
    return render(
        request,
        "dashboard/overview.html",
        campaign=campaign,
        standing=counts,
        overall_alpha=label_alpha(campaign.kind, counts.tallies),
        concord=concord_counts(campaign.kind, counts.tallies),
        **context,
    )


@router.get("/campaigns/{name}/workers")
def workers(
    request: Request,
    engine: Database,
    campaign: NamedCampaign,
    reports: Reports,
    sort: Literal[
        "flags", "name", "accepted", "rejected", "checks", "agreement", "speed"
    ] = "flags",
    page: Page = 1,
) -> Response:
    with reading(engine) as connection:
        crowd = reports.report(connection, campaign, CROWD)
        rows = worker_table(connection, campaign, crowd.value.agreement if crowd.value else {})
    # Whatever the column, those who most need a look come first.
    if sort == "flags":
        rows.sort(key=lambda row: ("discarded" in row.flags, -len(row.flags)))
    else:
        most_first = sort in ("accepted", "rejected")
        value = attrgetter(sort)
        rows.sort(key=lambda row: (value(row) is None, value(row) or 0), reverse=most_first)
    context = {"campaign": campaign, "crowd": crowd, "sort": sort} | paged(rows, page)
    return render(request, "dashboard/workers.html", 200, **context)
