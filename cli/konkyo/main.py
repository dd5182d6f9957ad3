"""The `konkyo` command: gathers the subcommands and turns faults into messages."""

import io
import logging
import os
import sys
from pathlib import Path
from typing import Annotated

import typer

from konkyo.commands import (
    adjudication,
    argument,
    campaigns,
    filtering,
    knowledge,
    overview,
    pairing,
    pretraining,
    release,
    serving,
    suggestions,
    training,
)
from konkyo_corpus.errors import KonkyoError

# Plain help, because loading rich to draw it would double the start-up time.
app = typer.Typer(rich_markup_mode=None, pretty_exceptions_enable=False, no_args_is_help=True)
for module in (
    overview,
    filtering,
    pairing,
    campaigns,
    serving,
    suggestions,
    adjudication,
    release,
    training,
    pretraining,
    knowledge,
    argument,
):
    app.add_typer(module.app)


@app.callback()
def choose_project(
    context: typer.Context,
    folder: Annotated[
        Path | None,
        typer.Option("-C", metavar="DIR", file_okay=False, help="The project folder to work on."),
    ] = None,
) -> None:
    """Turn Japanese reviews into an entailment corpus with rationales."""
    context.obj = folder


def main() -> None:
    # Results are data for other programs, so they are UTF-8 whatever the locale says.
    for stream in (sys.stdout, sys.stderr):
        if isinstance(stream, io.TextIOWrapper):
            stream.reconfigure(encoding="utf-8", errors="backslashreplace")
    handler = logging.StreamHandler()
    for package in ("konkyo", "konkyo_corpus", "konkyo_pipeline", "konkyo_server"):
        logging.getLogger(package).addHandler(handler)
        logging.getLogger(package).setLevel(logging.INFO)
    try:
        app(prog_name="konkyo")
    except KonkyoError as error:
        sys.exit(f"Error: {error}")
    except OSError as error:
        place = f"{os.fsdecode(error.filename)}: " if error.filename else ""
        sys.exit(f"Error: {place}{error.strerror or error}.")
