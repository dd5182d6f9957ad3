"""The work that the server hands to a child process: each job is a function.

A job imports its heavy libraries itself. SciPy, Arrow and Sudachi thus never enter the server,
and workers' requests never wait for them.
"""

import shutil
import zipfile
from collections.abc import Callable
from dataclasses import dataclass
from pathlib import Path
from typing import Any, Generic, TypeVar

from sqlalchemy import Engine

from konkyo_corpus.project import Project
from konkyo_server.db import reading
from konkyo_server.services.campaigns.store import Campaign
from konkyo_server.services.reports.agreement import crowd_report

T_co = TypeVar("T_co", covariant=True)


@dataclass(frozen=True)
class Job(Generic[T_co]):
    """A report on a campaign, which is made again whenever the answers change."""

    make: Callable[[Project, Engine, Campaign], T_co]
    """A module's own function. Its result must unpickle without a heavy library."""
    follows_authors: bool = True
    """Whether decisions and suggestions change it too."""
    whole_project: bool = False
    """Whether one report serves, and draws on, all the real campaigns or all the simulated ones."""
    quick_up_to: int = 0
    """Up to this many items it is quick enough to make in the request."""


def _crowd(project: Project, engine: Engine, campaign: Campaign) -> dict[str, Any]:
    with reading(engine) as connection:
        return crowd_report(connection, campaign)


def _order(project: Project, engine: Engine, campaign: Campaign) -> dict[str, Any]:
    from konkyo_server.services.adjudication.ordering import review_order

    return review_order(project, engine, campaign)


def _refit(project: Project, engine: Engine, campaign: Campaign) -> None:
    from konkyo_server.services.adjudication.ordering import refit_budget

    refit_budget(project, engine, campaign)


CROWD = Job(_crowd, follows_authors=False, quick_up_to=2_000)
ORDER = Job(_order)
REFIT = Job(_refit, follows_authors=False)


def _old_audit(project: Project, engine: Engine, campaign: Campaign) -> Any:
    from konkyo_server.services.release.releasing import audit_campaigns

    return audit_campaigns(engine, [campaign.name])


def _old_release(project: Project, engine: Engine, names: list[str], folder: str) -> str:
    from konkyo_server.services.release.releasing import release_campaigns

    return _zip(Path(folder), release_campaigns(engine, Path(folder), names))


_OLD: dict[Any, Any] = {"crowd": CROWD, "order": ORDER, "audit": Job(_old_audit)}


def _zip(folder: Path, manifest: dict[str, Any]) -> str:
    path = folder.with_suffix(".zip")
    with zipfile.ZipFile(path, "w") as archive:
        for name in (*manifest["files"], "manifest.json"):
            # An entry made by hand has a fixed date, so the same data gives the same bytes.
            entry = zipfile.ZipInfo(f"{folder.name}/{name}")
            entry.compress_type, entry.external_attr = zipfile.ZIP_DEFLATED, 0o644 << 16
            entry.file_size = (folder / name).stat().st_size
            with (folder / name).open("rb") as source, archive.open(entry, "w") as target:
                shutil.copyfileobj(source, target)
    return str(path)
