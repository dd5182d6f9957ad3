"""`konkyo campaign payments`."""

import logging
import sys
from collections import Counter
from collections.abc import Mapping, Sequence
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
    only_payees: Annotated[
        bool, Option("--payees", help="Print only whom to pay, a row for each worker.")
    ] = False,
    submissions: Annotated[
        bool, Option("--submissions", help="Print the Prolific submissions to approve, one a line.")
    ] = False,
    dry_run: Annotated[
        bool, Option("--dry-run", help="Do not remember the tasks that the file claims.")
    ] = False,
    forget: Annotated[
        Path | None, Option(metavar="FILE", help="Make the last such file's tasks due again.")
    ] = None,
    as_csv: Annotated[bool, Option("--csv", help="Print CSV for a spreadsheet.")] = False,
    as_json: AsJson = False,
) -> None:
    """List whom to pay for what, or match the codes in a platform's result file."""
    from konkyo_server.db import existing, reading
    from konkyo_server.services.campaigns.store import find_campaign
    from konkyo_server.services.crowd import payments, result_files

    with existing(current_project(context)) as engine:
        with reading(engine) as connection:
            campaign = find_campaign(connection, name)
            work = payments.work_done(connection, campaign)
        if forget:
            count = result_files.forget_results(engine, campaign, forget.name)
            print(f"Forgot {forget.name}, which claimed {count:,} of the tasks.")
            return
        matching = results and result_files.match_results(
            engine, campaign, results, code_column, worker_column, remember=not dry_run
        )
    rules, work = campaign.rules, matching.work if matching else work
    if submissions:
        _print_submissions(payments.submissions(rules, work))
        return
    payees = payments.payees(rules, work)
    details = (result_files.Claim, matching.claims) if matching else (payments.Work, work)
    kind, rows = (payments.Payee, payees) if only_payees else details
    _print_rows(kind._fields, rows, as_csv, as_json)
    if not (only_payees or as_csv or as_json):
        print()
        print_table(payments.Payee._fields, payees)
    if matching:
        verdicts = Counter(claim.verdict for claim in matching.claims)
        log.info("Rows: %s.", ", ".join(f"{n:,} {word}" for word, n in verdicts.items()) or "none")
        if matching.repeat:
            log.warning("You have matched this file before. Take care not to pay for it twice.")
    due = sum(payee.due for payee in payees)
    amount = payments.amount_for(rules, due)
    log.info("Tasks due: %s%s.", f"{due:,}", "" if amount is None else f", {rules.money(amount)}")


def _print_rows(
    header: Sequence[str], rows: Sequence[Sequence[object]], as_csv: bool, as_json: bool
) -> None:
    from konkyo_corpus.spreadsheet import write_spreadsheet

    if as_json:
        print_json([dict(zip(header, row, strict=True)) for row in rows])
    elif as_csv:
        write_spreadsheet(sys.stdout, header, rows)
    else:
        print_table(header, rows)


def _print_submissions(approvable: Mapping[str, bool]) -> None:
    sys.stdout.writelines(f"{name}\n" for name, good in approvable.items() if good)
    if others := sum(not good for good in approvable.values()):
        log.warning(
            "Left out as unfinished, rejected or blocked: %d of the submissions. "
            "Review those yourself; --csv lists their tasks.",
            others,
        )
