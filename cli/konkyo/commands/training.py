"""train, evaluate, predict and compare."""

from collections.abc import Mapping, Sequence
from dataclasses import asdict
from pathlib import Path
from typing import TYPE_CHECKING, Annotated, Any

import typer

from konkyo.terminal import AsJson, current_project, given_settings, print_json, print_table

if TYPE_CHECKING:
    from konkyo_corpus.project import Project
    from konkyo_pipeline.models.card import Card

app = typer.Typer()
train = typer.Typer(no_args_is_help=True, help="Train a model on labelled files or campaigns.")
app.add_typer(train, name="train")

Task = Annotated[str, typer.Argument(metavar="TASK", help="feature, polarity or entailment.")]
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
    "rationale_f1": "Rationale F1",
}


@train.command()
def filters(
    context: typer.Context,
    feature: Annotated[str, typer.Option(metavar="FILE", help="Feature labels, or a campaign.")],
    polarity: Annotated[str, typer.Option(metavar="FILE", help="Polarity labels, or a campaign.")],
    encoder: Encoder = None,
    seed: Seed = None,
    epochs: Epochs = None,
    layers: Layers = None,
    rate: Rate = None,
    as_json: AsJson = False,
) -> None:
    """Train the feature and polarity classifiers that `filter` uses."""
    from konkyo.steps.training import train_filters

    project, options = current_project(context), given_settings(context, "feature", "polarity")
    card = train_filters(project, feature, polarity, **options)
    _print_card(project, card, as_json)


@train.command()
def entailment(
    context: typer.Context,
    files: Sources,
    encoder: Encoder = None,
    seed: Seed = None,
    epochs: Epochs = None,
    layers: Layers = None,
    rate: Rate = None,
    as_json: AsJson = False,
) -> None:
    """Train the entailment model, which also learns to give rationales."""
    from konkyo.steps.training import train_entailment

    project = current_project(context)
    card = train_entailment(project, files, **given_settings(context, "files"))
    _print_card(project, card, as_json)


@app.command()
def evaluate(
    context: typer.Context, task: Task, files: Sources, errors: Errors = 0, as_json: AsJson = False
) -> None:
    """Score a model on the test rows of labelled files."""
    from konkyo.steps import training

    found = training.evaluate(current_project(context), task, files)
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
    _: Annotated[bool, typer.Option("--json", help="The output is JSON in any case.")] = False,
) -> None:
    """Print a JSON line for each row: label, score and, for entailment, rationale."""
    from konkyo_pipeline.models.evaluation import run

    for row in run.predict(current_project(context), task, file):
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
    as_json: AsJson = False,
) -> None:
    """The paper's table 3: train entailment on each file and on all, and score on each."""
    from konkyo.steps.training import source
    from konkyo_pipeline.models.evaluation import comparison

    project = current_project(context)
    sources = [source(project, name) for name in files]
    results = comparison.compare(project, sources, **given_settings(context, "files", "errors"))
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


def _print_card(project: "Project", card: "Card", as_json: bool) -> None:
    folder = project.models / card.kind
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
    cells = [error["id"], error["true_label"], error["label"], f"{error['score']:.2f}"]
    if "text" in error:
        return [*cells, error["text"]]
    # Of the model and the label, just one says "no" and so has a rationale.
    marked = error["rationale"] or error["true_rationale"]
    tokens = (f"[{token}]" if at in marked else token for at, token in enumerate(error["tokens"]))
    return [*cells, error["premise"], "".join(tokens).replace("][", "")]
