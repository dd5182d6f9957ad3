"""Labels in and out: `import`, `export` and `audit`."""

import logging
from pathlib import Path
from typing import Annotated, Any

import typer

from konkyo.terminal import AsJson, current_project, print_json, print_table

app = typer.Typer()
log = logging.getLogger(__name__)

Campaigns = Annotated[
    list[str] | None,
    typer.Option("--campaign", metavar="NAME", help="Only this campaign. Repeat it for more."),
]


@app.command("import")
def import_(
    context: typer.Context,
    files: Annotated[list[Path], typer.Argument(help="JRTE's TSV, JSON Lines or a table.")],
    name: Annotated[
        str | None, typer.Option(help="The campaign's name, if not the file's.")
    ] = None,
    undecided: Annotated[
        bool, typer.Option("--undecided", help="Keep the votes and leave the labels to you.")
    ] = False,
    task: Annotated[
        str | None, typer.Option(metavar="KIND", help="For a file that does not show its task.")
    ] = None,
    licence: Annotated[
        str | None, typer.Option("--licence", "--license", help="The files' licence.")
    ] = None,
    as_json: AsJson = False,
) -> None:
    """Load labelled files as finished campaigns."""
    from dataclasses import asdict

    from konkyo_server.services.release.importing import import_files

    results = import_files(current_project(context), files, name, undecided, task, licence)
    if as_json:
        return print_json({"campaigns": list(map(asdict, results))})
    for result in results:
        done = "imported" if result.new else "imported before, unchanged"
        print(f"{result.name}: {result.items:,} {result.task} items, {done}.")
    return None


@app.command()
def export(
    context: typer.Context,
    folder: Annotated[Path, typer.Argument(metavar="DIR", help="New, or an earlier release.")],
    campaigns: Campaigns = None,
    licence: Annotated[
        str | None,
        typer.Option("--licence", "--license", help="The licence of the campaigns collected here."),
    ] = None,
    as_json: AsJson = False,
) -> None:
    """Write the labelled items as a release, with a dataset card."""
    from konkyo_server.services.release.releasing import export_release

    manifest = export_release(current_project(context), folder, campaigns or (), licence)
    if as_json:
        return print_json(manifest)
    parts = manifest["campaigns"]
    header = ["campaign", "rows", *parts[0]["splits"], *parts[0]["left_out"]]
    rows = ([p["name"], p["rows"], *p["splits"].values(), *p["left_out"].values()] for p in parts)
    print_table([column.replace("_", " ") for column in header], rows)
    if any(part["rows"] for part in parts):
        log.info("The release is in %s.", folder)
    else:
        log.warning("No item has a label yet, so the release in %s is empty.", folder)
    return None


@app.command()
def audit(context: typer.Context, campaigns: Campaigns = None, as_json: AsJson = False) -> None:
    """Check what would be released for bias, leakage and duplicates."""
    from konkyo_server.services.release.releasing import audit as run_audit

    reports = run_audit(current_project(context), campaigns or ())
    if as_json:
        return print_json({"tasks": reports})
    if not reports:
        log.warning("No item has a label yet, so there is nothing to audit.")
    for report in reports:
        _print_audit(report)
    return None


def _print_audit(report: dict[str, Any]) -> None:
    print(f"{report['task']}: {report['rows']:,} rows in {', '.join(report['campaigns'])}\n")
    if baseline := report["hypothesis_only"]:
        verdict = "The hypothesis gives labels away." if baseline["biased"] else "No bias shows."
        print(
            f"Hypothesis only: accuracy {baseline['accuracy']:.1%} against a chance of "
            f"{baseline['chance']:.1%} ± {baseline['margin']:.1%}, F1 {baseline['f1']:.1%}. "
            f"{verdict}\n"
        )
    elif report["task"] == "entailment":
        print("Hypothesis only: too few rows to tell.\n")
    print("Leakage, as rows that an earlier split gives away:")
    print_table(
        ["split", "rows", "same hypothesis or text", "%", "same item", "reversed pair"],
        ([*(leak | {"share": 100 * leak["share"]}).values()] for leak in report["leakage"]),
    )
    for title, key in (("Duplicates", "duplicates"), ("Contradictory labels", "contradictions")):
        print(f"\n{title}: {report[key]['count']:,}")
        for example in report[key]["examples"][:5]:
            rows = (f"{row['campaign']} {row['id']} ({row['label']})" for row in example["rows"])
            print(f"  {' → '.join(example['sentences'])}: {', '.join(rows)}")
    print(f"\nTokens that give a label away:{'' if report['giveaway_tokens'] else ' none'}")
    if tokens := report["giveaway_tokens"]:
        print_table(
            ["token", "label", "rows", "% with that label", "% of all rows", "z"],
            (
                [
                    t["token"],
                    t["label"],
                    t["rows"],
                    100 * t["share"],
                    100 * t["usual_share"],
                    t["z"],
                ]
                for t in tokens
            ),
        )
    print()
