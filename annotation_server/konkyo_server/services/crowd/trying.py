"""Questions whose answers are not stored: a worker's practice, and an author's preview."""

import random
from typing import Any

from sqlalchemy import Connection

from konkyo_corpus.grading import Answer, Check
from konkyo_corpus.records import Record
from konkyo_corpus.tasks.examples import Example
from konkyo_server.db.tables.campaigns import items
from konkyo_server.services.campaigns.briefing import briefing
from konkyo_server.services.campaigns.states import IN_PLAY
from konkyo_server.services.campaigns.store import Campaign
from konkyo_server.services.crowd.leasing import question_fields
from konkyo_server.services.crowd.pool import QUESTIONS
from konkyo_server.services.crowd.setup import load_setup
from konkyo_server.services.errors import NotFound


def practice_questions(campaign: Campaign, examples: list[Example]) -> list[dict[str, Any]]:
    """The questions as a task has them, each with its answer and the reason."""
    return [
        question_fields(campaign.kind, _record(campaign, example))
        | {"id": number, "label": example.label, "rationale": example.rationale}
        | {"reason": example.reason}
        for number, example in enumerate(examples)
    ]


def passes_practice(campaign: Campaign, language: str, number: int, answer: Answer) -> bool:
    """Grade a practice question exactly as a check."""
    if not (examples := briefing(campaign, language).practice[number : number + 1]):
        raise NotFound("There is no such practice question. Reload the page.")
    return Check(_record(campaign, examples[0])).passes(answer)


def preview_questions(connection: Connection, campaign: Campaign) -> list[dict[str, Any]]:
    """A task like a worker's first, with as many of its checks as there are yet."""
    rules, setup = campaign.rules, load_setup(connection, campaign.id)
    first = QUESTIONS.where(items.c.campaign_id == campaign.id, IN_PLAY).order_by(items.c.id)
    in_use = [setup.checks[check].record for ids in setup.in_use.values() for check in ids]
    checks = random.sample(in_use, min(rules.checks_per_task, len(in_use)))
    questions: list[Any] = [*connection.execute(first.limit(rules.task_size)), *checks]
    if not questions:
        raise NotFound("This campaign has no question that workers could be shown.")
    random.shuffle(questions)
    return [{"id": n} | question_fields(campaign.kind, one) for n, one in enumerate(questions)]


def _record(campaign: Campaign, example: Example) -> Record:
    first, second = example.sentence, "".join(example.tokens)
    premise, hypothesis, text = (first, second, "") if campaign.kind.paired else ("", "", first)
    return Record(
        "practice",
        premise,
        hypothesis,
        text,
        example.tokens,
        label=example.label,
        rationale=example.rationale,
    )
