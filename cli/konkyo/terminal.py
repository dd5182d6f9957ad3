"""What commands share: their project, their options, and how they print results."""

import inspect
import json
import logging
import re
from collections.abc import Callable, Iterable, Sequence
from typing import TYPE_CHECKING, Annotated, Any

import typer

if TYPE_CHECKING:
    from konkyo_corpus.project import Project

AsJson = Annotated[bool, typer.Option("--json", help="Print the result as JSON.")]
Command = Callable[..., None]

# What a terminal would obey rather than show: controls, and marks that reverse the text.
_CONTROLS = re.compile("[\x00-\x08\x0b-\x1f\x7f-\x9f\u202a-\u202e\u2066-\u2069]")


def printable(text: str) -> str:
    """Spell out the control characters in text that may quote a user's file, as JSON does."""
    return _CONTROLS.sub(lambda found: f"\\u{ord(found[0]):04x}", text)


class PrintableFormatter(logging.Formatter):
    def format(self, record: logging.LogRecord) -> str:
        return printable(super().format(record))


def option(help: str, metavar: str, *names: str) -> Any:
    """An option that is None unless given, so that `konkyo.toml` or the default decides."""
    return typer.Option(*names, help=help, metavar=metavar, show_default=False)


def given_settings(context: typer.Context, *others: str) -> dict[str, Any]:
    """A command's options, which are named after their settings, less `others` and --json."""
    left_out = (*others, "as_json")
    return {k: value for k, value in context.params.items() if k not in left_out and value != ()}


def with_options_of(*commands: Command) -> Callable[[Command], Command]:
    """Give a command, which accepts any keyword, all the parameters of these others."""

    def decorate(function: Any) -> Any:
        signatures = map(inspect.signature, commands)
        parameters = {p.name: p for signature in signatures for p in signature.parameters.values()}
        function.__signature__ = inspect.Signature(list(parameters.values()))
        function.__annotations__ = {name: p.annotation for name, p in parameters.items()}
        return function

    return decorate


def current_project(context: typer.Context) -> "Project":
    """The folder given with -C, else the current one."""
    from konkyo_corpus.project import Project

    return Project(context.obj or ".")


def print_json(value: object) -> None:
    print(printable(json.dumps(value, ensure_ascii=False)))


def print_table(header: Sequence[str], rows: Iterable[Sequence[object]]) -> None:
    """Print aligned columns. Numbers go to the right; cells are never read as markup."""
    from rich import box
    from rich.console import Console
    from rich.table import Table
    from rich.text import Text

    rows = list(rows)
    table = Table(box=box.SIMPLE_HEAD, show_edge=False, pad_edge=False)
    for index, name in enumerate(header):
        numeric = any(isinstance(row[index], int | float) for row in rows)
        table.add_column(
            Text(printable(name)), justify="right" if numeric else "left", overflow="fold"
        )
    for row in rows:
        table.add_row(*(Text(_cell(value)) for value in row))
    console = Console()
    if not console.is_terminal:
        console.width = 1_000
    console.print(table)


def _cell(value: object) -> str:
    if isinstance(value, float):
        return f"{value:,.1f}"
    if type(value) is int:
        return f"{value:,}"
    return "" if value is None else printable(str(value))
