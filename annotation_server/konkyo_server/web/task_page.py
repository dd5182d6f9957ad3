"""The page that an invitation link opens. Everything after it goes through the worker API."""

import time
from typing import Any

from fastapi import APIRouter, Request, Response

from konkyo_server.db import reading
from konkyo_server.services.campaigns.briefing import briefing
from konkyo_server.services.campaigns.store import Campaign
from konkyo_server.services.crowd.joining import invited_campaign
from konkyo_server.services.crowd.standing import Welcome, welcome
from konkyo_server.services.crowd.trying import practice_questions, preview_questions
from konkyo_server.services.errors import NotFound
from konkyo_server.web.api import WORKER_COOKIE
from konkyo_server.web.dependencies import Database, NamedCampaign
from konkyo_server.web.i18n import language_of
from konkyo_server.web.pages import render

router = APIRouter(include_in_schema=False)

_ID_PARAMETERS = ("PROLIFIC_PID", "worker", "worker_id", "workerId")


@router.get("/join/{invite}")
def task_page(request: Request, engine: Database, invite: str) -> Response:
    query, cookie = request.query_params, request.cookies.get(WORKER_COOKIE, "")
    worker = next(filter(None, map(query.get, _ID_PARAMETERS)), None)
    with reading(engine) as connection:
        campaign = invited_campaign(connection, invite)
        greeting = welcome(connection, campaign, cookie, worker, time.time())
    return _page(request, campaign, greeting, worker, query.get("SESSION_ID"))


@router.get("/dashboard/campaigns/{name}/preview")
def preview(request: Request, engine: Database, campaign: NamedCampaign) -> Response:
    """The same page for an author. It makes no worker and sends no answer."""
    if not campaign.invite:
        raise NotFound("This campaign has no workers, so it has no task page.")
    with reading(engine) as connection:
        questions = preview_questions(connection, campaign)
    worker = "preview" if campaign.rules.platform == "prolific" else None
    return _page(request, campaign, Welcome(), worker, preview=questions)


def _page(
    request: Request,
    campaign: Campaign,
    greeting: Welcome,
    worker: str | None,
    submission: str | None = None,
    preview: list[dict[str, Any]] | None = None,
) -> Response:
    kind, rules, texts = campaign.kind, campaign.rules, briefing(campaign, language_of(request))
    setup = {
        "invite": campaign.invite,
        "worker": worker,
        "known": greeting.known,
        "submission": submission,
        "prolific": rules.is_prolific(submission) and bool(rules.prolific_code),
        "rationaleLabels": kind.rationale_labels,
        "practice": practice_questions(campaign, texts.practice),
        "preview": preview,
    }
    context = {"campaign": campaign, "kind": kind, "rules": rules, "texts": texts, "setup": setup}
    return render(request, "task.html", 200, closed=greeting.closed, **context)
