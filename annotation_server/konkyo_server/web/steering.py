"""The pages on which an author steers a campaign: its settings, held items and workers."""

from typing import Annotated, Any, Literal

from fastapi import Form, Request, Response

from konkyo_corpus.errors import KonkyoError
from konkyo_server.db import reading
from konkyo_server.db.tables import Hold
from konkyo_server.services import briefing, items, steering, workers
from konkyo_server.services.campaigns import Campaign
from konkyo_server.web.dependencies import Database, NamedCampaign, RowId, RowIds, dashboard_router
from konkyo_server.web.i18n import language_of, translate
from konkyo_server.web.pages import campaign_url, redirect, render
from konkyo_server.web.settings import invitation_url

router = dashboard_router("/campaigns/{name}")

Text = Annotated[str, Form()]
Switch = Annotated[bool, Form()]
Language = Literal["en", "ja"]
_HELD_A_PAGE = 200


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
    typed: dict[str, Any] | None = None,
) -> Response:
    """The page, with what was `typed` kept in its forms if `error` refused it."""
    base_url = request.app.state.settings.public_url or str(request.base_url)
    return render(
        request,
        "settings.html",
        422 if error else 200,
        campaign=campaign,
        invitation=invitation_url(base_url, campaign),
        editing=editing,
        values=campaign.rules.model_dump() | briefing.texts_of(campaign, editing) | (typed or {}),
        problem=error and translate(request, str(error)),
    )


@router.post("/pause")
def pause(engine: Database, campaign: NamedCampaign, paused: Switch = False) -> Response:
    steering.set_paused(engine, campaign.name, paused)
    return redirect(campaign_url(campaign, "settings"))


@router.post("/rules")
def save_rules(
    request: Request,
    engine: Database,
    campaign: NamedCampaign,
    task_size: Text,
    max_tasks: Text,
    lease_minutes: Text,
    block_after: Text,
    platform: Text,
    tasks_per_submission: Text,
    prolific_code: Text = "",
    prolific_review_code: Text = "",
    offer_practice: Switch = False,
    require_id: Switch = False,
    code_when_rejected: Switch = False,
) -> Response:
    changes = {
        "task_size": task_size,
        "max_tasks": max_tasks,
        "lease_minutes": lease_minutes,
        "block_after": block_after,
        "platform": platform,
        "tasks_per_submission": tasks_per_submission,
        "prolific_code": prolific_code.strip() or None,
        "prolific_review_code": prolific_review_code.strip() or None,
        "require_id": require_id,
        "code_when_rejected": code_when_rejected,
    }
    try:
        steering.change_rules(engine, campaign.name, changes | {"practice": offer_practice})
    except KonkyoError as error:
        return _settings(request, campaign, language_of(request), error, changes)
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
        return _settings(request, campaign, editing, error, texts)
    return redirect(campaign_url(campaign, f"settings?saved&texts={editing}"))


@router.get("/held")
def held_page(request: Request, engine: Database, campaign: NamedCampaign) -> Response:
    with reading(engine) as connection:
        held = {hold: items.held_items(connection, campaign, hold, _HELD_A_PAGE) for hold in Hold}
        counts = {hold: items.count_held(connection, campaign, hold) for hold in Hold}
    return render(request, "held.html", campaign=campaign, held=held, counts=counts)


@router.post("/held")
def settle_held(
    engine: Database, campaign: NamedCampaign, item: RowIds = (), release: Switch = False
) -> Response:
    items.settle_holds(engine, campaign, item, release=release)
    return redirect(campaign_url(campaign, "held"))


@router.get("/workers/{worker_id}")
def worker_page(
    request: Request, engine: Database, campaign: NamedCampaign, worker_id: RowId
) -> Response:
    with reading(engine) as connection:
        return render(
            request,
            "worker.html",
            campaign=campaign,
            worker=workers.find_worker(connection, campaign, worker_id),
            tasks=workers.tasks_of(connection, worker_id),
            missed=workers.missed_checks(connection, worker_id),
            shared=workers.shared_identities(connection, campaign.id).get(worker_id),
        )


@router.post("/workers/{worker_id}/{action}")
def moderate(
    engine: Database, campaign: NamedCampaign, worker_id: RowId, action: workers.Action
) -> Response:
    workers.moderate(engine, campaign, worker_id, action)
    return redirect(campaign_url(campaign, f"workers/{worker_id}"))
