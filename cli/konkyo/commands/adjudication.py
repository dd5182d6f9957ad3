"""Adjudication through a spreadsheet: `queue` and `decide`."""

import logging
import sys
from pathlib import Path
from typing import Annotated

import typer

from konkyo.read_options import Encoding
from konkyo.terminal import AsJson, current_project, print_json
from konkyo_corpus.errors import KonkyoError

app = typer.Typer()
log = logging.getLogger(__name__)

Name = Annotated[str, typer.Argument(metavar="NAME", help="The campaign.")]


@app.command()
def queue(
    context: typer.Context,
    name: Name,
    limit: Annotated[int | None, typer.Option(min=0, metavar="N", help="Only the first N.")] = None,
    output: Annotated[
        Path | None,
        typer.Option("--output", "-o", metavar="FILE", help="Write a new .csv or .tsv for Excel."),
    ] = None,
    as_json: AsJson = False,
) -> None:
    """Print the undecided items as TSV, most doubtful or instructive first."""
    from dataclasses import asdict

    from konkyo.steps.teaching import store_vectors
    from konkyo_corpus.spreadsheet import write_spreadsheet
    from konkyo_server.services.adjudication.sheets import review_queue

    if output and output.suffix.lower() not in (".csv", ".tsv"):
        raise KonkyoError(f"{output} must end in .csv or .tsv.")
    if output and output.exists():
        raise KonkyoError(f"{output} exists and may hold your labels. Name a new file.")
    project = current_project(context)
    store_vectors(project, name)
    found = review_queue(project, name, limit)
    if output:
        # Excel reads UTF-8 only after a byte order mark.
        with output.open("x", encoding="utf-8-sig", newline="") as file:
            delimiter = "," if output.suffix.lower() == ".csv" else "\t"
            write_spreadsheet(file, found.header, found.rows, delimiter)
    if as_json:
        rows = [dict(zip(found.header, row, strict=True)) for row in found.rows]
        estimates = {"remaining": found.remaining} | (
            asdict(found.progress) if found.progress else {}
        )
        return print_json({"undecided": found.undecided, **estimates, "items": rows})
    if not output:
        write_spreadsheet(sys.stdout, found.header, found.rows, "\t")
    log.info("%s items are undecided.", f"{found.undecided:,}")
    if found.remaining is not None:
        log.info("About %s wrong labels remain.", f"{found.remaining:,.0f}")
    if found.progress and found.progress.f1 is not None:
        advice = "More labels still help" if found.progress.still_helps else "More will add little"
        log.info("The model's F1 is about %.0f. %s.", 100 * found.progress.f1, advice)
    return None


@app.command()
def decide(
    context: typer.Context,
    name: Name,
    file: Annotated[Path, typer.Argument(help="A table with the columns id and label.")],
    author: Annotated[
        str | None, typer.Option(help="Who decided. By default, your user name.")
    ] = None,
    overwrite: Annotated[
        bool,
        typer.Option(
            "--overwrite", help="Also change others' decisions, and exclusions for personal data."
        ),
    ] = False,
    encoding: Encoding = None,
    as_json: AsJson = False,
) -> None:
    """Record the decisions in a table: all of them or none."""
    from dataclasses import asdict

    from konkyo_server.services.adjudication.sheets import decide_from_file

    done = decide_from_file(
        current_project(context), name, file, author, overwrite, encoding=encoding
    )
    if as_json:
        return print_json(asdict(done))
    print(
        f"Decided {done.decided:,} ({done.overturned:,} against the majority), "
        f"excluded {done.excluded:,}, replaced {done.replaced:,} earlier decisions, "
        f"left {done.unchanged:,} as they were."
    )
    return None
