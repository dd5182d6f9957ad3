"""`filter`, `run`, `sentences` and `explain`."""

import logging
import sys
from functools import partial
from pathlib import Path
from typing import TYPE_CHECKING, Annotated, Any

import typer

from konkyo.commands.pairing import base, print_round
from konkyo.terminal import (
    AsJson,
    current_project,
    given_settings,
    option,
    print_json,
    print_table,
    with_options_of,
)

if TYPE_CHECKING:
    from konkyo_pipeline.explaining import Explanation
    from konkyo_pipeline.filters.report import Funnel
    from konkyo_pipeline.filters.verdicts import Verdict

app = typer.Typer()
logger = logging.getLogger(__name__)

_STAGES = "read, frequency, length, predicate, privacy, feature, polarity or your own"

Reviews = Annotated[
    list[Path],
    typer.Argument(
        help="Review files (CSV, TSV, text, JSON, xlsx, Parquet, gzip), folders or -.",
        metavar="REVIEWS...",
    ),
]
Columns = Annotated[
    list[str] | None,
    option("The review text's column, by name or number. Repeat for several.", "C", "--column"),
]
Encoding = Annotated[str | None, option("The files' encoding. [default: detected]", "E")]
Threshold = Annotated[float | None, option("Least score to keep. [default: 0.5]", "P")]


@app.command("filter")
def filter_command(
    context: typer.Context,
    reviews: Reviews,
    columns: Columns = None,
    group_column: Annotated[
        str | None, option("A column to count by, such as a shop or a product.", "C")
    ] = None,
    id_column: Annotated[
        str | None, option("The review id's column, if not a usual name.", "C")
    ] = None,
    date_column: Annotated[
        str | None, option("The review date's column, if not a usual name.", "C")
    ] = None,
    encoding: Encoding = None,
    min_frequency: Annotated[
        int | None, option("Drop rarer sentences. [default: 2, or 1 to fill the pool]", "N")
    ] = None,
    pool_size: Annotated[
        int | None, option("Most candidates. [default: 21868; none with --min-frequency]", "N")
    ] = None,
    min_length: Annotated[int | None, option("Drop shorter sentences. [default: 5]", "N")] = None,
    max_length: Annotated[int | None, option("Drop longer sentences. [default: 40]", "N")] = None,
    max_predicates: Annotated[
        int | None, option("Drop sentences with more. [default: 1]", "N")
    ] = None,
    analyzer: Annotated[
        str | None, option("What finds predicates. [default: sudachi]", "sudachi|knp")
    ] = None,
    juman_command: Annotated[str | None, option("For knp. [default: jumanpp]", "COMMAND")] = None,
    knp_command: Annotated[str | None, option("For knp. [default: knp -tab]", "COMMAND")] = None,
    polarity: Annotated[
        str | None, option("What to keep. [default: positive]", "positive|negative|any")
    ] = None,
    keep: Annotated[
        list[str] | None,
        option("Keep this task kind's first label, in place of the feature stage.", "KIND"),
    ] = None,
    feature_threshold: Threshold = None,
    positive_threshold: Threshold = None,
    negative_threshold: Threshold = None,
    until: Annotated[str | None, option(f"Stop after {_STAGES}.", "STAGE")] = None,
    jobs: Annotated[
        int | None, option("Processes to use. [default: one a core, up to 8]", "N")
    ] = None,
    scheduler: Annotated[
        str | None, option("Run the shards on this Dask scheduler.", "ADDRESS")
    ] = None,
    as_json: AsJson = False,
) -> None:
    """Filter the reviews' sentences down to candidates."""
    from konkyo.steps.pairing import filter_reviews

    funnel = filter_reviews(current_project(context), reviews, **given_settings(context, "reviews"))
    _report(funnel, as_json)
    if as_json:
        print_json(funnel.as_dict())


@app.command()
@with_options_of(filter_command, base)
def run(context: typer.Context, reviews: Reviews, as_json: AsJson, **_: Any) -> None:
    """Filter the reviews, then write the first round's pairs."""
    from konkyo.steps.pairing import filter_and_pair

    project, report = current_project(context), partial(_report, as_json=as_json)
    funnel, pairs = filter_and_pair(project, reviews, report, **given_settings(context, "reviews"))
    if as_json:
        print_json(funnel.as_dict() | {"pairing": pairs.as_dict()})
    else:
        print()
        print_round(pairs)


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
        str | None, option(f"{_STAGES}. [default: the last run]", "STAGE", "--stage")
    ] = None,
    dropped: Annotated[bool, typer.Option("--dropped", help="What it dropped, and why.")] = False,
    failed: Annotated[bool, typer.Option("--failed", help="What it failed on, and why.")] = False,
    as_json: Annotated[bool, typer.Option("--json", help="JSON Lines, with scores.")] = False,
) -> None:
    """Print the text and count of each sentence that a stage kept."""
    from konkyo.steps import pairing

    if dropped and failed:
        raise typer.BadParameter("Give --dropped or --failed, not both.")
    verdict: Verdict = "dropped" if dropped else "failed" if failed else "kept"
    names = ["text", "count"] if verdict == "kept" else ["text", "count", "reason"]
    for batch in pairing.sentences(current_project(context), stage, verdict):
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
    from konkyo.steps import pairing
    from konkyo_pipeline.filters.results import finished_run

    project = current_project(context)
    explanations = pairing.explain(project, text)
    if as_json:
        print_json({"sentences": [explanation.as_dict() for explanation in explanations]})
    else:
        early = finished_run(project).funnel.stopped_early
        print("\n\n".join("\n  ".join(_lines(explanation, early)) for explanation in explanations))


def _lines(explanation: "Explanation", stopped_early: bool) -> list[str]:
    stage, reason, found = explanation.stage, explanation.reason, explanation.annotations
    verdict = {
        "kept": f"kept by every stage up to {stage}, where the run stopped"
        if stopped_early
        else "kept by every stage",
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
    if "structure" in found:
        lines.append(f"Structure: {found['structure']}")
    if scores := [f"{name} {score:.3f}" for name, score in found.items() if type(score) is float]:
        lines.append(f"Scores: {', '.join(scores)}")
    return lines + [
        f"The {screen.name} screen matches {screen.matched}: {screen.effect}."
        for screen in explanation.screens
    ]
