"""The page of a campaign's name, rules and texts, and its pausing and deletion."""

from collections.abc import Mapping
from typing import Annotated

from fastapi import Form, Request, Response
from pydantic import ValidationError

from konkyo_corpus.errors import KonkyoError, Message
from konkyo_corpus.japanese.tokens import project_tokeniser
from konkyo_server.db import reading
from konkyo_server.services.campaigns import lifecycle, removal, revising
from konkyo_server.services.campaigns.briefing import own_text
from konkyo_server.services.campaigns.store import Campaign
from konkyo_server.services.errors import refusal
from konkyo_server.web.dependencies import (
    CurrentProject,
    Database,
    NamedCampaign,
    TypedFields,
    dashboard_router,
)
from konkyo_server.web.faults import status_of
from konkyo_server.web.i18n import translate
from konkyo_server.web.pages import campaign_url, public_url, redirect, render
from konkyo_server.web.settings import invitation_url

router = dashboard_router("/campaigns/{name}")

RULE_TITLES = {
    "per_item": Message("Workers an item"),
    "budget": Message("Most judgments an item, on average"),
    "task_size": Message("Items in a task"),
    "max_tasks": Message("Tasks one worker may do"),
    "lease_minutes": Message("Minutes to finish a task"),
    "block_after": Message("Failures before a block"),
    "platform": Message("Platform"),
    "price": Message("Price of a task"),
    "currency": Message("Currency (such as JPY)"),
    "tasks_per_submission": Message("Tasks in a Prolific submission"),
    "prolific_code": Message("Prolific completion code"),
    "prolific_review_code": Message("Prolific code after a rejection"),
}
_SEEN = "seen."
"""Marks the hidden field that holds the version of a value that the form was drawn with."""


@router.get("/settings")
def settings_page(request: Request, engine: Database, campaign: NamedCampaign) -> Response:
    return _page(request, engine, campaign, {}, {})


@router.post("/settings")
def save_settings(
    request: Request,
    project: CurrentProject,
    engine: Database,
    campaign: NamedCampaign,
    typed: TypedFields,
) -> Response:
    seen = {key.removeprefix(_SEEN): v for key, v in typed.items() if key.startswith(_SEEN)}
    try:
        saved = revising.change_settings(
            engine, campaign.name, typed, seen, project_tokeniser(project)
        )
    except ValidationError as error:
        return _page(request, engine, campaign, typed, seen, refusal(error.errors(), RULE_TITLES))
    except KonkyoError as error:
        return _page(request, engine, campaign, typed, seen, error)
    return redirect(campaign_url(saved, "settings?saved"))


def _page(
    request: Request,
    engine: Database,
    campaign: Campaign,
    typed: Mapping[str, str],
    seen: Mapping[str, str],
    error: KonkyoError | None = None,
) -> Response:
    """The settings as they are now, under whatever the author had edited when `error` arose."""
    stored = revising.settings_of(campaign)
    edits = {key: value for key, value in revising.edits(typed, seen).items() if key in stored}
    contested = error.fields if isinstance(error, revising.ChangedMeanwhile) else set()
    versions = {key: revising.version(value) for key, value in stored.items()}
    versions |= {key: seen[key] for key in edits.keys() & seen.keys() - contested}
    with reading(engine) as connection:
        answered = removal.holds_answers(connection, campaign)
    return render(
        request,
        "settings.html",
        status_of(error) if error else 200,
        campaign=campaign,
        invitation=invitation_url(public_url(request), campaign),
        titles={key: translate(request, title) for key, title in RULE_TITLES.items()},
        values=stored | edits,
        versions=versions,
        theirs={key: stored[key] for key in contested},
        own_text=own_text,
        deletable=not answered,
        problem=error and translate(request, error),
    )


@router.post("/pause")
def pause(
    engine: Database, campaign: NamedCampaign, paused: Annotated[bool, Form()] = False
) -> Response:
    lifecycle.set_paused(engine, campaign.name, paused)
    return redirect(campaign_url(campaign, "settings"))


@router.post("/delete")
def delete(engine: Database, campaign: NamedCampaign) -> Response:
    removal.remove_campaign(engine, campaign.name)
    return redirect("/dashboard")
