"""Stored annotations: a processor sees a sentence once, whichever run it comes in."""

from collections.abc import Iterator
from pathlib import Path

import pyarrow as pa
import pyarrow.parquet as pq

from konkyo_corpus.atomic import atomic_file
from konkyo_corpus.digests import digest
from konkyo_corpus.project import Project
from konkyo_pipeline.filters.processors import OpenProcessor
from konkyo_pipeline.filters.store import Database, claim, last_used, number, parquet
from konkyo_pipeline.progress import progress
from konkyo_pipeline.runner import Runner, Shard

_UNUSED_SENTENCES_KEPT = 1_000_000


def annotate_new(
    project: Project,
    stage: str,
    opened: OpenProcessor,
    rows: str,
    runner: Runner,
    database: Database,
) -> tuple[str, int]:
    """Annotate those of `rows` that are new. Returns SQL for all annotations, and that number."""
    folder = claim(project, opened.processor.name, digest(opened.fingerprint))
    _forget_failures(folder, database)
    _forget_unused(folder, rows, database)
    database.execute(f"""
        CREATE OR REPLACE TABLE pending AS
        SELECT text FROM {rows} ANTI JOIN {_stored(folder, opened, database)} USING (text)
    """)
    pending = number(database, "SELECT count(*) FROM pending")
    with progress(stage, pending) as advance:
        runner.run(_shards(folder, opened, database), advance, uses_gpu=opened.processor.uses_gpu)
    database.execute("DROP TABLE pending")
    return _stored(folder, opened, database), pending


def _files(folder: Path) -> list[Path]:
    return sorted(folder.glob("*.parquet"))


def _stored(folder: Path, opened: OpenProcessor, database: Database) -> str:
    if files := _files(folder):
        # A Dask worker may outlive a killed run, and write a shard that the next run also made.
        return f"(SELECT DISTINCT ON (text) * FROM {parquet(files)})"
    database.register("no_annotations", opened.schema.empty_table())
    return "no_annotations"


def _shards(folder: Path, opened: OpenProcessor, database: Database) -> Iterator[Shard]:
    query = database.sql("FROM pending ORDER BY text")
    for batch in query.to_arrow_reader(opened.processor.shard_size):
        name = digest(batch["text"].to_pylist())
        yield Shard(folder / f"{name}.parquet", opened, pa.table(batch))


def _forget_failures(folder: Path, database: Database) -> None:
    """A time-out may not happen again, so a sentence that failed is tried anew on each run."""
    if files := _files(folder):
        query = f"SELECT DISTINCT filename FROM {parquet(files)} WHERE failure IS NOT NULL"
        for (name,) in database.execute(query).fetchall():
            with Path(name).open("rb") as file:
                shard = pq.ParquetFile(file).read()
            with atomic_file(Path(name)) as draft, draft.open("wb") as file:
                pq.write_table(shard.filter(shard["failure"].is_null()), file)


def _forget_unused(folder: Path, rows: str, database: Database) -> None:
    """Delete the oldest shards that hold none of `rows`, so that other inputs' do not pile up."""
    files = _files(folder)
    if not files or (
        number(database, f"SELECT count(*) FROM {parquet(files)}") <= _UNUSED_SENTENCES_KEPT
    ):
        return
    query = f"""
        SELECT filename, count(*) FROM (SELECT filename, text FROM {parquet(files)})
        LEFT JOIN {rows} USING (text) GROUP BY filename HAVING count(count) = 0
    """
    unused = {Path(name): size for name, size in database.execute(query).fetchall()}
    total = 0
    for file in sorted(unused, key=last_used, reverse=True):
        if (total := total + unused[file]) > _UNUSED_SENTENCES_KEPT:
            file.unlink()
