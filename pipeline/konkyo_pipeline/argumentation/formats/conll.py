"""The essays' CoNLL: five columns, with labels such as `B-Premise:-2:Support`."""

import re
from collections.abc import Iterator, Sequence
from dataclasses import dataclass, replace
from itertools import groupby
from pathlib import Path

from konkyo_pipeline.argumentation.formats.annotations import (
    Annotation,
    annotate,
    broken,
    link_type,
)
from konkyo_pipeline.argumentation.segmentation import LONGEST_TITLE
from konkyo_pipeline.argumentation.units import Span, Unit, paragraph_types

ROW = re.compile(r"""(\d+(\t[^\t]*){3}\t|"?\d.*_\W+_\W+)(O"?|[BI]-\S+)\s*$""")
"""Also a row that an editor or a spreadsheet has mangled, so that its file is not passed over."""
_LABEL = re.compile(r"([BI])-([^:\s]+)(?::([+-]?\d{1,9})(?=:))?(?::([^:\s]+)){0,2}")
_CLOSING = re.compile(r"[.,;:!?%)\]”]|[\"'][.,]")
_CLITICS = frozenset(("s", "t", "re", "ve", "ll", "d", "m"))


@dataclass(frozen=True)
class _Row:
    line: int
    form: str
    label: str


def read_conll(path: Path, content: str) -> list[Unit]:
    """One unit for each block of rows. A short block with no components titles a new essay."""
    essays: list[list[Unit]] = []
    for rows in _blocks(path, content):
        unit = _unit(path, rows)
        after_title = bool(essays) and len(essays[-1]) == 1 and _is_title(essays[-1][0])
        if not essays or (_is_title(unit) and not after_title):
            essays.append([])
        essays[-1].append(unit)
    return [
        replace(unit, document=f"{path.stem}-{number}", paragraph_type=kind)
        for number, essay in enumerate(essays, 1)
        for unit, kind in zip(essay, paragraph_types(len(essay), _is_title(essay[0])), strict=True)
    ]


def _is_title(unit: Unit) -> bool:
    return not unit.components and len(unit.words) <= LONGEST_TITLE


def _blocks(path: Path, content: str) -> Iterator[list[_Row]]:
    lines = enumerate(content.split("\n"), 1)
    kept = ((number, line) for number, line in lines if not line.startswith("#"))
    for filled, block in groupby(kept, key=lambda pair: bool(pair[1].strip())):
        if filled:
            yield [_row(path, number, line) for number, line in block]


def _row(path: Path, number: int, line: str) -> _Row:
    cells = [cell.strip() for cell in line.rstrip().split("\t")]
    if len(cells) != 5 or not cells[1]:
        fault = f"{line[:80]!r} is not five tab-separated columns with a word in the second."
        raise broken(path, number, fault)
    return _Row(number, cells[1], cells[4])


def _unit(path: Path, rows: Sequence[_Row]) -> Unit:
    text, words = _running_text([row.form for row in rows])
    count = sum(row.label.startswith("B-") for row in rows)
    annotations: list[Annotation] = []
    previous = "O"
    for row, (start, end) in zip(rows, words, strict=True):
        label = _LABEL.fullmatch(row.label)
        if label and label[1] == "B":
            number = len(annotations) + 1
            # A claim hangs from ROOT, even where its label names a major claim before its stance.
            target = number + int(label[3]) if label[3] and label[2] != "Claim" else None
            if target is not None and not 1 <= target <= count:
                fault = f"{row.label} has an unknown target: component {target} of {count}."
                raise broken(path, row.line, f"{fault} Correct the distance.")
            head = f"component {target}" if target else None
            link = link_type(path, row.line, label[4]) if label[4] else None
            annotations.append(
                Annotation(
                    f"component {number}", row.line, start, end, label[2], head, link, row.line
                )
            )
        elif label and previous[1:] == row.label[1:]:
            annotations[-1] = replace(annotations[-1], end=end)
        elif label:
            raise broken(path, row.line, f"{row.label} follows {previous}. Begin it with B-.")
        elif row.label != "O":
            fault = f"{row.label!r} is not a label like O, B-Claim:For or I-Premise:-1:Support."
            raise broken(path, row.line, fault)
        previous = row.label
    return annotate(path, Unit(path.stem, text, words), annotations)


def _running_text(forms: Sequence[str]) -> tuple[str, tuple[Span, ...]]:
    """Join words as people write them, since that is what the encoder meets in raw text."""
    text, words, glued = "", [], True
    for form, following in zip(forms, [*forms[1:], ""], strict=True):
        inside = form in ("-", "/") or (form in ("'", "’") and following.casefold() in _CLITICS)
        text += "" if glued or inside or _CLOSING.match(form) else " "
        words.append((len(text), len(text) + len(form)))
        text += form
        glued = inside or form in ("(", "[", "“")
    return text, tuple(words)
