"""Pools of worker processes that never outlive the program."""

import os
import signal
import threading
import time

# Unlike multiprocessing, loky does not run the caller's script again in each worker.
from loky import ProcessPoolExecutor

_ENVIRONMENT = {
    "OMP_NUM_THREADS": "1",
    "OPENBLAS_NUM_THREADS": "1",
    "RAYON_NUM_THREADS": "1",
    # So that a file in the current folder cannot pose as a module that a worker starts with.
    "PYTHONSAFEPATH": "1",
}
_WATCH_SECONDS = 0.5


def process_pool(workers: int, *, idle_seconds: float | None = None) -> ProcessPoolExecutor:
    """Workers of one thread each. One that is idle for `idle_seconds` ends until it is needed."""
    return ProcessPoolExecutor(
        workers,
        timeout=idle_seconds,
        initializer=_follow_parent,
        initargs=(os.getpid(),),
        env=_ENVIRONMENT,
    )


def _follow_parent(parent: int) -> None:
    """Leave Ctrl-C to the parent, and exit if it is killed rather than linger as an orphan."""

    def watch() -> None:
        while os.getppid() == parent:
            time.sleep(_WATCH_SECONDS)
        os._exit(1)

    signal.signal(signal.SIGINT, signal.SIG_IGN)
    threading.Thread(target=watch, daemon=True).start()
