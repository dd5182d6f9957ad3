"""Labels in and out: `import`, `export` and `audit`."""

import logging
import sys
from collections.abc import Sequence
from dataclasses import asdict
from pathlib import Path
from typing import Annotated

import typer

from konkyo.read_options import ColumnMap, Encoding, LabelMap, read_options
from konkyo.terminal import AsJson, current_project, option, print_json, print_table
from konkyo_corpus.audit_report import Audit, Example

app = typer.Typer()
log = logging.getLogger(__name__)

_EXAMPLES_SHOWN = 5

Licence = Annotated[str | None, option("The labels' licence.", "TEXT", "--licence", "--license")]
TextSource = Annotated[str | None, option("Where the sentences come from.", "TEXT")]
TextTerms = Annotated[str | None, option("On what terms the sentences may be used.", "TEXT")]
Campaigns = Annotated[
    list[str] | None,
    typer.Option("--campaign", metavar="NAME", help="Only this campaign. Repeat it for more."),
]


@app.command("import")
def import_(
    context: typer.Context,
    files: Annotated[
        list[Path], typer.Argument(help="JRTE's TSV, JSON Lines, a table or another tool's export.")
    ],
    name: Annotated[
        str | None, typer.Option(help="The campaign's name, if not the file's.")
    ] = None,
    undecided: Annotated[
        bool, typer.Option("--undecided", help="Keep the votes and leave the labels to you.")
    ] = False,
    task: Annotated[
        str | None, typer.Option(metavar="KIND", help="For a file that does not show its task.")
    ] = None,
    column_map: ColumnMap = None,
    label_map: LabelMap = None,
    encoding: Encoding = None,
    public: Annotated[
        bool, typer.Option("--public", help="The text is published already, so hold none of it.")
    ] = False,
    licence: Licence = None,
    text_source: TextSource = None,
    text_terms: TextTerms = None,
    as_json: AsJson = False,
) -> None:
    """Load labelled files as finished campaigns."""
    from konkyo_server.services.release.importing import import_files

    results = import_files(
        current_project(context),
        files,
        name,
        undecided,
        task,
        licence,
        text_source=text_source,
        text_terms=text_terms,
        public=public,
        read_options=read_options(column_map, label_map, encoding),
    )
    if as_json:
        return print_json({"campaigns": list(map(asdict, results))})
    for result in results:
        changes = {
            f"{result.restored:,} labels restored": result.restored,
            f"{result.freed:,} held items freed": result.freed,
            "terms or extra columns updated": result.updated,
        }
        again = ", ".join(change for change, made in changes.items() if made) or "unchanged"
        done = "imported" if result.new else f"imported before, {again}"
        print(f"{result.name}: {result.items:,} {result.task} items, {done}.")
    return None


@app.command()
def export(
    context: typer.Context,
    folder: Annotated[Path, typer.Argument(metavar="DIR", help="New, or an earlier release.")],
    campaigns: Campaigns = None,
    licence: Licence = None,
    text_source: TextSource = None,
    text_terms: TextTerms = None,
    yes: Annotated[
        bool, typer.Option("--yes", help="Do not ask before dropping an earlier release's rows.")
    ] = False,
    as_json: AsJson = False,
) -> None:
    """Write the labelled items as a release, with a dataset card.

    The licence, source and terms are for the campaigns collected here. Imported ones have theirs.
    """
    from konkyo_server.services.release.releasing import export_release

    def may_drop_rows() -> bool:
        return yes or not sys.stdin.isatty() or typer.confirm("Replace it?", err=True)

    manifest = export_release(
        current_project(context),
        folder,
        campaigns or (),
        licence,
        text_source=text_source,
        text_terms=text_terms,
        may_drop_rows=may_drop_rows,
    )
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
        return print_json({"tasks": list(map(asdict, reports))})
    if not reports:
        log.warning("No item has a label yet, so there is nothing to audit.")
    for report in reports:
        _print_audit(report)
    return None


def _print_audit(report: Audit) -> None:
    print(f"{report.task}: {report.rows:,} rows in {', '.join(report.campaigns)}\n")
    if baseline := report.hypothesis_only:
        outcome = "The hypothesis gives labels away." if baseline.biased else "No bias shows."
        print(
            f"Hypothesis only: accuracy {baseline.accuracy:.1%} against a chance of "
            f"{baseline.chance:.1%} ± {baseline.margin:.1%}, F1 {baseline.f1:.1%}. {outcome}\n"
        )
    elif report.paired:
        print("Hypothesis only: too few rows to tell.\n")
    print("Leakage, as rows that an earlier split gives away:")
    print_table(
        ["split", "rows", "same hypothesis or text", "%", "same item", "reversed pair"],
        (
            [s.split, s.rows, s.shared_hypothesis, 100 * s.share, s.same_item, s.reversed_pair]
            for s in report.leakage
        ),
    )
    _print_examples([example for leak in report.leakage[::-1] for example in leak.examples])
    print(f"\nDuplicates: {report.duplicates.count:,}")
    _print_examples(report.duplicates.examples)
    print(f"\nContradictory labels: {report.contradictions.count:,}")
    _print_examples(report.contradictions.examples)
    if report.one_device.count:
        print(f"\nLabels that rest on answers from one device: {report.one_device.count:,}")
        _print_examples(report.one_device.examples)
    print(f"\nTokens that give a label away:{'' if report.giveaway_tokens else ' none'}")
    if report.giveaway_tokens:
        print_table(
            ["token", "label", "rows", "% with that label", "% of all rows", "z"],
            (
                [t.token, t.label, t.rows, 100 * t.share, 100 * t.usual_share, t.z]
                for t in report.giveaway_tokens
            ),
        )
    print()


def _print_examples(examples: Sequence[Example]) -> None:
    for example in examples[:_EXAMPLES_SHOWN]:
        rows = (f"{row.campaign} {row.id} ({row.label}, {row.split})" for row in example.rows)
        print(f"  {' → '.join(example.sentences)}: {', '.join(rows)}")
