"""Turns one row's fields, as a program or a person wrote them, into a checked record.

Faults are ValueErrors; the reader adds the file and the line.
"""

import json
import re
import unicodedata
from collections.abc import Callable, Mapping, Sequence
from dataclasses import replace
from functools import cache
from itertools import pairwise
from typing import Any

from konkyo_corpus.japanese.marks import without_stop
from konkyo_corpus.records import MAX_ID_LENGTH, MAX_SENTENCE_LENGTH, SPLITS, Record, content_id
from konkyo_corpus.tables.table import as_text
from konkyo_corpus.tasks import TaskKind
from konkyo_corpus.text import fold, fold_name, normalise

Tokenise = Callable[[str], Sequence[str]]

_MOST_VOTES = 1_000_000
_BRACKETED = re.compile(r"\[([^\[\]]+)\]")
_SURROGATE = re.compile("[\ud800-\udfff]")
_UNSTORABLE = re.compile("[\0\ud800-\udfff]")
_SPLIT_NAMES = {split: split for split in SPLITS} | {"validation": "dev", "valid": "dev"}


@cache
def _spellings(kind: TaskKind) -> dict[str, str]:
    names = {fold_name(s): label.name for label in kind.definition.labels for s in label.spellings}
    names |= {fold_name(answer): answer for answer in kind.answers}
    return names | {answer: answer for answer in kind.answers} | dict(kind.jrte_labels)


def find_answer(kind: TaskKind, value: Any) -> str | None:
    """The answer meant by a name in any case or width, or by one of JRTE's codes."""
    text, spellings = as_text(value), _spellings(kind)
    if text in spellings:
        return spellings[text]
    text = fold(text).strip().removeprefix("'")
    code = re.fullmatch(r"\+?(-?\d)(?:\.0+)?", text)
    return spellings.get(code[1] if code else fold_name(text))


def parse_label(kind: TaskKind, value: Any) -> str:
    label = find_answer(kind, value)
    if label not in kind.labels:
        codes = kind.jrte_codes
        choices = ", ".join(f"{name} ({codes[name]})" if codes else name for name in kind.labels)
        raise ValueError(f"{as_text(value)!r:.40} is no {kind.name} label. Use {choices}")
    assert label
    return label


def make_record(
    kind: TaskKind, fields: Mapping[str, Any], extra: Mapping[str, Any], tokenise: Tokenise
) -> Record:
    """Check `fields`, whose sentences are already normalised and whose blanks are left out."""
    names = ("premise", "hypothesis") if kind.paired else ("text",)
    texts = {name: _sentence(name, fields.get(name, "")) for name in names}
    tokens, rationale, token_votes = (
        _token_fields(fields, tokenise) if kind.paired else ((), None, None)
    )
    label = parse_label(kind, fields["label"]) if "label" in fields else None
    if rationale and label not in (None, *kind.rationale_labels):
        raise ValueError(f"a row labelled {label} cannot have a rationale. Remove one of them")
    if extra and _SURROGATE.search(as_text(dict(extra))):
        raise ValueError("a field holds half a character (a lone surrogate). Remove it")
    rounds = None
    if "vote_rounds" in fields:
        rounds = tuple(_votes(kind, votes) for votes in _list("vote_rounds", fields["vote_rounds"]))
    return Record(
        id=_name("id", fields["id"]) if "id" in fields else content_id(*texts.values()),
        premise=texts.get("premise", ""),
        hypothesis=texts.get("hypothesis", ""),
        text=texts.get("text", ""),
        tokens=tokens,
        label=label,
        rationale=rationale,
        split=_split(fields["split"]) if "split" in fields else None,
        votes=_votes(kind, fields["votes"]) if "votes" in fields else None,
        token_votes=token_votes,
        vote_rounds=rounds,
        settled_by=_name("settled_by", fields.get("settled_by")) or None,
        extra=extra,
    )


def _sentence(name: str, text: str) -> str:
    if not text:
        raise ValueError(f"the {name} is empty. Fill it in or remove the row")
    if len(text) > MAX_SENTENCE_LENGTH:
        raise ValueError(
            f"the {name} has {len(text):,} characters. The limit is {MAX_SENTENCE_LENGTH:,}"
        )
    if broken := _UNSTORABLE.search(text):
        raise ValueError(f"the {name} holds the broken character {broken[0]!a}. Remove it")
    return text


def _name(field: str, value: Any) -> str:
    text = as_text(value).strip()
    if len(text) > MAX_ID_LENGTH or not text.isprintable():
        raise ValueError(f"{field} {text!a:.40} must be printable and at most {MAX_ID_LENGTH} long")
    return text


def _split(value: Any) -> str:
    text = as_text(value)
    if split := _SPLIT_NAMES.get(text) or _SPLIT_NAMES.get(fold_name(text)):
        return split
    raise ValueError(f"{text!r:.40} is no split. Use {', '.join(SPLITS)}")


def _from_json(name: str, value: Any) -> Any:
    try:
        return json.loads(value) if isinstance(value, str) else value
    except (ValueError, RecursionError):
        raise ValueError(f"{name} must be JSON, but is {value!r:.60}") from None


def _list(name: str, value: Any) -> list[Any]:
    items = _from_json(name, value)
    if not isinstance(items, list):
        raise ValueError(f"{name} must be a JSON list, but is {value!r:.60}")
    return items


def _counts(name: str, values: Sequence[Any]) -> tuple[int, ...]:
    if not all(type(value) is int and 0 <= value <= _MOST_VOTES for value in values):
        raise ValueError(f"{name} must be whole numbers from 0, but holds {values!r:.60}")
    return tuple(values)


def _votes(kind: TaskKind, value: Any) -> dict[str, int]:
    given = _from_json("votes", value)
    if not isinstance(given, dict):
        raise ValueError(f"votes must be a count for each answer, but is {value!r:.60}")
    votes = {}
    for name, count in given.items():
        if not (answer := find_answer(kind, name)):
            raise ValueError(f"votes names {name!r:.40}. Use {', '.join(kind.answers)}")
        if count is not None:  # Parquet gives every row the same keys.
            votes[answer] = count
    _counts("votes", list(votes.values()))
    return votes


def _token_fields(
    fields: Mapping[str, Any], tokenise: Tokenise
) -> tuple[tuple[str, ...], tuple[int, ...] | None, tuple[int, ...] | None]:
    hypothesis = fields["hypothesis"]
    tokens = _tokens(hypothesis, fields["tokens"]) if "tokens" in fields else ()
    token_votes = None
    if "token_votes" in fields:
        token_votes = _counts("token_votes", _list("token_votes", fields["token_votes"]))
        if len(token_votes) != len(tokens):
            raise ValueError(f"there are {len(token_votes)} token_votes for {len(tokens)} tokens")
    if "rationale" not in fields:
        return tokens, None, token_votes
    return *parse_rationale(fields["rationale"], hypothesis, tokens, tokenise), token_votes


def _tokens(hypothesis: str, value: Any) -> tuple[str, ...]:
    given = _list("tokens", value)
    if not all(isinstance(token, str) and token for token in given):
        raise ValueError(f"tokens must be pieces of text, but is {given!r:.60}")
    if given and not _spell(given, hypothesis):
        given = list(map(fold, given))
        if not (all(given) and _spell(given, hypothesis)):
            raise ValueError(f"the tokens {given!r:.80} do not spell the hypothesis {hypothesis!r}")
    return tuple(given)


def _spell(tokens: Sequence[str], hypothesis: str) -> bool:
    """Whether the tokens are the hypothesis, but for spaces and closing punctuation."""
    joined, whole = "".join(tokens).replace(" ", ""), hypothesis.replace(" ", "")
    rest = whole[len(joined) :]
    return whole.startswith(joined) and all(unicodedata.category(c)[0] == "P" for c in rest)


def without_brackets(text: str) -> str:
    return _BRACKETED.sub(r"\1", text)


def parse_rationale(
    value: Any, hypothesis: str, tokens: tuple[str, ...], tokenise: Tokenise
) -> tuple[tuple[str, ...], tuple[int, ...]]:
    """Read token indices, or the hypothesis with the unsupported words in brackets.

    Returns the tokens too, since brackets in a hypothesis that has none yet decide them.
    """
    if not isinstance(value, list):
        value = normalise(as_text(value))
        if not re.fullmatch(r"\[?[-\d, ]*\]?", value):
            return _bracketed(value, hypothesis, tokens, tokenise)
        value = _list("rationale", f"[{value.strip('[]')}]")
    indices = _counts("rationale", value)
    if indices and not tokens:
        raise ValueError("a rationale of indices needs tokens. Add them, or mark words in [ ]")
    if any(index >= len(tokens) for index in indices):
        raise ValueError(f"the rationale {value} must count from 0 to {len(tokens) - 1}")
    return tokens, tuple(sorted(set(indices)))


def _bracketed(
    marked: str, hypothesis: str, tokens: tuple[str, ...], tokenise: Tokenise
) -> tuple[tuple[str, ...], tuple[int, ...]]:
    spans = [
        (match.start() - 2 * count, match.end() - 2 * count - 2)
        for count, match in enumerate(_BRACKETED.finditer(marked))
    ]
    if not spans or without_stop(without_brackets(marked)) != without_stop(hypothesis):
        raise ValueError(
            f"the rationale {marked!r:.60} must be token indices, "
            "or the whole hypothesis with the unsupported words in [ ]"
        )
    places = token_spans(tokens or tokenise(hypothesis), hypothesis)
    if not tokens:
        end = places[-1][1] if places else len(hypothesis)
        cuts = sorted({0, end, *(at for span in places + spans for at in span if at < end)})
        places = list(pairwise(cuts))
        tokens = tuple(hypothesis[start:stop] for start, stop in places)
    return tokens, tuple(
        index
        for index, (start, stop) in enumerate(places)
        if any(start < end and begin < stop for begin, end in spans)
    )


def token_spans(tokens: Sequence[str], hypothesis: str) -> list[tuple[int, int]]:
    """Where each token lies in the hypothesis, whose spaces the tokens may leave out."""
    ends = [0, *(at + 1 for at, character in enumerate(hypothesis) if character != " ")]
    places, seen = [], 0
    for token in tokens:
        start, seen = ends[seen], seen + len(token.replace(" ", ""))
        places.append((start, ends[seen]))
    return places


def tokenised(record: Record, tokenise: Tokenise) -> Record:
    """Cut a pair's hypothesis, unless it came with tokens."""
    if record.tokens or record.text:
        return record
    return replace(record, tokens=tuple(tokenise(record.hypothesis)))
