"""Making a campaign in the browser, from the project's pairs or an uploaded file."""

from contextlib import nullcontext
from pathlib import Path
from typing import cast

from fastapi import Request, Response, UploadFile
from pydantic import BaseModel, PositiveInt, ValidationError
from sqlalchemy import Engine

from konkyo_corpus.errors import KonkyoError, Message
from konkyo_corpus.project import Project
from konkyo_corpus.tasks import project_kinds
from konkyo_server.db import reading
from konkyo_server.services.campaigns.creation import create_campaign
from konkyo_server.services.campaigns.rules import Rules
from konkyo_server.services.campaigns.settings import RuleOptions
from konkyo_server.services.campaigns.store import Campaign, find_campaign, list_campaigns
from konkyo_server.services.errors import refusal
from konkyo_server.web import uploads
from konkyo_server.web.campaign_settings import RULE_TITLES
from konkyo_server.web.dependencies import CurrentProject, Database, TypedFields, dashboard_router
from konkyo_server.web.faults import status_of
from konkyo_server.web.guard import MAX_UPLOAD
from konkyo_server.web.i18n import translate
from konkyo_server.web.pages import campaign_url, redirect, render

router = dashboard_router("/new")

_TITLES = RULE_TITLES | {"sample": Message("Random sample of the items (optional)")}
_RULES = {"per_item", "budget", "price"}
_NO_CHECKS = "-"
"""No campaign has this name."""


class _Choices(BaseModel):
    name: str = ""
    pairs: str = ""
    """The name of a file in `pairs/`. Without one, the items are uploaded."""
    task: str | None = None
    checks: str | None = None
    """The campaign to take them from. Without one, they are drafted."""
    sample: PositiveInt | None = None
    ask_again: bool = False


@router.get("")
def new_campaign_form(request: Request, project: CurrentProject, engine: Database) -> Response:
    return _form(request, project, engine, {})


@router.post("")
def make_campaign(
    request: Request,
    project: CurrentProject,
    engine: Database,
    typed: TypedFields,
    upload: UploadFile | None = None,
) -> Response:
    notices: list[Message] = []
    try:
        made = _make(
            project, engine, {k: v for k, v in typed.items() if v.strip()}, upload, notices
        )
    except ValidationError as error:
        return _form(request, project, engine, typed, refusal(error.errors(), _TITLES))
    except KonkyoError as error:
        return _form(request, project, engine, typed, error)
    page = "drafts" if made.paused else "settings" if made.has_workers else "adjudicate"
    if not notices:
        return redirect(campaign_url(made, page))
    told = [translate(request, notice) for notice in notices]
    return render(request, "created.html", campaign=made, notices=told, next=page)


def _make(
    project: Project,
    engine: Engine,
    filled: dict[str, str],
    upload: UploadFile | None,
    notices: list[Message],
) -> Campaign:
    choices = _Choices.model_validate(filled)
    rules = Rules.model_validate({key: filled[key] for key in filled.keys() & _RULES})
    options = cast(RuleOptions, rules.model_dump(exclude_unset=True))
    lender = None
    if choices.checks == _NO_CHECKS:
        options["checks_per_task"] = 0
    elif choices.checks:
        with reading(engine) as connection:
            lender = find_campaign(connection, choices.checks)
    pairs = _pair_files(project).get(choices.pairs)
    if not ((upload and upload.filename) or pairs):
        raise KonkyoError("Choose the items: the project's pairs, or a file to upload.")
    with uploads.saved(upload) if upload and upload.filename else nullcontext(pairs) as items:
        return create_campaign(
            project,
            choices.name,
            items or (),
            lender,
            choices.task,
            sample=choices.sample,
            ask_again=choices.ask_again,
            notify=notices.append,
            **options,
        )


def _pair_files(project: Project) -> dict[str, Path]:
    files = sorted(project.pairs.glob("*.jsonl"), key=lambda path: (len(path.name), path.name))
    return {path.name: path for path in files if path.stat().st_size}


def _form(
    request: Request,
    project: Project,
    engine: Engine,
    typed: dict[str, str],
    error: KonkyoError | None = None,
) -> Response:
    with reading(engine) as connection:
        lenders = [campaign for campaign in list_campaigns(connection) if not campaign.simulated]
    try:
        kinds = project_kinds(project).values()
    except KonkyoError as fault:
        raise KonkyoError(
            "The project's settings must be mended first. {problem}", problem=fault
        ) from None
    return render(
        request,
        "new_campaign.html",
        status_of(error) if error else 200,
        typed=typed,
        titles={key: translate(request, title) for key, title in _TITLES.items()},
        pair_files=list(_pair_files(project)),
        kinds=kinds,
        most_bytes=MAX_UPLOAD,
        lenders=lenders,
        no_checks=_NO_CHECKS,
        problem=error and translate(request, error),
    )
