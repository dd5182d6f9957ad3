"""The TSV layout of the Japanese Realistic Textual Entailment Corpus: no header, no quoting.

Pairs have id, label, hypothesis, premise, judges, reasoning and split; sentences have id, label,
text, judges and split. `judges` counts votes by label. `reasoning` counts them by token, then for
"correct" and "cannot judge", and implies three workers unless `judges` says otherwise.
"""

import json
import re
import unicodedata
from collections import Counter
from collections.abc import Mapping, Sequence
from typing import Any

from konkyo_corpus.records import Record
from konkyo_corpus.tasks import BUILT_IN, ENTAILMENT, UNKNOWN, TaskKind
from konkyo_corpus.votes import label_votes

PAIR_WIDTH, SENTENCE_WIDTH = 7, 5
UNQUOTED_LINE = re.compile(r'[^\t"]+\t(?:[^\t]*\t){2,3}(?:null|[{[][^\t]*)\t(?!")')
"""A line as JRTE writes it, as opposed to one that a spreadsheet has saved again with quotes."""

_CORRECT, _CANNOT_JUDGE = "<1>", "<unknown>"
_REASONING_WORKERS = 3


def jrte_kind(cells: Sequence[str]) -> TaskKind | None:
    """The task of a row, by its width or its id's prefix."""
    if len(cells) == PAIR_WIDTH:
        return ENTAILMENT
    kinds = (kind for kind in BUILT_IN.values() if not kind.paired)
    first = cells[0].lower()
    return next((k for k in kinds if k.jrte_prefix and first.startswith(k.jrte_prefix)), None)


def jrte_fields(kind: TaskKind, cells: Sequence[str]) -> dict[str, Any]:
    """Name a row's cells as the record does. Raises ValueError for a malformed row."""
    width = PAIR_WIDTH if kind.paired else SENTENCE_WIDTH
    if len(cells) != width:
        raise ValueError(f"it has {len(cells)} cells, but JRTE's {kind.name} rows have {width}")
    names = ("hypothesis", "premise") if kind.paired else ("text",)
    fields: dict[str, Any] = {"id": cells[0], "label": cells[1], "split": cells[-1]}
    for name, text in zip(names, cells[2:], strict=False):
        fields[name] = unicodedata.normalize("NFKC", text)
    try:
        fields |= _judges(kind, json.loads(cells[2 + len(names)] or "null"))
        if kind.paired and (reasoning := json.loads(cells[5] or "null")):
            fields |= _reasoning(reasoning, fields.get("votes"))
    except (ValueError, TypeError, KeyError, AttributeError, RecursionError):
        votes = " ".join(cells[2 + len(names) : -1])
        raise ValueError(f"the votes {votes!r:.80} are not in JRTE's form") from None
    return fields


def _judges(kind: TaskKind, judges: Any) -> dict[str, Any]:
    if judges is None:
        return {}
    several = isinstance(judges, list)
    rounds = [
        {kind.jrte_labels[code]: count for code, count in votes.items()}
        for votes in (judges if several else [judges])
    ]
    total: Counter[str] = Counter()
    for votes in rounds:
        total.update(votes)
    return {"votes": dict(total), "vote_rounds": rounds if several else None}


def _reasoning(reasoning: Any, judges: Mapping[str, int] | None) -> dict[str, Any]:
    *tokens, (correct_mark, correct), (unknown_mark, unknown) = reasoning
    if (correct_mark, unknown_mark) != (_CORRECT, _CANNOT_JUDGE):
        raise ValueError
    workers = sum(judges.values()) if judges else _REASONING_WORKERS
    marking = max(0, workers - correct - unknown)
    return {
        "tokens": [token for token, _ in tokens],
        "token_votes": [count for _, count in tokens],
        "votes": {"entailment": correct, "non_entailment": marking, UNKNOWN: unknown},
    }


def jrte_line(kind: TaskKind, record: Record) -> str:
    """A labelled record as one line, with its line feed. Reading and writing a row keeps it."""
    assert record.label
    judges: Any = None
    if record.vote_rounds:
        judges = [_coded(kind, votes) for votes in record.vote_rounds]
    elif record.votes is not None and not _reasoning_suffices(record, record.votes):
        judges = _coded(kind, record.votes)
    texts = [record.text, json.dumps(judges)]
    if kind.paired:
        reasoning = json.dumps(_written_reasoning(record), ensure_ascii=False)
        texts = [record.hypothesis, record.premise, json.dumps(judges), reasoning]
    return "\t".join([record.id, kind.jrte_codes[record.label], *texts, record.split or ""]) + "\n"


def _coded(kind: TaskKind, votes: Mapping[str, int]) -> dict[str, int]:
    counts = label_votes(kind, votes)
    codes = kind.jrte_codes.items()
    return {code: counts[label] for label, code in codes if counts[label] or label in votes}


def _reasoning_suffices(record: Record, votes: Mapping[str, int]) -> bool:
    unmarked = votes.get("entailment", 0) + votes.get(UNKNOWN, 0)
    implied = max(0, _REASONING_WORKERS - unmarked)
    return record.token_votes is not None and votes.get("non_entailment", 0) == implied


def _written_reasoning(record: Record) -> list[tuple[str, int]] | None:
    if record.token_votes is None or record.votes is None:
        return None
    return [
        *zip(record.tokens, record.token_votes, strict=True),
        (_CORRECT, record.votes.get("entailment", 0)),
        (_CANNOT_JUDGE, record.votes.get(UNKNOWN, 0)),
    ]
