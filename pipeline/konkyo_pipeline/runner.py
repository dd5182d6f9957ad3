"""Runs a stage's shards here, in a pool of processes, or on Dask. Stages cannot tell which."""

import logging
from collections.abc import Callable, Iterable, Iterator
from concurrent.futures import (
    FIRST_COMPLETED,
    BrokenExecutor,
    CancelledError,
    Executor,
    Future,
    wait,
)
from contextlib import closing, contextmanager
from dataclasses import dataclass
from itertools import chain, islice
from pathlib import Path
from typing import TYPE_CHECKING

import pyarrow as pa
import pyarrow.parquet as pq
from loky import ProcessPoolExecutor

from konkyo_corpus.atomic import atomic_file
from konkyo_corpus.errors import KonkyoError
from konkyo_corpus.processes import process_pool

if TYPE_CHECKING:
    from distributed import Client

logger = logging.getLogger(__name__)

_SECONDS_TO_CONNECT = 10


@dataclass(frozen=True)
class Shard:
    """A piece of a stage's work: `work(rows)` belongs in the Parquet file `path`."""

    path: Path
    work: Callable[[pa.Table], pa.Table]
    rows: pa.Table

    def write(self) -> None:
        if not self.path.parent.is_dir():
            raise KonkyoError(
                f"A worker cannot see {self.path.parent}. "
                "Mount the project folder at the same path on every machine."
            )
        result = self.work(self.rows)
        with atomic_file(self.path) as draft, draft.open("wb") as file:
            # Compressing would take a sixth of the time of reading and counting.
            pq.write_table(
                result, file, compression="none", use_dictionary=False, write_statistics=False
            )


class Runner:
    """Its processes start when first needed, and stay until `close`, with their models open."""

    def __init__(self, jobs: int, cluster: "Client | None" = None) -> None:
        self.jobs = jobs
        self.cluster = cluster
        self._pool: ProcessPoolExecutor | None = None

    def run(
        self,
        shards: Iterable[Shard],
        advance: Callable[[float], None],
        worth_a_pool: int = 4,
        uses_gpu: bool = False,
    ) -> None:
        """Write every shard, in any order, calling `advance` with each one's number of rows.

        Only a few are drawn from `shards` ahead of the workers, so memory stays bounded.
        Fewer than `worth_a_pool` start no processes, which takes a second. Nor does work for a
        GPU: each process would load torch, only to queue for it.
        """
        shards = iter(shards)
        first = list(islice(shards, worth_a_pool))
        few = len(first) < worth_a_pool and not self._pool
        shards = chain(iter(first), shards)
        del first
        if self.cluster:
            _run_on_cluster(self.cluster, shards, advance)
        elif few or uses_gpu or self.jobs == 1:
            for shard in shards:
                shard.write()
                advance(len(shard.rows))
        else:
            self._run_in_pool(shards, advance)

    def close(self, kill: bool = False) -> None:
        if self._pool:
            self._pool.shutdown(kill_workers=kill)
        self._pool = None

    def _run_in_pool(self, shards: Iterator[Shard], advance: Callable[[float], None]) -> None:
        self._pool = self._pool or process_pool(self.jobs)
        try:
            _feed(self._pool, self.jobs, shards, advance)
        except BaseException as error:
            self.close(kill=True)
            if isinstance(error, BrokenExecutor):
                raise KonkyoError(
                    "A worker process died, perhaps for lack of memory. "
                    f"Run the command again to resume, with --jobs below {self.jobs}."
                ) from None
            raise


@contextmanager
def open_runner(jobs: int, scheduler: str | None = None) -> Iterator[Runner]:
    """A runner with `jobs` local processes, or on the Dask scheduler at that address."""
    if scheduler is None:
        with closing(Runner(jobs)) as runner:
            yield runner
        return
    try:
        from distributed import Client
    except ImportError:
        raise KonkyoError(
            "--scheduler needs Dask. In konkyo's checkout, run: pip install '.[cluster]'"
        ) from None
    # It would log a lost scheduler with a traceback, besides raising the error reported below.
    logging.getLogger("distributed.client").setLevel(logging.CRITICAL)
    try:
        client = Client(scheduler, timeout=_SECONDS_TO_CONNECT, set_as_default=False)
    except (OSError, ValueError) as error:
        raise KonkyoError(
            f"No Dask scheduler answers at {scheduler} ({error}). "
            "Start one with `dask scheduler`, and give the address that it prints."
        ) from None
    with client:
        if not client.nthreads():
            logger.info("Waiting for a worker. Start one with `dask worker %s`.", scheduler)
            client.wait_for_workers(1)
        yield Runner(jobs, client)


def _run_on_cluster(
    client: "Client", shards: Iterator[Shard], advance: Callable[[float], None]
) -> None:
    from distributed import KilledWorker

    try:
        _feed(client.get_executor(pure=False), sum(client.nthreads().values()), shards, advance)
    except (KilledWorker, CancelledError) as error:
        raise KonkyoError(
            f"The Dask cluster gave up on a shard ({str(error) or 'the scheduler has gone'}). "
            "See its logs, then run the same command again to resume."
        ) from None


def _feed(
    executor: Executor, workers: int, shards: Iterator[Shard], advance: Callable[[float], None]
) -> None:
    running: dict[Future[None], int] = {}

    def wait_until(at_most: int) -> None:
        while len(running) > at_most:
            for future in wait(running, return_when=FIRST_COMPLETED).done:
                future.result()
                advance(running.pop(future))

    for shard in shards:
        running[executor.submit(Shard.write, shard)] = len(shard.rows)
        wait_until(2 * workers)
    wait_until(0)
