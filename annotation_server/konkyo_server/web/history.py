"""The history of a campaign's decisions, where an author undoes or redoes any of them."""

from typing import Annotated, Any, Literal

from fastapi import Form, Query, Request, Response

from konkyo_server.db import reading
from konkyo_server.services.adjudication import decisions, history
from konkyo_server.services.campaigns.store import Campaign
from konkyo_server.web.dependencies import (
    MAX_ROW_ID,
    Database,
    NamedCampaign,
    SignedIn,
    dashboard_router,
)
from konkyo_server.web.pages import campaign_url, redirect, render

router = dashboard_router("/campaigns/{name}")

_ACTS_A_PAGE = 30
_Before = Annotated[int | None, Query(ge=1, le=MAX_ROW_ID)]


def _history_page(request: Request, campaign: Campaign, **context: Any) -> Response:
    context = {"campaign": campaign, "reasons": decisions.REASONS, "asked": None} | context
    return render(request, "dashboard/history.html", 200, **context)


@router.get("/history")
def history_page(
    request: Request, engine: Database, campaign: NamedCampaign, before: _Before = None
) -> Response:
    with reading(engine) as connection:
        acts = history.recent_acts(connection, campaign, _ACTS_A_PAGE + 1, before)
    shown = {"acts": acts[:_ACTS_A_PAGE], "more": len(acts) > _ACTS_A_PAGE, "before": before}
    return _history_page(request, campaign, **shown)


@router.post("/history")
def undo_or_redo(
    request: Request,
    engine: Database,
    campaign: NamedCampaign,
    author: SignedIn,
    batch: Annotated[str, Form(pattern="^[0-9a-f]+$")],
    step: Annotated[Literal["undo", "redo"], Form()] = "undo",
    confirmed: Annotated[bool, Form()] = False,
    before: _Before = None,
) -> Response:
    """Undo or redo an act. One on several items is first shown, to be confirmed."""
    with reading(engine) as connection:
        act = history.find_act(connection, campaign, batch)
    change, count = (history.undo, act.in_force) if step == "undo" else (history.redo, act.undone)
    if count > 1 and not confirmed:
        return _history_page(request, campaign, asked=act, asked_step=step, before=before)
    change(engine, campaign, author.name, batch)
    return redirect(campaign_url(campaign, f"history?before={before}" if before else "history"))
