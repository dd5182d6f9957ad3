"""How a submission on Prolific ends, which depends on all of its tasks."""

from collections.abc import Sequence

from konkyo_server.db.tables.crowd import TaskState
from konkyo_server.services.campaigns.rules import Rules

_COMPLETE = "https://app.prolific.com/submissions/complete?cc="
PASSED = (TaskState.ACCEPTED, TaskState.LATE)
"""The states of a task that the worker did as asked."""


def is_approvable(rules: Rules, states: Sequence[str], blocked: bool) -> bool:
    """Whether a submission with tasks in these states needs no author to look at it."""
    complete = len(states) >= rules.tasks_per_submission
    return complete and not blocked and all(state in PASSED for state in states)


def completion_url(rules: Rules, states: Sequence[str], blocked: bool) -> str | None:
    """Where a worker goes once they can do no more. With none, they return the submission."""
    if is_approvable(rules, states, blocked):
        code = rules.prolific_code
    elif states and rules.prolific_review_code:
        code = rules.prolific_review_code
    elif any(state != TaskState.REJECTED or rules.code_when_rejected for state in states):
        code = rules.prolific_code
    else:
        code = None
    return code and _COMPLETE + code
