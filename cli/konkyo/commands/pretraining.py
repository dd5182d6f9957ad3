"""`pretrain` and `datasets get`."""

from pathlib import Path
from typing import TYPE_CHECKING, Annotated

import typer

from konkyo.commands.filtering import Columns, Encoding, Reviews
from konkyo.terminal import AsJson, current_project, given_settings, option, print_json, print_table

if TYPE_CHECKING:
    from konkyo_pipeline.pretraining.run import Pretrained

app = typer.Typer()
datasets = typer.Typer(help="Download public corpora.", no_args_is_help=True)
app.add_typer(datasets, name="datasets")


@app.command("pretrain")
def pretrain_command(
    context: typer.Context,
    reviews: Reviews,
    columns: Columns = None,
    encoding: Encoding = None,
    size: Annotated[
        str | None, option("tiny, mini, small, medium or the paper's base. [default: tiny]", "S")
    ] = None,
    encoder: Annotated[
        str | None, option("Continue from this hub name or folder.", "ENCODER")
    ] = None,
    vocabulary: Annotated[
        int | None, option("Most pieces. [default: 32000, or fewer for a small corpus]", "N")
    ] = None,
    steps: Annotated[
        int | None, option("Training steps. [default: by corpus and size]", "N")
    ] = None,
    batch: Annotated[int | None, option("Examples in a step. [default: by size]", "N")] = None,
    rate: Annotated[float | None, option("Peak learning rate. [default: by size]", "R")] = None,
    window: Annotated[int | None, option("Most tokens in an example. [default: 128]", "N")] = None,
    seed: Annotated[int | None, option("Seeds the weights and examples. [default: 0]", "N")] = None,
    name: Annotated[
        str | None, option("Its folder in models/. [default: pretrained]", "TEXT")
    ] = None,
    replace: Annotated[
        bool, typer.Option("--replace", help="Replace a different model of that name.")
    ] = False,
    as_json: AsJson = False,
) -> None:
    """Pre-train a SentencePiece vocabulary and a BERT on your own reviews."""
    from konkyo_pipeline.pretraining.run import pretrain

    result = pretrain(current_project(context), reviews, **given_settings(context, "reviews"))
    if result and as_json:
        print_json(result.as_dict())
    elif result:
        _print_pretrained(result)


def _print_pretrained(result: "Pretrained") -> None:
    model, baseline = result.accuracy, result.baseline
    rows = [("Masked token", model.masked_token, baseline.masked_token)]
    if model.next_sentence is not None and baseline.next_sentence is not None:
        rows.append(("Next sentence", model.next_sentence, baseline.next_sentence))
    print_table(("Held-out accuracy, %", "Model", "Trivial baseline"), rows)
    print(
        f"\nReviews: {result.reviews:,} to train on, {result.held_out:,} held out. "
        f"Vocabulary: {result.vocabulary:,}. Steps: {result.steps:,}."
    )
    print(f"The encoder is in {result.folder}. Use it with --encoder {result.folder.name}.")


@datasets.command()
def get(
    context: typer.Context,
    name: Annotated[str, typer.Argument(help="The corpus: jrte.")],
    to: Annotated[
        Path | None, option("Where to save it. [default: the project's datasets/NAME]", "DIR")
    ] = None,
    mirror: Annotated[
        str | None, option("Another folder on the web with its files.", "URL")
    ] = None,
    as_json: AsJson = False,
) -> None:
    """Download a corpus from its makers, check its checksums and show its licence."""
    from konkyo_pipeline.datasets import find_dataset, get_dataset

    dataset = find_dataset(name)
    paths = get_dataset(current_project(context), name, to, mirror)
    if as_json:
        files = list(map(str, paths))
        print_json({"files": files, "credit": dataset.credit, "licence": dataset.licence})
    else:
        print(*paths, f"\n{dataset.credit}", f"Licence: {dataset.licence}", sep="\n")
