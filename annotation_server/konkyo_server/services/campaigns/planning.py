"""What a campaign will take: tasks, people, hours and pay."""

import os
from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from dataclasses import dataclass
from math import ceil, floor
from statistics import median
from typing import Unpack, cast

from sqlalchemy import Connection, func, select

from konkyo_corpus.errors import KonkyoError
from konkyo_corpus.project import Project
from konkyo_corpus.records.options import AS_WRITTEN, ReadOptions
from konkyo_corpus.tasks import ENTAILMENT, TaskKind, task_kind
from konkyo_server.db import existing, has_database, reading
from konkyo_server.db.tables.campaigns import items
from konkyo_server.db.tables.crowd import TaskState, tasks
from konkyo_server.services.campaigns.budget import spending
from konkyo_server.services.campaigns.items import asked_elsewhere, content_of
from konkyo_server.services.campaigns.rules import Rules
from konkyo_server.services.campaigns.settings import RuleOptions, campaign_settings
from konkyo_server.services.campaigns.sources import File, Reader
from konkyo_server.services.campaigns.states import AWAITS_WORKERS
from konkyo_server.services.campaigns.store import Campaign, find_campaign, list_campaigns

# Guesses, for a plan that is made before any pilot.
SECONDS_A_PAIR, SECONDS_A_SENTENCE = 10.0, 6.0
_HOUR = 3_600


@dataclass(frozen=True)
class Pace:
    """How workers have done in the `pilots`, or are assumed to do if there are none."""

    seconds_a_question: float
    rejection_rate: float = 0.0
    pilots: tuple[str, ...] = ()
    pilot_tasks: int = 0


@dataclass(frozen=True)
class Plan:
    """The work that is left. With a budget or `early_stop` it is the most that may be needed."""

    items: int
    judgments: int
    tasks: int
    """With those that are expected to be rejected."""
    rejected_tasks: int
    workers: int
    """The fewest different people who can do it."""
    hours: float
    """Of all the workers together."""
    task_minutes: float
    price: float | None
    currency: str
    pay: float | None
    hourly_rate: float | None
    pace: Pace


def make_plan(rules: Rules, pace: Pace, item_count: int, judgments: int) -> Plan:
    """The plan for that many more judgments, spread over that many items.

    >>> plan = make_plan(Rules(price=30), Pace(10), 8_065, 24_195)
    >>> plan.tasks, plan.workers, round(plan.hours), plan.pay, plan.hourly_rate
    (2420, 25, 81, 72600.0, 900.0)
    """
    # An item's judgments come from different people, and so from different tasks.
    people_an_item = ceil(judgments / item_count) if judgments else 0
    if rules.budget and judgments:
        people_an_item = rules.per_item
    accepted = max(ceil(judgments / rules.task_size), people_an_item)
    all_tasks = ceil(accepted / (1 - pace.rejection_rate))
    # Nobody meets an item twice, and Prolific lets a person submit once.
    tasks_a_worker = min(
        rules.tasks_per_submission if rules.platform == "prolific" else rules.max_tasks,
        rules.max_tasks,
        ceil(item_count / rules.task_size),
    )
    workers = max(ceil(all_tasks / tasks_a_worker), people_an_item) if all_tasks else 0
    questions = min(rules.task_size, item_count or rules.task_size) + rules.checks_per_task
    task_seconds = questions * pace.seconds_a_question
    paid_tasks = all_tasks if rules.code_when_rejected else accepted
    price = rules.price
    return Plan(
        items=item_count,
        judgments=judgments,
        tasks=all_tasks,
        rejected_tasks=all_tasks - accepted,
        workers=workers,
        hours=all_tasks * task_seconds / _HOUR,
        task_minutes=task_seconds / 60,
        price=price,
        currency=rules.currency,
        pay=None if price is None else price * paid_tasks,
        hourly_rate=None if price is None else price * _HOUR / task_seconds,
        pace=pace,
    )


def plan_campaign(
    project: Project,
    name: str | None = None,
    items: File | int | None = None,
    *,
    task: str | None = None,
    pilot: str | None = None,
    read_options: ReadOptions = AS_WRITTEN,
    **options: Unpack[RuleOptions],
) -> Plan:
    """Plan what is left of the campaign `name`, or a new one on a file or a number of `items`.

    With both, the campaign is the pilot of those items and lends its rules. With neither, the plan
    is for the first round's pairs. `options` outrank the rules, and change nothing that is stored.
    """
    if not (name or items):
        items = project.pairs / "base.jsonl"
        if not items.exists():
            raise KonkyoError("Say what to plan.", shell="Name a campaign, or give --items FILE.")
    with _reading(project, needed=bool(name or pilot)) as connection:
        campaign = find_campaign(connection, name) if connection and name else None
        kind = campaign.kind if campaign else task_kind(task, project) if task else None
        if isinstance(items, str | os.PathLike):
            kind, records = Reader(project, read_options).items(items, kind)
            asked = asked_elsewhere(connection, kind) if connection else {}
            items = len(set(map(content_of, records)) - asked.keys())
        kind = kind or ENTAILMENT
        rules = _rules(project, kind, campaign, options)
        each = min(rules.budget or rules.per_item, rules.per_item)
        if connection and campaign and items is None:
            items, judgments = _work_left(connection, campaign, each)
        else:
            judgments = floor(round((items := items or 0) * each, 6))
        pace = connection and _measured_pace(connection, _pilots(connection, kind, campaign, pilot))
    if pilot and not pace:
        raise KonkyoError("No task of {name} has been accepted yet, so it has no pace.", name=pilot)
    guess = Pace(SECONDS_A_PAIR if kind.paired else SECONDS_A_SENTENCE)
    return make_plan(rules, pace or guess, items, judgments)


@contextmanager
def _reading(project: Project, *, needed: bool) -> Iterator[Connection | None]:
    """A plan makes no database where there is none."""
    if needed or has_database(project):
        with existing(project) as engine, reading(engine) as connection:
            yield connection
    else:
        yield None


def _rules(
    project: Project, kind: TaskKind, campaign: Campaign | None, options: RuleOptions
) -> Rules:
    given = {key: value for key, value in options.items() if value is not None}
    if campaign and not campaign.has_workers:
        raise KonkyoError("{name} has no workers, so there is nothing to plan.", name=campaign.name)
    stored = campaign.rules.model_dump() if campaign else {}
    if given.get("platform") == "prolific":
        # A study is planned before Prolific gives it a code.
        given["prolific_code"] = "PLANNED"
    return campaign_settings(project, kind, cast(RuleOptions, stored | given))[0]


def _work_left(connection: Connection, campaign: Campaign, each: float) -> tuple[int, int]:
    """How many items await workers, and the most judgments that they may still take."""
    tallies = connection.execute(
        select(items.c.votes, func.count())
        .where(items.c.campaign_id == campaign.id, AWAITS_WORKERS)
        .group_by(items.c.votes)
    ).all()
    count = sum(times for _, times in tallies)
    if each == campaign.rules.budget and (spent := spending(connection, campaign)):
        # A finished item may be asked again.
        return max(count, ceil(spent.left / each)), spent.left
    so_far = sum(sum(votes.values()) * times for votes, times in tallies if votes)
    return count, max(ceil(count * each) - so_far, 0)


def _pilots(
    connection: Connection, kind: TaskKind, campaign: Campaign | None, pilot: str | None
) -> list[Campaign]:
    """The one named, else the campaign itself once it has a pace, else all of its kind."""
    if pilot:
        return [find_campaign(connection, pilot)]
    if campaign and _measured_pace(connection, [campaign]):
        return [campaign]
    return [c for c in list_campaigns(connection) if c.kind == kind and not c.simulated]


def _measured_pace(connection: Connection, pilots: Sequence[Campaign]) -> Pace | None:
    """The pace of these campaigns' tasks, if any has passed its checks.

    The time is the median of those that passed, since guessers are quick and idle tabs slow.
    """
    seconds = func.coalesce(tasks.c.seconds, tasks.c.submitted_at - tasks.c.issued_at)
    handed_in = connection.execute(
        select(*tasks.c["campaign_id", "state", "questions"], seconds.label("seconds")).where(
            tasks.c.campaign_id.in_([pilot.id for pilot in pilots]),
            tasks.c.submitted_at.is_not(None),
        )
    ).all()
    passed = [task for task in handed_in if task.state in (TaskState.ACCEPTED, TaskState.LATE)]
    if not (times := [task.seconds / task.questions for task in passed if task.seconds > 0]):
        return None
    answered = {task.campaign_id for task in handed_in}
    return Pace(
        seconds_a_question=median(times),
        rejection_rate=1 - len(passed) / len(handed_in),
        pilots=tuple(pilot.name for pilot in pilots if pilot.id in answered),
        pilot_tasks=len(handed_in),
    )
