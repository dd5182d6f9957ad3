"""Writes a release, or reports on the one that would be written."""

import logging
import os
from collections.abc import Callable, Sequence
from pathlib import Path

from sqlalchemy import Engine

from konkyo_corpus.audit_report import Audit
from konkyo_corpus.errors import KonkyoError
from konkyo_corpus.project import Project
from konkyo_corpus.release.folder import check_replaceable, released_rows
from konkyo_corpus.release.manifest import Manifest, PartCounts
from konkyo_corpus.release.parts import Part, by_task
from konkyo_corpus.release.terms import UNSTATED, Terms, project_terms
from konkyo_server.db import existing, reading
from konkyo_server.services.bulk import uncollected
from konkyo_server.services.campaigns.splits import remember_splits
from konkyo_server.services.campaigns.store import Campaign
from konkyo_server.services.release.parts import gather_part
from konkyo_server.services.release.records import refit_budgets
from konkyo_server.services.release.selection import (
    AS_CHECK,
    Selection,
    campaigns_alike,
    dropped_rows,
    select_release,
)
from konkyo_server.services.release.terms import campaign_terms

log = logging.getLogger(__name__)

# Only a release needs Arrow and only an audit SciPy, so each is imported where it is used.


@uncollected()
def export_release(
    project: Project,
    folder: str | os.PathLike[str],
    names: Sequence[str] = (),
    licence: str | None = None,
    *,
    text_source: str | None = None,
    text_terms: str | None = None,
    may_drop_rows: Callable[[], bool] = lambda: True,
) -> Manifest:
    """Write a release of the named campaigns, by default all the real ones. Returns its manifest.

    The labels' `licence` and the text's source and terms are for the campaigns collected here;
    imported ones keep their own. If `folder` is a release with rows that the new one lacks, a
    warning says so first, and then `may_drop_rows` is asked.
    """
    from konkyo_corpus.release.writing import write_release

    folder, given = Path(folder), Terms.typed(licence, text_source, text_terms)
    check_replaceable(folder)
    with existing(project) as engine:
        selections, parts, new_splits = _gather(project, engine, names, given)
        if _warn_of_dropped_rows(folder, selections) and not may_drop_rows():
            raise KonkyoError("The release in {folder} is left as it was.", folder=folder)
        remember_splits(engine, new_splits)
    for part in parts:
        _warn_of_gaps(part)
    return write_release(folder, parts)


@uncollected()
def zipped_release(project: Project, engine: Engine, names: Sequence[str], folder: Path) -> Path:
    """Write a release into a new folder, and return a zip file of it."""
    from konkyo_corpus.release.writing import write_release, zip_release

    _, parts, new_splits = _gather(project, engine, names)
    if not any(part.records for part in parts):
        raise KonkyoError("No item has a label yet, so there is nothing to release.")
    remember_splits(engine, new_splits)
    return zip_release(folder, write_release(folder, parts))


@uncollected()
def release_counts(project: Project, engine: Engine, names: Sequence[str]) -> list[PartCounts]:
    """What each campaign would give to a release now. It fixes no split."""
    return [part.counts() for part in _gather(project, engine, names)[1]]


def _gather(
    project: Project, engine: Engine, names: Sequence[str], given: Terms = UNSTATED
) -> tuple[list[Selection], list[Part], dict[str, str]]:
    settings = project_terms(project)
    refit_budgets(project, engine, names)
    with reading(engine) as connection:
        selections, new_splits = select_release(connection, names)
        parts = [
            gather_part(connection, one, campaign_terms(one.campaign, given, settings))
            for one in selections
        ]
    return selections, parts, new_splits


def _warn_of_dropped_rows(folder: Path, selections: Sequence[Selection]) -> bool:
    before = released_rows(folder)
    if dropped := dropped_rows(before, selections):
        causes = (
            f"{count:,} of {name} ({(cause or 'not in this export').replace('_', ' ')})"
            for (name, cause), count in dropped.items()
        )
        log.warning(
            "This export drops %s of the %s rows of the release in %s: %s.",
            *(f"{dropped.total():,}", f"{sum(map(len, before.values())):,}"),
            *(folder, ", ".join(causes)),
        )
    return bool(dropped)


def _warn_of_gaps(part: Part) -> None:
    if count := part.left_out[AS_CHECK]:
        log.warning(
            "%s: %d labelled rows stay out while an open campaign uses them as checks.",
            *(part.name, count),
        )
    if part.one_device:
        log.warning(
            "%s: %d labels rest on answers from one device, which may be one person's. "
            "`konkyo audit` lists them.",
            *(part.name, part.one_device),
        )
    if part.records and (gaps := part.terms.gaps()):
        command = "import" if part.imported else "export"
        log.warning("%s: the card lacks %s. State them with `konkyo %s`.", part.name, gaps, command)


def audit(project: Project, names: Sequence[str] = ()) -> list[Audit]:
    """A report for each task on the rows that `export_release` would write. It fixes no split."""
    with existing(project) as engine:
        return _audit(project, engine, names)


def audit_beside(project: Project, engine: Engine, campaign: Campaign) -> list[Audit]:
    """`audit`, of all the campaigns that this one would be released with."""
    with reading(engine) as connection:
        names = [other.name for other in campaigns_alike(connection, campaign.simulated)]
    return _audit(project, engine, names)


@uncollected()
def _audit(project: Project, engine: Engine, names: Sequence[str]) -> list[Audit]:
    from konkyo_corpus.audit import audit_records

    refit_budgets(project, engine, names)
    with reading(engine) as connection:
        filled = [one for one in select_release(connection, names)[0] if one.records]
    doubted = {(one.campaign.name, key) for one in filled for key in one.one_device}
    return [
        audit_records(
            own[0].kind, {one.campaign.name: list(one.records.values()) for one in own}, doubted
        )
        for own in by_task(filled).values()
    ]
