"""Writing a check, promoting an item to one, and retiring one."""

from dataclasses import replace
from typing import Annotated, Any

from fastapi import Form, Query, Request, Response

from konkyo_corpus.errors import KonkyoError
from konkyo_corpus.japanese.tokens import project_tokeniser
from konkyo_corpus.project import Project
from konkyo_corpus.record_fields import make_record, tokenised
from konkyo_corpus.records import Record
from konkyo_corpus.tasks import TaskKind
from konkyo_corpus.text import normalise
from konkyo_server.db import reading
from konkyo_server.services.campaigns import checks
from konkyo_server.web.dependencies import (
    MAX_ROW_ID,
    CurrentProject,
    Database,
    NamedCampaign,
    RowId,
    dashboard_router,
)
from konkyo_server.web.faults import status_of
from konkyo_server.web.i18n import translate
from konkyo_server.web.pages import campaign_url, redirect, render

router = dashboard_router("/campaigns/{name}/checks")

Text = Annotated[str, Form()]


@router.get("/new")
def check_form(
    request: Request,
    project: CurrentProject,
    engine: Database,
    campaign: NamedCampaign,
    item: Annotated[int | None, Query(ge=1, le=MAX_ROW_ID)] = None,
    premise: str = "",
    hypothesis: str = "",
) -> Response:
    """A pair takes two steps, since its tokens must be cut before they can be marked."""
    record = None
    if item:
        with reading(engine) as connection:
            record = checks.settled_item(connection, campaign, item)
    elif hypothesis:
        record = _record(project, campaign.kind, premise=premise, hypothesis=hypothesis)
    return render(request, "check_editor.html", campaign=campaign, record=record, problem=None)


@router.post("/new")
def save_check(
    request: Request,
    project: CurrentProject,
    engine: Database,
    campaign: NamedCampaign,
    label: Text,
    premise: Text = "",
    hypothesis: Text = "",
    text: Text = "",
    tokens: Text = "[]",
    rationale: Annotated[tuple[int, ...], Form()] = (),
) -> Response:
    sentences = {"premise": premise, "hypothesis": hypothesis, "text": text}
    record = _record(project, campaign.kind, **sentences, label=label, tokens=tokens)
    marked = tuple(index for index in range(len(record.tokens)) if index in rationale)
    record = replace(record, rationale=marked)
    try:
        checks.add_check(engine, campaign, record)
    except KonkyoError as error:
        page = {"campaign": campaign, "record": record, "problem": translate(request, error)}
        return render(request, "check_editor.html", status_of(error), **page)
    return redirect(campaign_url(campaign, "checks"))


@router.post("/{check_id}/retire")
def retire_check(engine: Database, campaign: NamedCampaign, check_id: RowId) -> Response:
    checks.retire_check(engine, campaign.name, check_id)
    return redirect(campaign_url(campaign, "checks"))


def _record(project: Project, kind: TaskKind, **fields: Any) -> Record:
    tokenise = project_tokeniser(project)
    fields |= {name: normalise(fields.get(name, "")) for name in ("premise", "hypothesis", "text")}
    try:
        record = make_record(kind, fields, {}, tokenise)
    except ValueError as error:
        raise KonkyoError("Cannot use this check: {problem}.", problem=error) from None
    return tokenised(record, tokenise)
