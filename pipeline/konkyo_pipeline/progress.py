"""Progress on standard error: a bar in a terminal, an occasional line in a log."""

import logging
import time
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from datetime import timedelta

from rich.console import Console
from rich.progress import Progress, TimeElapsedColumn

logger = logging.getLogger(__name__)

_SECONDS_BETWEEN_LINES = 30


@contextmanager
def progress(description: str, total: float | None = None) -> Iterator[Callable[[float], None]]:
    """Show a job's progress and time left. Call what it yields with each amount done."""
    console = Console(stderr=True)
    hidden = not (console.is_terminal or console.is_jupyter)
    columns = (*Progress.get_default_columns(), TimeElapsedColumn())
    with Progress(
        *columns, console=console, transient=True, disable=hidden, redirect_stdout=False
    ) as bar:
        job = bar.add_task(description, total=total)
        last_line = time.monotonic()

        def advance(amount: float) -> None:
            nonlocal last_line
            bar.advance(job, amount)
            if hidden and time.monotonic() - last_line > _SECONDS_BETWEEN_LINES:
                last_line = time.monotonic()
                state = bar.tasks[0]
                if state.time_remaining is None:
                    logger.info("%s: %s done", description, f"{state.completed:,.0f}")
                else:
                    left = timedelta(seconds=state.time_remaining)
                    logger.info("%s: %.0f%%, %s left", description, state.percentage, left)

        yield advance
