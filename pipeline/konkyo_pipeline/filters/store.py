"""The `work/filter` folder: who may write to it, what stays in it, and DuckDB over it."""

import errno
import glob
import logging
import os
import shutil
import tempfile
from collections.abc import Iterable, Iterator
from contextlib import contextmanager
from pathlib import Path

import duckdb
from filelock import FileLock, Timeout

from konkyo_corpus.errors import KonkyoError
from konkyo_corpus.project import Project

logger = logging.getLogger(__name__)

Database = duckdb.DuckDBPyConnection

_MEMORY_A_THREAD_MB = 300
_MOST_THREADS = 4
_FINGERPRINTS_KEPT = 2
# By text, as DuckDB's errors carry no number. The last is how it reports no room to spill.
_NO_SPACE = (
    *map(os.strerror, (errno.ENOSPC, errno.EDQUOT, errno.EFBIG)),
    "max_temp_directory_size",
)


def home(project: Project) -> Path:
    return project.work / "filter"


@contextmanager
def exclusive(project: Project) -> Iterator[None]:
    """Wait until no other run is filtering in the project, and keep others out. Re-entrant."""
    home(project).mkdir(parents=True, exist_ok=True)
    lock = FileLock(home(project) / "lock", is_singleton=True)
    try:
        lock.acquire(blocking=False)
    except Timeout:
        logger.info("Another run is at work in %s. Waiting for it to finish.", project.root)
        lock.acquire()
    try:
        yield
    finally:
        lock.release()


def sweep(project: Project) -> None:
    """Delete what a killed run left half written. The caller holds `exclusive`."""
    for draft in list(home(project).rglob(".*.tmp")):
        if draft.is_dir():
            shutil.rmtree(draft, ignore_errors=True)
        else:
            draft.unlink(missing_ok=True)


def claim(project: Project, kind: str, name: str) -> Path:
    """The folder for results of one kind and fingerprint. The least recently claimed go."""
    folder = home(project) / kind / name
    folder.mkdir(parents=True, exist_ok=True)
    folder.touch()
    others = sorted(set(folder.parent.iterdir()) - {folder}, key=last_used, reverse=True)
    for stale in others[_FINGERPRINTS_KEPT - 1 :]:
        # Renamed first, so that a kill cannot leave it looking complete with shards missing.
        shutil.rmtree(stale.rename(home(project) / f".{stale.name}.tmp"))
    return folder


def last_used(path: Path) -> int:
    return path.stat().st_mtime_ns


@contextmanager
def open_database(
    project: Project, threads: int = 1, scratch: Path | None = None
) -> Iterator[Database]:
    """An empty DuckDB in bounded memory. It spills into `scratch`, or the system's own."""
    threads = min(threads, _MOST_THREADS)
    try:
        with tempfile.TemporaryDirectory(".tmp", ".", scratch, ignore_cleanup_errors=True) as spill:
            config: dict[str, str | bool | int | float | list[str]] = {
                "threads": threads,
                "memory_limit": f"{_MEMORY_A_THREAD_MB * max(2, threads)}MB",
                "temp_directory": spill,
                "preserve_insertion_order": False,
                "autoinstall_known_extensions": False,
            }
            with duckdb.connect(config=config) as database:
                database.execute("SET enable_progress_bar = false")
                database.execute("SET enable_external_file_cache = false")
                yield database
    except (duckdb.IOException, duckdb.OutOfMemoryException, OSError) as error:
        if not any(sign in str(error) for sign in _NO_SPACE):
            if isinstance(error, OSError):
                raise
            raise KonkyoError(f"DuckDB stopped: {str(error).splitlines()[0]}") from None
        raise KonkyoError(
            f"The disk is full: no space is left for {scratch or tempfile.gettempdir()}. "
            "Free some, about twice the size of the reviews. Nothing is damaged, and the same "
            "command resumes."
        ) from None
    except duckdb.InvalidInputException as error:
        raise KonkyoError(
            f"A file in {home(project)} is damaged ({str(error).splitlines()[0]}). "
            "Delete that folder and run `konkyo filter` again."
        ) from None


def _quoted(text: object) -> str:
    """An SQL string, for the places that take no parameter."""
    return "'" + str(text).replace("'", "''") + "'"


def parquet(files: Iterable[Path]) -> str:
    """SQL for the rows of these files, whatever characters their paths have."""
    names = ", ".join(_quoted(glob.escape(str(file))) for file in files)
    return f"read_parquet([{names}], hive_partitioning = false)"


def save(database: Database, query: str, path: Path) -> None:
    database.execute(f"COPY ({query}) TO {_quoted(path)} (FORMAT parquet)")


def number(database: Database, query: str) -> int:
    """The one number that a query gives; 0 for the sum of nothing."""
    return int(database.execute(query).fetchall()[0][0] or 0)
