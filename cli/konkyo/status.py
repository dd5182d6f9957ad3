"""Where a project stands, and what comes next."""

import shlex
from collections.abc import Iterator
from dataclasses import asdict, dataclass, replace
from typing import Any

from sqlalchemy import Connection

from konkyo.steps.database import pairs_in_campaigns
from konkyo_corpus.project import Project
from konkyo_corpus.record_files import read_records
from konkyo_corpus.tasks import ENTAILMENT, FEATURE, POLARITY
from konkyo_pipeline.filters.report import Funnel
from konkyo_pipeline.filters.results import last_run
from konkyo_pipeline.models.card import read_card
from konkyo_pipeline.pairing.rounds import has_pairs, round_files
from konkyo_server.db import has_database, opened, reading
from konkyo_server.services.campaigns.lifecycle import status_of
from konkyo_server.services.campaigns.store import Campaign, list_campaigns
from konkyo_server.services.reports.counts import count_items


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
    next: list[Step]

    def as_dict(self) -> dict[str, Any]:
        return asdict(self)


def project_status(project: Project) -> ProjectStatus:
    """Sum a project up, with the steps that would move it on, the most pressing first."""
    run, report = last_run(project), project.knowledge / "index.html"
    folders = (project.models / name for name in ("filters", "entailment"))
    status = ProjectStatus(
        funnel=run.funnel if run else None,
        models={folder.name: read_card(folder).encoder for folder in folders if folder.exists()},
        rounds=list(_rounds(project)),
        campaigns=_campaigns(project),
        report=str(report) if report.exists() else None,
        next=[],
    )
    return replace(
        status, next=[*_campaign_steps(status), *_pairing_steps(status), *_last_steps(status)]
    )


def _campaigns(project: Project) -> list[CampaignSummary]:
    if not has_database(project):
        return []
    with opened(project) as engine, reading(engine) as connection:
        return [_summary(connection, campaign) for campaign in list_campaigns(connection)]


def _summary(connection: Connection, campaign: Campaign) -> CampaignSummary:
    crowd, labels = status_of(connection, campaign), count_items(connection, campaign)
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
    )


def _rounds(project: Project) -> Iterator[RoundSummary]:
    taken = pairs_in_campaigns(project) if project.pairs.exists() else set()
    for name in ("base", "append"):
        if has_pairs(path := round_files(project, name)[0]):
            records = read_records(path, ENTAILMENT).records
            yield RoundSummary(name, len(records), sum(r.sentences in taken for r in records))


def _campaign_steps(status: ProjectStatus) -> Iterator[Step]:
    for campaign in status.campaigns:
        if campaign.simulated:
            continue
        name, left = shlex.quote(campaign.name), campaign.items - campaign.finished
        if campaign.state == "paused":
            yield Step(f"konkyo campaign resume {name}", f"{left:,} items wait for workers.")
        elif campaign.state == "open":
            held = f" {campaign.held:,} are held for you in the dashboard." if campaign.held else ""
            yield Step("konkyo serve", f"{name} needs answers for {left:,} items.{held}")
        elif campaign.to_adjudicate:
            reason = f"Adjudicate {campaign.to_adjudicate:,} items, here or in the dashboard."
            yield Step(f"konkyo queue {name}", reason)
    feature, polarity = _labelled(status, FEATURE.name), _labelled(status, POLARITY.name)
    if feature and polarity and "filters" not in status.models:
        command = f"konkyo train filters --feature {feature[-1]} --polarity {polarity[-1]}"
        yield Step(command, "Replace the starter model with one trained on your labels.")


def _pairing_steps(status: ProjectStatus) -> Iterator[Step]:
    funnel = status.funnel
    if not status.rounds:
        if not funnel:
            yield Step("konkyo run REVIEWS", "Filter review files and pair the candidates.")
        elif funnel.advice or funnel.stopped_early:
            yield Step("konkyo run REVIEWS", funnel.advice or "The last run stopped early.")
        else:
            yield Step("konkyo pair base", "Pair the candidates.")
    for round_ in status.rounds:
        if new := round_.pairs - round_.in_campaigns:
            started = any(campaign.name == round_.name for campaign in status.campaigns)
            action, checks = ("add", "") if started else ("create", " --checks CHECKS")
            yield Step(
                f"konkyo campaign {action} {round_.name} --items pairs/{round_.name}.jsonl{checks}",
                f"{new:,} pairs are in no campaign.",
            )


def _last_steps(status: ProjectStatus) -> Iterator[Step]:
    if "entailment" not in status.models:
        if names := _labelled(status, ENTAILMENT.name):
            reason = "The second round and organize need a model."
            yield Step(f"konkyo train entailment {' '.join(names)}", reason)
    elif status.funnel:
        if [round_.name for round_ in status.rounds] == ["base"]:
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
        if c.task == task and c.labelled and c.state in ("finished", "imported") and not c.simulated
    ]
