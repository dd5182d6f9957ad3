"""The payments page: whom to pay, and a platform's result file matched against the work."""

import io
from collections import Counter
from collections.abc import Sequence
from typing import Annotated, Any

from fastapi import Form, Request, Response, UploadFile
from sqlalchemy import Engine

from konkyo_corpus.spreadsheet import write_spreadsheet
from konkyo_server.db import reading
from konkyo_server.services.campaigns.store import Campaign
from konkyo_server.services.crowd.payments import Payee, Work, amount_for, payees, work_done
from konkyo_server.services.crowd.result_files import (
    Claim,
    forget_results,
    match_results,
    matched_files,
)
from konkyo_server.web.dependencies import Database, NamedCampaign, dashboard_router
from konkyo_server.web.pages import campaign_url, redirect, render
from konkyo_server.web.uploads import saved

router = dashboard_router("/campaigns/{name}")

_ROWS_A_PAGE = 200


@router.get("/payments")
def payments_page(request: Request, engine: Database, campaign: NamedCampaign) -> Response:
    work = _work(engine, campaign)
    latest = work[::-1][:_ROWS_A_PAGE]
    return _page(request, engine, campaign, work, latest=latest, matching=None)


@router.get("/payments.csv")
def download_work(engine: Database, campaign: NamedCampaign) -> Response:
    return _download("payments", Work, _work(engine, campaign))


@router.get("/payees.csv")
def download_payees(engine: Database, campaign: NamedCampaign) -> Response:
    return _download("payees", Payee, payees(campaign.rules, _work(engine, campaign)))


@router.post("/payments")
def match_upload(
    request: Request,
    engine: Database,
    campaign: NamedCampaign,
    results: UploadFile,
    code_column: Annotated[str, Form()] = "",
    worker_column: Annotated[str, Form()] = "",
    download: Annotated[str, Form()] = "",
) -> Response:
    with saved(results) as path:
        matching = match_results(engine, campaign, path, code_column, worker_column)
    if download == "payees":
        return _download("payees", Payee, payees(campaign.rules, matching.work))
    if download:
        return _download("payments", Claim, matching.claims)
    doubtful = [claim for claim in matching.claims if not claim.due or claim.uses != 1]
    verdicts = Counter("due" if claim.due else claim.verdict for claim in matching.claims)
    found = {"doubtful": doubtful[:_ROWS_A_PAGE], "verdicts": verdicts}
    return _page(request, engine, campaign, matching.work, matching=matching, **found)


@router.post("/payments/forget")
def forget(
    engine: Database,
    campaign: NamedCampaign,
    file: Annotated[str, Form()],
    at: Annotated[float | None, Form()] = None,
) -> Response:
    forget_results(engine, campaign, file, at)
    return redirect(campaign_url(campaign, "payments"))


def _work(engine: Engine, campaign: Campaign) -> list[Work]:
    with reading(engine) as connection:
        return work_done(connection, campaign)


def _page(
    request: Request, engine: Engine, campaign: Campaign, work: Sequence[Work], **context: Any
) -> Response:
    with reading(engine) as connection:
        files = matched_files(connection, campaign)
    everyone = payees(campaign.rules, work)
    due = sum(payee.due for payee in everyone)
    totals = {"due": due, "amount": amount_for(campaign.rules, due), "everyone": everyone}
    context |= totals | {"campaign": campaign, "files": files, "most": _ROWS_A_PAGE}
    return render(request, "payments.html", 200, **context)


def _download(
    name: str, kind: type[Work | Claim | Payee], rows: Sequence[Sequence[object]]
) -> Response:
    table = io.StringIO()
    write_spreadsheet(table, kind._fields, rows)
    # Without the mark, Excel would take Japanese for CP932.
    return Response(
        table.getvalue().encode("utf-8-sig"),
        media_type="text/csv",
        headers={"Content-Disposition": f'attachment; filename="{name}.csv"'},
    )
