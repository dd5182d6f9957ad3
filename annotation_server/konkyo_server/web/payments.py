"""The payments page: who did what, and a platform's result file matched against it."""

import io
import shutil
from collections import Counter
from collections.abc import Sequence
from pathlib import Path
from tempfile import TemporaryDirectory
from typing import Annotated

from fastapi import Form, Request, Response, UploadFile

from konkyo_corpus.errors import KonkyoError
from konkyo_corpus.spreadsheet import write_spreadsheet
from konkyo_server.db import reading
from konkyo_server.services.crowd.payments import Claim, Work, match_codes, work_done
from konkyo_server.web.dependencies import Database, NamedCampaign, dashboard_router
from konkyo_server.web.pages import render

router = dashboard_router("/campaigns/{name}")

_ROWS_A_PAGE = 200


@router.get("/payments")
def payments_page(request: Request, engine: Database, campaign: NamedCampaign) -> Response:
    with reading(engine) as connection:
        work = work_done(connection, campaign, latest=_ROWS_A_PAGE)
    return render(request, "payments.html", campaign=campaign, work=work[::-1], claims=None)


@router.get("/payments.csv")
def download_work(engine: Database, campaign: NamedCampaign) -> Response:
    with reading(engine) as connection:
        return _download(Work, work_done(connection, campaign))


@router.post("/payments")
def match_results(
    request: Request,
    engine: Database,
    campaign: NamedCampaign,
    results: UploadFile,
    code_column: Annotated[str, Form()] = "",
    worker_column: Annotated[str, Form()] = "",
    download: Annotated[bool, Form()] = False,
) -> Response:
    with reading(engine) as connection:
        work = work_done(connection, campaign)
    with TemporaryDirectory() as folder:
        # Only the ending is taken from the upload's name: it tells the format.
        suffix = Path(results.filename or "").suffix
        path = Path(folder, "results" + (suffix[:10] if suffix[1:].isalnum() else ""))
        with path.open("wb") as file:
            shutil.copyfileobj(results.file, file)
        try:
            claims = match_codes(work, path, code_column, worker_column)
        except KonkyoError as error:
            raise KonkyoError(str(error).replace(f"{folder}/", "")) from None
    if download:
        return _download(Claim, claims)
    doubtful = [claim for claim in claims if claim.verdict != "matched" or claim.uses != 1]
    verdicts = Counter(claim.verdict for claim in claims)
    shown = doubtful[:_ROWS_A_PAGE]
    return render(request, "payments.html", campaign=campaign, claims=shown, verdicts=verdicts)


def _download(kind: type[Work | Claim], rows: Sequence[Work | Claim]) -> Response:
    table = io.StringIO()
    write_spreadsheet(table, kind._fields, rows)
    # Without the mark, Excel would take Japanese for CP932.
    return Response(
        table.getvalue().encode("utf-8-sig"),
        media_type="text/csv",
        headers={"Content-Disposition": 'attachment; filename="payments.csv"'},
    )
