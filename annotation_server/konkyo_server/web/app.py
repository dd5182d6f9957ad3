"""Puts the web application together."""

from fastapi import FastAPI
from fastapi.staticfiles import StaticFiles
from sqlalchemy import Engine

from konkyo_corpus.project import Project
from konkyo_server.db.group_commit import GroupCommit
from konkyo_server.services.adjudication.browsing import Claims
from konkyo_server.services.background import Background
from konkyo_server.web import (
    accounts,
    adjudication,
    api,
    campaign_settings,
    check_editor,
    colleagues,
    dashboard,
    drafts,
    held,
    history,
    new_campaign,
    payments,
    release,
    task_page,
    workers,
)
from konkyo_server.web.faults import add_fault_handlers
from konkyo_server.web.guard import Guard
from konkyo_server.web.limits import RateLimit
from konkyo_server.web.settings import ServeSettings

_ROUTERS = (
    api.router,
    task_page.router,
    dashboard.router,
    adjudication.router,
    campaign_settings.router,
    held.router,
    history.router,
    workers.router,
    release.router,
    check_editor.router,
    drafts.router,
    new_campaign.router,
    colleagues.router,
    payments.router,
    accounts.router,
)


def create_app(project: Project, engine: Engine, settings: ServeSettings) -> FastAPI:
    """The task pages, the worker API and the dashboard. The caller owns `engine`."""
    background = Background(project, engine)
    app = FastAPI(
        title="konkyo worker API",
        docs_url=None,
        redoc_url=None,
        lifespan=lambda _: background.serving(),
    )
    app.state.project, app.state.engine, app.state.settings = project, engine, settings
    app.state.writes = GroupCommit(engine)
    app.state.background, app.state.claims = background, Claims()
    app.state.joins = RateLimit(settings.joins_per_minute, seconds=60)
    app.state.logins_by_address = RateLimit(10, seconds=600)
    app.state.logins_by_account = RateLimit(20, seconds=600)
    for router in _ROUTERS:
        app.include_router(router)
    app.mount("/static", StaticFiles(packages=[("konkyo_server", "static")]))
    app.add_middleware(Guard, public_url=settings.base_url)
    add_fault_handlers(app)
    return app
