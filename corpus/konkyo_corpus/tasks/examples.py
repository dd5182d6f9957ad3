"""A kind's worked examples and practice questions, which are kept as blocks of lines.

A block is the premise, if there is one; the hypothesis or the only sentence, with `|` between its
tokens and `[ ]` round the marked ones; the answer; and the reason. A blank line ends it.
"""

import re
from collections.abc import Iterator
from dataclasses import dataclass

from konkyo_corpus.errors import KonkyoError, Message
from konkyo_corpus.japanese.marks import without_stop
from konkyo_corpus.records.fields import Tokenise, find_answer
from konkyo_corpus.tasks.kind import TaskKind

_CUT = re.compile("[|｜]")
_MARKED = re.compile(r"[\[［]([^\[\]［］]+)[\]］]")


@dataclass(frozen=True)
class Example:
    """A question with its answer and the reason, to read or to practise on."""

    sentence: str
    """The premise, or the only sentence."""
    tokens: tuple[str, ...]
    label: str
    rationale: tuple[int, ...]
    reason: str


def parse_examples(kind: TaskKind, text: str) -> list[Example]:
    """The examples in a text, or a fault that names the first bad one."""
    return [_example(kind, lines) for lines in _blocks(text)]


def cut_examples(kind: TaskKind, text: str, tokenise: Tokenise) -> str:
    """Check a text of examples, and cut into tokens those whose writer did not.

    Uncut, a practice question would offer the marked words as its only choice.
    """
    blocks = []
    for lines in _blocks(text):
        example = _example(kind, lines)
        if kind.rationale_labels and not _CUT.search(lines[kind.paired]):
            pieces = [
                f"[{token}]" if place in example.rationale else token
                for place, run in enumerate(example.tokens)
                for token in tokenise(run)
            ]
            lines[kind.paired] = "|".join(pieces)
        blocks.append("\n".join(lines))
    return "\n\n".join(blocks)


def _blocks(text: str) -> Iterator[list[str]]:
    for block in re.split(r"\n\s*\n", text.strip()):
        if block:
            yield [line.strip() for line in block.splitlines()]


def _example(kind: TaskKind, lines: list[str]) -> Example:
    def fault(problem: Message) -> KonkyoError:
        return KonkyoError(
            "The example that begins {start!r}: {problem}", start=lines[0][:20], problem=problem
        )

    answer_line = 3 if kind.paired else 2
    label = find_answer(kind, lines[answer_line - 1]) if len(lines) >= answer_line else None
    if not label:
        choices = ", ".join(kind.answers)
        raise fault(
            Message("Line {line} must be one of {choices}.", line=answer_line, choices=choices)
        )
    reason = " ".join(lines[answer_line:])
    if not (kind.paired or kind.rationale_labels):
        return Example(lines[0], (), label, (), reason)
    tokens, rationale = _tokens(lines[kind.paired])
    if label in kind.rationale_labels and not rationale:
        raise fault(Message("{label} needs words marked with [ ].", label=label))
    if rationale and label not in kind.rationale_labels:
        raise fault(Message("{label} takes no marked words. Remove the [ ].", label=label))
    return Example(lines[0] if kind.paired else "".join(tokens), tokens, label, rationale, reason)


def _tokens(line: str) -> tuple[tuple[str, ...], tuple[int, ...]]:
    """A line's tokens and the places of the marked ones. A bracket cuts as `|` does."""
    pieces = [
        (token.strip(), bool(place % 2))
        for place, run in enumerate(_MARKED.split(without_stop(line)))
        for token in _CUT.split(run)
        if token.strip()
    ]
    marked = tuple(place for place, (_, is_marked) in enumerate(pieces) if is_marked)
    return tuple(token for token, _ in pieces), marked
