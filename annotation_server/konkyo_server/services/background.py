"""Reports that take too long for a request: the latest is served while the next is made."""

import json
import logging
import subprocess
import sys
import threading
import time
from dataclasses import dataclass
from typing import Any, Literal

from sqlalchemy import Connection, Engine, func, select

from konkyo_corpus.errors import KonkyoError
from konkyo_corpus.project import Project
from konkyo_server.db.tables.campaigns import items
from konkyo_server.db.tables.crowd import tasks, workers
from konkyo_server.services.adjudication.decisions import latest_decision
from konkyo_server.services.campaigns.store import Campaign
from konkyo_server.services.reports.agreement import crowd_report

log = logging.getLogger(__name__)

Job = Literal["order", "crowd", "audit"]

SMALL_CAMPAIGN = 2_000
"""Up to this many items, the crowd's figures are quick enough to work out in the request."""
REST_SECONDS = 5.0


@dataclass(frozen=True)
class Report:
    value: Any = None
    """None until the first one is ready."""
    current: bool = False
    failed: bool = False


@dataclass
class _Slot:
    discarded: int
    value: Any = None
    version: object = None
    failed: bool = False
    not_before: float = 0.0


class Background:
    """Runs `jobs` for one server, and keeps the latest result of each."""

    def __init__(self, project: Project, engine: Engine) -> None:
        url = engine.url.render_as_string(hide_password=False)
        self._place = {"root": str(project.root), "url": url}
        self._slots: dict[tuple[Job, int], _Slot] = {}
        self._guard, self._children = threading.Lock(), threading.Semaphore(2)

    def report(
        self, connection: Connection, campaign: Campaign, job: Job, refresh: bool = True
    ) -> Report:
        """The latest result, at once. A new one is begun if there is none, or to `refresh` it."""
        beyond_small = (items.c.campaign_id == campaign.id, items.c.position == SMALL_CAMPAIGN)
        if job == "crowd" and not connection.scalar(select(items.c.id).where(*beyond_small)):
            return Report(crowd_report(connection, campaign), current=True)
        answered, discarded = connection.execute(
            select(
                select(func.max(tasks.c.submitted_at))
                .where(tasks.c.campaign_id == campaign.id)
                .scalar_subquery(),
                select(func.count())
                .where(workers.c.campaign_id == campaign.id, workers.c.discarded)
                .scalar_subquery(),
            )
        ).one()
        decided = None if job == "crowd" else latest_decision(connection, campaign)
        version = (answered, decided, campaign.revision)
        with self._guard:
            slot = self._slots.get((job, campaign.id))
            # Figures that hold a discarded worker's answers are not shown even for a moment.
            if not slot or slot.discarded != discarded:
                slot = self._slots[job, campaign.id] = _Slot(discarded)
            wanted = slot.version != version and (refresh or slot.value is None)
            if wanted and time.monotonic() >= slot.not_before:
                slot.not_before = float("inf")
                work = (slot, version, job, campaign.name)
                threading.Thread(target=self._refresh, args=work, daemon=True).start()
            return Report(slot.value, slot.version == version, slot.failed)

    def _refresh(self, slot: _Slot, version: object, job: Job, name: str) -> None:
        start = time.monotonic()
        try:
            value = self.run(job, [name])
            with self._guard:
                slot.value, slot.version, slot.failed = value, version, False
        except (KonkyoError, OSError) as error:
            log.warning("The %s report of %s failed. %s", job, name, error)
            slot.failed = True
        # Resting for as long as it worked leaves at least half a core to everything else.
        end = time.monotonic()
        slot.not_before = end + max(REST_SECONDS, end - start)

    def run(self, job: str, names: list[str], **arguments: str) -> Any:
        """Do a job in a child process, and wait for its result."""
        # Through a pipe, since the URL may hold a password.
        request = json.dumps(self._place | {"job": job, "names": names} | arguments).encode()
        command = [sys.executable, "-P", "-m", "konkyo_server.services.jobs"]
        with self._children:
            done = subprocess.run(command, input=request, capture_output=True)
        if done.returncode:
            log.error("%s", done.stderr.decode(errors="replace"))
            raise KonkyoError(
                f"The work stopped with status {done.returncode}. See the server's log."
            )
        reply = json.loads(done.stdout)
        if "fault" in reply:
            raise KonkyoError(reply["fault"])
        return reply["value"]
