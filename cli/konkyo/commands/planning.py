"""`konkyo campaign plan`."""

from dataclasses import asdict
from typing import TYPE_CHECKING, Annotated

from typer import Argument, Context

from konkyo.commands.creation import (
    Budget,
    ChecksPerTask,
    Currency,
    MaxTasks,
    PerItem,
    Platform,
    Price,
    Task,
    TaskSize,
)
from konkyo.read_options import ColumnMap, Encoding, LabelMap, read_options
from konkyo.terminal import AsJson, current_project, option, print_json

if TYPE_CHECKING:
    from konkyo_server.services.campaigns.planning import Plan


def plan(
    context: Context,
    name: Annotated[
        str | None, Argument(metavar="[NAME]", help="Plan what is left of this campaign.")
    ] = None,
    items: Annotated[
        str | None, option("Plan a new one: a file of items, or their number.", "FILE|N")
    ] = None,
    price: Price = None,
    currency: Currency = None,
    pilot: Annotated[
        str | None, option("Whose pace to go by. By default, all of the same kind.", "CAMPAIGN")
    ] = None,
    task: Task = None,
    per_item: PerItem = None,
    budget: Budget = None,
    task_size: TaskSize = None,
    checks_per_task: ChecksPerTask = None,
    max_tasks: MaxTasks = None,
    platform: Platform = None,
    column_map: ColumnMap = None,
    label_map: LabelMap = None,
    encoding: Encoding = None,
    as_json: AsJson = False,
) -> None:
    """Work out the tasks, workers, hours and pay, before or after a pilot."""
    from konkyo_server.services.campaigns.planning import plan_campaign

    made = plan_campaign(
        current_project(context),
        name,
        int(items) if items and items.isdecimal() else items,
        task=task,
        pilot=pilot,
        read_options=read_options(column_map, label_map, encoding),
        price=price,
        currency=currency,
        per_item=per_item,
        budget=budget,
        task_size=task_size,
        checks_per_task=checks_per_task,
        max_tasks=max_tasks,
        platform=platform,
    )
    return print_json(asdict(made)) if as_json else _print_plan(made)


def _print_plan(made: "Plan") -> None:
    from konkyo_server.services.campaigns.rules import Rules

    pace, money = made.pace, Rules.model_validate({"currency": made.currency}).money
    rejected = f", of which {made.rejected_tasks:,} will be rejected" * bool(made.rejected_tasks)
    lines = {
        "Items": f"{made.items:,}",
        "Judgments": f"{made.judgments:,}",
        "Tasks": f"{made.tasks:,}{rejected}",
        "Workers": f"at least {made.workers:,} different people",
        "Hours": f"{made.hours:,.1f} in all, at {made.task_minutes:,.1f} minutes a task",
        "Pay": "give --price AMOUNT, for a task",
    }
    if made.price is not None:
        lines["Pay"] = f"{money(made.pay or 0)} at {money(made.price)} a task, before any fees"
        lines["Hourly"] = f"{money(made.hourly_rate or 0)} for a worker"
    for title, line in lines.items():
        print(f"{title + ':':<11}{line}")
    if pace.pilots:
        print(
            f"\nGoing by {pace.pilot_tasks:,} tasks of {', '.join(pace.pilots)}: "
            f"{pace.seconds_a_question:.1f} seconds a question, {pace.rejection_rate:.0%} rejected."
        )
    else:
        print(
            f"\nThis assumes {pace.seconds_a_question:g} seconds a question and no rejections. "
            "A pilot will tell: campaign create pilot --items FILE --sample 100"
        )
