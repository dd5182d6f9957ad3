"""train, evaluate, predict and compare."""

from collections.abc import Mapping, Sequence
from dataclasses import asdict
from pathlib import Path
from typing import TYPE_CHECKING, Annotated, Any

import typer

from konkyo.read_options import READ_PARAMETERS, ColumnMap, Encoding, LabelMap, read_options
from konkyo.terminal import AsJson, current_project, given_settings, print_json, print_table
from konkyo_corpus.errors import KonkyoError

if TYPE_CHECKING:
    from konkyo_corpus.project import Project
    from konkyo_pipeline.models.card import Card

app = typer.Typer()
train = typer.Typer(no_args_is_help=True, help="Train a model on labelled files or campaigns.")
app.add_typer(train, name="train")

Task = Annotated[
    str,
    typer.Argument(metavar="KIND", help="entailment, nli, feature, polarity, or one of your own."),
]
Model = Annotated[
    Path | None, typer.Option(metavar="DIR", help="A model's folder, in place of the project's.")
]
Sources = Annotated[
    list[str], typer.Argument(metavar="FILE...", help="Labelled files, or campaigns' names.")
]
Encoder = Annotated[
    str | None, typer.Option(metavar="NAME", help="A Hugging Face name or a folder to start from.")
]
Seed = Annotated[int | None, typer.Option(metavar="N", help="The same seed gives the same model.")]
Epochs = Annotated[int | None, typer.Option(metavar="N", help="Passes over the training rows.")]
Layers = Annotated[int | None, typer.Option(metavar="N", help="Keep only the first N layers.")]
Rate = Annotated[float | None, typer.Option(metavar="R", help="The peak learning rate.")]
Errors = Annotated[
    int, typer.Option(metavar="N", min=0, help="List the N most confident errors. JSON has all.")
]

_MEASURES = {
    "precision": "P",
    "recall": "R",
    "f1": "F1",
    "accuracy": "Accuracy",
    "macro_f1": "Macro F1",
    "rationale_f1": "Rationale F1",
}


@train.command()
def filters(
    context: typer.Context,
    feature: Annotated[
        str | None, typer.Option(metavar="FILE", help="Feature labels, or a campaign.")
    ] = None,
    polarity: Annotated[
        str | None, typer.Option(metavar="FILE", help="Polarity labels, or a campaign.")
    ] = None,
    encoder: Encoder = None,
    seed: Seed = None,
    epochs: Epochs = None,
    layers: Layers = None,
    rate: Rate = None,
    column_map: ColumnMap = None,
    label_map: LabelMap = None,
    encoding: Encoding = None,
    as_json: AsJson = False,
) -> None:
    """Train the feature classifier that `filter` uses, the polarity one, or both."""
    from konkyo.steps.training import train_filters

    if feature is None and polarity is None:
        raise KonkyoError("Give --feature, --polarity or both, each with a file or a campaign.")
    project = current_project(context)
    _print_card(project, train_filters(project, **_arguments(context)), as_json)


@train.command()
def entailment(
    context: typer.Context,
    files: Sources,
    encoder: Encoder = None,
    seed: Seed = None,
    epochs: Epochs = None,
    layers: Layers = None,
    rate: Rate = None,
    column_map: ColumnMap = None,
    label_map: LabelMap = None,
    encoding: Encoding = None,
    as_json: AsJson = False,
) -> None:
    """Train the entailment model, which also learns to give rationales."""
    from konkyo.steps.training import train_entailment

    project = current_project(context)
    _print_card(project, train_entailment(project, files, **_arguments(context, "files")), as_json)


@train.command("task")
def any_task(
    context: typer.Context,
    task: Task,
    files: Sources,
    encoder: Encoder = None,
    seed: Seed = None,
    epochs: Epochs = None,
    layers: Layers = None,
    rate: Rate = None,
    column_map: ColumnMap = None,
    label_map: LabelMap = None,
    encoding: Encoding = None,
    as_json: AsJson = False,
) -> None:
    """Train the model of any task kind, such as nli or one from konkyo.toml."""
    from konkyo.steps.training import train_task

    project = current_project(context)
    _print_card(project, train_task(project, names=files, **_arguments(context, "files")), as_json)


@app.command()
def evaluate(
    context: typer.Context,
    task: Task,
    files: Sources,
    model: Model = None,
    predictions: Annotated[
        Path | None, typer.Option(metavar="FILE", help="Score this output instead of a model.")
    ] = None,
    errors: Errors = 0,
    column_map: ColumnMap = None,
    label_map: LabelMap = None,
    encoding: Encoding = None,
    as_json: AsJson = False,
) -> None:
    """Score a model, or anyone's predictions, on the test rows of labelled files."""
    from konkyo.steps import training

    given = _arguments(context, "files", "errors")
    found = training.evaluate(current_project(context), names=files, **given)
    if as_json:
        fields = asdict(found)
        print_json(fields.pop("overall") | fields)
        return
    rows = [([source["name"]], source) for source in found.sources]
    _print_scores(["Test rows of"], rows + ([(["all"], found.overall)] if len(rows) > 1 else []))
    _print_errors(found.errors, errors)


@app.command()
def predict(
    context: typer.Context,
    task: Task,
    file: Annotated[Path, typer.Argument(metavar="FILE", help="Pairs or sentences; - is stdin.")],
    model: Model = None,
    column_map: ColumnMap = None,
    label_map: LabelMap = None,
    encoding: Encoding = None,
    _: Annotated[bool, typer.Option("--json", help="The output is JSON in any case.")] = False,
) -> None:
    """Print a JSON line for each row: id, label, score and any rationale."""
    from konkyo_pipeline.models.evaluation import run

    given = _arguments(context, "file", "_")
    for row in run.predict(current_project(context), path=file, **given):
        print_json(row)


@app.command()
def compare(
    context: typer.Context,
    files: Sources,
    encoder: Encoder = None,
    seed: Seed = None,
    epochs: Epochs = None,
    layers: Layers = None,
    rate: Rate = None,
    errors: Errors = 20,
    column_map: ColumnMap = None,
    label_map: LabelMap = None,
    encoding: Encoding = None,
    as_json: AsJson = False,
) -> None:
    """The paper's table 3: train entailment on each file and on all, and score on each."""
    from konkyo.steps.training import sources
    from konkyo_pipeline.models.evaluation import comparison

    project = current_project(context)
    given = _arguments(context, "files", "errors")
    results = comparison.compare(project, sources(project, files), **given)
    if as_json:
        print_json({"models": [{"trained_on": names} | asdict(found) for names, found in results]})
        return
    _print_scores(
        ["Trained on", "Test rows of"],
        [
            ([names[0] if len(names) == 1 else "all", scores["name"]], scores)
            for names, found in results
            for scores in found.sources
        ],
    )
    _print_errors(results[-1][1].errors, errors)


def _arguments(context: typer.Context, *left_out: str) -> dict[str, Any]:
    """A command's parameters as its function's keywords, with the three on reading made one."""
    reading = read_options(*(context.params[name] for name in READ_PARAMETERS))
    return given_settings(context, *left_out, *READ_PARAMETERS) | {"read_options": reading}


def _print_card(project: "Project", card: "Card", as_json: bool) -> None:
    from konkyo_pipeline.models.folders import model_folder

    folder = model_folder(project, card.kinds[0])
    if as_json:
        print_json({"folder": str(folder)} | asdict(card))
        return
    _print_scores(
        ["Task", "Scored on"],
        [
            ([task, part.replace("_", "-")], scores)
            for task, parts in card.scores.items()
            for part, scores in parts.items()
        ],
    )
    print(f"\nSaved in {folder}")


def _print_scores(header: list[str], rows: Sequence[tuple[list[str], Mapping[str, Any]]]) -> None:
    shown = [key for key in _MEASURES if any(key in scores for _, scores in rows)]
    print_table(
        [*header, "Rows", *(_MEASURES[key] for key in shown)],
        (
            [*names, scores["rows"], *(100 * scores[k] if k in scores else None for k in shown)]
            for names, scores in rows
        ),
    )


def _print_errors(errors: Sequence[Mapping[str, Any]], limit: int) -> None:
    if not (errors and limit):
        return
    print(f"\n{len(errors[:limit])} of {len(errors)} errors, the most confident first:\n")
    sentences = ["Premise", "Hypothesis [rationale]"] if "premise" in errors[0] else ["Text"]
    print_table(["Id", "Label", "Model", "Score", *sentences], map(_error_cells, errors[:limit]))


def _error_cells(error: Mapping[str, Any]) -> list[str]:
    score = "" if error["score"] is None else f"{error['score']:.2f}"
    sentences = [error[field] for field in ("premise", "hypothesis", "text") if field in error]
    if marked := error.get("rationale") or error.get("true_rationale"):
        tokens = (f"[{t}]" if at in marked else t for at, t in enumerate(error["tokens"]))
        sentences[-1] = "".join(tokens).replace("][", "")
    return [error["id"], error["true_label"], error["label"], score, *sentences]
