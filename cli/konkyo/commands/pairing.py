"""`pair base` and `pair append`."""

from pathlib import Path
from typing import TYPE_CHECKING, Annotated

import typer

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
    hypotheses: Annotated[int | None, option("Hypotheses to take. [default: 2017]", "N")] = None,
    per_predicate: Annotated[
        int | None, option("Most hypotheses for a predicate. [default: 5]", "N")
    ] = None,
    sample: Annotated[int | None, option("Pairs to draw. [default: 8065]", "N")] = None,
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
        int | None, option("Hypotheses to take. [default: 3843]", "N", "--hypotheses")
    ] = None,
    append_per_predicate: Annotated[
        int | None, option("Most hypotheses for a predicate. [default: 20]", "N", "--per-predicate")
    ] = None,
    avoid: Annotated[
        list[Path] | None, option("More pairs that must not come again. Repeatable.", "FILE")
    ] = None,
    seed: Seed = None,
    encoder: Encoder = None,
    as_json: AsJson = False,
) -> None:
    """Write the second round's pairs, by the entailment model's scores."""
    from konkyo.steps.pairing import pair_append

    settings = given_settings(context, "avoid")
    _report(pair_append(current_project(context), avoid or (), **settings), as_json)


def _report(result: "Round", as_json: bool) -> None:
    if as_json:
        print_json(result.as_dict())
    else:
        print_round(result)


def print_round(result: "Round") -> None:
    from konkyo_pipeline.pairing.candidates import spell_ranks

    print_table(
        ("Band", "Ranks", "Wanted", "Pairs"),
        ((band.name, spell_ranks(band.ranks), band.wanted, band.pairs) for band in result.bands),
    )
    print(f"\nCandidates: {result.candidates:,}. Hypotheses: {result.hypotheses:,}.")
    if result.screened:
        counts = ", ".join(f"{name} {count:,}" for name, count in result.screened.items())
        print(f"Sentences that a screen caught: {counts}.")
    print(f"Pairs for the crowd: {result.pairs:,}, in {result.path}")
    if result.expert_path:
        print(f"Ambiguous pairs, for an expert: {result.expert_pairs:,}, in {result.expert_path}")
