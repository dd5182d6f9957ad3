"""`filter`, `run`, `sentences` and `explain`."""

import logging
import sys
from functools import partial
from pathlib import Path
from typing import TYPE_CHECKING, Annotated, Any

import typer

from konkyo.commands.pairing import Encoder, Hypotheses, PerPredicate, Sample, Seed, print_round
from konkyo.terminal import AsJson, current_project, print_json, print_table

if TYPE_CHECKING:
    from konkyo_pipeline.filters.explaining import Explanation
    from konkyo_pipeline.filters.report import Funnel

app = typer.Typer()
logger = logging.getLogger(__name__)

_STAGES = "read, frequency, length, predicate, feature or polarity"


def _option(help: str, metavar: str, *names: str) -> Any:
    return typer.Option(*names, help=help, metavar=metavar, show_default=False)


Reviews = Annotated[
    list[Path],
    typer.Argument(
        help="Review files (CSV, TSV, text, JSON, xlsx, Parquet, gzip), folders or -.",
        metavar="REVIEWS...",
    ),
]
Columns = Annotated[
    list[str] | None,
    _option("The review text's column, by name or number. Repeat for several.", "C", "--column"),
]
GroupColumn = Annotated[str | None, _option("A column to count by, such as a hotel id.", "C")]
IdColumn = Annotated[str | None, _option("The review id's column, if not a usual name.", "C")]
Encoding = Annotated[str | None, _option("The files' encoding. [default: detected]", "E")]
MinFrequency = Annotated[int | None, _option("Drop rarer sentences. [default: 2]", "N")]
MinLength = Annotated[int | None, _option("Drop shorter sentences. [default: 5]", "N")]
MaxLength = Annotated[int | None, _option("Drop longer sentences. [default: 40]", "N")]
MaxPredicates = Annotated[int | None, _option("Drop sentences with more. [default: 1]", "N")]
Analyzer = Annotated[
    str | None, _option("What finds predicates. [default: sudachi]", "sudachi|knp")
]
JumanCommand = Annotated[str | None, _option("For knp. [default: jumanpp]", "COMMAND")]
KnpCommand = Annotated[str | None, _option("For knp. [default: knp -tab]", "COMMAND")]
Threshold = Annotated[float | None, _option("Least score to keep. [default: the model's]", "P")]
Until = Annotated[str | None, _option(f"Stop after {_STAGES}.", "STAGE")]
Jobs = Annotated[int | None, _option("Processes to use. [default: one a core, up to 8]", "N")]
Scheduler = Annotated[str | None, _option("Run the shards on this Dask scheduler.", "ADDRESS")]


@app.command("filter")
def filter_command(
    context: typer.Context,
    reviews: Reviews,
    columns: Columns = None,
    group_column: GroupColumn = None,
    id_column: IdColumn = None,
    encoding: Encoding = None,
    min_frequency: MinFrequency = None,
    min_length: MinLength = None,
    max_length: MaxLength = None,
    max_predicates: MaxPredicates = None,
    analyzer: Analyzer = None,
    juman_command: JumanCommand = None,
    knp_command: KnpCommand = None,
    feature_threshold: Threshold = None,
    positive_threshold: Threshold = None,
    until: Until = None,
    jobs: Jobs = None,
    scheduler: Scheduler = None,
    as_json: AsJson = False,
) -> None:
    """Filter the reviews' sentences down to candidates."""
    from konkyo_pipeline.filters.funnel import filter_reviews

    funnel = filter_reviews(current_project(context), reviews, **_settings(context))
    _report(funnel, as_json)
    if as_json:
        print_json(funnel.as_dict())


@app.command()
def run(
    context: typer.Context,
    reviews: Reviews,
    columns: Columns = None,
    group_column: GroupColumn = None,
    id_column: IdColumn = None,
    encoding: Encoding = None,
    min_frequency: MinFrequency = None,
    min_length: MinLength = None,
    max_length: MaxLength = None,
    max_predicates: MaxPredicates = None,
    analyzer: Analyzer = None,
    juman_command: JumanCommand = None,
    knp_command: KnpCommand = None,
    feature_threshold: Threshold = None,
    positive_threshold: Threshold = None,
    until: Until = None,
    jobs: Jobs = None,
    scheduler: Scheduler = None,
    hypotheses: Hypotheses = None,
    per_predicate: PerPredicate = None,
    sample: Sample = None,
    seed: Seed = None,
    encoder: Encoder = None,
    as_json: AsJson = False,
) -> None:
    """Filter the reviews, then write the first round's pairs."""
    from konkyo_pipeline.first_round import filter_and_pair

    project, report = current_project(context), partial(_report, as_json=as_json)
    funnel, pairs = filter_and_pair(project, reviews, report, **_settings(context))
    if as_json:
        print_json(funnel.as_dict() | {"pairing": pairs.as_dict()})
    else:
        print()
        print_round(pairs)


def _settings(context: typer.Context) -> dict[str, Any]:
    """The options that were given. Each is named after its key in `konkyo.toml`."""
    options = (item for item in context.params.items() if item[0] not in ("reviews", "as_json"))
    return {key: value for key, value in options if value != ()}


def _report(funnel: "Funnel", as_json: bool) -> None:
    if as_json:
        for note in funnel.notes:
            logger.warning("%s", note)
    else:
        print_funnel(funnel)
    if funnel.advice:
        logger.warning("%s", funnel.advice)


def print_funnel(funnel: "Funnel") -> None:
    print_table(
        ("Stage", "Kept", "Dropped", "Failed", "Seconds"),
        (
            (stage.name, stage.kept, stage.dropped, stage.failed, funnel.seconds[stage.name])
            for stage in funnel.stages
        ),
    )
    print(f"\nReviews: {funnel.reviews:,}. Sentences, with repeats: {funnel.sentences:,}.")
    if funnel.model:
        print(f"Model: {funnel.model}")
    for note in funnel.notes:
        print(note)


@app.command()
def sentences(
    context: typer.Context,
    stage: Annotated[
        str | None, _option(f"{_STAGES}. [default: the last run]", "STAGE", "--stage")
    ] = None,
    dropped: Annotated[bool, typer.Option("--dropped", help="What it dropped, and why.")] = False,
    failed: Annotated[bool, typer.Option("--failed", help="What it failed on, and why.")] = False,
    as_json: Annotated[bool, typer.Option("--json", help="JSON Lines, with scores.")] = False,
) -> None:
    """Print the text and count of each sentence that a stage kept."""
    from konkyo_pipeline.filters import results

    if dropped and failed:
        raise typer.BadParameter("Give --dropped or --failed, not both.")
    verdict: results.Verdict = "dropped" if dropped else "failed" if failed else "kept"
    names = ["text", "count"] if verdict == "kept" else ["text", "count", "reason"]
    for batch in results.sentences(current_project(context), stage, verdict):
        if as_json:
            for row in batch.to_pylist():
                print_json(row)
        else:
            cells = (map(str, batch[name].to_pylist()) for name in names)
            sys.stdout.write("".join("\t".join(row) + "\n" for row in zip(*cells, strict=True)))


@app.command()
def explain(
    context: typer.Context,
    text: Annotated[str, typer.Argument(help="A sentence, or a whole review.")],
    as_json: AsJson = False,
) -> None:
    """Say which stage dropped a sentence, and why."""
    from konkyo_pipeline.filters import explaining

    explanations = explaining.explain(current_project(context), text)
    if as_json:
        print_json({"sentences": [explanation.as_dict() for explanation in explanations]})
    else:
        print("\n\n".join("\n  ".join(_lines(explanation)) for explanation in explanations))


def _lines(explanation: "Explanation") -> list[str]:
    stage, reason, findings = explanation.stage, explanation.reason, explanation.findings
    verdict = {
        "kept": "kept by every stage"
        if stage == "polarity"
        else f"kept by every stage up to {stage}, where the run stopped",
        "dropped": f"dropped at the {stage} stage: it {reason}",
        "failed": f"not kept, as the {stage} stage failed on it: {reason}",
    }[explanation.verdict]
    lines = [explanation.text]
    if explanation.count:
        lines += [f"It was {verdict}.", f"Count in the reviews: {explanation.count:,}"]
    else:
        lines += [
            "It is not in the reviews that were read.",
            f"If it were common there, it would be {verdict}.",
        ]
    if "structure" in findings:
        lines.append(f"Structure: {findings['structure']}")
    if "positive" in findings:
        lines.append(
            "Scores: about the lodging {feature:.3f}, positive {positive:.3f}".format_map(findings)
        )
    return lines + [
        f"The {screen.name} screen matches {screen.matched}: {screen.effect}."
        for screen in explanation.screens
    ]
