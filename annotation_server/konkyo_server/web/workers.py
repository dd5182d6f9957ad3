"""A worker's page, on which an author blocks them or discards their answers."""

from fastapi import Request, Response

from konkyo_server.db import reading
from konkyo_server.services.adjudication import moderation
from konkyo_server.services.crowd import workers
from konkyo_server.services.crowd.devices import shared_identities
from konkyo_server.web.dependencies import Database, NamedCampaign, RowId, dashboard_router
from konkyo_server.web.pages import campaign_url, redirect, render

router = dashboard_router("/campaigns/{name}")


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
            shared=shared_identities(connection, campaign.id).get(worker_id),
        )


@router.post("/workers/{worker_id}/confirm")
def confirm(engine: Database, campaign: NamedCampaign, worker_id: RowId) -> Response:
    workers.vouch_for(engine, campaign, worker_id)
    return redirect(campaign_url(campaign, f"workers/{worker_id}"))


@router.post("/workers/{worker_id}/{action}")
def moderate(
    engine: Database, campaign: NamedCampaign, worker_id: RowId, action: moderation.Action
) -> Response:
    moderation.moderate(engine, campaign, worker_id, action)
    return redirect(campaign_url(campaign, f"workers/{worker_id}"))
