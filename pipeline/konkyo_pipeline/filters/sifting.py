"""Takes sentences through stages, and stores each stage's verdicts."""

import time
from collections import defaultdict
from collections.abc import Iterable, Iterator
from contextlib import contextmanager
from dataclasses import dataclass, field
from pathlib import Path

import pyarrow as pa
import pyarrow.parquet as pq

from konkyo_corpus.project import Project
from konkyo_pipeline.filters.cache import annotate_new
from konkyo_pipeline.filters.processors import open_processor
from konkyo_pipeline.filters.stages import Stage
from konkyo_pipeline.filters.store import Database, number, parquet, save
from konkyo_pipeline.filters.verdicts import annotated, having, with_verdicts
from konkyo_pipeline.runner import Runner

_ROWS_IN_A_BATCH = 100_000


def stage_file(folder: Path, stage: str) -> Path:
    return folder / f"{stage}.parquet"


@dataclass
class Sieve:
    """Writes a file of verdicts for each stage into `folder`. A later pass replaces it."""

    project: Project
    runner: Runner
    database: Database
    folder: Path
    newly_annotated: dict[str, int] = field(default_factory=dict)
    seconds: dict[str, float] = field(default_factory=lambda: defaultdict(float))

    def sift(self, stages: Iterable[Stage], rows: str) -> str:
        """SQL for those of `rows` that every stage keeps."""
        for stage in stages:
            with self.timed(stage.name):
                self._write_verdicts(stage, self._annotated(stage, rows))
            rows = having("kept", self.verdicts(stage.name))
        return rows

    def store(self, stage: str, verdicts: str) -> str:
        """Store verdicts that SQL gives. Returns SQL for the sentences kept."""
        with self.timed(stage):
            save(self.database, verdicts, stage_file(self.folder, stage))
        return having("kept", self.verdicts(stage))

    def verdicts(self, stage: str) -> str:
        return parquet([stage_file(self.folder, stage)])

    def count(self, rows: str) -> int:
        return number(self.database, f"SELECT count(*) FROM {rows}")

    @contextmanager
    def timed(self, stage: str) -> Iterator[None]:
        started = time.perf_counter()
        yield
        self.seconds[stage] += time.perf_counter() - started

    def _annotated(self, stage: Stage, rows: str) -> str:
        if set(stage.columns.names) <= set(self.database.sql(f"FROM {rows}").columns):
            return rows
        # With no sentence to see, no model is loaded, let alone trained.
        if not (self.count(rows) and stage.processor):
            self.database.register("no_columns", stage.columns.empty_table())
            return f"(FROM {rows}, no_columns)"
        processor = open_processor(stage.processor, stage.columns)
        stored, new = annotate_new(
            self.project, stage.name, processor, rows, self.runner, self.database
        )
        self.newly_annotated[stage.name] = self.newly_annotated.get(stage.name, 0) + new
        return annotated(rows, stored)

    def _write_verdicts(self, stage: Stage, rows: str) -> None:
        batches = self.database.sql(f"FROM {rows}").to_arrow_reader(_ROWS_IN_A_BATCH)
        schema = with_verdicts(stage, batches.schema.empty_table()).schema
        with (
            stage_file(self.folder, stage.name).open("wb") as file,
            pq.ParquetWriter(file, schema, use_dictionary=["reason", "verdict"]) as writer,
        ):
            for batch in batches:
                writer.write_table(with_verdicts(stage, pa.table(batch)))
