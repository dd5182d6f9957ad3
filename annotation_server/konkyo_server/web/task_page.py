"""The page that an invitation link opens. Everything after it goes through the worker API."""

from dataclasses import asdict

from fastapi import APIRouter, Request, Response

from konkyo_server.db import reading
from konkyo_server.services.campaigns.briefing import briefing
from konkyo_server.services.crowd.joining import invited_campaign
from konkyo_server.web.dependencies import Database
from konkyo_server.web.i18n import language_of
from konkyo_server.web.pages import render

router = APIRouter(include_in_schema=False)

_ID_PARAMETERS = ("PROLIFIC_PID", "worker", "worker_id", "workerId")


@router.get("/join/{invite}")
def task_page(request: Request, engine: Database, invite: str) -> Response:
    with reading(engine) as connection:
        campaign = invited_campaign(connection, invite)
    query, texts = request.query_params, briefing(campaign, language_of(request))
    setup = {
        "invite": invite,
        "worker": next(filter(None, map(query.get, _ID_PARAMETERS)), None),
        "submission": query.get("SESSION_ID"),
        "rationaleLabel": next(iter(campaign.kind.rationale_labels), None),
        "practice": [asdict(example) for example in texts.practice],
    }
    return render(
        request, "task.html", kind=campaign.kind, rules=campaign.rules, texts=texts, setup=setup
    )
