"""Work that takes too long for a request: the latest result is served while the next is made."""

import logging
import threading
import time
from collections.abc import AsyncIterator, Callable, Sequence
from concurrent.futures import BrokenExecutor
from contextlib import asynccontextmanager
from dataclasses import dataclass
from typing import TYPE_CHECKING, Any, Concatenate, Generic, ParamSpec, TypeVar

from sqlalchemy import URL, Connection, Engine, select
from sqlalchemy.exc import OperationalError

from konkyo_corpus.errors import KonkyoError
from konkyo_corpus.project import Project
from konkyo_server.db.engine import connect, reading
from konkyo_server.db.tables.campaigns import campaigns, items
from konkyo_server.services.adjudication.decisions import latest_decision
from konkyo_server.services.campaigns.budget import is_unfitted
from konkyo_server.services.campaigns.open_checks import IS_OPEN
from konkyo_server.services.campaigns.store import Campaign, list_campaigns
from konkyo_server.services.campaigns.tallies import answers_version
from konkyo_server.services.jobs import REFIT, Job
from konkyo_server.services.suggestions import latest_suggestion

if TYPE_CHECKING:
    from loky import ProcessPoolExecutor

log = logging.getLogger(__name__)

P = ParamSpec("P")
T = TypeVar("T")

REST_SECONDS = 1.0
_CHILDREN = 2
_IDLE_SECONDS = 120
"""How long a child stays, with its libraries loaded, before it gives its memory back."""
_WATCH_SECONDS = 0.5


@dataclass(frozen=True)
class Report(Generic[T]):
    value: T | None = None
    """None until the first one is ready."""
    current: bool = False
    failed: bool = False


@dataclass
class _Slot:
    owner: object
    value: Any = None
    version: object = None
    failed: bool = False
    not_before: float = 0.0


class Background:
    """Runs jobs for one server, and keeps the latest result of each."""

    def __init__(self, project: Project, engine: Engine) -> None:
        self._project, self._engine = project, engine
        self._slots: dict[tuple[Job[Any], int], _Slot] = {}
        self._pool: ProcessPoolExecutor | None = None
        self._guard = threading.Lock()

    def report(
        self, connection: Connection, campaign: Campaign, job: Job[T], refresh: bool = True
    ) -> Report[T]:
        """The latest result, at once. A new one is begun if there is none, or to `refresh` it."""
        beyond = (items.c.campaign_id == campaign.id, items.c.position >= job.quick_up_to)
        if job.quick_up_to and not connection.scalar(select(items.c.id).where(*beyond).limit(1)):
            return Report(job.make(self._project, self._engine, campaign), current=True)
        covered = [campaign]
        if job.whole_project:
            covered = [c for c in list_campaigns(connection) if c.simulated == campaign.simulated]
        version, owner = _state(connection, covered)
        with self._guard:
            slot = self._slots.get((job, covered[0].id))
            # What holds a deleted campaign's or a discarded worker's answers is never shown again.
            if not slot or slot.owner != owner:
                slot = self._slots[job, covered[0].id] = _Slot(owner)
            wanted = slot.version != version and (refresh or slot.value is None)
            if wanted and time.monotonic() >= slot.not_before:
                slot.not_before = float("inf")
                work = (slot, version, job, campaign)
                threading.Thread(target=self._refresh, args=work, daemon=True).start()
            return Report(slot.value, slot.version == version, slot.failed)

    def _refresh(self, slot: _Slot, version: object, job: Job[Any], campaign: Campaign) -> None:
        start = time.monotonic()
        try:
            value = self.run(job.make, campaign)
            with self._guard:
                slot.value, slot.version, slot.failed = value, version, False
        except Exception as error:
            unforeseen = not isinstance(error, KonkyoError)
            log.warning("A report on %s failed. %s", campaign.name, error, exc_info=unforeseen)
            slot.failed = True
        # Resting for as long as it worked leaves at least half a core to everything else.
        end = time.monotonic()
        slot.not_before = end + max(REST_SECONDS, end - start)

    def run(
        self,
        job: Callable[Concatenate[Project, Engine, P], T],
        *arguments: P.args,
        **keywords: P.kwargs,
    ) -> T:
        """Call `job(project, engine, ...)` in a child process, and wait for its result."""
        from konkyo_corpus.processes import process_pool

        with self._guard:
            pool = self._pool = self._pool or process_pool(_CHILDREN, idle_seconds=_IDLE_SECONDS)
        try:
            place = self._project, self._engine.url
            result: T = pool.submit(_in_child, *place, job, *arguments, **keywords).result()
        except BrokenExecutor:
            with self._guard:
                self._pool = None if self._pool is pool else self._pool
            raise KonkyoError("The work was cut off, perhaps for lack of memory.") from None
        return result

    @asynccontextmanager
    async def serving(self) -> AsyncIterator[None]:
        """The life of a server: it keeps the budgets' label model fitted, and ends its children."""
        stopped = threading.Event()
        watcher = threading.Thread(target=self._watch_budgets, args=(stopped,), daemon=True)
        watcher.start()
        try:
            yield
        finally:
            stopped.set()
            watcher.join()
            self._close()

    def _watch_budgets(self, stopped: threading.Event) -> None:
        while not stopped.wait(_WATCH_SECONDS):
            try:
                with reading(self._engine) as connection:
                    for campaign in list_campaigns(connection):
                        if is_unfitted(connection, campaign):
                            self.report(connection, campaign, REFIT)
            except OperationalError as error:
                log.warning("The budgets cannot be looked after just now. %s", error.orig)

    def _close(self) -> None:
        """End the children at once. Whatever they write is written whole or not at all."""
        with self._guard:
            pool, self._pool = self._pool, None
        if pool:
            pool.shutdown(kill_workers=True)


def _state(connection: Connection, covered: Sequence[Campaign]) -> tuple[object, object]:
    """What a report is outdated by, and what it is voided by."""
    answers = [answers_version(connection, campaign) for campaign in covered]
    version: list[object] = [answers, [campaign.revision for campaign in covered]]
    version += [latest_decision(connection, campaign) for campaign in covered]
    version.append(latest_suggestion(connection))
    # Their checks decide which rows a release takes.
    open_ones = select(*campaigns.c["id", "revision"]).where(IS_OPEN)
    version.append(sorted(connection.execute(open_ones)))
    return version, ([c.created_at for c in covered], [each.discarded_at for each in answers])


def _in_child(
    project: Project, url: URL, job: Callable[..., T], /, *arguments: Any, **keywords: Any
) -> T:
    engine = connect(url)
    try:
        return job(project, engine, *arguments, **keywords)
    finally:
        engine.dispose()
