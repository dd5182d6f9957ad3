"""Runs the stages in order, and reports what each kept."""

import json
import shutil
import time
from collections.abc import Container
from contextlib import ExitStack
from functools import partial
from itertools import takewhile
from pathlib import Path
from typing import TYPE_CHECKING, Unpack

from loky import cpu_count

from konkyo_corpus.atomic import atomic_folder
from konkyo_corpus.digests import digest
from konkyo_corpus.project import Project
from konkyo_pipeline.filters import pool, store
from konkyo_pipeline.filters.counting import Counts, count_sentences
from konkyo_pipeline.filters.processors import close_processors
from konkyo_pipeline.filters.report import Funnel
from konkyo_pipeline.filters.results import FORMAT, RUN_FILE, last_run, results_folder
from konkyo_pipeline.filters.settings import FilterOptions, FilterSettings
from konkyo_pipeline.filters.sifting import Sieve
from konkyo_pipeline.filters.stages import Setup, Stage, make_stages
from konkyo_pipeline.filters.summary import sum_up
from konkyo_pipeline.filters.verdicts import having
from konkyo_pipeline.reading.files import Reviews, review_files, spell_notes
from konkyo_pipeline.runner import open_runner

if TYPE_CHECKING:
    from konkyo_pipeline.models.inference.runtime import StoredModel

_MOST_JOBS_BY_DEFAULT = 8


def filter_reviews(
    project: Project,
    reviews: Reviews,
    withheld: Container[str] = (),
    **options: Unpack[FilterOptions],
) -> Funnel:
    """Read review files, folders or `-`, and filter their sentences down to candidates.

    No sentence of `withheld` passes the privacy stage. Work that an earlier run did, even a killed
    one, is not done again. `konkyo_pipeline.filters.results` gives the sentences.
    """
    settings = project.settings(FilterSettings, **options)
    jobs = settings.jobs or min(cpu_count(), _MOST_JOBS_BY_DEFAULT)
    setup = Setup(project, settings, withheld, partial(_shared_folder, project, settings))
    with ExitStack() as stack:
        stack.callback(close_processors)
        stages = make_stages(setup)
        for stage in stages:
            stage.check()
        started = time.perf_counter()
        files, notes = review_files(project, reviews)
        stack.enter_context(store.exclusive(project))
        runner = stack.enter_context(open_runner(jobs, settings.scheduler))
        store.sweep(project)
        if previous := last_run(project):
            previous.counts.folder.touch()  # Runs that fail must not push these counts out.
        database = stack.enter_context(store.open_database(project, jobs, store.home(project)))
        counts = count_sentences(project, files, settings.layout, runner, database)
        notes += spell_notes(counts.totals.notes, files)
        if duplicates := counts.totals.duplicate_reviews:
            what = "Duplicate reviews (same id and text, or in overlapping files)"
            notes.append(f"{what}, counted once: {duplicates:,}.")
        with atomic_folder(results_folder(project)) as folder:
            sieve = Sieve(project, runner, database, folder)
            sieve.seconds["read"] = time.perf_counter() - started
            names = _run_stages(sieve, stages, counts, settings)
            funnel = sum_up(sieve, names, stages, counts, settings, notes)
            run = {
                "format": FORMAT,
                "counts": counts.folder.name,
                "settings": settings.model_dump(exclude={"jobs", "scheduler"}),
                "funnel": funnel.as_dict(),
            }
            (folder / RUN_FILE).write_text(json.dumps(run))
            return funnel


def _shared_folder(project: Project, settings: FilterSettings, model: "StoredModel") -> Path:
    """Other machines see only the project, and the starter model lies in the user's cache."""
    if not settings.scheduler or model.folder.is_relative_to(project.root):
        return model.folder
    copy = store.claim(project, "models", digest(model.fingerprint)) / "model"
    if not copy.exists():
        with atomic_folder(copy) as draft:
            shutil.copytree(model.folder, draft, dirs_exist_ok=True)
    return copy


def _run_stages(
    sieve: Sieve, stages: list[Stage], counts: Counts, settings: FilterSettings
) -> list[str]:
    """Store the verdicts of the stages after `read`, and return their names."""
    if not settings.runs("frequency"):
        return []
    cheap = list(takewhile(lambda stage: not stage.columns, stages))
    costly, size = stages[len(cheap) :], settings.pool_limit

    def run(admitted: str) -> int:
        verdicts = f"SELECT *, NULL::VARCHAR AS reason, 'kept' AS verdict FROM {admitted}"
        rows = sieve.sift(cheap, sieve.store("frequency", verdicts))
        if costly and size:
            sift = partial(sieve.sift, costly)
            sieve.store(pool.POOL_STAGE, pool.fill_pool(sieve.database, rows, settings, size, sift))
            return sieve.count(having("kept", sieve.verdicts(costly[-1].name)))
        return sieve.count(sieve.sift(costly, rows))

    frequent = pool.frequent(counts, settings)
    if settings.min_frequency or not size:
        run(frequent)
    elif sieve.count(frequent) < size or run(frequent) < size:
        run(pool.filled_up(counts, settings, size))
    names = [stage.name for stage in stages]
    if costly and size and sieve.count(having("dropped", sieve.verdicts(pool.POOL_STAGE))):
        names.insert(len(cheap), pool.POOL_STAGE)
    return ["frequency", *names]
