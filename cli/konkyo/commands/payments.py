"""`konkyo campaign payments`."""

import logging
import sys
from collections import Counter
from pathlib import Path
from typing import Annotated

from typer import Argument, Context, Option

from konkyo.terminal import AsJson, current_project, print_json, print_table

log = logging.getLogger(__name__)


Name = Annotated[str, Argument(metavar="NAME", help="The campaign's name.")]


def payments(
    context: Context,
    name: Name,
    results: Annotated[
        Path | None, Argument(metavar="[RESULTS]", help="A platform's result file to match.")
    ] = None,
    code_column: Annotated[
        str | None, Option(metavar="C", help="Its column with the pasted codes.")
    ] = None,
    worker_column: Annotated[
        str | None, Option(metavar="C", help="Its column with the workers' ids.")
    ] = None,
    submissions: Annotated[
        bool, Option("--submissions", help="Print Prolific's submission ids, one a line.")
    ] = False,
    as_csv: Annotated[bool, Option("--csv", help="Print CSV for a spreadsheet.")] = False,
    as_json: AsJson = False,
) -> None:
    """List who did what, or match the codes in a platform's result file."""
    from konkyo_corpus.spreadsheet import write_spreadsheet
    from konkyo_server.services.crowd import payments

    work = payments.campaign_work(current_project(context), name)
    if submissions:
        sys.stdout.writelines(f"{submission}\n" for submission in payments.submission_ids(work))
        return
    claims = payments.match_codes(work, results, code_column, worker_column) if results else []
    header = (payments.Claim if results else payments.Work)._fields
    rows: list[payments.Claim] | list[payments.Work] = claims if results else work
    if as_json:
        print_json([row._asdict() for row in rows])
    elif as_csv:
        write_spreadsheet(sys.stdout, header, rows)
    else:
        print_table(header, rows)
    if verdicts := Counter(claim.verdict for claim in claims):
        log.info("%s.", ", ".join(f"{count:,} {verdict}" for verdict, count in verdicts.items()))
