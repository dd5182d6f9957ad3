"""A campaign's checks: their list, and writing, mending and retiring one."""

from contextlib import suppress
from dataclasses import replace
from typing import Annotated

from fastapi import Form, Query, Request, Response
from pydantic import BaseModel

from konkyo_corpus.errors import KonkyoError
from konkyo_corpus.japanese.tokens import project_tokeniser
from konkyo_corpus.project import Project
from konkyo_corpus.records import Record
from konkyo_corpus.records.fields import make_record, tokenised
from konkyo_corpus.tasks import TaskKind
from konkyo_corpus.text import normalise
from konkyo_server.db import reading
from konkyo_server.services import check_editing
from konkyo_server.services.campaigns import checks, drafts
from konkyo_server.services.jobs import CROWD
from konkyo_server.services.reports.statistics import check_table
from konkyo_server.web.dashboard import Page, Reports, paged
from konkyo_server.web.dependencies import (
    MAX_ROW_ID,
    CurrentProject,
    Database,
    NamedCampaign,
    RowId,
    SignedIn,
    dashboard_router,
)
from konkyo_server.web.faults import status_of
from konkyo_server.web.i18n import translate
from konkyo_server.web.pages import campaign_url, redirect, render

router = dashboard_router("/campaigns/{name}/checks")

Chosen = Annotated[int | None, Query(ge=1, le=MAX_ROW_ID)]


class CheckForm(BaseModel):
    premise: str = ""
    hypothesis: str = ""
    text: str = ""
    tokens: str = "[]"
    """As JSON: those that the author's marks refer to."""
    label: str = ""
    rationale: tuple[int, ...] = ()


@router.get("")
def check_list(
    request: Request, engine: Database, campaign: NamedCampaign, reports: Reports, page: Page = 1
) -> Response:
    with reading(engine) as connection:
        crowd = reports.report(connection, campaign, CROWD)
        context = {
            "in_use": len(checks.check_labels(connection, campaign)),
            "overruled": checks.overruled_checks(connection, campaign),
            "lacking": checks.lacks_checks(connection, campaign),
            "drafts": len(drafts.next_drafts(connection, campaign, drafts.ENOUGH_CHECKS)),
        }
        rows = check_table(connection, campaign, crowd.value.checks if crowd.value else {})
    page_of = paged(rows, page)
    return render(request, "checks.html", 200, campaign=campaign, crowd=crowd, **context, **page_of)


@router.get("/new")
def check_form(
    request: Request,
    engine: Database,
    campaign: NamedCampaign,
    item: Chosen = None,
    replacing: Chosen = None,
) -> Response:
    """The form for a new check, or for one made of an `item`, or one `replacing` an old one."""
    record = None
    with reading(engine) as connection:
        if item:
            record = checks.settled_item(connection, campaign, item)
        elif replacing:
            record = checks.check_record(checks.find_check(connection, campaign, replacing))
    page = {"record": record, "replacing": replacing, "problem": None}
    return render(request, "check_editor.html", 200, campaign=campaign, **page)


@router.post("/new")
def save_check(
    request: Request,
    project: CurrentProject,
    engine: Database,
    campaign: NamedCampaign,
    author: SignedIn,
    form: Annotated[CheckForm, Form()],
    replacing: Chosen = None,
) -> Response:
    """Save a check, or show it again if its words have been cut anew and want marking."""
    record, recut = _record(project, campaign.kind, form)
    page = {"campaign": campaign, "record": record, "replacing": replacing, "problem": None}
    if not record.label or (recut and record.label in campaign.kind.rationale_labels):
        return render(request, "check_editor.html", 200, **page)
    try:
        check_editing.save_check(engine, campaign, author.name, record, replacing)
    except KonkyoError as error:
        page["problem"] = translate(request, error)
        return render(request, "check_editor.html", status_of(error), **page)
    return redirect(campaign_url(campaign, "checks"))


def _record(project: Project, kind: TaskKind, form: CheckForm) -> tuple[Record, bool]:
    """The check in a form, and whether its sentence has changed under the marks."""
    tokenise = project_tokeniser(project)
    fields = {name: normalise(getattr(form, name)) for name in ("premise", "hypothesis", "text")}
    fields |= {"label": form.label} if form.label else {}
    try:
        record = make_record(kind, fields, {}, tokenise)
    except ValueError as error:
        raise KonkyoError("Cannot use this check: {problem}", problem=error) from None
    with suppress(ValueError):
        record = make_record(kind, fields | {"tokens": form.tokens}, {}, tokenise)
    if not record.tokens:
        return tokenised(record, tokenise, kind), True
    marks = form.rationale if record.label in kind.rationale_labels else ()
    marked = tuple(place for place in range(len(record.tokens)) if place in marks)
    return replace(record, rationale=marked), False


@router.post("/{check_id}/retire")
def retire_check(engine: Database, campaign: NamedCampaign, check_id: RowId) -> Response:
    checks.set_retired(engine, campaign.name, check_id, retired=True)
    return redirect(campaign_url(campaign, "checks"))


@router.post("/{check_id}/restore")
def restore_check(engine: Database, campaign: NamedCampaign, check_id: RowId) -> Response:
    checks.set_retired(engine, campaign.name, check_id, retired=False)
    return redirect(campaign_url(campaign, "checks"))
