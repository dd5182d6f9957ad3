"""The TSV layout of the Japanese Realistic Textual Entailment Corpus: no header, no quoting.

Pairs have id, label, hypothesis, premise, judges, reasoning and split; sentences have id, label,
text, judges and split. `judges` counts votes by label. `reasoning` counts them by token, then for
"correct" and "cannot judge", and implies three workers.

Where a row has both, JRTE means two votings. konkyo writes both for one voting by some other
number than three, and then they agree on every row of the file.
"""

import json
import re
import unicodedata
from collections import Counter
from collections.abc import Iterable, Mapping, Sequence
from typing import Any

from konkyo_corpus.errors import BadValue
from konkyo_corpus.records import Record
from konkyo_corpus.tasks import ENTAILMENT, UNKNOWN, TaskKind
from konkyo_corpus.votes import label_votes

PAIR_WIDTH, SENTENCE_WIDTH = 7, 5
UNQUOTED_LINE = re.compile(r'[^\t"]+\t(?:[^\t]*\t){2,3}(?:null|[{[][^\t]*)\t(?!")')
"""A line as JRTE writes it, as opposed to one that a spreadsheet has saved again with quotes."""

_ID = re.compile(r"(rte|rhr|pn)[A-Z]?\d+q\d{5}")
_CORRECT, _CANNOT_JUDGE = "<1>", "<unknown>"
_ENTAILED, _NOT_ENTAILED = ENTAILMENT.labels
_REASONING_WORKERS = 3


def is_jrte_id(text: str) -> bool:
    """Whether a row is JRTE's own, as its id shows whatever the file is now called."""
    return bool(_ID.fullmatch(text))


def jrte_kind(first_id: str, paired: bool, kinds: Iterable[TaskKind]) -> TaskKind | None:
    """The kind of a file in this layout, by its ids' prefix."""
    for kind in kinds:
        if (
            kind.paired == paired
            and kind.jrte_prefix
            and first_id.lower().startswith(kind.jrte_prefix)
        ):
            return kind
    return ENTAILMENT if paired else None


def jrte_fields(cells: Sequence[str], width: int) -> dict[str, Any]:
    """Name a row's cells as the record does. Raises `BadValue` for a malformed row."""
    if len(cells) != width:
        raise BadValue(
            "it has {cells} cells, but the first row has {width}.", cells=len(cells), width=width
        )
    names = ("hypothesis", "premise") if width == PAIR_WIDTH else ("text",)
    fields: dict[str, Any] = {"id": cells[0], "label": cells[1], "split": cells[-1]}
    for name, text in zip(names, cells[2:], strict=False):
        fields[name] = unicodedata.normalize("NFKC", text)
    try:
        fields |= _judges(json.loads(cells[2 + len(names)] or "null"))
        if width == PAIR_WIDTH and (reasoning := json.loads(cells[5] or "null")):
            fields |= _reasoning(reasoning, "token_voters" if "votes" in fields else "votes")
    except (ValueError, TypeError, AttributeError, RecursionError):
        votes = " ".join(cells[2 + len(names) : -1])
        raise BadValue("the votes {votes!r:.80} are not in JRTE's form.", votes=votes) from None
    return fields


def _judges(judges: Any) -> dict[str, Any]:
    if judges is None:
        return {}
    if not isinstance(judges, list):
        return {"votes": dict(judges.items())}
    total: Counter[str] = Counter()
    for votes in judges:
        total.update(dict(votes.items()))
    return {"votes": dict(total), "vote_rounds": judges}


def _reasoning(reasoning: Any, voting: str) -> dict[str, Any]:
    *tokens, (correct_mark, correct), (unknown_mark, unknown) = reasoning
    if (correct_mark, unknown_mark) != (_CORRECT, _CANNOT_JUDGE):
        raise ValueError
    return {
        "tokens": [token for token, _ in tokens],
        "token_votes": [count for _, count in tokens],
        voting: _three_answers(correct, unknown),
    }


def _three_answers(correct: int, unknown: int) -> dict[str, int]:
    marking = max(0, _REASONING_WORKERS - correct - unknown)
    return {_ENTAILED: correct, _NOT_ENTAILED: marking, UNKNOWN: unknown}


def one_voting(record: Record) -> dict[str, int] | None:
    """The single voting that konkyo would write as this row's two, if there can be one."""
    judges, voters, marks = record.votes or {}, record.token_voters or {}, record.token_votes or ()
    correct, unknown = voters[_ENTAILED], voters[UNKNOWN]
    marking = judges.get(_NOT_ENTAILED, -1) - unknown
    votes = {_ENTAILED: correct, _NOT_ENTAILED: marking, UNKNOWN: unknown}
    agree = judges.get(_ENTAILED) == correct and max(marks, default=0) <= marking <= sum(marks)
    return votes if agree and votes != voters and not record.vote_rounds else None


def jrte_line(kind: TaskKind, record: Record) -> str:
    """A labelled record as one line, with its line feed. Reading and writing a row keeps it."""
    assert record.label
    reasoning = _written_reasoning(record) if kind == ENTAILMENT else None
    judges: Any = None
    if record.vote_rounds:
        judges = [_coded(kind, votes) for votes in record.vote_rounds]
    elif record.votes is not None and not (reasoning and _reasoning_suffices(record)):
        judges = _coded(kind, record.votes)
    texts = [*record.sentences[::-1], json.dumps(judges)]
    if kind.paired:
        texts.append(json.dumps(reasoning, ensure_ascii=False))
    return "\t".join([record.id, kind.jrte_codes[record.label], *texts, record.split or ""]) + "\n"


def _coded(kind: TaskKind, votes: Mapping[str, int]) -> dict[str, int]:
    counts = label_votes(kind, votes)
    codes = kind.jrte_codes.items()
    return {code: counts[label] for label, code in codes if counts[label] or label in votes}


def _reasoning_suffices(record: Record) -> bool:
    votes = record.votes or {}
    implied = _three_answers(votes.get(_ENTAILED, 0), votes.get(UNKNOWN, 0))
    return record.token_voters is None and votes.get(_NOT_ENTAILED, 0) == implied[_NOT_ENTAILED]


def _written_reasoning(record: Record) -> list[tuple[str, int]] | None:
    answers = record.token_voters or record.votes
    if record.token_votes is None or answers is None:
        return None
    return [
        *zip(record.tokens, record.token_votes, strict=True),
        (_CORRECT, answers.get(_ENTAILED, 0)),
        (_CANNOT_JUDGE, answers.get(UNKNOWN, 0)),
    ]
