"""The audit page, and the page from which a release is downloaded."""

from collections import defaultdict
from collections.abc import Sequence
from dataclasses import dataclass
from pathlib import Path
from tempfile import TemporaryDirectory
from typing import Annotated

from fastapi import Form, Query, Request, Response
from fastapi.responses import FileResponse
from sqlalchemy import Connection
from starlette.background import BackgroundTask

from konkyo_corpus.audit_report import MOST_EXAMPLES
from konkyo_corpus.errors import KonkyoError
from konkyo_corpus.release.manifest import PartCounts
from konkyo_corpus.release.terms import MAX_TERMS_LENGTH, Terms, project_terms
from konkyo_server.db import reading
from konkyo_server.services.campaigns.store import Campaign, list_campaigns
from konkyo_server.services.jobs import Job
from konkyo_server.services.release.releasing import audit_beside, release_counts, zipped_release
from konkyo_server.services.release.selection import campaigns_on_offer, choose_campaigns
from konkyo_server.services.release.terms import save_terms
from konkyo_server.web.dashboard import Reports
from konkyo_server.web.dependencies import CurrentProject, Database, NamedCampaign, dashboard_router
from konkyo_server.web.pages import render

router = dashboard_router()

_AUDIT = Job(audit_beside, whole_project=True)
_BETWEEN_NAMES = "/"
"""No campaign's name has one."""

_Texts = Annotated[tuple[str, ...], Form()]


@router.get("/campaigns/{name}/audit")
def audit(
    request: Request, engine: Database, campaign: NamedCampaign, reports: Reports
) -> Response:
    with reading(engine) as connection:
        report = reports.report(connection, campaign, _AUDIT)
        known = {other.name: other for other in list_campaigns(connection)}
    # A report that is behind may name a campaign that has since been renamed or deleted.
    audits = [audit for audit in report.value or () if known.keys() >= {*audit.campaigns}]
    audits.sort(key=lambda audit: campaign.name not in audit.campaigns)
    context = {"campaign": campaign, "report": report, "audits": audits, "known": known}
    return render(request, "dashboard/audit.html", 200, most_examples=MOST_EXAMPLES, **context)


@dataclass(frozen=True)
class _Statement:
    """One set of the form's fields, and the campaigns that it speaks for."""

    names: list[str]
    terms: Terms


@router.get("/release")
def release_page(
    request: Request,
    engine: Database,
    reports: Reports,
    campaign: Annotated[tuple[str, ...], Query()] = (),
) -> Response:
    with reading(engine) as connection:
        chosen, offered = _chosen(connection, campaign), campaigns_on_offer(connection)
    parts = reports.run(release_counts, [one.name for one in chosen])
    return render(
        request,
        "dashboard/release.html",
        parts=parts,
        known={one.name: one for one in chosen},
        partial=[one.id for one in chosen] != [one.id for one in offered],
        statements=_statements(chosen, parts),
        between_names=_BETWEEN_NAMES,
        longest=MAX_TERMS_LENGTH,
    )


def _chosen(connection: Connection, names: Sequence[str]) -> list[Campaign]:
    wanted = [*filter(None, names)] or [one.name for one in campaigns_on_offer(connection)]
    return choose_campaigns(connection, wanted)


def _statements(chosen: Sequence[Campaign], parts: Sequence[PartCounts]) -> list[_Statement]:
    """Campaigns that were collected on the same terms share one. An imported file has its own."""
    groups: defaultdict[tuple[Terms, str | None], list[str]] = defaultdict(list)
    for campaign, part in zip(chosen, parts, strict=True):
        if part["rows"]:
            terms = Terms(part["licence"], part["text_source"], part["text_terms"])
            groups[terms, campaign.name if campaign.imported else None].append(campaign.name)
    return [_Statement(names, terms) for (terms, _), names in groups.items()]


@router.post("/download")
def download(
    project: CurrentProject,
    engine: Database,
    reports: Reports,
    campaign: _Texts = (),
    statement: _Texts = (),
    licence: _Texts = (),
    text_source: _Texts = (),
    text_terms: _Texts = (),
) -> Response:
    """A POST, because it keeps the terms, and because releasing an item fixes its split."""
    if len({len(field) for field in (statement, licence, text_source, text_terms)}) > 1:
        raise KonkyoError("This form is out of date. Reload the page and try again.")
    with reading(engine) as connection:
        chosen = _chosen(connection, campaign)
    typed = {
        name: Terms.typed(*texts)
        for names, *texts in zip(statement, licence, text_source, text_terms, strict=True)
        for name in names.split(_BETWEEN_NAMES)
    }
    stated = [(one, typed[one.name]) for one in chosen if one.name in typed]
    save_terms(engine, stated, project_terms(project))
    scratch = TemporaryDirectory(prefix="konkyo-")
    try:
        names = [one.name for one in chosen]
        archive = reports.run(zipped_release, names, Path(scratch.name) / "release")
    except BaseException:
        scratch.cleanup()
        raise
    stem = names[0] if len(names) == 1 else "release"
    return FileResponse(archive, filename=f"{stem}.zip", background=BackgroundTask(scratch.cleanup))
