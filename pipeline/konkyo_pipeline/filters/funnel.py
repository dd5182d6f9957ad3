"""Runs the stages in order, and stores what each kept."""

import json
import shutil
import time
from contextlib import ExitStack
from dataclasses import dataclass, field
from pathlib import Path
from typing import Any

from loky import cpu_count

from konkyo_corpus.atomic import atomic_folder
from konkyo_corpus.digests import digest
from konkyo_corpus.project import Project
from konkyo_pipeline.filters import stages, store
from konkyo_pipeline.filters.cache import judge_sentences
from konkyo_pipeline.filters.counting import Counts, count_sentences
from konkyo_pipeline.filters.judges import PredicateJudge, close_judge, open_judge
from konkyo_pipeline.filters.report import Funnel, StageCount
from konkyo_pipeline.filters.results import FORMAT, RUN_FILE, last_run, results_folder
from konkyo_pipeline.filters.settings import STAGE_NAMES, FilterSettings, StageName
from konkyo_pipeline.filters.stages import Stage
from konkyo_pipeline.reading.files import Reviews, review_files, spell_notes
from konkyo_pipeline.runner import Runner, open_runner

_MOST_JOBS_BY_DEFAULT = 8
# The paper's premises lie at ranks of up to 103.
_ENOUGH_TO_PAIR = 104
_FAILURES_SHOWN = 5


def filter_reviews(project: Project, reviews: Reviews, **options: Any) -> Funnel:
    """Read review files, folders or `-`, and filter their sentences down to candidates.

    `options` are the keys of `[filter]` in `konkyo.toml`, and outrank it. Work that an earlier
    run did, even a killed one, is not done again. `konkyo_pipeline.filters.results` gives the
    sentences.
    """
    settings = project.settings(FilterSettings, **options)
    jobs = settings.jobs or min(cpu_count(), _MOST_JOBS_BY_DEFAULT)
    with ExitStack() as stack:
        stack.callback(close_judge)
        if settings.runs("predicate"):
            # Now, so that a missing program is reported before any reading.
            open_judge(PredicateJudge(settings.analyzer, settings.knp))
        started = time.perf_counter()
        files, notes = review_files(project, reviews)
        runner = stack.enter_context(open_runner(jobs, settings.scheduler))
        stack.enter_context(store.exclusive(project))
        store.sweep(project)
        if previous := last_run(project):
            previous.counts.folder.touch()  # Runs that fail must not push these counts out.
        database = stack.enter_context(store.open_database(project, jobs, store.home(project)))
        counts = count_sentences(project, files, settings.layout, runner, database)
        notes += spell_notes(counts.totals.notes, files)
        if duplicates := counts.totals.duplicate_reviews:
            notes.append(f"Duplicate reviews (same id and text), counted once: {duplicates:,}.")
        with atomic_folder(results_folder(project)) as folder:
            run = _Run(project, settings, runner, database, counts, folder, started, notes)
            return run.run()


@dataclass
class _Run:
    project: Project
    settings: FilterSettings
    runner: Runner
    database: store.Database
    counts: Counts
    folder: Path
    clock: float
    notes: list[str]
    model: str | None = None
    counted: list[StageCount] = field(default_factory=list)
    judged: dict[str, int] = field(default_factory=dict)
    seconds: dict[str, float] = field(default_factory=dict)

    def run(self) -> Funnel:
        totals = self.counts.totals
        self._record(StageCount("read", totals.distinct))
        rows = self.counts.at_least(self.settings.min_frequency)
        remedies = {}
        upcoming = stages.in_order(self.project, self.settings, self._shared)
        for name in filter(self.settings.runs, STAGE_NAMES[1:]):
            if name == "feature" and not self.counted[-1].kept:
                # With nothing to score, no model is loaded, let alone trained.
                upcoming = (Stage(idle, "NULL", "") for idle in STAGE_NAMES[-2:])
                rows = stages.unscored(rows)
            stage = next(upcoming)
            rows = self._apply(stage, rows)
            remedies[name], self.model = stage.remedy, stage.model or self.model
        funnel = Funnel(
            self.counted,
            totals.reviews,
            totals.duplicate_reviews,
            totals.sentences,
            self.model,
            self.notes,
            _advice(self.counted, remedies, self.settings),
            self.judged,
            self.seconds,
        )
        run = {
            "format": FORMAT,
            "counts": self.counts.folder.name,
            "settings": self.settings.model_dump(exclude={"jobs", "scheduler"}),
        }
        (self.folder / RUN_FILE).write_text(json.dumps(run | {"funnel": funnel.as_dict()}))
        return funnel

    def _shared(self, model: Path, fingerprint: str) -> Path:
        """Other machines see only the project, and the starter model lies in the user's cache."""
        if not self.runner.cluster or model.is_relative_to(self.project.root):
            return model
        copy = store.claim(self.project, "models", digest(fingerprint)) / "filters"
        if not copy.exists():
            with atomic_folder(copy) as draft:
                shutil.copytree(model, draft, dirs_exist_ok=True)
        return copy

    def _apply(self, stage: Stage, rows: str) -> str:
        """Give each of `rows` a verdict and save them. Returns SQL for those kept."""
        findings = None
        if stage.judge:
            findings, self.judged[stage.name] = judge_sentences(
                self.project, stage.name, stage.judge, rows, self.runner, self.database
            )
        path = self.folder / f"{stage.name}.parquet"
        store.save(self.database, stage.verdicts(rows, findings), path)
        saved = store.parquet([path])
        query = f"SELECT verdict, count(*) FROM {saved} GROUP BY verdict"
        tally = dict(self.database.execute(query).fetchall())
        kept, failed = tally.get("kept", 0), tally.get("failed", 0)
        self._record(StageCount(stage.name, kept, self.counted[-1].kept - kept - failed, failed))
        if failed:
            query = f"""SELECT text, reason FROM {saved} WHERE verdict = 'failed'
                ORDER BY count DESC, text LIMIT {_FAILURES_SHOWN}"""
            listing = (f"\n  {text} ({why})" for text, why in self.database.sql(query).fetchall())
            self.notes.append(
                f"The {stage.name} stage failed on {failed:,} of its sentences, which are not "
                f"kept. `konkyo sentences --stage {stage.name} --failed` lists them all."
                + "".join(listing)
            )
        return stages.kept_rows(saved)

    def _record(self, count: StageCount) -> None:
        before, self.clock = self.clock, time.perf_counter()
        self.counted.append(count)
        self.seconds[count.name] = round(self.clock - before, 2)


def _advice(
    counted: list[StageCount], remedies: dict[StageName, str], settings: FilterSettings
) -> str | None:
    left = counted[-1].kept
    if left >= (_ENOUGH_TO_PAIR if settings.runs("polarity") else 1):
        return None
    lead = f"Only {left} of the sentences are left." if left else "No sentence is left."
    losses = [stage for stage in counted if stage.dropped or stage.failed]
    if not losses:
        return f"{lead} Add more reviews."
    worst = min(losses, key=lambda stage: stage.kept / (stage.kept + stage.dropped + stage.failed))
    saw = worst.kept + worst.dropped + worst.failed
    remedy = "Mend what made it fail." if worst.failed > worst.dropped else remedies[worst.name]
    return f"{lead} The {worst.name} stage kept {worst.kept:,} of {saw:,}. {remedy}"
