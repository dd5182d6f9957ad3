"""The adjudication page, the calls that its script makes, and the history of decisions."""

from typing import Annotated, Any, Literal

from fastapi import Form, Query, Request, Response
from pydantic import AfterValidator, BaseModel, Field

from konkyo_server.db import reading
from konkyo_server.services.adjudication import accepting, browsing, decisions, history
from konkyo_server.services.campaigns.states import State
from konkyo_server.services.campaigns.store import Campaign
from konkyo_server.services.errors import NotFound
from konkyo_server.services.reports.counts import count_items
from konkyo_server.web.dashboard import Reports
from konkyo_server.web.dependencies import (
    MAX_ROW_ID,
    Database,
    NamedCampaign,
    RowId,
    SignedIn,
    dashboard_router,
)
from konkyo_server.web.pages import campaign_url, redirect, render

router = dashboard_router("/campaigns/{name}")

_AT_HAND = 20
_HISTORY = 30


def _storable(text: str) -> str:
    text.encode()  # A lone surrogate raises a ValueError here.
    return text.replace("\0", "")


_Text = Annotated[str, Field(max_length=200), AfterValidator(_storable)]
_Id = Annotated[int, Field(ge=1, le=MAX_ROW_ID)]
_Before = Annotated[int | None, Query(ge=1, le=MAX_ROW_ID)]


class Search(BaseModel):
    show: browsing.Show = "undecided"
    label: _Text = ""
    search: _Text = ""
    seen: list[_Id] = []
    """The items that the page has shown, the current one last."""

    @property
    def filter(self) -> browsing.Filter:
        return browsing.Filter(self.show, self.label, self.search)


class DecisionBody(BaseModel):
    seen: _Id | None
    """The decision that was in force when the item was shown."""
    label: _Text | None = None
    rationale: list[int] | None = None
    reason: _Text | None = None
    note: Annotated[str, AfterValidator(_storable)] | None = None


class Undo(BaseModel):
    batch: _Text


@router.get("/adjudicate")
def page(request: Request, campaign: NamedCampaign) -> Response:
    return render(
        request,
        "dashboard/adjudicate.html",
        campaign=campaign,
        reasons=decisions.REASONS,
        longest_note=decisions.MAX_NOTE_LENGTH,
    )


@router.post("/adjudicate/next")
def next_items(
    request: Request,
    engine: Database,
    campaign: NamedCampaign,
    author: SignedIn,
    reports: Reports,
    asked: Search,
) -> dict[str, Any]:
    claims: browsing.Claims = request.app.state.claims
    with reading(engine) as connection:
        counts = count_items(connection, campaign)
        report = reports.report(connection, campaign, "order")
        order = report.value or {"items": [], "chances": [], "remaining": None}
        ids, found = browsing.next_items(
            connection,
            campaign,
            counts,
            asked.filter,
            order["items"],
            seen=asked.seen,
            claimed=claims.of_others(campaign, author.name),
            count=_AT_HAND,
        )
        cards = browsing.item_cards(connection, campaign, ids)
    claims.claim(campaign, author.name, asked.seen[-2:] + ids)
    wanted = set(ids)
    chances = {i: p for i, p in zip(order["items"], order["chances"], strict=True) if i in wanted}
    return {
        "items": [card | {"doubt": chances.get(card["id"])} for card in cards],
        "found": found,
        "undecided": counts.waiting,
        "decided": counts.states[State.DECIDED] + counts.states[State.EXCLUDED],
        "overturned": counts.overturned,
        "remaining": order["remaining"],
        "ordered": report.value is not None,
        "refreshing": not (report.current or report.failed),
    }


@router.get("/adjudicate/items/{item}")
def item(engine: Database, campaign: NamedCampaign, item: RowId) -> Any:
    with reading(engine) as connection:
        for card in browsing.item_cards(connection, campaign, [item]):
            return card
    raise NotFound("There is no such item in this campaign.")


@router.post("/adjudicate/items/{item}")
def decide(
    engine: Database, campaign: NamedCampaign, author: SignedIn, item: RowId, made: DecisionBody
) -> dict[str, Any]:
    verdict = decisions.Decision(made.label, made.rationale, made.reason, made.note)
    batch, decision = decisions.decide(engine, campaign, author.name, item, made.seen, verdict)
    return {"batch": batch, "decision_id": decision}


@router.post("/adjudicate/accept")
def accept_all(
    engine: Database, campaign: NamedCampaign, author: SignedIn, asked: Search
) -> dict[str, Any]:
    with reading(engine) as connection:
        matching = browsing.matching(
            connection, campaign, count_items(connection, campaign), asked.filter
        )
    batch = accepting.accept_all(engine, campaign, author.name, matching)
    return {"batch": batch.token, "count": batch.size}


@router.post("/adjudicate/undo")
def undo(
    engine: Database, campaign: NamedCampaign, author: SignedIn, asked: Undo
) -> dict[str, int]:
    return {"count": history.undo(engine, campaign, author.name, asked.batch)}


def _history_page(request: Request, campaign: Campaign, **context: Any) -> Response:
    context = {"campaign": campaign, "reasons": decisions.REASONS, "asked": None} | context
    return render(request, "dashboard/history.html", 200, **context)


@router.get("/history")
def history_page(
    request: Request, engine: Database, campaign: NamedCampaign, before: _Before = None
) -> Response:
    with reading(engine) as connection:
        acts = history.recent_acts(connection, campaign, _HISTORY + 1, before)
    shown = {"acts": acts[:_HISTORY], "more": len(acts) > _HISTORY, "before": before}
    return _history_page(request, campaign, **shown)


@router.post("/history")
def undo_or_redo(
    request: Request,
    engine: Database,
    campaign: NamedCampaign,
    author: SignedIn,
    batch: Annotated[_Text, Form()],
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
