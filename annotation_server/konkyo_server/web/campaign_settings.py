"""The page of a campaign's rules and texts."""

from typing import Annotated, Literal

from fastapi import Form, Request, Response
from pydantic import BaseModel, BeforeValidator

from konkyo_corpus.errors import KonkyoError
from konkyo_server.services.campaigns import briefing, lifecycle
from konkyo_server.services.campaigns.store import Campaign
from konkyo_server.web.dependencies import Database, NamedCampaign, dashboard_router
from konkyo_server.web.i18n import language_of, translate
from konkyo_server.web.pages import campaign_url, redirect, render
from konkyo_server.web.settings import invitation_url

router = dashboard_router("/campaigns/{name}")

Text = Annotated[str, Form()]
Switch = Annotated[bool, Form()]
Language = Literal["en", "ja"]
_Code = Annotated[str | None, BeforeValidator(lambda code: str(code or "").strip() or None)]


class RulesForm(BaseModel):
    """The rules as they were typed, for `Rules` to check. A box that is not ticked is not sent."""

    task_size: str
    max_tasks: str
    lease_minutes: str
    block_after: str
    platform: str
    tasks_per_submission: str
    prolific_code: _Code = None
    prolific_review_code: _Code = None
    practice: bool = False
    require_id: bool = False
    code_when_rejected: bool = False


@router.get("/settings")
def settings_page(
    request: Request, campaign: NamedCampaign, texts: Language | None = None
) -> Response:
    return _settings(request, campaign, texts or language_of(request))


def _settings(
    request: Request,
    campaign: Campaign,
    editing: str,
    error: KonkyoError | None = None,
    rules: RulesForm | None = None,
    texts: dict[str, str] | None = None,
) -> Response:
    """The page, with the `rules` or `texts` kept as they were typed if `error` refused them."""
    base_url = request.app.state.settings.public_url or str(request.base_url)
    return render(
        request,
        "settings.html",
        422 if error else 200,
        campaign=campaign,
        invitation=invitation_url(base_url, campaign),
        editing=editing,
        rules=rules or campaign.rules,
        texts=texts or briefing.texts_of(campaign, editing),
        problem=error and translate(request, error),
    )


@router.post("/pause")
def pause(engine: Database, campaign: NamedCampaign, paused: Switch = False) -> Response:
    lifecycle.set_paused(engine, campaign.name, paused)
    return redirect(campaign_url(campaign, "settings"))


@router.post("/rules")
def save_rules(
    request: Request, engine: Database, campaign: NamedCampaign, form: Annotated[RulesForm, Form()]
) -> Response:
    try:
        lifecycle.change_rules(engine, campaign.name, form.model_dump())
    except KonkyoError as error:
        return _settings(request, campaign, language_of(request), error, rules=form)
    return redirect(campaign_url(campaign, "settings?saved"))


@router.post("/texts")
def save_texts(
    request: Request,
    engine: Database,
    campaign: NamedCampaign,
    editing: Annotated[Language, Form()],
    instructions: Text = "",
    examples: Text = "",
    practice: Text = "",
    pay: Text = "",
    consent: Text = "",
) -> Response:
    texts = dict(zip(briefing.PARTS, (instructions, examples, practice, pay, consent), strict=True))
    try:
        briefing.save_texts(engine, campaign.name, editing, texts)
    except KonkyoError as error:
        return _settings(request, campaign, editing, error, texts=texts)
    return redirect(campaign_url(campaign, f"settings?saved&texts={editing}"))
