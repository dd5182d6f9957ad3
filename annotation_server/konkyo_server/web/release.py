"""The audit page, and the download of a release."""

from pathlib import Path
from tempfile import TemporaryDirectory
from typing import Annotated

from fastapi import Form, Request, Response
from fastapi.responses import FileResponse
from starlette.background import BackgroundTask

from konkyo_server.db import reading
from konkyo_server.web.dashboard import Reports
from konkyo_server.web.dependencies import Database, NamedCampaign, dashboard_router
from konkyo_server.web.pages import render

router = dashboard_router()


@router.get("/campaigns/{name}/audit")
def audit(
    request: Request, engine: Database, campaign: NamedCampaign, reports: Reports
) -> Response:
    with reading(engine) as connection:
        report = reports.report(connection, campaign, "audit")
    return render(request, "dashboard/audit.html", campaign=campaign, report=report)


@router.post("/download")
def download(reports: Reports, campaign: Annotated[str, Form(max_length=200)] = "") -> Response:
    """A POST, because releasing an item fixes its split."""
    scratch = TemporaryDirectory(prefix="konkyo-")
    try:
        folder = Path(scratch.name) / "release"
        archive = reports.run("release", [campaign] if campaign else [], folder=str(folder))
    except BaseException:
        scratch.cleanup()
        raise
    name = f"{campaign or 'release'}.zip"
    return FileResponse(archive, filename=name, background=BackgroundTask(scratch.cleanup))
