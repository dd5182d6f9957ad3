"""Turns one row's fields, as a program or a person wrote them, into a checked record.

A fault is a `BadValue`; the reader adds the file and the line.
"""

import json
import re
import unicodedata
from collections.abc import Callable, Mapping, Sequence
from dataclasses import replace
from functools import lru_cache
from itertools import pairwise
from typing import Any

from konkyo_corpus.errors import BadValue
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
_SPLIT_NAMES = {split: split for split in SPLITS} | dict.fromkeys(
    ("validation", "valid", "val", "trial"), "dev"
)


@lru_cache(maxsize=1_000)
def label_key(text: str) -> str:
    """Reduce a label or a code to what matters, however a spreadsheet has spelt it.

    >>> label_key("Non-Entailment"), label_key("'-1.0"), label_key("+1")
    ('nonentailment', '-1', '1')
    """
    text = fold(text).strip().removeprefix("'")
    code = re.fullmatch(r"\+?(-?\d+)(?:\.0+)?", text)
    return code[1] if code else fold_name(text)


def label_names(kind: TaskKind) -> dict[str, str]:
    """The answer for the `label_key` of each of its names: those in files, and those on pages."""
    names = {
        label_key(name): label.name
        for label in kind.definition.labels
        for name in (label.text.ja, label.text.en, label.title.ja, label.title.en, *label.spellings)
        if name
    }
    return names | {label_key(answer): answer for answer in kind.answers}


def find_answer(kind: TaskKind, value: Any) -> str | None:
    """The answer meant by a name in any case or width, or by one of JRTE's codes."""
    text = as_text(value)
    if text in kind.answers:
        return text
    key = label_key(text)
    return kind.jrte_labels.get(key) or label_names(kind).get(key)


def no_label(kind: TaskKind, value: str, choices: str, shell: str = "") -> BadValue:
    return BadValue(
        "{value!r:.40} is no {kind} label. Use {labels}.",
        value=value,
        kind=kind.name,
        labels=choices,
        shell=shell,
    )


def parse_label(kind: TaskKind, value: Any) -> str:
    label = find_answer(kind, value)
    if label not in kind.labels:
        codes = kind.jrte_codes
        choices = ", ".join(f"{name} ({codes[name]})" if codes else name for name in kind.labels)
        raise no_label(kind, as_text(value), choices)
    assert label
    return label


def has_tokens(kind: TaskKind) -> bool:
    """Whether an item's last sentence is cut into pieces that can be marked."""
    return kind.paired or bool(kind.rationale_labels)


def make_record(
    kind: TaskKind, fields: Mapping[str, Any], extra: Mapping[str, Any], tokenise: Tokenise
) -> Record:
    """Check `fields`, whose sentences are already normalised and whose blanks are left out."""
    names = ("premise", "hypothesis") if kind.paired else ("text",)
    texts = {name: _sentence(name, fields.get(name, "")) for name in names}
    tokens, rationale, token_votes = (
        _token_fields(fields, texts[names[-1]], tokenise) if has_tokens(kind) else ((), None, None)
    )
    label = parse_label(kind, fields["label"]) if "label" in fields else None
    if rationale and label not in (None, *kind.rationale_labels):
        raise BadValue(
            "a row labelled {label} cannot have a rationale. Remove one of them.", label=label
        )
    if extra and _SURROGATE.search(as_text(dict(extra))):
        raise BadValue("a field holds half a character (a lone surrogate). Remove it.")
    rounds = None
    if "vote_rounds" in fields:
        given = json_list("vote_rounds", fields["vote_rounds"])
        rounds = tuple(_votes(kind, votes) for votes in given)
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
        token_voters=_votes(kind, fields["token_voters"]) if "token_voters" in fields else None,
    )


def _sentence(name: str, text: str) -> str:
    if not text:
        raise BadValue("the {field} is empty. Fill it in or remove the row.", field=name)
    if len(text) > MAX_SENTENCE_LENGTH:
        raise BadValue(
            "the {field} has {length:,} characters. The limit is {limit:,}.",
            field=name,
            length=len(text),
            limit=MAX_SENTENCE_LENGTH,
        )
    if broken := _UNSTORABLE.search(text):
        raise BadValue(
            "the {field} holds the broken character {character!a}. Remove it.",
            field=name,
            character=broken[0],
        )
    return text


def _name(field: str, value: Any) -> str:
    text = as_text(value).strip()
    if len(text) > MAX_ID_LENGTH or not text.isprintable():
        raise BadValue(
            "{field} {value!a:.40} must be printable and at most {limit} long.",
            field=field,
            value=text,
            limit=MAX_ID_LENGTH,
        )
    return text


def find_split(text: str) -> str | None:
    return _SPLIT_NAMES.get(text) or _SPLIT_NAMES.get(fold_name(text))


def _split(value: Any) -> str:
    if split := find_split(as_text(value)):
        return split
    raise BadValue(
        "{value!r:.40} is no split. Use {splits}.", value=as_text(value), splits=", ".join(SPLITS)
    )


def from_json(name: str, value: Any) -> Any:
    try:
        return json.loads(value) if isinstance(value, str) else value
    except (ValueError, RecursionError):
        raise BadValue(
            "{field} must be JSON, but is {value!r:.60}.", field=name, value=value
        ) from None


def json_list(name: str, value: Any) -> list[Any]:
    items = from_json(name, value)
    if not isinstance(items, list):
        raise BadValue(
            "{field} must be a JSON list, but is {value!r:.60}.", field=name, value=value
        )
    return items


def _counts(name: str, values: Sequence[Any]) -> tuple[int, ...]:
    if not all(type(value) is int and 0 <= value <= _MOST_VOTES for value in values):
        raise BadValue(
            "{field} must be whole numbers from 0, but holds {value!r:.60}.",
            field=name,
            value=values,
        )
    return tuple(values)


def _votes(kind: TaskKind, value: Any) -> dict[str, int]:
    given = from_json("votes", value)
    if not isinstance(given, dict):
        raise BadValue("votes must be a count for each answer, but is {value!r:.60}.", value=value)
    votes = {}
    for name, count in given.items():
        if not (answer := find_answer(kind, name)):
            raise no_label(kind, name, ", ".join(kind.answers))
        if count is not None:  # Parquet gives every row the same keys.
            votes[answer] = count
    _counts("votes", list(votes.values()))
    return votes


def _token_fields(
    fields: Mapping[str, Any], sentence: str, tokenise: Tokenise
) -> tuple[tuple[str, ...], tuple[int, ...] | None, tuple[int, ...] | None]:
    tokens = _tokens(sentence, fields["tokens"]) if "tokens" in fields else ()
    token_votes = None
    if "token_votes" in fields:
        token_votes = _counts("token_votes", json_list("token_votes", fields["token_votes"]))
        if len(token_votes) != len(tokens):
            raise BadValue(
                "there are {counts} token_votes for {tokens} tokens.",
                counts=len(token_votes),
                tokens=len(tokens),
            )
    if "rationale" not in fields:
        return tokens, None, token_votes
    return *parse_rationale(fields["rationale"], sentence, tokens, tokenise), token_votes


def _tokens(sentence: str, value: Any) -> tuple[str, ...]:
    given = json_list("tokens", value)
    if not all(isinstance(token, str) and token for token in given):
        raise BadValue("tokens must be pieces of text, but is {value!r:.60}.", value=given)
    if given and not _spell(given, sentence):
        given = list(map(fold, given))
        if not (all(given) and _spell(given, sentence)):
            raise BadValue(
                "the tokens {tokens!r:.80} do not spell the sentence {sentence!r}.",
                tokens=given,
                sentence=sentence,
            )
    return tuple(given)


def _spell(tokens: Sequence[str], sentence: str) -> bool:
    """Whether the tokens are the sentence, but for spaces and closing punctuation."""
    joined, whole = "".join(tokens).replace(" ", ""), sentence.replace(" ", "")
    rest = whole[len(joined) :]
    return whole.startswith(joined) and all(unicodedata.category(c)[0] == "P" for c in rest)


def without_brackets(text: str) -> str:
    return _BRACKETED.sub(r"\1", text)


def parse_rationale(
    value: Any, sentence: str, tokens: tuple[str, ...], tokenise: Tokenise
) -> tuple[tuple[str, ...], tuple[int, ...]]:
    """Read token indices, or the sentence with the marked words in brackets.

    Returns the tokens too, since brackets in a sentence that has none yet decide them.
    """
    if not isinstance(value, list):
        value = normalise(as_text(value))
        if not re.fullmatch(r"\[?[-\d, ]*\]?", value):
            return _bracketed(value, sentence, tokens, tokenise)
        value = json_list("rationale", f"[{value.strip('[]')}]")
    indices = _counts("rationale", value)
    if indices and not tokens:
        raise BadValue("a rationale of indices needs tokens. Add them, or mark words in [ ].")
    if any(index >= len(tokens) for index in indices):
        raise BadValue(
            "the rationale {value!r:.60} must count from 0 to {last}.",
            value=value,
            last=len(tokens) - 1,
        )
    return tokens, tuple(sorted(set(indices)))


def _bracketed(
    marked: str, sentence: str, tokens: tuple[str, ...], tokenise: Tokenise
) -> tuple[tuple[str, ...], tuple[int, ...]]:
    spans = [
        (match.start() - 2 * count, match.end() - 2 * count - 2)
        for count, match in enumerate(_BRACKETED.finditer(marked))
    ]
    if not spans or without_stop(without_brackets(marked)) != without_stop(sentence):
        raise BadValue(
            "the rationale {value!r:.60} must be token indices, "
            "or the whole sentence with the marked words in [ ].",
            value=marked,
        )
    places = token_spans(tokens or tokenise(sentence), sentence)
    if not tokens:
        end = places[-1][1] if places else len(sentence)
        cuts = sorted({0, end, *(at for span in places + spans for at in span if at < end)})
        places = list(pairwise(cuts))
        tokens = tuple(sentence[start:stop] for start, stop in places)
    return tokens, tuple(
        index
        for index, (start, stop) in enumerate(places)
        if any(start < end and begin < stop for begin, end in spans)
    )


def token_spans(tokens: Sequence[str], sentence: str) -> list[tuple[int, int]]:
    """Where each token lies in the sentence, whose spaces the tokens may leave out."""
    ends = [0, *(at + 1 for at, character in enumerate(sentence) if character != " ")]
    places, seen = [], 0
    for token in tokens:
        start, seen = ends[seen], seen + len(token.replace(" ", ""))
        places.append((start, ends[seen]))
    return places


def tokenised(record: Record, tokenise: Tokenise, kind: TaskKind | None = None) -> Record:
    """Cut a hypothesis, or a text of a `kind` that takes rationales, unless it came with tokens."""
    if record.tokens or (record.text and not (kind and has_tokens(kind))):
        return record
    return replace(record, tokens=tuple(tokenise(record.sentences[-1])))
