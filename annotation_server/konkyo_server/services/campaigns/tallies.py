"""An item's running count of votes, and how many more it needs."""

from collections.abc import Iterable, Mapping
from typing import Any

from sqlalchemy import Row, bindparam, update

from konkyo_corpus.grading import Answer
from konkyo_corpus.tasks import TaskKind
from konkyo_corpus.votes import label_votes, majority
from konkyo_server.db.tables.campaigns import items
from konkyo_server.services.campaigns.rules import Rules
from konkyo_server.services.campaigns.store import Campaign

SAVE_TALLY = update(items).where(items.c.id == bindparam("item"))


def judgments_needed(kind: TaskKind, rules: Rules, votes: Mapping[str, int]) -> int:
    """How many judgments to ask for now.

    With `early_stop` that is the fewest that could make a majority, and none once the outcome,
    be it a label or a tie, cannot change.
    """
    left = rules.per_item - sum(votes.values())
    if not rules.early_stop:
        return left
    short = rules.per_item // 2 + 1 - max(label_votes(kind, votes).values())
    return short if 0 < short <= left else 0


def tally(
    campaign: Campaign, item: Row[Any], answers: Iterable[Answer], *, afresh: bool = False
) -> dict[str, Any]:
    """The parameters of `SAVE_TALLY` that add `answers` to an item's votes, or replace them."""
    kind = campaign.kind
    if afresh or item.votes is None:
        votes, token_votes = dict.fromkeys(kind.answers, 0), [0] * len(item.tokens)
    else:
        votes, token_votes = item.votes, item.token_votes
    for answer in answers:
        votes[answer.label] += 1
        for index in answer.tokens:
            token_votes[index] += 1
    needed = judgments_needed(kind, campaign.rules, votes)
    answered = any(votes.values())
    return {
        "item": item.id,
        "votes": votes if answered else None,
        "token_votes": token_votes if answered and kind.paired else None,
        "needed": needed,
        "finished": not needed,
        "majority": None if needed else majority(kind, votes),
    }
