"""What the last run of `konkyo filter` found.

Tables have `text` and `count`, and what the stages so far found: from `predicate` on,
`predicates`, `main_predicate` and `structure`; from `feature` on, the probabilities `feature`,
`positive`, `neutral` and `negative`; for a task kind, `KIND_score`. Rows come most frequent
first, ties by text.
"""

import json
from collections.abc import Iterable, Iterator
from dataclasses import dataclass
from pathlib import Path

import pyarrow as pa

from konkyo_corpus.atomic import atomic_file
from konkyo_corpus.errors import KonkyoError
from konkyo_corpus.project import Project
from konkyo_pipeline.filters.counting import Counts
from konkyo_pipeline.filters.pool import REPEATED, too_rare
from konkyo_pipeline.filters.report import Funnel, StageCount
from konkyo_pipeline.filters.settings import FilterSettings
from konkyo_pipeline.filters.sifting import stage_file
from konkyo_pipeline.filters.store import (
    Database,
    exclusive,
    home,
    number,
    open_database,
    parquet,
    save,
)
from konkyo_pipeline.filters.verdicts import Verdict, having

FORMAT = 2
RUN_FILE = "run.json"
_ORDER = "ORDER BY count DESC, text"
_ROWS_IN_A_BATCH = 50_000


def results_folder(project: Project) -> Path:
    return home(project) / "results"


@dataclass(frozen=True)
class Run:
    """A finished run."""

    folder: Path
    counts: Counts
    settings: FilterSettings
    funnel: Funnel

    @property
    def stages(self) -> list[str]:
        return [stage.name for stage in self.funnel.stages]

    def rows(self, stage: str | None, verdict: Verdict) -> str:
        """SQL for the sentences with that verdict at a stage, by default the last one run."""
        stage = stage or self.stages[-1]
        if stage not in self.stages:
            advice = f"Use {', '.join(self.stages)}."
            if self.funnel.stopped_early:
                advice = (
                    f"It stopped after the {self.stages[-1]} stage. "
                    "Run `konkyo filter` again without --until."
                )
            raise KonkyoError(f"The last run had no stage {stage!r}. {advice}")
        # Most of what was read occurs once, and is not stored a second time.
        read = self.counts.at_least(1)
        if stage == "read":
            verdicts = f"(SELECT *, NULL::VARCHAR AS reason, 'kept' AS verdict FROM {read})"
        elif stage == "frequency" and verdict == "dropped":
            verdicts = f"""(
                SELECT *, {too_rare(self.settings)} AS reason, 'dropped' AS verdict
                FROM {read} ANTI JOIN {self.verdicts(stage)} USING (text)
            )"""
        else:
            verdicts = self.verdicts(stage)
        return having(verdict, verdicts)

    def verdicts(self, stage: str) -> str:
        return parquet([stage_file(self.folder, stage)])


def last_run(project: Project) -> Run | None:
    """The last run that finished, if its results are still there."""
    folder = results_folder(project)
    if not (folder / RUN_FILE).exists():
        return None
    run = json.loads((folder / RUN_FILE).read_bytes())
    counts = Counts(home(project) / "read" / run["counts"])
    if run["format"] != FORMAT or not counts.folder.exists():
        return None
    counted = [StageCount(**stage) for stage in run["funnel"]["stages"]]
    funnel = Funnel(**run["funnel"] | {"stages": counted})
    return Run(folder, counts, FilterSettings(**run["settings"]), funnel)


def finished_run(project: Project) -> Run:
    if run := last_run(project):
        return run
    raise KonkyoError(f"{project.root} has no filtered sentences. Run `konkyo filter REVIEWS`.")


def kept(project: Project, stage: str | None = None) -> pa.Table:
    """The sentences that a stage kept; by default, the last stage that was run."""
    return _table(project, f"FROM {finished_run(project).rows(stage, 'kept')} {_ORDER}")


def dropped(project: Project, stage: str) -> pa.Table:
    """The sentences that a stage dropped, each with its `reason`. Failures are not among them."""
    return _table(project, f"FROM {finished_run(project).rows(stage, 'dropped')} {_ORDER}")


def sentences(
    project: Project, stage: str | None = None, verdict: Verdict = "kept"
) -> Iterator[pa.RecordBatch]:
    """Stream a stage's sentences in bounded memory. Those not kept have a `reason`."""
    rows = finished_run(project).rows(stage, verdict)
    with open_database(project) as database:
        # Sorting straight from a join, DuckDB runs out of memory before it starts to spill.
        database.execute(f"CREATE TABLE chosen AS FROM {rows}")
        yield from database.sql(f"FROM chosen {_ORDER}").to_arrow_reader(_ROWS_IN_A_BATCH)


def group_counts(project: Project, texts: Iterable[str]) -> pa.Table:
    """`text`, `group` and `count` for these sentences. Empty without --group-column."""
    run = finished_run(project)
    query = f"""
        SELECT decode(sentence) AS text, "group", count(*) AS count FROM {run.counts.occurrences}
        WHERE "group" IS NOT NULL AND sentence IN (SELECT encode(text) FROM wanted)
        GROUP BY sentence, "group" ORDER BY ALL
    """
    return _table(project, query, wanted=pa.table({"text": pa.array(texts, pa.string())}))


def group_sizes(project: Project) -> pa.Table:
    """`group`, with its numbers of `reviews` and `sentences`. Empty without --group-column."""
    query = f"""
        SELECT "group", count(*) AS reviews, sum(len(sentences))::BIGINT AS sentences
        FROM {finished_run(project).counts.reviews} WHERE "group" IS NOT NULL
        GROUP BY ALL ORDER BY ALL
    """
    return _table(project, query)


def first_reviews(project: Project, texts: Iterable[str], most: int) -> pa.Table:
    """`text`, `file`, `row`, `review` (its id), `group` and `date`, up to `most` for a sentence."""
    counts = finished_run(project).counts
    query = f"""
        SELECT text, files.file, "row", id AS review, "group", date FROM (
            SELECT decode(sentence) AS text, unnest(list_distinct(min(number, {most}))) AS number
            FROM (SELECT number, unnest(sentences) AS sentence FROM {counts.reviews})
            WHERE sentence IN (SELECT encode(text) FROM wanted) GROUP BY sentence
        ) JOIN {counts.reviews} AS reviews USING (number) JOIN files ON reviews.file = files.place
        ORDER BY text, number
    """
    paths = counts.totals.files
    files = pa.table({"place": range(len(paths)), "file": pa.array(paths, pa.string())})
    wanted = pa.table({"text": pa.array(texts, pa.string())})
    return _table(project, query, wanted=wanted, files=files)


def sample_sentences(project: Project, size: int) -> list[str]:
    """Up to `size` distinct sentences of all that were read, in a fixed pseudo-random order.

    The sample depends on the sentences alone, not on their order or on the files' format.
    Where enough sentences are repeated it is of those, which saves reading every review again.
    """
    with exclusive(project):
        run = finished_run(project)
        if not (path := run.counts.folder / f"sample.{size}.parquet").exists():
            with open_database(project) as database, atomic_file(path) as draft:
                save(database, _sample(database, run, size), draft)
        table = _table(project, f"FROM {parquet([path])} ORDER BY hash, text")
    return list(table["text"].to_pylist())


def _sample(database: Database, run: Run, size: int) -> str:
    repeated = run.counts.at_least(REPEATED)
    if number(database, f"SELECT count(*) FROM {repeated}") >= size:
        return f"SELECT text, hash(text) AS hash FROM {repeated} ORDER BY hash, text LIMIT {size}"
    # A cut that lets a few more than `size` through saves sorting all the rest.
    cut = min(2**64 - 1, 2**64 * (2 * size + 100) // max(1, run.funnel.stages[0].kept))
    return f"""
        SELECT decode(sentence) AS text, hash(sentence) AS hash FROM {run.counts.occurrences}
        WHERE hash(sentence) <= {cut}::UBIGINT
        GROUP BY sentence ORDER BY hash(sentence), sentence LIMIT {int(size)}
    """


def _table(project: Project, query: str, **tables: pa.Table) -> pa.Table:
    with open_database(project) as database:
        for name, table in tables.items():
            database.register(name, table)
        return database.sql(query).to_arrow_table()
