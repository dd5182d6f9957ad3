"""`suggest`: a model's opinions of a campaign's items."""

from pathlib import Path
from typing import Annotated

import typer

from konkyo.read_options import ColumnMap, Encoding, LabelMap, read_options
from konkyo.terminal import AsJson, current_project, option, print_json

app = typer.Typer()


@app.command()
def suggest(
    context: typer.Context,
    campaign: Annotated[str, typer.Argument(metavar="CAMPAIGN")],
    model: Annotated[
        Path | None, option("A trained model. By default the project's, else the ready one.", "DIR")
    ] = None,
    file: Annotated[
        Path | None, option("A table with id and label, and a score or rationale if any.", "FILE")
    ] = None,
    name: Annotated[
        str | None, option("The model that wrote --file. By default the file's name.", "NAME")
    ] = None,
    column_map: ColumnMap = None,
    label_map: LabelMap = None,
    encoding: Encoding = None,
    endpoint: Annotated[
        str | None, option("An OpenAI-compatible base URL. The key is OPENAI_API_KEY.", "URL")
    ] = None,
    llm: Annotated[str | None, option("The model to ask at --endpoint.", "NAME")] = None,
    parallel: Annotated[int, typer.Option(metavar="N", help="Calls to --endpoint at a time.")] = 1,
    as_json: AsJson = False,
) -> None:
    """Store a model's opinion of each item, for authors only."""
    from dataclasses import asdict

    from konkyo.steps import suggesting

    done = suggesting.suggest(
        current_project(context),
        campaign,
        model=model,
        file=file,
        name=name,
        read_options=read_options(column_map, label_map, encoding),
        endpoint=endpoint,
        llm=llm,
        parallel=parallel,
    )
    if as_json:
        return print_json(asdict(done))
    print(f"Stored {done.new:,} suggestions from {done.model}.")
    for count, remark in (
        (done.earlier, "Done before"),
        (done.unanswered, "Given no usable answer"),
        (done.missing, "Still without one"),
        (done.held, "Held or excluded, and so shown to no model"),
    ):
        if count:
            print(f"{remark}: {count:,} of the items.")
    return None
