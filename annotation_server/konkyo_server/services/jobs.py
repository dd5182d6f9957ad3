"""The work that the server hands to a child process: each job is a function.

A job imports its heavy libraries itself. SciPy, Arrow and Sudachi thus never enter the server,
and workers' requests never wait for them.
"""

from collections.abc import Callable
from dataclasses import dataclass
from typing import Generic, TypeVar

from sqlalchemy import Engine

from konkyo_corpus.project import Project
from konkyo_corpus.review.results import Order
from konkyo_server.db import reading
from konkyo_server.services.adjudication.refitting import refit_budget
from konkyo_server.services.campaigns.store import Campaign
from konkyo_server.services.reports.agreement import CrowdReport, crowd_report

T_co = TypeVar("T_co", covariant=True)


@dataclass(frozen=True)
class Job(Generic[T_co]):
    """A report on a campaign, which is made again whenever answers or decisions change."""

    make: Callable[[Project, Engine, Campaign], T_co]
    """A module's own function. Its result must unpickle without a heavy library."""
    whole_project: bool = False
    """Whether one report serves, and draws on, all the real campaigns or all the simulated ones."""
    quick_up_to: int = 0
    """Up to this many items it is quick enough to make in the request."""


def _crowd(project: Project, engine: Engine, campaign: Campaign) -> CrowdReport:
    with reading(engine) as connection:
        return crowd_report(connection, campaign)


def _order(project: Project, engine: Engine, campaign: Campaign) -> Order:
    from konkyo_server.services.adjudication.ordering import review_order

    return review_order(project, engine, campaign)


CROWD = Job(_crowd, quick_up_to=2_000)
ORDER = Job(_order)
REFIT = Job(refit_budget)
