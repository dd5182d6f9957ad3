"""`pair base`, `pair append` and `trace`."""

from dataclasses import asdict, astuple
from pathlib import Path
from typing import TYPE_CHECKING, Annotated

import typer

from konkyo.read_options import READ_PARAMETERS, ColumnMap, Encoding, LabelMap, read_options
from konkyo.terminal import AsJson, current_project, given_settings, option, print_json, print_table

if TYPE_CHECKING:
    from konkyo_pipeline.pairing import Round

app = typer.Typer()
pair = typer.Typer(help="Pair the candidates as premises and hypotheses.", no_args_is_help=True)
app.add_typer(pair, name="pair")

Seed = Annotated[int | None, option("Seeds the draw. [default: 0]", "N")]
Encoder = Annotated[str | None, option("A hub name or folder, for the sentence vectors.", "NAME")]


@pair.command()
def base(
    context: typer.Context,
    hypotheses: Annotated[
        int | None, option("Hypotheses to take. [default: up to 2017]", "N")
    ] = None,
    per_predicate: Annotated[
        int | None, option("Most hypotheses for a predicate. [default: by the pool]", "N")
    ] = None,
    sample: Annotated[int | None, option("Pairs to draw. [default: up to 8065]", "N")] = None,
    seed: Seed = None,
    encoder: Encoder = None,
    as_json: AsJson = False,
) -> None:
    """Write the first round's pairs, by similarity."""
    from konkyo.steps.pairing import pair_base

    _report(pair_base(current_project(context), **given_settings(context)), as_json)


@pair.command()
def append(
    context: typer.Context,
    append_hypotheses: Annotated[
        int | None, option("Hypotheses to take. [default: up to 3843]", "N", "--hypotheses")
    ] = None,
    append_per_predicate: Annotated[
        int | None,
        option("Most hypotheses for a predicate. [default: by the pool]", "N", "--per-predicate"),
    ] = None,
    avoid: Annotated[
        list[Path] | None, option("More pairs that must not come again. Repeatable.", "FILE")
    ] = None,
    column_map: ColumnMap = None,
    label_map: LabelMap = None,
    encoding: Encoding = None,
    seed: Seed = None,
    encoder: Encoder = None,
    as_json: AsJson = False,
) -> None:
    """Write the second round's pairs, by the entailment model's scores."""
    from konkyo.steps.pairing import pair_append

    settings = given_settings(context, "avoid", *READ_PARAMETERS)
    reading = read_options(column_map, label_map, encoding)
    result = pair_append(current_project(context), avoid or (), read_options=reading, **settings)
    _report(result, as_json)


@app.command()
def trace(
    context: typer.Context,
    pair: Annotated[str, typer.Argument(help="A pair's id, or one of its sentences.")],
    as_json: AsJson = False,
) -> None:
    """Show the file, review and group that a pair's sentences come from."""
    from konkyo_pipeline.pairing import tracing

    traces = tracing.trace(current_project(context), pair)
    if as_json:
        print_json({"sentences": list(map(asdict, traces))})
    else:
        rows = ((one.text, *astuple(source)) for one in traces for source in one.sources)
        print_table(("Sentence", "File", "Row", "Review", "Group", "Date"), rows)


def _report(result: "Round", as_json: bool) -> None:
    if as_json:
        print_json(result.as_dict())
    else:
        print_round(result)


def print_round(result: "Round") -> None:
    from konkyo_pipeline.pairing.ranks import spell_ranks

    print_table(
        ("Band", "Ranks", "Wanted", "Pairs"),
        ((band.name, spell_ranks(band.ranks), band.wanted, band.pairs) for band in result.bands),
    )
    print(f"\nCandidates: {result.candidates:,}. Hypotheses: {result.hypotheses:,}.")
    if result.screened:
        counts = ", ".join(f"{name} {count:,}" for name, count in result.screened.items())
        print(f"Sentences that a screen caught: {counts}.")
    print(f"Pairs for the crowd: {result.pairs:,}, in {result.path}")
    if result.expected_entailment is not None:
        print(f"Forecast: about {result.expected_entailment:.0%} of them are entailments.")
    if result.expert_path:
        print(f"Ambiguous pairs, for an expert: {result.expert_pairs:,}, in {result.expert_path}")
