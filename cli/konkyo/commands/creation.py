"""`konkyo campaign create` and `add`."""

import logging
import shlex
from collections.abc import Iterable
from pathlib import Path
from typing import TYPE_CHECKING, Annotated

from typer import Argument, Context, Option

from konkyo.commands.serving import PublicUrl
from konkyo.read_options import ColumnMap, Encoding, LabelMap, read_options
from konkyo.terminal import AsJson, current_project, option, print_json
from konkyo_corpus.errors import KonkyoError

if TYPE_CHECKING:
    from konkyo_corpus.project import Project
    from konkyo_corpus.records import Record
    from konkyo_server.services.campaigns.lifecycle import Status

log = logging.getLogger(__name__)

Name = Annotated[str, Argument(metavar="NAME", help="The campaign's name.")]
Items = Annotated[Path | None, option("The pairs or sentences to label.", "FILE")]
Stage = Annotated[
    str | None, option("Label the sentences that a filter stage kept.", "STAGE", "--stage")
]
Sample = Annotated[
    int | None, Option(metavar="N", min=1, help="Take a fixed random sample of N items.")
]
Checks = Annotated[
    str | None, option("Questions with known answers: a file, or a campaign's name.", "SOURCE")
]
AskAgain = Annotated[
    bool, Option("--ask-again", help="Take items that another campaign has asked, too.")
]
Recut = Annotated[
    bool, Option("--recut-checks", help="Cut the checks' tokens with the project's tokeniser.")
]
Task = Annotated[
    str | None, option("entailment, nli, feature, polarity, or a kind in konkyo.toml.", "KIND")
]
PerItem = Annotated[
    int | None, option("Workers an item: 3, or 5 for feature and polarity. 0 to label alone.", "N")
]
Budget = Annotated[float | None, option("At most X judgments an item, on average.", "X")]
TaskSize = Annotated[int | None, option("Items in a task: 10.", "N")]
ChecksPerTask = Annotated[int | None, option("Checks in a task: 2.", "N")]
MaxTasks = Annotated[int | None, option("Tasks a worker may do: 100.", "N")]
Platform = Annotated[str | None, option("link, prolific, crowdworks, lancers or yahoo.", "NAME")]
Price = Annotated[float | None, option("What a worker is paid for a task.", "AMOUNT")]
Currency = Annotated[str | None, option("The price's currency: JPY.", "CODE")]


def create(
    context: Context,
    name: Name,
    items: Items = None,
    checks: Checks = None,
    task: Task = None,
    stage: Stage = None,
    sample: Sample = None,
    ask_again: AskAgain = False,
    per_item: PerItem = None,
    budget: Budget = None,
    task_size: TaskSize = None,
    checks_per_task: ChecksPerTask = None,
    no_checks: Annotated[bool, Option("--no-checks", help="Accept every task.")] = False,
    recut_checks: Recut = False,
    early_stop: Annotated[
        bool | None, Option("--early-stop", help="Stop asking once the majority cannot change.")
    ] = None,
    max_tasks: MaxTasks = None,
    lease_minutes: Annotated[float | None, option("Minutes to finish a task: 30.", "N")] = None,
    platform: Platform = None,
    require_id: Annotated[
        bool | None, Option("--require-id", help="Admit only workers with a platform id.")
    ] = None,
    prolific_code: Annotated[
        str | None, option("The Prolific study's completion code.", "CODE")
    ] = None,
    price: Price = None,
    currency: Currency = None,
    paused: Annotated[bool, Option("--paused", help="Give no tasks until it is resumed.")] = False,
    column_map: ColumnMap = None,
    label_map: LabelMap = None,
    encoding: Encoding = None,
    public_url: PublicUrl = None,
    as_json: AsJson = False,
) -> None:
    """Open a campaign and print its invitation. Without --checks, it drafts them for you."""
    from konkyo.campaigns import suggest_for_drafts
    from konkyo.steps.teaching import store_vectors
    from konkyo_server.services.campaigns.creation import create_campaign
    from konkyo_server.services.campaigns.lifecycle import campaign_statuses
    from konkyo_server.web.settings import invitation_url, link_base

    project = current_project(context)
    if not (items or stage):
        raise KonkyoError("Say what to label, with --items FILE or --stage STAGE.")
    base_url = link_base(project, public_url)
    made = create_campaign(
        project,
        name,
        _source(project, items, stage),
        checks,
        task,
        sample=sample,
        ask_again=ask_again,
        recut_checks=recut_checks,
        paused=paused,
        read_options=read_options(column_map, label_map, encoding),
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
        price=price,
        currency=currency,
    )
    if made.rules.checks_per_task and not checks:
        suggest_for_drafts(project, made)
    store_vectors(project, made.name)
    if as_json:
        return print_json({"name": made.name, "invite": made.invite})
    if made.rules.budget:
        log.info("The budget goes further after `konkyo suggest %s`.", shlex.quote(made.name))
    log.info("%s", _next_step(campaign_statuses(project, made.name)[0]))
    if made.invite:
        print(invitation_url(base_url, made))
    return None


def _next_step(made: "Status") -> str:
    from konkyo_corpus.grading import MIN_CHECKS

    created, name = f"Created {made.name} with {made.items:,} items.", shlex.quote(made.name)
    if not made.invite:
        return f"{created} Label them after `konkyo serve`, or with `konkyo queue {name}`."
    if made.drafts:
        enough = made.drafts + sum(made.checks.values()) >= MIN_CHECKS
        more = "" if enough else f" It needs {MIN_CHECKS}, so write the rest there."
        return (
            f"{created} It is paused until it has checks: start `konkyo serve`, and confirm the "
            f"{made.drafts} drafts under Checks in the dashboard.{more} The workers' link:"
        )
    if made.state == "paused":
        return f"{created} After `konkyo campaign resume {name}`, give workers this link:"
    return f"{created} Start `konkyo serve`, and give workers this link:"


def add(
    context: Context,
    name: Name,
    file: Annotated[Path | None, Argument(metavar="[FILE]", help="The same as --items.")] = None,
    items: Items = None,
    checks: Checks = None,
    stage: Stage = None,
    sample: Sample = None,
    ask_again: AskAgain = False,
    recut_checks: Recut = False,
    column_map: ColumnMap = None,
    label_map: LabelMap = None,
    encoding: Encoding = None,
    as_json: AsJson = False,
) -> None:
    """Add items or checks. Those that the campaign has are passed over."""
    from konkyo.steps.teaching import store_vectors
    from konkyo_server.services.campaigns.creation import add_to_campaign

    project = current_project(context)
    if (file and items) or not (file or items or stage or checks):
        raise KonkyoError("Say what to add, once: --items FILE, --stage STAGE or --checks SOURCE.")
    new_items, new_checks = add_to_campaign(
        project,
        name,
        _source(project, file or items, stage),
        checks,
        sample=sample,
        ask_again=ask_again,
        recut_checks=recut_checks,
        read_options=read_options(column_map, label_map, encoding),
    )
    store_vectors(project, name)
    if as_json:
        print_json({"name": name, "items": new_items, "checks": new_checks})
    else:
        print(f"Added {new_items:,} items and {new_checks:,} checks to {name}.")


def _source(project: "Project", items: Path | None, stage: str | None) -> "Path | Iterable[Record]":
    if items and stage:
        raise KonkyoError("Items come from --items FILE or from --stage STAGE. Give one of them.")
    if not stage:
        return items or ()
    from konkyo.campaigns import stage_records

    return stage_records(project, stage)
