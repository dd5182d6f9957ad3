"""The adjudication page, and the calls that its script makes."""

from typing import Annotated, Any

from fastapi import Request, Response
from pydantic import AfterValidator, BaseModel, Field
from sqlalchemy import ColumnElement, Connection

from konkyo_corpus.review.results import Order
from konkyo_server.db import reading
from konkyo_server.services.adjudication import accepting, browsing, decisions, history
from konkyo_server.services.adjudication.cards import Card, item_cards
from konkyo_server.services.campaigns.states import State
from konkyo_server.services.campaigns.store import Campaign
from konkyo_server.services.errors import NotFound
from konkyo_server.services.jobs import ORDER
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
from konkyo_server.web.pages import render

router = dashboard_router("/campaigns/{name}/adjudicate")

_AT_HAND = 20
_MOST_LINKED = 5_000


def _storable(text: str) -> str:
    text.encode()  # A lone surrogate raises a ValueError here.
    return text.replace("\0", "")


_Text = Annotated[str, Field(max_length=200), AfterValidator(_storable)]
_Id = Annotated[int, Field(ge=1, le=MAX_ROW_ID)]


class Search(BaseModel):
    show: browsing.Show = "undecided"
    label: _Text = ""
    search: _Text = ""
    ids: list[_Text] = Field([], max_length=_MOST_LINKED)
    seen: list[_Id] = []
    """The items that the page has shown, the current one last."""

    @property
    def filter(self) -> browsing.Filter:
        return browsing.Filter(self.show, self.label, self.search, self.ids)

    def matching(self, connection: Connection, campaign: Campaign) -> ColumnElement[bool]:
        counts = count_items(connection, campaign)
        return browsing.matching(connection, campaign, counts, self.filter)


class Acceptance(Search):
    offer: accepting.Offer | None = None


class DecisionBody(BaseModel):
    seen: _Id | None
    """The decision that was in force when the item was shown."""
    label: _Text | None = None
    rationale: list[int] | None = None
    reason: _Text | None = None
    note: Annotated[str, AfterValidator(_storable)] | None = None
    private: list[_Text] = []


class Undo(BaseModel):
    batch: _Text


@router.get("")
def page(request: Request, campaign: NamedCampaign) -> Response:
    return render(
        request,
        "dashboard/adjudicate.html",
        campaign=campaign,
        reasons=decisions.REASONS,
        longest_note=decisions.MAX_NOTE_LENGTH,
    )


@router.post("/next")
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
        report = reports.report(connection, campaign, ORDER)
        order = report.value or Order()
        ids, found = browsing.next_items(
            connection,
            campaign,
            counts,
            asked.filter,
            order.items,
            seen=asked.seen,
            claimed=claims.of_others(campaign, author.name),
            count=_AT_HAND,
        )
        wanted, chances = set(ids), zip(order.items, order.chances, strict=True)
        doubts = {item: chance for item, chance in chances if item in wanted}
        cards = item_cards(connection, campaign, ids, doubts)
    claims.claim(campaign, author.name, asked.seen[-2:] + ids)
    return {
        "items": cards,
        "found": found,
        "undecided": counts.waiting,
        "decided": counts.states[State.DECIDED] + counts.states[State.EXCLUDED],
        "overturned": counts.overturned,
        "remaining": order.remaining,
        "progress": order.progress,
        "ordered": report.value is not None,
        "refreshing": not (report.current or report.failed),
    }


@router.get("/items/{item}")
def card(engine: Database, campaign: NamedCampaign, item: RowId) -> Card:
    with reading(engine) as connection:
        for found in item_cards(connection, campaign, [item], {}):
            return found
    raise NotFound("There is no such item in this campaign.")


@router.post("/items/{item}")
def decide(
    engine: Database, campaign: NamedCampaign, author: SignedIn, item: RowId, made: DecisionBody
) -> dict[str, Any]:
    decision = decisions.Decision(**made.model_dump(exclude={"seen"}))
    batch, decision_id = decisions.decide(engine, campaign, author.name, item, made.seen, decision)
    private = card(engine, campaign, item).private if made.reason else None
    return {"batch": batch, "decision_id": decision_id, "private": private}


@router.post("/offer")
def offer(engine: Database, campaign: NamedCampaign, asked: Search) -> accepting.Offer:
    with reading(engine) as connection:
        return accepting.make_offer(connection, campaign, asked.matching(connection, campaign))


@router.post("/accept")
def accept_all(
    engine: Database, campaign: NamedCampaign, author: SignedIn, asked: Acceptance
) -> dict[str, Any]:
    with reading(engine) as connection:
        matching = asked.matching(connection, campaign)
    batch = accepting.accept_all(engine, campaign, author.name, matching, asked.offer)
    return {"batch": batch.token, "count": batch.size}


@router.post("/undo")
def undo(
    engine: Database, campaign: NamedCampaign, author: SignedIn, asked: Undo
) -> dict[str, int]:
    return {"count": history.undo(engine, campaign, author.name, asked.batch)}
