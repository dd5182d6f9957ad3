"""`konkyo compare`: the paper's table 3, which shows what each round of pairs adds."""

import logging
from collections.abc import Sequence
from typing import Unpack

from konkyo_corpus.errors import KonkyoError
from konkyo_corpus.project import Project
from konkyo_corpus.records.options import AS_WRITTEN, ReadOptions
from konkyo_corpus.tasks import ENTAILMENT
from konkyo_pipeline.models.evaluation.run import Evaluation, evaluate_model
from konkyo_pipeline.models.inference.opening import open_model
from konkyo_pipeline.models.training.data import Source, divide, read_labelled, with_splits
from konkyo_pipeline.models.training.run import run_key, train
from konkyo_pipeline.models.training.settings import PAIRS, TrainOptions, read_recipe

logger = logging.getLogger(__name__)


def compare(
    project: Project,
    sources: Sequence[Source],
    *,
    read_options: ReadOptions = AS_WRITTEN,
    **options: Unpack[TrainOptions],
) -> list[tuple[list[str], Evaluation]]:
    """Train on each source and on all, and score each model on every source's test rows.

    Gives each model's training sources and its evaluation. The models stay under `work`, so a
    second run trains nothing; the project's own model is left alone.
    """
    if len(sources) < 2:
        raise KonkyoError("Give two or more files or campaigns, such as the two rounds.")
    recipe = read_recipe(project, PAIRS, **options)
    everything = [
        with_splits(read_labelled(project, source, ENTAILMENT, read_options)) for source in sources
    ]
    for source in everything:
        if not any(record.split == "test" for record in source.records):
            raise KonkyoError(f"{source.name} has no test rows. Give some rows the split test.")
    choices = [*([source] for source in everything), everything]
    results: list[tuple[list[str], Evaluation]] = []
    for data in [divide(chosen, recipe.seed, everything) for chosen in choices]:
        names = [source["name"] for source in data.sources]
        logger.info("Model %d of %d: %s", len(results) + 1, len(choices), " + ".join(names))
        folder = project.work / "compare" / run_key(data, recipe)
        if not folder.exists():
            train(project, folder, data, recipe)
        results.append((names, evaluate_model(project, open_model(folder, ENTAILMENT), everything)))
    return results
