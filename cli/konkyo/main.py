"""The `konkyo` command: gathers the subcommands and turns faults into messages."""

import atexit
import gc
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
from konkyo.terminal import PrintableFormatter, printable
from konkyo_corpus.errors import KonkyoError

_EXTRAS = {"openai": "llm"}
"""The extra that brings a library. Any other missing one is left out of konkyo-server."""
_OBJECTS_BETWEEN_COLLECTIONS = 100_000
"""Commands make rows by the million and hardly a cycle, so Python's 700 wastes CPU."""
_LOG_CYCLES_BEFORE_SLEEP = 20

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
    _spare_idle_work()
    # Results are data for other programs, so they are UTF-8 whatever the locale says.
    for stream in (sys.stdout, sys.stderr):
        if isinstance(stream, io.TextIOWrapper):
            stream.reconfigure(encoding="utf-8", errors="backslashreplace")
    handler = logging.StreamHandler()
    handler.setFormatter(PrintableFormatter())
    for package in ("konkyo", "konkyo_corpus", "konkyo_pipeline", "konkyo_server"):
        logging.getLogger(package).addHandler(handler)
        logging.getLogger(package).setLevel(logging.INFO)
    try:
        app(prog_name="konkyo")
    except (KonkyoError, OSError, ModuleNotFoundError) as error:
        sys.exit(f"Error: {printable(_message(error))}")


def _spare_idle_work() -> None:
    """Keep Python from looking for garbage that is not there, and OpenBLAS from spinning."""
    gc.set_threshold(_OBJECTS_BETWEEN_COLLECTIONS)
    atexit.register(gc.freeze)
    os.environ.setdefault("OPENBLAS_THREAD_TIMEOUT", str(_LOG_CYCLES_BEFORE_SLEEP))


def _message(error: Exception) -> str:
    if isinstance(error, OSError):
        place = f"{os.fsdecode(error.filename)}: " if error.filename else ""
        return f"{place}{error.strerror or error}."
    if isinstance(error, ModuleNotFoundError):
        library = str(error.name).partition(".")[0]
        target = f'".[{_EXTRAS[library]}]"' if library in _EXTRAS else "."
        return (
            f"This command needs {library}, which is not installed. "
            f"In a clone of konkyo, run: pip install {target}"
        )
    return str(error)
