"""`organize`."""

from pathlib import Path
from typing import TYPE_CHECKING, Annotated

import typer

from konkyo.terminal import AsJson, current_project, print_json, print_table

if TYPE_CHECKING:
    from konkyo_pipeline.knowledge.organizing import Knowledge

app = typer.Typer()

_STATEMENTS_PRINTED = 15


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
            help="Statements to pick. [default: 500, or none beside your own]", metavar="N"
        ),
    ] = None,
    longer: Annotated[
        bool | None,
        typer.Option("--longer", help="Also search what the predicate filter dropped."),
    ] = None,
    negative: Annotated[
        bool | None,
        typer.Option("--negative", help="Organise complaints, into knowledge/complaints/."),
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
    """Group the reviews' sentences under the statements that they entail."""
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
    rows = knowledge.statements[:_STATEMENTS_PRINTED]
    print_table(
        ("Count", "", "Sentences", "Statement"),
        (
            (row["count"], "" if row["complete"] else "+", row["sentences"], row["statement"])
            for row in rows
        ),
    )
    print(
        f"\nStatements: {len(knowledge.statements):,}. Links: {knowledge.links:,}, of "
        f"{knowledge.tried:,} pairs tried among {knowledge.sentences:,} sentences."
    )
    if knowledge.uncertain:
        path = knowledge.report.with_name("uncertain.jsonl")
        print(f"Least certain pairs, for a campaign: {knowledge.uncertain:,}, in {path}")
    print(f"Report: {knowledge.report}")
