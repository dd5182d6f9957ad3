"""Fills a campaign that is marked as simulated, through the services that real workers use."""

import time
from collections.abc import Callable, Mapping
from random import Random
from typing import Any

from sqlalchemy import Connection, Engine, func, select

from konkyo_corpus.errors import KonkyoError
from konkyo_corpus.grading import Answer, key_forms
from konkyo_corpus.tasks import TaskKind
from konkyo_server.db import writing
from konkyo_server.db.tables.crowd import TaskState, tasks
from konkyo_server.services.campaigns.items import content_of
from konkyo_server.services.campaigns.lifecycle import status_of
from konkyo_server.services.campaigns.store import Campaign, find_campaign
from konkyo_server.services.crowd.joining import Arrival, join
from konkyo_server.services.crowd.leasing import next_task
from konkyo_server.services.crowd.setup import load_setup
from konkyo_server.services.crowd.submitting import Reply, submit_task

Question = Mapping[str, Any]
"""As the worker API sends it."""

_TASKS_AN_HOUR = 12


def simulate(
    engine: Engine,
    name: str,
    truth: Callable[[Question], Answer] | None = None,
    *,
    workers: int = 8,
    share: float = 0.85,
    seed: int = 0,
) -> None:
    """Collect about `share` of the judgments, at a pace that ends now.

    Workers give `truth`'s answer but for slips; by default it goes by the words that the
    two sentences share. The first worker only guesses, and so gets blocked.
    """
    with writing(engine) as connection:
        _fill(connection, find_campaign(connection, name), truth, workers, share, Random(seed))


def _fill(
    connection: Connection,
    campaign: Campaign,
    truth: Callable[[Question], Answer] | None,
    workers: int,
    share: float,
    random: Random,
) -> None:
    if not (campaign.simulated and campaign.invite):
        raise KonkyoError(f"{campaign.name} is a real campaign. Simulated answers would spoil it.")
    size = status_of(connection, campaign).items
    checks = load_setup(connection, campaign.id).checks.values()
    kind, rules = campaign.kind, campaign.rules
    key = {
        content_of(c.record): Answer(c.record.label or "", c.record.rationale or ()) for c in checks
    }
    wanted = target = round(share * size * (rules.budget or rules.per_item))
    accepted = {"campaign_id": campaign.id, "state": TaskState.ACCEPTED}
    collected = select(func.sum(tasks.c.size)).filter_by(**accepted)
    end, seconds_each = time.time() - 300, 3_600 / _TASKS_AN_HOUR / rules.task_size
    now = end - wanted * seconds_each
    slips = {}
    for number in range(workers):
        arrival = Arrival(campaign.invite, f"simulated-{number + 1}", address=str(number))
        cookie = join(connection, arrival, now, simulated=True)
        slips[cookie] = random.uniform(0.04, 0.2) if number else 1.0

    def answer(question: Question, slip: float) -> Answer:
        content = tuple(question.get(field, "") for field in ("premise", "hypothesis", "text"))
        known = key.get((content[0], content[1], content[2]))
        # Checks are chosen for being clear, so workers slip on them less.
        if random.random() < (slip**2 if known else slip):
            return _guess(kind, question, random)
        return known or (truth(question) if truth else _by_overlap(kind, question))

    while slips and wanted > 0:
        cookie = random.choice(list(slips))
        if not (task := next_task(connection, cookie, now)):
            del slips[cookie]
            continue
        pace = 1 if slips[cookie] == 1 else 9
        replies = [
            Reply(question["id"], answer(question, slips[cookie]), pace * random.uniform(0.5, 1.5))
            for question in task.questions
        ]
        spent = sum(reply.seconds or 0 for reply in replies)
        if submit_task(connection, cookie, task.id, replies, now + spent).accepted:
            wanted = target - (connection.scalar(collected) or 0)
        now = end - (wanted + random.uniform(0, 3 * rules.task_size)) * seconds_each


def _guess(kind: TaskKind, question: Question, random: Random) -> Answer:
    label = random.choice(kind.answers)
    marks = label in kind.rationale_labels
    return Answer(label, (random.randrange(len(question["tokens"])),) if marks else ())


def _by_overlap(kind: TaskKind, question: Question) -> Answer:
    """A pair with no new word gets the first label. The rest is chance, fixed by the text."""
    random = Random(question.get("hypothesis") or question["text"])
    tokens, labels = question.get("tokens", ()), kind.labels
    new = []
    if kind.paired:
        supported = key_forms(question["premise"])
        new = [index for index, token in enumerate(tokens) if key_forms(token) - supported]
        labels = labels[1:] if new else labels[:1]
    if (label := random.choice(labels)) not in kind.rationale_labels:
        return Answer(label)
    return Answer(label, tuple(new or [random.randrange(len(tokens))]))
