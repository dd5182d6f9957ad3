"""What a file's labels mean, and which kind of task they tell.

A number is never guessed. Hugging Face's NLI sets write 0 for entailment, and JRTE writes 1.
"""

import json
import logging
import re
from collections import Counter
from collections.abc import Iterator, Mapping, Sequence
from typing import Any

from konkyo_corpus.errors import BadValue, KonkyoError, Message
from konkyo_corpus.records.fields import (
    from_json,
    json_list,
    label_key,
    label_names,
    no_label,
    without_brackets,
)
from konkyo_corpus.records.jrte import is_jrte_id
from konkyo_corpus.records.rows import Fields
from konkyo_corpus.tables import Table
from konkyo_corpus.tables.table import as_text
from konkyo_corpus.tasks import ENTAILMENT, NLI, UNKNOWN, TaskKind
from konkyo_corpus.tasks.definition import MAX_LABELS

logger = logging.getLogger(__name__)

_TALLIES = ("votes", "token_voters")
_CODE = re.compile(r"-?\d+")
_NO_LABEL = ("-1", label_key("-"))
"""How Hugging Face and SNLI write that a row has none."""
_ROWS_THAT_SHOW_EVERY_CODE = 20


def class_names(table: Table, place: int | None) -> list[str]:
    """The names that Hugging Face's `datasets` stores in a Parquet file for a column's codes."""
    try:
        features = json.loads(table.metadata["huggingface"])["info"]["features"]
        return [] if place is None else list(map(str, features[table.columns[place]]["names"]))
    except (KeyError, TypeError, ValueError):
        return []


class Labels:
    """The values that a file has for labels and votes, with what it and the user say of them.

    `names` are those of the codes from 0, if the file lists them. `given` is the user's word.
    """

    def __init__(
        self, table: Table, rows: Sequence[Fields], names: Sequence[str], given: Mapping[str, str]
    ) -> None:
        self._table, self._rows = table, rows
        self._given = {label_key(value): label for value, label in given.items()}
        self._named = {str(code): name for code, name in enumerate(names)}
        self._first: dict[str, tuple[int, str]] = {}
        """For each key, the line on which it first occurs, and its spelling there."""
        for row in rows:
            for value in _values(row.known):
                self._first.setdefault(label_key(value), (row.line, value))
        self._contradiction = self._read_label_texts()

    def _read_label_texts(self) -> KonkyoError | None:
        for row in self._rows:
            if "label_text" in row.known and "label" in row.known:
                code, name = (
                    label_key(as_text(row.known["label"])),
                    as_text(row.known["label_text"]),
                )
                if _CODE.fullmatch(code):
                    earlier = self._named.setdefault(code, name)
                    if _gist(earlier) != _gist(name) and code not in self._given:
                        return self._table.fault(
                            row.line,
                            Message(
                                "the label {code} is {name!r:.40} here, but {other!r:.40} "
                                "elsewhere in the file.",
                                code=code,
                                name=name,
                                other=earlier,
                                shell=f"Mend it, or say what it means, with --label {code}=LABEL.",
                            ),
                        )
        return None

    def _meaning(self, key: str) -> str:
        """The key of the name that a value stands for."""
        if key not in self._given and key in self._named:
            key = label_key(self._named[key])
        return label_key(self._given.get(key, key))

    def best_kinds(self, kinds: Sequence[TaskKind], *, by_codes: bool) -> list[TaskKind]:
        """Those of `kinds` that know the most of the names and, `by_codes`, of the numbers."""
        meanings = set(map(self._meaning, self._first.keys() | self._named.keys()))
        scores = []
        for kind in kinds:
            codes = kind.jrte_labels if by_codes and not self._explains_codes() else ()
            scores.append(len(meanings & {*label_names(kind), *codes}))
        return [kind for kind, score in zip(kinds, scores, strict=True) if score == max(scores)]

    def _explains_codes(self) -> bool:
        return any(map(_CODE.fullmatch, self._given.keys() | self._named.keys()))

    def answers(self, kind: TaskKind) -> dict[str, str | None]:
        """The answer for each value that is understood. None is for "no label"."""
        known = self._known(kind)
        meanings = {key: self._meaning(key) for key in self._first}
        return {key: known[meaning] for key, meaning in meanings.items() if meaning in known}

    def _known(self, kind: TaskKind) -> dict[str, str | None]:
        known: dict[str, str | None] = {}
        if kind.paired or self._named or not kind.jrte_codes:  # Else -1 may be for "negative".
            known |= dict.fromkeys(_NO_LABEL)
        if self._has_jrte_codes(kind):
            known |= kind.jrte_labels
        if kind == ENTAILMENT:
            known |= {
                name: answer if answer in kind.answers else kind.labels[-1]
                for name, answer in label_names(NLI).items()
            }
        return known | label_names(kind)

    def _has_jrte_codes(self, kind: TaskKind) -> bool:
        if self._explains_codes():
            return False
        if all(is_jrte_id(as_text(row.known.get("id"))) for row in self._rows):
            return True
        if kind.paired:
            return self._rationales_show_codes(kind)
        # Many rows with no -1 have two classes, and rows with nothing else may have no label.
        used = self._first.keys() & kind.jrte_labels.keys()
        two_classes = len(self._rows) >= _ROWS_THAT_SHOW_EVERY_CODE and used == {"0", "1"}
        return "-1" not in kind.jrte_labels or not (two_classes or self._first.keys() == {"-1"})

    def _rationales_show_codes(self, kind: TaskKind) -> bool:
        """Whether the rows with marked words are just those whose code would call for them."""
        marking = {kind.jrte_codes.get(label) for label in kind.rationale_labels}
        return bool(marking & self._first.keys()) and all(
            _has_marks(row.known) == (label_key(as_text(row.known["label"])) in marking)
            for row in self._rows
            if "label" in row.known
        )

    def spell_out(self, kind: TaskKind) -> None:
        """Rewrite the rows' labels and votes in the kind's own names, or say what is unclear."""
        if self._contradiction:
            raise self._contradiction
        answers, known = self.answers(kind), self._known(kind)
        for code in self._named.keys() & self._given.keys() & answers.keys():
            if known.get(label_key(self._named[code]), answers[code]) != answers[code]:
                logger.warning(
                    "%s says that %s is %r. It is read as %s, as --label asks.",
                    *(self._table.path, code, self._named[code], answers[code]),
                )
        for key, (line, value) in self._first.items():
            if key not in answers:
                raise self._table.fault(line, self._doubt(kind, key, value))
        unlabelled = 0
        for row in self._rows:
            if "label" in row.known:
                key = label_key(as_text(row.known.pop("label")))
                if answers[key] is None or (answers[key] == UNKNOWN and key in self._given):
                    unlabelled += 1
                else:
                    row.known["label"] = answers[key]
            _rename_votes(row.known, answers)
        if unlabelled:
            logger.info("%s marks %d rows as having no label.", self._table.path, unlabelled)

    def _doubt(self, kind: TaskKind, key: str, value: str) -> KonkyoError:
        if key in self._given or not _CODE.fullmatch(self._meaning(key)):
            name = self._given.get(key) or self._named.get(key, value)
            shell = "" if key in self._given else "Or say what it means, with --label VALUE=LABEL."
            return no_label(kind, name, ", ".join(kind.labels), shell)
        codes = sorted(filter(_CODE.fullmatch, self._first.keys() - self.answers(kind).keys()))
        options = " ".join(f"--label {code}=LABEL" for code in codes[:MAX_LABELS])
        labels = ENTAILMENT.labels + NLI.labels[1:] if kind == ENTAILMENT else kind.labels
        return KonkyoError(
            "the file does not show what the label {code} means, and corpora differ. "
            "Write the labels as words: {labels}.",
            code=key,
            labels=", ".join(labels),
            shell=f"Or say what the numbers mean, with {options}.",
        )


def _gist(name: str) -> str:
    """What a name comes to, so that `not entailment` does not contradict `non_entailment`."""
    key = label_key(name)
    return label_names(ENTAILMENT).get(key, key)


def _has_marks(known: Mapping[str, Any]) -> bool:
    hypothesis = known.get("hypothesis", "")
    given = as_text(known.get("rationale")) not in ("", "[]")
    return given or without_brackets(hypothesis) != hypothesis


def _values(known: dict[str, Any]) -> Iterator[str]:
    if "label" in known:
        yield as_text(known["label"])
    for tally in _tallies(known):
        yield from tally


def _tallies(known: dict[str, Any]) -> list[dict[str, Any]]:
    """A row's counts of votes, parsed in place. Malformed ones are left for `make_record`."""
    try:
        for name in known.keys() & _TALLIES:
            known[name] = from_json(name, known[name])
        if "vote_rounds" in known:
            known["vote_rounds"] = json_list("vote_rounds", known["vote_rounds"])
    except BadValue:
        return []
    found = (*map(known.get, _TALLIES), *known.get("vote_rounds", ()))
    return [tally for tally in found if isinstance(tally, dict)]


def _rename_votes(known: dict[str, Any], answers: Mapping[str, str | None]) -> None:
    for tally in _tallies(known):
        counts = {value: count for value, count in tally.items() if count is not None}
        if all(type(count) is int and count >= 0 for count in counts.values()):
            merged: Counter[str] = Counter()
            for value, count in counts.items():
                merged[answers[label_key(value)] or UNKNOWN] += count
            tally.clear()
            tally.update(merged)
