"""`konkyo train`: from labelled rows to a model in the project's `models` folder."""

import shutil
from collections.abc import Sequence
from dataclasses import asdict, replace
from pathlib import Path

from filelock import FileLock

from konkyo_corpus.atomic import atomic_folder
from konkyo_corpus.digests import digest
from konkyo_corpus.project import Project, user_cache
from konkyo_corpus.tasks import ENTAILMENT, FEATURE, POLARITY
from konkyo_pipeline.models.card import FORMAT, Card
from konkyo_pipeline.models.hub import fetch, identity
from konkyo_pipeline.models.inference.entailment import Entailment
from konkyo_pipeline.models.inference.filters import Filters
from konkyo_pipeline.models.inference.prediction import judge
from konkyo_pipeline.models.metrics import measure
from konkyo_pipeline.models.training.data import Data, Labelled, Source, divide, read_labelled
from konkyo_pipeline.models.training.settings import Recipe, read_recipe
from konkyo_pipeline.models.training.starter import RECIPES, starter_rows


def train_filters(project: Project, feature: Source, polarity: Source, **options: object) -> Card:
    """Train the project's feature and polarity classifiers. `options` are `[train]` settings."""
    recipe = read_recipe(project, "filters", **options)
    sources = [read_labelled(project, feature, FEATURE), read_labelled(project, polarity, POLARITY)]
    return train(project, project.models / "filters", divide(sources, recipe.seed), recipe)


def train_entailment(project: Project, sources: Sequence[Source], **options: object) -> Card:
    """Train the project's entailment model. `options` are `[train]` settings."""
    recipe = read_recipe(project, "entailment", **options)
    labelled = [read_labelled(project, source, ENTAILMENT) for source in sources]
    return train(project, project.models / "entailment", divide(labelled, recipe.seed), recipe)


def run_key(data: Data, recipe: Recipe) -> str:
    """What two runs share if they would train the same model."""
    sources = [source["digest"] for source in data.sources]
    return digest([FORMAT, sources, asdict(recipe), identity(recipe.encoder)])


def train(project: Project, target: Path, data: Data, recipe: Recipe) -> Card:
    """Make a model, which replaces `target` only when it is complete."""
    fetch(recipe.encoder)  # A wrong name fails before torch has taken seconds to load.
    run = project.work / "training" / run_key(data, recipe)
    run.parent.mkdir(parents=True, exist_ok=True)
    with FileLock(run.with_suffix(".lock")):
        card = _fit(project, run / "model", data, recipe, run / "checkpoint.safetensors")
        with atomic_folder(target) as draft:
            shutil.copytree(run / "model", draft, copy_function=shutil.copyfile, dirs_exist_ok=True)
        shutil.rmtree(run)
    return card


def train_starter(model: str, folder: Path) -> None:
    """Fill `folder` with the starter `filters` or `entailment` model."""
    kinds = (FEATURE, POLARITY) if model == "filters" else (ENTAILMENT,)
    recipe, scratch = RECIPES[model], Project(user_cache())
    data = divide([Labelled("starter", kind, starter_rows(kind)) for kind in kinds], recipe.seed)
    replace(train(scratch, folder, data, recipe), starter=True).write(folder)


def _fit(project: Project, folder: Path, data: Data, recipe: Recipe, checkpoint: Path) -> Card:
    from konkyo_pipeline.models.training.fit_entailment import fit_entailment
    from konkyo_pipeline.models.training.fit_filters import fit_filters
    from konkyo_pipeline.models.training.warm_start import warm_rows

    warm = warm_rows(data) if recipe.warm_start else {}
    paired = ENTAILMENT in data.tasks
    (fit_entailment if paired else fit_filters)(folder, data, warm, recipe, checkpoint)
    model = Entailment(folder) if paired else Filters(folder)
    scores = {
        kind.name: {
            part: measure(kind, *judge(project, model, kind, records))
            for part, records in (("held_out", rows.held_out), ("test", rows.test))
            if records
        }
        for kind, rows in data.tasks.items()
    }
    card = replace(model.card, scores=scores)
    card.write(folder)
    return card
