"""`organize`."""

from pathlib import Path
from typing import TYPE_CHECKING, Annotated

import typer

from konkyo.terminal import AsJson, current_project, print_json, print_table

if TYPE_CHECKING:
    from konkyo_pipeline.knowledge.organizing import Knowledge
    from konkyo_pipeline.knowledge.tables import StatementRow

app = typer.Typer()

_STATEMENTS_PRINTED = {
    "positive": ("Praise", 15),
    "negative": ("Complaints", 10),
    "neutral": ("Other", 10),
}


@app.command("organize")
def organize_command(
    context: typer.Context,
    statement: Annotated[
        list[str] | None,
        typer.Option(
            help="A statement of your own to find support for. Repeatable.", metavar="TEXT"
        ),
    ] = None,
    statements: Annotated[
        Path | None,
        typer.Option(help="A file of your statements, one on each line.", metavar="FILE"),
    ] = None,
    encoding: Annotated[
        str | None, typer.Option(help="That file's encoding. [default: detected]", metavar="E")
    ] = None,
    top: Annotated[
        int | None,
        typer.Option(
            help="Statements to pick. [default: 150, or none beside your own]", metavar="N"
        ),
    ] = None,
    longer: Annotated[bool | None, typer.Option("--longer", hidden=True)] = None,
    negative: Annotated[
        bool | None,
        typer.Option("--negative", help="Only complaints, into knowledge/complaints/."),
    ] = None,
    threshold: Annotated[
        float | None,
        typer.Option(help="Least score for a link. [default: the model's]", metavar="P"),
    ] = None,
    effort: Annotated[
        float | None,
        typer.Option(help="Multiplies the budget of pairs to score. [default: 1]", metavar="X"),
    ] = None,
    uncertain: Annotated[
        int | None,
        typer.Option(
            help="Least certain pairs to write for a campaign. [default: 500]", metavar="N"
        ),
    ] = None,
    as_json: AsJson = False,
) -> None:
    """Report what the reviews praise and complain of, with the sentences that say so."""
    from konkyo.steps.organizing import organize
    from konkyo_pipeline.knowledge.statements import read_statements

    knowledge = organize(
        current_project(context),
        [*(statement or ()), *(read_statements(statements, encoding) if statements else ())],
        top=top,
        longer=longer,
        negative=negative,
        threshold=threshold,
        effort=effort,
        uncertain=uncertain,
    )
    if as_json:
        print_json(knowledge.as_dict())
    else:
        print_knowledge(knowledge)


def print_knowledge(knowledge: "Knowledge") -> None:
    for polarity, (title, most) in _STATEMENTS_PRINTED.items():
        if rows := [row for row in knowledge.statements if row["polarity"] == polarity][:most]:
            print_table(("Reviews", "", "Share", "Topic", title), map(_cells, rows))
            print()
    cut = f" They are of the top {knowledge.top:,}; --top picks more." if knowledge.top else ""
    print(f"Statements: {len(knowledge.statements):,}.{cut}")
    print(
        f"Links: {knowledge.links:,}, of {knowledge.tried:,} pairs tried among "
        f"{knowledge.sentences:,} sentences of {knowledge.reviews:,} reviews."
    )
    if knowledge.uncertain:
        path = knowledge.report.with_name("uncertain.jsonl")
        print(f"Least certain pairs, for a campaign: {knowledge.uncertain:,}, in {path}")
    print(f"Report: {knowledge.report}")


def _cells(row: "StatementRow") -> tuple[object, ...]:
    at_least = "" if row["complete"] else "+"
    return row["reviews"], at_least, f"{row['share']:6.1%}", row["topic"], row["statement"]
