"""Where a project stands, and what comes next."""

import shlex
import time
from collections.abc import Iterator
from dataclasses import asdict, dataclass, replace
from typing import Any

from sqlalchemy import Connection

from konkyo.steps.database import pairs_in_campaigns
from konkyo_corpus.project import Project
from konkyo_corpus.records.files import read_records
from konkyo_corpus.tasks import ENTAILMENT, FEATURE, POLARITY, project_kinds
from konkyo_pipeline.filters.report import Funnel
from konkyo_pipeline.filters.results import last_run
from konkyo_pipeline.models.card import FILTERS_NAME, read_card
from konkyo_pipeline.models.folders import model_folder
from konkyo_server.db import has_database, opened, reading
from konkyo_server.services.adjudication.rulings import outdated_files
from konkyo_server.services.campaigns.checks import lacks_checks
from konkyo_server.services.campaigns.holds import read_holds
from konkyo_server.services.campaigns.lifecycle import status_of
from konkyo_server.services.campaigns.states import State
from konkyo_server.services.campaigns.store import Campaign, list_campaigns
from konkyo_server.services.crowd.stalls import stall_of
from konkyo_server.services.reports.counts import count_items

_SERVE = "konkyo serve"


@dataclass(frozen=True)
class CampaignSummary:
    name: str
    task: str
    state: str
    simulated: bool
    items: int
    finished: int
    held: int
    labelled: int
    to_adjudicate: int
    awaiting_workers: int
    checks: int
    lacks_checks: bool
    drafts: int
    stall: str | None
    """Why nobody present can take what is left, and what to do about it."""


@dataclass(frozen=True)
class RoundSummary:
    name: str
    pairs: int
    in_campaigns: int


@dataclass(frozen=True)
class Step:
    command: str
    reason: str


@dataclass(frozen=True)
class ProjectStatus:
    funnel: Funnel | None
    models: dict[str, str]
    """The encoder that each trained model started from."""
    rounds: list[RoundSummary]
    campaigns: list[CampaignSummary]
    report: str | None
    """The page that `organize` wrote."""
    outdated: list[str]
    """The files that still have a sentence that was withheld after they were written."""
    next: list[Step]

    def as_dict(self) -> dict[str, Any]:
        return asdict(self)


def project_status(project: Project) -> ProjectStatus:
    """Sum a project up, with the steps that would move it on, the most pressing first."""
    run, report = last_run(project), project.knowledge / "index.html"
    folders = dict.fromkeys(model_folder(project, kind) for kind in project_kinds(project).values())
    campaigns, outdated = _from_database(project)
    status = ProjectStatus(
        funnel=run.funnel if run else None,
        models={folder.name: read_card(folder).encoder for folder in folders if folder.exists()},
        rounds=list(_rounds(project)),
        campaigns=campaigns,
        report=str(report) if report.exists() else None,
        outdated=outdated,
        next=[],
    )
    advisers = (_campaign_steps, _training_steps, _pairing_steps, _last_steps)
    return replace(status, next=[step for adviser in advisers for step in adviser(status)])


def _from_database(project: Project) -> tuple[list[CampaignSummary], list[str]]:
    if not has_database(project):
        return [], []
    with opened(project) as engine, reading(engine) as connection:
        campaigns = [_summary(connection, campaign) for campaign in list_campaigns(connection)]
        holds = read_holds(connection).values()
    return campaigns, [str(path) for path in outdated_files(project, holds)]


def _summary(connection: Connection, campaign: Campaign) -> CampaignSummary:
    crowd, labels = status_of(connection, campaign), count_items(connection, campaign)
    stall = stall_of(connection, campaign, time.time())
    return CampaignSummary(
        name=campaign.name,
        task=crowd.task,
        state=crowd.state,
        simulated=campaign.simulated,
        items=crowd.items,
        finished=crowd.finished,
        held=crowd.held,
        labelled=sum(labels.labels.values()),
        to_adjudicate=labels.waiting,
        awaiting_workers=labels.states[State.UNFINISHED],
        checks=sum(crowd.checks.values()),
        lacks_checks=lacks_checks(connection, campaign),
        drafts=crowd.drafts,
        stall=str(stall.message) if stall else None,
    )


def _rounds(project: Project) -> Iterator[RoundSummary]:
    taken = pairs_in_campaigns(project) if project.pairs.exists() else set()
    for name in ("base", "append"):
        if (path := project.pairs / f"{name}.jsonl").exists() and path.stat().st_size:
            records = read_records(path, ENTAILMENT).records
            yield RoundSummary(name, len(records), sum(r.sentences in taken for r in records))


def _campaign_steps(status: ProjectStatus) -> Iterator[Step]:
    for campaign in status.campaigns:
        if campaign.simulated:
            continue
        if step := _campaign_step(campaign):
            yield step
        if campaign.held:
            reason = f"Read {campaign.held:,} items of {campaign.name} under Held items."
            yield Step(_SERVE, reason)


def _campaign_step(campaign: CampaignSummary) -> Step | None:
    name, left = campaign.name, campaign.awaiting_workers
    if campaign.state == "paused" and campaign.lacks_checks:
        task = f"Confirm the {campaign.drafts} drafts" if campaign.drafts else "Write more"
        return Step(_SERVE, f"{name} needs checks before it can open. {task} under Checks.")
    if campaign.state == "paused":
        return Step(
            f"konkyo campaign resume {shlex.quote(name)}", f"{left:,} items wait for workers."
        )
    if campaign.stall:
        return Step(_SERVE, f"{name}: {campaign.stall}")
    if campaign.state == "open":
        return Step(_SERVE, f"{name} needs answers for {left:,} items.")
    if campaign.to_adjudicate:
        task = (
            f"Label the most telling of {campaign.to_adjudicate:,} items"
            if campaign.state == "solo"
            else f"Adjudicate {campaign.to_adjudicate:,} items"
        )
        return Step(f"konkyo queue {shlex.quote(name)}", f"{task}, here or in the dashboard.")
    return None


def _training_steps(status: ProjectStatus) -> Iterator[Step]:
    feature, polarity = _labelled(status, FEATURE.name), _labelled(status, POLARITY.name)
    if feature and polarity and FILTERS_NAME not in status.models:
        command = f"konkyo train filters --feature {feature[-1]} --polarity {polarity[-1]}"
        yield Step(command, "Replace the starter model with one trained on your labels.")
    tasks = {campaign.task for campaign in status.campaigns}
    for task in sorted(tasks - {FEATURE.name, POLARITY.name, *status.models}):
        if names := " ".join(_labelled(status, task)):
            if task == ENTAILMENT.name:
                reason = "Replace the ready model with one trained on your labels."
                yield Step(f"konkyo train entailment {names}", reason)
            else:
                yield Step(f"konkyo train task {task} {names}", "Train a model on your labels.")


def _pairing_steps(status: ProjectStatus) -> Iterator[Step]:
    funnel = status.funnel
    if not status.rounds:
        if not funnel:
            yield Step("konkyo run REVIEWS", "Filter review files and pair the candidates.")
        elif funnel.advice or funnel.stopped_early:
            yield Step("konkyo run REVIEWS", funnel.advice or "The last run stopped early.")
        else:
            yield Step("konkyo pair base", "Pair the candidates.")
    real = [c for c in status.campaigns if c.task == ENTAILMENT.name and not c.simulated]
    guarded = [shlex.quote(c.name) for c in real if c.checks and not c.lacks_checks]
    for round_ in status.rounds:
        if new := round_.pairs - round_.in_campaigns:
            source = f"{round_.name} --items pairs/{round_.name}.jsonl"
            if any(c.name == round_.name for c in status.campaigns):
                command = f"konkyo campaign add {source}"
            else:
                command = f"konkyo campaign create {source}"
                command += f" --checks {guarded[-1]}" if guarded else ""
            yield Step(command, f"{new:,} pairs are in no campaign.")


def _last_steps(status: ProjectStatus) -> Iterator[Step]:
    if status.funnel and not status.funnel.stopped_early:
        first_round_only = [round_.name for round_ in status.rounds] == ["base"]
        if first_round_only and _labelled(status, ENTAILMENT.name):
            yield Step("konkyo pair append", "Draw the second round's harder pairs.")
        if not status.report:
            yield Step("konkyo organize", "Group the sentences under what they entail.")
    if labelled := sum(c.labelled for c in status.campaigns if not c.simulated):
        yield Step("konkyo export DIR", f"Release {labelled:,} labelled items.")


def _labelled(status: ProjectStatus, task: str) -> list[str]:
    """The campaigns of a task that are ready to train on, quoted for a shell."""
    return [
        shlex.quote(c.name)
        for c in status.campaigns
        if c.task == task and c.labelled and c.state not in ("open", "paused") and not c.simulated
    ]
