"""The kinds of question that workers answer. A kind is data: see docs/tasks.md."""

from konkyo_corpus.tasks.catalogue import BUILT_IN, Domain, project_kinds, stored_kind, task_kind
from konkyo_corpus.tasks.definition import LANGUAGES, UNKNOWN, Wording
from konkyo_corpus.tasks.kind import TaskKind

ENTAILMENT = BUILT_IN["entailment"]
NLI = BUILT_IN["nli"]
FEATURE = BUILT_IN["feature"]
POLARITY = BUILT_IN["polarity"]

__all__ = [
    "BUILT_IN",
    "ENTAILMENT",
    "FEATURE",
    "LANGUAGES",
    "NLI",
    "POLARITY",
    "UNKNOWN",
    "Domain",
    "TaskKind",
    "Wording",
    "project_kinds",
    "stored_kind",
    "task_kind",
]
