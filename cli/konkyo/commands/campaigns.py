"""`konkyo campaign …`."""

import logging
from dataclasses import asdict
from pathlib import Path
from typing import TYPE_CHECKING, Annotated

import typer
from typer import Argument, Context, Option

from konkyo.commands.payments import payments
from konkyo.commands.serving import PublicUrl
from konkyo.terminal import AsJson, current_project, print_json, print_table
from konkyo_corpus.errors import KonkyoError

if TYPE_CHECKING:
    from konkyo_corpus.project import Project
    from konkyo_corpus.records import Record

log = logging.getLogger(__name__)

app = typer.Typer()
campaign = typer.Typer(help="Make and run crowdsourcing campaigns.", no_args_is_help=True)
app.add_typer(campaign, name="campaign")

Name = Annotated[str, Argument(metavar="NAME", help="The campaign's name.")]
Items = Annotated[Path | None, Option(metavar="FILE", help="The pairs or sentences to label.")]
Checks = Annotated[Path | None, Option(metavar="FILE", help="Questions with known answers.")]
Stage = Annotated[
    str | None,
    Option("--stage", metavar="STAGE", help="Label the sentences that a filter stage kept."),
]
Sample = Annotated[
    int | None, Option(metavar="N", min=1, help="With --stage: a fixed random sample of N.")
]
Recut = Annotated[
    bool, Option("--recut-checks", help="Cut the checks' tokens with the project's tokeniser.")
]


@campaign.command()
def create(
    context: Context,
    name: Name,
    items: Items = None,
    checks: Checks = None,
    task: Annotated[
        str | None, Option(metavar="KIND", help="entailment, feature or polarity.")
    ] = None,
    stage: Stage = None,
    sample: Sample = None,
    per_item: Annotated[
        int | None, Option(metavar="N", help="Workers an item: 3 for entailment, else 5.")
    ] = None,
    budget: Annotated[
        float | None, Option(metavar="X", help="At most X judgments an item, on average.")
    ] = None,
    task_size: Annotated[int | None, Option(metavar="N", help="Items in a task: 10.")] = None,
    checks_per_task: Annotated[int | None, Option(metavar="N", help="Checks in a task: 2.")] = None,
    no_checks: Annotated[bool, Option("--no-checks", help="Accept every task.")] = False,
    recut_checks: Recut = False,
    early_stop: Annotated[
        bool | None, Option("--early-stop", help="Stop asking once the majority cannot change.")
    ] = None,
    max_tasks: Annotated[
        int | None, Option(metavar="N", help="Tasks a worker may do: 100.")
    ] = None,
    lease_minutes: Annotated[
        float | None, Option(metavar="N", help="Minutes to finish a task: 30.")
    ] = None,
    platform: Annotated[
        str | None, Option(metavar="NAME", help="link, prolific, crowdworks, lancers or yahoo.")
    ] = None,
    require_id: Annotated[
        bool | None, Option("--require-id", help="Admit only workers with a platform id.")
    ] = None,
    prolific_code: Annotated[
        str | None, Option(metavar="CODE", help="The Prolific study's completion code.")
    ] = None,
    paused: Annotated[bool, Option("--paused", help="Give no tasks until it is resumed.")] = False,
    public_url: PublicUrl = None,
    as_json: AsJson = False,
) -> None:
    """Open a campaign and print its invitation."""
    from konkyo_server.services.campaigns.creation import create_campaign
    from konkyo_server.web.settings import ServeSettings, invitation_url

    project = current_project(context)
    if not (items or stage):
        raise KonkyoError("Say what to label, with --items FILE or --stage STAGE.")
    base_url = project.settings(ServeSettings, public_url=public_url).base_url
    made = create_campaign(
        project,
        name,
        _source(project, items, stage, sample),
        checks,
        task,
        recut_checks=recut_checks,
        paused=paused,
        per_item=per_item,
        budget=budget,
        task_size=task_size,
        checks_per_task=0 if no_checks else checks_per_task,
        early_stop=early_stop,
        max_tasks=max_tasks,
        lease_minutes=lease_minutes,
        platform=platform,
        require_id=require_id,
        prolific_code=prolific_code,
    )
    if as_json:
        print_json({"name": made.name, "invite": made.invite})
    elif not made.has_workers:
        print(f"Created {made.name}. Label it in the dashboard, or with `konkyo queue`.")
    else:
        log.info("Created %s. Start `konkyo serve`, and give workers this link:", made.name)
        print(invitation_url(base_url, made))


@campaign.command()
def add(
    context: Context,
    name: Name,
    file: Annotated[Path | None, Argument(metavar="[FILE]", help="The same as --items.")] = None,
    items: Items = None,
    checks: Checks = None,
    stage: Stage = None,
    sample: Sample = None,
    recut_checks: Recut = False,
    as_json: AsJson = False,
) -> None:
    """Add items or checks. Those that the campaign has are passed over."""
    from konkyo_server.services.campaigns.creation import add_to_campaign

    project = current_project(context)
    if (file and items) or not (file or items or stage or checks):
        raise KonkyoError("Say what to add, once: --items FILE, --stage STAGE or --checks FILE.")
    source = _source(project, file or items, stage, sample)
    new_items, new_checks = add_to_campaign(
        project, name, source, checks, recut_checks=recut_checks
    )
    if as_json:
        print_json({"name": name, "items": new_items, "checks": new_checks})
    else:
        print(f"Added {new_items:,} items and {new_checks:,} checks to {name}.")


def _source(
    project: "Project", items: Path | None, stage: str | None, sample: int | None
) -> "Path | list[Record]":
    if (items and stage) or (sample and not stage):
        raise KonkyoError("Items come from --items FILE, or from --stage STAGE [--sample N].")
    if not stage:
        return items or []
    from konkyo.campaigns import stage_items

    return stage_items(project, stage, sample)


@campaign.command("list")
def list_all(context: Context, as_json: AsJson = False) -> None:
    """List the campaigns."""
    from konkyo_server.services.campaigns.lifecycle import campaign_statuses

    statuses = campaign_statuses(current_project(context))
    if as_json:
        return print_json([asdict(status) for status in statuses])
    header = ("name", "task", "state", "items", "finished", "judgments", "workers")
    rows = (
        asdict(status) | {"state": status.state + " (simulated)" * status.simulated}
        for status in statuses
    )
    return print_table(header, ([row[key] for key in header] for row in rows))


@campaign.command()
def status(context: Context, name: Name, as_json: AsJson = False) -> None:
    """Show where a campaign stands."""
    from konkyo_server.services.campaigns.lifecycle import campaign_statuses

    report = asdict(campaign_statuses(current_project(context), name)[0])
    if as_json:
        return print_json(report)
    for key, value in report.items():
        if isinstance(value, dict):
            value = ", ".join(f"{count:,} {what}" for what, count in value.items()) or "none"
        print(f"{key:<10} {value}")
    return None


@campaign.command()
def pause(context: Context, name: Name) -> None:
    """Give no new tasks. Those under way can still be handed in."""
    from konkyo_server.services.campaigns.lifecycle import pause_campaign

    pause_campaign(current_project(context), name)
    print(f"Paused {name}.")


@campaign.command()
def resume(context: Context, name: Name) -> None:
    """Give tasks again."""
    from konkyo_server.services.campaigns.lifecycle import pause_campaign

    pause_campaign(current_project(context), name, paused=False)
    print(f"Resumed {name}.")


campaign.command()(payments)
