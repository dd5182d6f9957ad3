"""Trains and scores over folds and seeds. Each run's predictions are kept, so a rerun resumes."""

import json
import statistics
from collections.abc import Sequence
from dataclasses import astuple, dataclass, replace
from pathlib import Path
from typing import Any, Unpack

from joblib import Parallel, cpu_count, delayed

from konkyo_corpus.atomic import atomic_file
from konkyo_corpus.digests import digest
from konkyo_corpus.errors import KonkyoError
from konkyo_corpus.project import Project
from konkyo_pipeline.argumentation.evaluation.scores import MEASURES, score
from konkyo_pipeline.argumentation.formats import read_units
from konkyo_pipeline.argumentation.network.ensemble import Ensemble
from konkyo_pipeline.argumentation.network.features import Features
from konkyo_pipeline.argumentation.settings import ArgumentOptions, ArgumentSettings
from konkyo_pipeline.argumentation.splits import Split, annotated, own_split, read_folds
from konkyo_pipeline.argumentation.training.trainer import Trainer, choose_settings, open_features
from konkyo_pipeline.argumentation.units import Component, Unit
from konkyo_pipeline.models.device import has_gpu
from konkyo_pipeline.progress import progress

_RECIPE = 1
"""Raised whenever training changes, which puts the kept runs aside."""


@dataclass(frozen=True)
class Run:
    fold: int
    seed: int
    gold: list[Unit]
    predicted: list[Unit]


def run_experiment(
    project: Project,
    data: str | Path,
    *,
    folds: str | Path | None = None,
    first: int | None = None,
    seeds: int = 1,
    test_data: str | Path | None = None,
    jobs: int | None = None,
    encoding: str | None = None,
    **options: Unpack[ArgumentOptions],
) -> dict[str, Any]:
    """Train a model for each fold and seed, and report the mean and spread of their scores.

    With no `folds`, the data's own split is used. `first` takes only so many folds. Test
    documents come from `test_data` if it is given, such as translations with the same names.
    """
    splits = read_splits(data, folds, test_data, encoding)[:first]
    settings = choose_settings(project, _units(splits), options)
    runs = run_all(project, splits, settings, seeds, jobs)
    return {"encoder": settings.encoder, **summarise(runs)}


def read_splits(
    data: str | Path,
    folds: str | Path | None = None,
    test_data: str | Path | None = None,
    encoding: str | None = None,
) -> list[Split]:
    units = read_units(data, encoding)
    others = read_units(test_data, encoding) if test_data else None
    if folds:
        return read_folds(Path(folds), units, others or units)
    split = own_split(units)
    if others:
        split = replace(split, test=others)
        if twins := {u.document for u in others} & {u.document for u in [*split.train, *split.dev]}:
            raise KonkyoError(
                f"{min(twins)} is in both {data} and {test_data}. Split them with --folds."
            )
    if not annotated(split.test):
        raise KonkyoError(
            f"{data} has no test split. Give --folds, or name files or folders train and test."
        )
    return [split]


def _units(splits: Sequence[Split]) -> list[Unit]:
    return list({id(u): u for s in splits for u in (*s.train, *s.dev, *s.test)}.values())


def run_all(
    project: Project,
    splits: Sequence[Split],
    settings: ArgumentSettings,
    seeds: int,
    jobs: int | None,
) -> list[Run]:
    assert settings.encoder
    features = Features.open(project, settings.encoder, settings.layers)
    planned = []
    for fold, whole in enumerate(splits):
        split = Split(annotated(whole.train), annotated(whole.dev), annotated(whole.test))
        contents = digest(
            repr(
                [
                    [replace(u, split=None) for u in part]
                    for part in (split.train, split.dev, split.test)
                ]
            )
        )
        for seed in range(settings.seed, settings.seed + seeds):
            own = settings.model_copy(update={"seed": seed})
            name = digest([_RECIPE, features.fingerprint, own.model_dump(), contents])
            planned.append((fold, split, own, project.work / "argument" / "runs" / f"{name}.json"))
    if waiting := [plan[1:] for plan in planned if not plan[-1].exists()]:
        features.vectors(_units([split for split, _, _ in waiting]))
        jobs = min(jobs or (1 if has_gpu() or settings.fine_tune else cpu_count()), len(waiting))
        workers = Parallel(jobs, return_as="generator_unordered")
        with progress("Training", len(waiting)) as advance:
            for _ in workers(delayed(_run)(project, *plan) for plan in waiting):
                advance(1)
    return [
        Run(fold, own.seed, list(split.test), _read(path, split.test))
        for fold, split, own, path in planned
    ]


def _run(project: Project, split: Split, settings: ArgumentSettings, path: Path) -> None:
    with open_features(project, split, settings) as features:
        trainer = Trainer(split, settings, features)
        ensemble = Ensemble(
            settings, trainer.schema, list(map(trainer.network, range(settings.members)))
        )
        predicted = ensemble.predict(split.test, features.vectors(split.test))
    with atomic_file(path) as draft:
        rows = [list(map(astuple, unit.components)) for unit in predicted]
        draft.write_text(json.dumps(rows), encoding="utf-8")


def _read(path: Path, units: Sequence[Unit]) -> list[Unit]:
    return [
        replace(unit, components=tuple(Component(*row) for row in rows))
        for unit, rows in zip(units, json.loads(path.read_text(encoding="utf-8")), strict=True)
    ]


def summarise(runs: Sequence[Run]) -> dict[str, Any]:
    """Each measure's mean over the runs, and under `spread` its standard deviation."""
    scores = [score(run.gold, run.predicted) for run in runs]
    values = {name: [getattr(one, name) for one in scores] for name in MEASURES}
    classes = dict.fromkeys(name for one in scores for name in one.classes)
    return {
        **{name: statistics.fmean(found) for name, found in values.items()},
        "spread": {n: statistics.stdev(v) if len(v) > 1 else None for n, v in values.items()},
        "classes": {n: statistics.fmean(one.classes.get(n, 0) for one in scores) for n in classes},
        "runs": [
            {"fold": run.fold, "seed": run.seed} | {name: getattr(one, name) for name in MEASURES}
            for run, one in zip(runs, scores, strict=True)
        ],
    }
