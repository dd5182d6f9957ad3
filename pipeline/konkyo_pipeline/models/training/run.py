"""`konkyo train`: from labelled rows to a model in the project's `models` folder."""

import shutil
from collections.abc import Sequence
from dataclasses import asdict, replace
from pathlib import Path
from typing import Unpack

from filelock import FileLock

from konkyo_corpus.atomic import atomic_folder
from konkyo_corpus.digests import digest
from konkyo_corpus.errors import KonkyoError
from konkyo_corpus.project import Project
from konkyo_corpus.records.options import AS_WRITTEN, ReadOptions
from konkyo_corpus.tasks import FEATURE, POLARITY, TaskKind
from konkyo_pipeline.models.card import FILTERS_NAME, FORMAT, Card, read_card
from konkyo_pipeline.models.folders import model_folder
from konkyo_pipeline.models.hub import fetch, identity
from konkyo_pipeline.models.inference.filters import HEADS, head_folder
from konkyo_pipeline.models.inference.opening import open_model
from konkyo_pipeline.models.inference.prediction import predict_all, with_tokens
from konkyo_pipeline.models.metrics import measure
from konkyo_pipeline.models.training.data import Data, Source, divide, read_labelled
from konkyo_pipeline.models.training.ready import ready_key
from konkyo_pipeline.models.training.settings import (
    FILTERS,
    PAIRS,
    SENTENCES,
    Recipe,
    TrainOptions,
    read_recipe,
)
from konkyo_pipeline.models.training.starter import starter_filters


def train_task(
    project: Project,
    kind: TaskKind,
    sources: Sequence[Source],
    *,
    read_options: ReadOptions = AS_WRITTEN,
    **options: Unpack[TrainOptions],
) -> Card:
    """Train the project's model for a task kind."""
    return _train_kinds(project, [(kind, source) for source in sources], read_options, options)


def train_filters(
    project: Project,
    feature: Source | None = None,
    polarity: Source | None = None,
    *,
    read_options: ReadOptions = AS_WRITTEN,
    **options: Unpack[TrainOptions],
) -> Card:
    """Train the project's feature classifier, its polarity classifier, or both."""
    given = [(kind, s) for kind, s in ((FEATURE, feature), (POLARITY, polarity)) if s is not None]
    return _train_kinds(project, given, read_options, options)


def run_key(data: Data, recipe: Recipe) -> str:
    """What two runs share if they would train the same model."""
    sources = [[source["task"], source["digest"]] for source in data.sources]
    kinds = [[kind.labels, kind.rationale_labels] for kind in data.tasks]
    return digest([FORMAT, kinds, sources, asdict(recipe), identity(recipe.encoder), ready_key()])


def train(project: Project, target: Path, data: Data, recipe: Recipe) -> Card:
    """Make a model, which replaces `target` only when it is complete."""
    fetch(recipe.encoder)  # A wrong name fails before torch has taken seconds to load.
    run = project.work / "training" / run_key(data, recipe)
    run.parent.mkdir(parents=True, exist_ok=True)
    with FileLock(run.with_suffix(".lock")):
        built = run / "model"
        shutil.rmtree(built, ignore_errors=True)
        _fit(built, data, recipe, run / "checkpoint.safetensors")
        _keep_other_filter(target, built, data)
        card = _with_scores(project, built, data)
        with atomic_folder(target) as draft:
            for path in list(built.iterdir()):
                shutil.move(path, draft)
        shutil.rmtree(run)
    return card


def _train_kinds(
    project: Project,
    sources: Sequence[tuple[TaskKind, Source]],
    read_options: ReadOptions,
    options: TrainOptions,
) -> Card:
    if not sources:
        raise KonkyoError("There is nothing to train on. Give a labelled file or a campaign.")
    kind = sources[0][0]
    usual = FILTERS if kind in HEADS else PAIRS if kind.paired else SENTENCES
    recipe, target = read_recipe(project, usual, **options), model_folder(project, kind)
    if (target / "config.json").exists():
        raise KonkyoError(f"{target} holds a pre-trained encoder, which would be lost. Rename it.")
    labelled = [read_labelled(project, source, own, read_options) for own, source in sources]
    return train(project, target, divide(labelled, recipe.seed), recipe)


def _fit(folder: Path, data: Data, recipe: Recipe, checkpoint: Path) -> None:
    """torch takes seconds to load, so only what is needed is imported."""
    if data.name == FILTERS_NAME:
        from konkyo_pipeline.models.training.fit_filters import fit_filters

        fit_filters(folder, data, recipe, checkpoint)
    elif next(iter(data.tasks)).paired:
        from konkyo_pipeline.models.training.fit_pairs import fit_pairs

        fit_pairs(folder, data, recipe, checkpoint)
    else:
        from konkyo_pipeline.models.training.fit_sentences import fit_sentences

        fit_sentences(folder, data, recipe)


def _keep_other_filter(present: Path, folder: Path, data: Data) -> None:
    """Where one filter is trained alone, the model that answered for the other goes on doing so."""
    for kind in HEADS.keys() - data.tasks.keys() if data.name == FILTERS_NAME else ():
        earlier = head_folder(present, kind) if present.exists() else starter_filters()
        inner = shutil.ignore_patterns(*(other.name for other in HEADS))
        shutil.copytree(earlier, folder / kind.name, ignore=inner, copy_function=shutil.copyfile)
        card = read_card(folder)
        fingerprint = digest([card.fingerprint, read_card(earlier).fingerprint])
        replace(card, fingerprint=fingerprint).write(folder)


def _with_scores(project: Project, folder: Path, data: Data) -> Card:
    """Add to the card the scores on the rows that the model did not learn."""
    card = read_card(folder)
    for kind, rows in data.tasks.items():
        model, scores = open_model(folder, kind), card.scores.setdefault(kind.name, {})
        for part, records in (("held_out", rows.held_out), ("test", rows.test)):
            if records and not (part == "held_out" and "cross_validated" in scores):
                records = with_tokens(project, kind, records)
                scores[part] = measure(kind, records, predict_all(model, records))
    card.write(folder)
    return card
