"""What commands share: the project that they work on, and how they print results."""

import json
from collections.abc import Iterable, Sequence
from typing import TYPE_CHECKING, Annotated

import typer

if TYPE_CHECKING:
    from konkyo_corpus.project import Project

AsJson = Annotated[bool, typer.Option("--json", help="Print the result as JSON.")]


def current_project(context: typer.Context) -> "Project":
    """The folder given with -C, else the current one."""
    from konkyo_corpus.project import Project

    return Project(context.obj or ".")


def print_json(value: object) -> None:
    print(json.dumps(value, ensure_ascii=False))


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
        table.add_column(Text(name), justify="right" if numeric else "left", overflow="fold")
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
    return "" if value is None else str(value)
