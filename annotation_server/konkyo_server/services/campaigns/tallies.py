"""An item's running count of votes, its label so far, and how many more votes it needs."""

from collections.abc import Iterable, Mapping, Sequence
from typing import Any, NamedTuple

from sqlalchemy import Connection, Row, bindparam, func, select, update

from konkyo_corpus.grading import Answer
from konkyo_corpus.review.posterior import likeliest
from konkyo_corpus.tasks import TaskKind
from konkyo_corpus.votes import label_votes, majority
from konkyo_server.db.tables.adjudication import discards
from konkyo_server.db.tables.campaigns import items
from konkyo_server.db.tables.crowd import tasks, workers
from konkyo_server.services.campaigns.rules import Rules
from konkyo_server.services.campaigns.store import Campaign

TALLIED = items.c["id", "tokens", "split", "needed", "votes", "token_votes", "prior"]
"""What `tally` reads of an item."""
SAVE_TALLY = update(items).where(items.c.id == bindparam("item"))
TEST = "test"
"""The split whose labels no model has a part in."""


class AnswersVersion(NamedTuple):
    """Changes whenever a campaign's counted judgments do."""

    submitted_at: float | None
    discarded_at: float | None


def answers_version(connection: Connection, campaign: Campaign) -> AnswersVersion:
    latest = select(func.max(tasks.c.submitted_at)).where(tasks.c.campaign_id == campaign.id)
    discarded = select(func.max(discards.c.discarded_at)).join(workers)
    discarded = discarded.where(workers.c.campaign_id == campaign.id)
    both = select(latest.scalar_subquery(), discarded.scalar_subquery())
    return AnswersVersion(*connection.execute(both).one())


def judgments_needed(kind: TaskKind, rules: Rules, votes: Mapping[str, int]) -> int:
    """How many judgments to ask for now, to get a majority of `per_item` people.

    With `early_stop` or a budget that is the fewest that could make a majority, and none once the
    outcome, be it a label or a tie, cannot change.
    """
    left = rules.per_item - sum(votes.values())
    if not (rules.early_stop or rules.budget):
        return left
    short = rules.per_item // 2 + 1 - max(label_votes(kind, votes).values())
    return short if 0 < short <= left else 0


def tally(
    campaign: Campaign, item: Row[Any], answers: Iterable[Answer], *, afresh: bool = False
) -> dict[str, Any]:
    """The parameters of `SAVE_TALLY` that add `answers` to an item's votes, or replace them."""
    kind, answers = campaign.kind, list(answers)
    if afresh or item.votes is None:
        votes, token_votes = dict.fromkeys(kind.answers, 0), [0] * len(item.tokens)
    else:
        votes, token_votes = item.votes, item.token_votes
    for answer in answers:
        votes[answer.label] += 1
        for index in answer.tokens:
            token_votes[index] += 1
    answered = any(votes.values())
    counts = {
        "item": item.id,
        "votes": votes if answered else None,
        "token_votes": token_votes if answered and (kind.paired or token_votes) else None,
    }
    if not campaign.rules.budget:
        return counts | _by_majority(campaign, votes)
    # The old prior holds the records of workers whose answers may be gone.
    prior, granted = (None, item.needed) if afresh else (item.prior, item.needed - len(answers))
    return counts | under_budget(campaign, item.split, votes, prior, granted) | {"unfitted": True}


def under_budget(
    campaign: Campaign,
    split: str,
    votes: Mapping[str, int],
    prior: Sequence[float] | None,
    granted: int,
) -> dict[str, Any]:
    """Where an item stands, if `granted` further judgments are already promised to it."""
    judged = sum(votes.values())
    standing = _by_majority(campaign, votes) | {"prior": prior}
    lacks_majority = bool(standing["needed"])
    if split == TEST:
        reserved = campaign.rules.per_item if lacks_majority else judged
        return standing | {"reserved": reserved, "probability": None, "priority": None}
    needed = max(granted, 0 if judged else 1)
    label, probability = (None, 0.0) if needed else likeliest(campaign.kind, votes, prior)
    return standing | {
        "needed": needed,
        "finished": not needed,
        "majority": label,
        "reserved": judged + needed,
        "probability": probability if label else None,
        "priority": 1 - probability if lacks_majority and not needed else None,
    }


def _by_majority(campaign: Campaign, votes: Mapping[str, int]) -> dict[str, Any]:
    needed = judgments_needed(campaign.kind, campaign.rules, votes)
    label = None if needed else majority(campaign.kind, votes)
    return {"needed": needed, "finished": not needed, "majority": label}
