"""The page on which an author confirms or rejects drafted checks, one at a time."""

from collections import Counter
from typing import Annotated

from fastapi import Form, Query, Request, Response
from sqlalchemy import Engine

from konkyo_corpus.errors import KonkyoError
from konkyo_corpus.grading import MIN_CHECKS
from konkyo_server.db import reading
from konkyo_server.services import check_editing
from konkyo_server.services.campaigns import checks, drafts
from konkyo_server.services.campaigns.store import Campaign
from konkyo_server.web.dependencies import (
    MAX_ROW_ID,
    Database,
    NamedCampaign,
    RowId,
    SignedIn,
    dashboard_router,
)
from konkyo_server.web.faults import status_of
from konkyo_server.web.i18n import translate
from konkyo_server.web.pages import campaign_url, redirect, render

router = dashboard_router("/campaigns/{name}/drafts")

Text = Annotated[str, Form()]


@router.get("")
def next_draft(
    request: Request,
    engine: Database,
    campaign: NamedCampaign,
    last: Annotated[int | None, Query(ge=1, le=MAX_ROW_ID)] = None,
    batch: str = "",
) -> Response:
    """`last` is the item just dealt with, and `batch` its decision if it was confirmed."""
    return _page(request, engine, campaign, last, batch)


def _page(
    request: Request,
    engine: Engine,
    campaign: Campaign,
    last: int | None = None,
    batch: str = "",
    error: KonkyoError | None = None,
) -> Response:
    with reading(engine) as connection:
        waiting = drafts.next_drafts(connection, campaign, 1)
        confirmed = Counter(checks.check_labels(connection, campaign))
        lacking = checks.lacks_checks(connection, campaign)
    return render(
        request,
        "drafts.html",
        status_of(error) if error else 200,
        campaign=campaign,
        draft=waiting[0] if waiting else None,
        confirmed=confirmed,
        lacking=lacking,
        least=MIN_CHECKS,
        enough=drafts.ENOUGH_CHECKS,
        last=last,
        batch=batch,
        problem=error and translate(request, error),
    )


@router.post("/{item}/confirm")
def confirm(
    request: Request,
    engine: Database,
    campaign: NamedCampaign,
    author: SignedIn,
    item: RowId,
    label: Text,
    rationale: Annotated[tuple[int, ...], Form()] = (),
) -> Response:
    try:
        batch = check_editing.confirm_draft(engine, campaign, author.name, item, label, rationale)
    except KonkyoError as error:
        return _page(request, engine, campaign, error=error)
    return redirect(campaign_url(campaign, f"drafts?last={item}&batch={batch}"))


@router.post("/{item}/reject")
def reject(engine: Database, campaign: NamedCampaign, item: RowId) -> Response:
    check_editing.reject_draft(engine, campaign, item)
    return redirect(campaign_url(campaign, f"drafts?last={item}"))


@router.post("/{item}/undo")
def undo(
    engine: Database, campaign: NamedCampaign, author: SignedIn, item: RowId, batch: Text = ""
) -> Response:
    check_editing.take_back_draft(engine, campaign, author.name, item, batch)
    return redirect(campaign_url(campaign, "drafts"))
