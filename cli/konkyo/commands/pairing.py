"""`pair base` and `pair append`."""

from pathlib import Path
from typing import TYPE_CHECKING, Annotated, Any

import typer

from konkyo.terminal import AsJson, current_project, print_json, print_table

if TYPE_CHECKING:
    from konkyo_pipeline.pairing import Round

app = typer.Typer()
pair = typer.Typer(help="Pair the candidates as premises and hypotheses.", no_args_is_help=True)
app.add_typer(pair, name="pair")


def _number(help: str) -> Any:
    return typer.Option(help=help, metavar="N", show_default=False)


Hypotheses = Annotated[int | None, _number("Hypotheses to take. [default: 2017]")]
PerPredicate = Annotated[int | None, _number("Most hypotheses for a predicate. [default: 5]")]
Sample = Annotated[int | None, _number("Pairs to draw. [default: 8065]")]
Seed = Annotated[int | None, _number("Seeds the draw. [default: 0]")]
Encoder = Annotated[
    str | None,
    typer.Option(help="A hub name or folder, for the sentence vectors.", metavar="NAME"),
]


@pair.command()
def base(
    context: typer.Context,
    hypotheses: Hypotheses = None,
    per_predicate: PerPredicate = None,
    sample: Sample = None,
    seed: Seed = None,
    encoder: Encoder = None,
    as_json: AsJson = False,
) -> None:
    """Write the first round's pairs, by similarity."""
    from konkyo_pipeline.pairing import pair_base

    result = pair_base(
        current_project(context),
        hypotheses=hypotheses,
        per_predicate=per_predicate,
        sample=sample,
        seed=seed,
        encoder=encoder,
    )
    _report(result, as_json)


@pair.command()
def append(
    context: typer.Context,
    hypotheses: Annotated[int | None, _number("Hypotheses to take. [default: 3843]")] = None,
    per_predicate: Annotated[
        int | None, _number("Most hypotheses for a predicate. [default: 20]")
    ] = None,
    avoid: Annotated[
        list[Path] | None,
        typer.Option(help="More pairs that must not come again. Repeatable.", metavar="FILE"),
    ] = None,
    seed: Seed = None,
    encoder: Encoder = None,
    as_json: AsJson = False,
) -> None:
    """Write the second round's pairs, by the entailment model's scores."""
    from konkyo.steps import pair_append

    result = pair_append(
        current_project(context),
        avoid or (),
        append_hypotheses=hypotheses,
        append_per_predicate=per_predicate,
        seed=seed,
        encoder=encoder,
    )
    _report(result, as_json)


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
