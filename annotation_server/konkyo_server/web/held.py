"""The page on which an author withholds or releases held sentences."""

from collections import Counter
from typing import Annotated

from fastapi import Form, Request, Response

from konkyo_server.db import reading
from konkyo_server.services.adjudication import rulings
from konkyo_server.services.campaigns.holds import Ruling, read_holds
from konkyo_server.web.dashboard import Page, paged
from konkyo_server.web.dependencies import (
    CurrentProject,
    Database,
    NamedCampaign,
    RowIds,
    SignedIn,
    dashboard_router,
)
from konkyo_server.web.pages import campaign_url, redirect, render

router = dashboard_router("/campaigns/{name}")


@router.get("/held")
def held_page(
    request: Request,
    project: CurrentProject,
    engine: Database,
    campaign: NamedCampaign,
    show: Ruling | None = None,
    page: Page = 1,
) -> Response:
    with reading(engine) as connection:
        known, places = read_holds(connection), rulings.held_rows(connection)
    counts = Counter(hold.state for hold in known.values())
    show = show or next((state for state in Ruling if counts[state]), Ruling.WAITING)
    listed = [
        (hold, places.get(key, Counter())) for key, hold in known.items() if hold.state == show
    ]
    return render(
        request,
        "held.html",
        200,
        campaign=campaign,
        show=show,
        counts=counts,
        outdated=rulings.outdated_files(project, known.values()),
        **paged(listed, page),
    )


@router.post("/held")
def settle_held(
    engine: Database,
    campaign: NamedCampaign,
    author: SignedIn,
    sentence: RowIds = (),
    release: Annotated[bool, Form()] = False,
    seen: Annotated[Ruling, Form()] = Ruling.WAITING,
) -> Response:
    if release:
        rulings.release(engine, author.name, sentence, seen)
    else:
        rulings.withhold(engine, author.name, sentence)
    return redirect(campaign_url(campaign, f"held?show={seen}"))


@router.post("/held/new")
def withhold_text(
    engine: Database, campaign: NamedCampaign, author: SignedIn, text: Annotated[str, Form()] = ""
) -> Response:
    rulings.withhold_text(engine, author.name, text)
    return redirect(campaign_url(campaign, f"held?show={Ruling.WITHHELD}"))
