"""Where each item stands, as conditions that queries share."""

from enum import StrEnum
from typing import Any

from sqlalchemy import Select, case, select

from konkyo_corpus.splits import Sentences
from konkyo_server.db.tables.adjudication import decisions
from konkyo_server.db.tables.campaigns import checks, items

SENTENCE_COLUMNS = ("premise", "hypothesis", "text")


class State(StrEnum):
    UNFINISHED = "unfinished"
    UNLABELLED = "unlabelled"
    """It has no votes and will get none, so it is for an author to label."""
    TIED = "tied"
    MAJORITY = "majority"
    """Labelled by the majority, and not yet read by an author."""
    DECIDED = "decided"
    HELD = "held"
    """Kept back for a sentence that holds personal data, or may."""
    EXCLUDED = "excluded"


STATE = case(
    (items.c.excluded.is_not(None), State.EXCLUDED),
    (items.c.hold.is_not(None), State.HELD),
    (items.c.label.is_not(None), State.DECIDED),
    (~items.c.finished, State.UNFINISHED),
    (items.c.majority.is_not(None), State.MAJORITY),
    (items.c.votes.is_(None), State.UNLABELLED),
    else_=State.TIED,
)
USABLE = STATE.in_((State.MAJORITY, State.DECIDED))
"""The items that may be trained on or released."""
IN_PLAY = items.c.excluded.is_(None) & items.c.hold.is_(None)
"""The items that are neither excluded nor held. No other goes to a worker, a model or a file."""
AWAITS_WORKERS = items.c.finished.is_(False) & IN_PLAY
AWAITS_AUTHOR = items.c.finished & items.c.label.is_(None) & IN_PLAY
CHECK_IN_USE = ~checks.c.retired & checks.c.hold.is_(None)
WITH_DECISION = items.outerjoin(decisions, decisions.c.id == items.c.decision_id)
"""Items beside the decision that is in force for each."""


def select_items() -> Select[*tuple[Any, ...]]:
    """What there is to know of items, in the order of their file."""
    content = items.c["key", "premise", "hypothesis", "text", "tokens", "split"]
    votes = items.c["votes", "token_votes", "vote_rounds", "majority"]
    rest = (*items.c["token_voters", "id", "label", "excluded"], decisions.c.rationale)
    return select(*content, *votes, *rest).select_from(WITH_DECISION).order_by(items.c.position)


def sentences_of(premise: str, hypothesis: str, text: str) -> Sentences:
    return (text,) if text else (premise, hypothesis)
