"""What handlers ask for by annotation."""

import secrets
from typing import Annotated

from fastapi import APIRouter, Depends, Form, Path, Request
from pydantic import Field
from sqlalchemy import Engine

from konkyo_corpus.project import Project
from konkyo_server.db import reading
from konkyo_server.services.accounts import Author, signed_in_author
from konkyo_server.services.campaigns.store import Campaign, find_campaign
from konkyo_server.services.errors import StaleForm

AUTHOR_COOKIE = "konkyo_author"
MAX_ROW_ID = 2**31 - 1


async def _engine(request: Request) -> Engine:
    engine: Engine = request.app.state.engine
    return engine


async def _project(request: Request) -> Project:
    project: Project = request.app.state.project
    return project


Database = Annotated[Engine, Depends(_engine)]
CurrentProject = Annotated[Project, Depends(_project)]
RowId = Annotated[int, Path(ge=1, le=MAX_ROW_ID)]
RowIds = Annotated[tuple[Annotated[int, Field(ge=1, le=MAX_ROW_ID)], ...], Form()]


async def _typed_fields(request: Request) -> dict[str, str]:
    return {key: value for key, value in (await request.form()).items() if isinstance(value, str)}


TypedFields = Annotated[dict[str, str], Depends(_typed_fields)]
"""A form as it was typed. The last field of a name counts, so a ticked box outranks a default."""


def _session(request: Request, engine: Database) -> Author:
    request.state.author = author = signed_in_author(engine, request.cookies.get(AUTHOR_COOKIE, ""))
    return author


async def _author(request: Request, author: Annotated[Author, Depends(_session)]) -> Author:
    if request.method not in ("GET", "HEAD"):
        token = request.headers.get("x-csrf-token") or (await request.form()).get("csrf")
        if not secrets.compare_digest(str(token).encode(), author.csrf.encode()):
            raise StaleForm("This form is out of date. Reload the page and try again.")
    return author


SignedIn = Annotated[Author, Depends(_author)]
"""The author. A write must carry their CSRF token, as the field `csrf` or in X-CSRF-Token."""


def _campaign(name: str, engine: Database, _: SignedIn) -> Campaign:
    with reading(engine) as connection:
        return find_campaign(connection, name)


NamedCampaign = Annotated[Campaign, Depends(_campaign)]
"""The campaign that `{name}` in the path names."""


def dashboard_router(prefix: str = "") -> APIRouter:
    """A router under /dashboard whose every route needs a signed-in author."""
    return APIRouter(
        prefix=f"/dashboard{prefix}", dependencies=[Depends(_author)], include_in_schema=False
    )
