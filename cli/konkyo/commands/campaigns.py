"""`konkyo campaign …`."""

from dataclasses import asdict
from typing import Annotated, Any

import typer
from typer import Argument, Context

from konkyo.commands.creation import Name, add, create
from konkyo.commands.payments import payments
from konkyo.commands.planning import plan
from konkyo.terminal import AsJson, current_project, print_json, print_table

app = typer.Typer()
campaign = typer.Typer(help="Make and run crowdsourcing campaigns.", no_args_is_help=True)
app.add_typer(campaign, name="campaign")

for command in (create, add, plan):
    campaign.command()(command)


def _reports(context: Context, name: str | None = None) -> list[dict[str, Any]]:
    from konkyo_server.services.campaigns.lifecycle import campaign_statuses
    from konkyo_server.services.crowd.stalls import campaign_stalls

    project = current_project(context)
    statuses, stalls = campaign_statuses(project, name), campaign_stalls(project)
    told = {name: str(stall.message) for name, stall in stalls.items()}
    return [asdict(status) | {"stall": told.get(status.name)} for status in statuses]


@campaign.command("list")
def list_all(context: Context, as_json: AsJson = False) -> None:
    """List the campaigns."""
    reports = _reports(context)
    if as_json:
        return print_json(reports)
    header = ("name", "task", "state", "items", "finished", "judgments", "workers")
    for report in reports:
        report["state"] += " (simulated)" * report["simulated"] + " (stalled)" * bool(
            report["stall"]
        )
    print_table(header, ([report[key] for key in header] for report in reports))
    for report in reports:
        if report["stall"]:
            print(f"{report['name']}: {report['stall']}")
    return None


@campaign.command()
def status(context: Context, name: Name, as_json: AsJson = False) -> None:
    """Show where a campaign stands."""
    report = _reports(context, name)[0]
    if as_json:
        return print_json(report)
    for key, value in report.items():
        if isinstance(value, dict):
            value = ", ".join(f"{count:,} {what}" for what, count in value.items()) or "none"
        if value is not None:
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


@campaign.command()
def rename(context: Context, name: Name, new_name: Annotated[str, Argument(metavar="NEW")]) -> None:
    """Give a campaign another name. The workers' link stays the same."""
    from konkyo_server.services.campaigns.lifecycle import rename_campaign

    print(f"Renamed {name} to {rename_campaign(current_project(context), name, new_name)}.")


@campaign.command()
def delete(context: Context, name: Name) -> None:
    """Delete a campaign that holds no answers, with its items and checks."""
    from konkyo_server.db import existing
    from konkyo_server.services.campaigns.removal import remove_campaign

    with existing(current_project(context)) as engine:
        remove_campaign(engine, name)
    print(f"Deleted {name}.")


campaign.command()(payments)
