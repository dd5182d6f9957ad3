"""`konkyo argument`: train, score and run the argumentation structure parser."""

from pathlib import Path
from typing import Annotated, Any, Literal

import typer

from konkyo.terminal import AsJson, current_project, print_json, print_table

app = typer.Typer()
argument = typer.Typer(help="Parse the structure of arguments.", no_args_is_help=True)
app.add_typer(argument, name="argument")

_MEASURES = ("overall", "link", "link_type", "component_type")


def _option(help: str, metavar: str | None = None, **checks: Any) -> Any:
    return typer.Option(help=help, metavar=metavar, **checks)


Data = Annotated[
    Path, typer.Argument(help="brat, essay CoNLL or microtext XML: a file or a folder.")
]
Model = Annotated[Path, typer.Argument(help="A folder that `argument train` made.")]
Encoding = Annotated[str | None, _option("The files' encoding, if it is not detected.", "E")]
Encoder = Annotated[str | None, _option("A hub name, a folder or a GloVe file.", "NAME")]
FineTune = Annotated[bool | None, _option("Train the encoder too. Slow without a GPU.")]
Representation = Annotated[Literal["bow", "adu", "ac-ce-adu"] | None, _option("The paper's model.")]
SpanVector = Annotated[
    Literal["paper", "reference"] | None, _option("Equation 3, or its authors' later form.")
]
Context = Annotated[bool | None, _option("Use the BiLSTM over these spans.")]
Only = Annotated[
    Literal["link", "link_type", "component_type"] | None, _option("Learn one task alone.")
]
Members = Annotated[int | None, _option("How many networks vote.", "N")]
Epochs = Annotated[int | None, _option("The most epochs, if it does not stop sooner.", "N")]
Seed = Annotated[int | None, _option("The random seed.", "N")]
Folds = Annotated[Path | None, _option("A JSON list of train, dev and test names.", "FILE")]
Jobs = Annotated[int | None, _option("Runs at once. One a core by default.", "N", min=1)]


def _settings(context: typer.Context) -> dict[str, Any]:
    """The command's options that are also settings."""
    from konkyo_pipeline.argumentation.settings import ArgumentSettings

    return {
        name: value
        for name, value in context.params.items()
        if name in ArgumentSettings.model_fields
    }


@argument.command()
def train(
    context: typer.Context,
    data: Data,
    out: Annotated[Path, _option("The folder to save the model in.", "MODEL")],
    dev: Annotated[Path | None, _option("Data to stop on, in place of DATA's own.", "DATA")] = None,
    encoder: Encoder = None,
    fine_tune: FineTune = None,
    representation: Representation = None,
    span_vector: SpanVector = None,
    adu_context: Context = None,
    ac_context: Context = None,
    ce_context: Context = None,
    only: Only = None,
    members: Members = None,
    epochs: Epochs = None,
    seed: Seed = None,
    encoding: Encoding = None,
    as_json: AsJson = False,
) -> None:
    """Train a parser and a component tagger. A test split is left out."""
    from konkyo_pipeline.argumentation.training.trainer import train_parser

    project = current_project(context)
    report = train_parser(project, data, out, dev=dev, encoding=encoding, **_settings(context))
    if as_json:
        print_json(report)
        return
    print(f"Trained {out} on {report['train_units']:,} units, over {report['encoder']}.")
    if report["dev"]:
        print_table(("macro F1", *_MEASURES), [_row("dev", report["dev"])])


@argument.command()
def evaluate(
    context: typer.Context,
    model: Model,
    data: Data,
    against: Annotated[Path | None, _option("Test whether MODEL beats this one.", "MODEL")] = None,
    plot: Annotated[Path | None, _option("Draw the connectives' vectors.", "FILE.svg")] = None,
    encoding: Encoding = None,
    as_json: AsJson = False,
) -> None:
    """Score a model on DATA's test split, or on all of DATA if it has none."""
    from konkyo_pipeline.argumentation.evaluation.report import evaluate_parser

    project = current_project(context)
    report = evaluate_parser(project, model, data, against=against, plot=plot, encoding=encoding)
    if as_json:
        print_json(report)
        return
    rows = [_row(str(model), report)]
    if against:
        p = {name: f"{value:.4f}" for name, value in report["against"]["p"].items()}
        rows += [_row(str(against), report["against"]), _row("p, that it is no better", p)]
    state = "fine-tuned" if report["fine_tuned"] else "frozen"
    print(f"{report['units']:,} units. Encoder: {report['encoder']}, {state}.\n")
    print_table(("macro F1", *_MEASURES), rows)
    print()
    print_table(("class", "F1"), report["classes"].items())
    if levels := report["end_to_end"]:
        print()
        print_table(
            ("F1 from raw text", *levels["exact"]),
            [(f"{level} overlap", *scores.values()) for level, scores in levels.items()],
        )
    for name, groups in report["head_accuracy"].items():
        print()
        print_table(
            (name, "components", "right head, %"),
            [(group, *found.values()) for group, found in groups.items()],
        )


@argument.command()
def parse(
    context: typer.Context,
    model: Model,
    file: Annotated[Path, typer.Argument(help="Raw text, or - for standard input.")],
    html: Annotated[Path | None, _option("Also draw the trees on a page.", "FILE")] = None,
    brat: Annotated[Path | None, _option("Also write a .txt and an .ann.", "DIR")] = None,
    pairs: Annotated[Path | None, _option("Also write support links as pairs.", "FILE")] = None,
    encoding: Encoding = None,
) -> None:
    """Print each paragraph's components and links as a line of JSON."""
    from konkyo_pipeline.argumentation.output.writers import unit_to_dict
    from konkyo_pipeline.argumentation.parsing import parse_file

    project = current_project(context)
    for unit in parse_file(
        project, model, file, html=html, brat=brat, pairs=pairs, encoding=encoding
    ):
        print_json(unit_to_dict(unit))


@argument.command()
def experiment(
    context: typer.Context,
    data: Data,
    folds: Folds = None,
    first: Annotated[int | None, _option("Run only the first folds.", "N", min=1)] = None,
    seeds: Annotated[int, _option("How many seeds for each fold.", "N", min=1)] = 1,
    test_data: Annotated[Path | None, _option("Take the test texts from here.", "DATA")] = None,
    jobs: Jobs = None,
    encoder: Encoder = None,
    fine_tune: FineTune = None,
    representation: Representation = None,
    span_vector: SpanVector = None,
    adu_context: Context = None,
    ac_context: Context = None,
    ce_context: Context = None,
    only: Only = None,
    members: Members = None,
    epochs: Epochs = None,
    seed: Seed = None,
    encoding: Encoding = None,
    as_json: AsJson = False,
) -> None:
    """Cross-validate, or repeat over seeds. A rerun resumes."""
    from konkyo_pipeline.argumentation.training.experiments import run_experiment

    report = run_experiment(
        current_project(context),
        data,
        folds=folds,
        first=first,
        seeds=seeds,
        test_data=test_data,
        jobs=jobs,
        encoding=encoding,
        **_settings(context),
    )
    if as_json:
        print_json(report)
        return
    rows = [_row(f"fold {run['fold']}, seed {run['seed']}", run) for run in report["runs"]]
    rows += [_row("mean", report), _row("standard deviation", report["spread"])]
    print(f"Encoder: {report['encoder']}.\n")
    print_table(("macro F1", *_MEASURES), rows)


@argument.command()
def tables(
    context: typer.Context,
    essays: Annotated[Path | None, _option("The essays, with their split.", "DATA")] = None,
    microtexts: Annotated[Path | None, _option("The English microtexts.", "DATA")] = None,
    folds: Folds = None,
    full: Annotated[
        bool, typer.Option("--full", help="Every seed and fold for every row.")
    ] = False,
    jobs: Jobs = None,
    encoder: Encoder = None,
    members: Members = None,
    epochs: Epochs = None,
    as_json: AsJson = False,
) -> None:
    """Print the paper's tables 1 to 3 beside our scores. A rerun resumes."""
    from konkyo_pipeline.argumentation.training.reproduction import reproduce_tables

    rows = reproduce_tables(
        current_project(context),
        essays=essays,
        microtexts=microtexts,
        folds=folds,
        full=full,
        jobs=jobs,
        **_settings(context),
    )
    if as_json:
        print_json({"rows": rows})
        return
    print(f"Macro F1 with {rows[0]['encoder']}. In brackets, the paper's.\n")
    print_table(("table", "model", *_MEASURES, "seeds", "folds", "p"), map(_beside, rows))


def _row(name: str, scores: dict[str, Any]) -> list[object]:
    return [name, *(scores[measure] for measure in _MEASURES)]


def _beside(row: dict[str, Any]) -> list[object]:
    def cell(name: str) -> str:
        ours, spread = (row["ours"] or {}).get(name), row.get("spread", {}).get(name)
        parts = (("{:.1f}", ours), ("±{:.1f}", spread), ("({:.1f})", row["paper"][name]))
        return " ".join(form.format(value) for form, value in parts if value is not None)

    p = next((f"{value:.3f}" for value in row.get("p", {}).values()), None)
    return [
        row["table"],
        row["model"],
        *map(cell, _MEASURES),
        row.get("seeds"),
        row.get("folds"),
        p,
    ]
