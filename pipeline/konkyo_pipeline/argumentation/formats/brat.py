"""brat's standoff format: a `.txt`, and beside it an `.ann` of T, R and A lines."""

import re
from bisect import bisect_right
from collections.abc import Iterable, Sequence
from dataclasses import replace
from itertools import count, product
from pathlib import Path

from konkyo_pipeline.argumentation.formats.annotations import (
    Annotation,
    annotate,
    broken,
    link_type,
)
from konkyo_pipeline.argumentation.segmentation import find_paragraphs, split_document
from konkyo_pipeline.argumentation.units import BODY, SUPPORT, TITLE, Span, Unit

_SPAN = re.compile(r"(T\S*)\t(\S+) (\d{1,12} \d{1,12}(?:;\d{1,12} \d{1,12})*)(?:\t(.*))?")
_RELATION = re.compile(r"R\S*\t(\S+) Arg1:(\S+) Arg2:(\S+)\s*")
_STANCE = re.compile(r"[AM]\S*\tStance (\S+) (\S+)\s*")
_FORMS = (
    (re.compile("T"), _SPAN, "T1⇥Claim 0 12⇥its text"),
    (re.compile("R"), _RELATION, "R1⇥supports Arg1:T2 Arg2:T1"),
    (re.compile(r"[AM]\S*\s+Stance\s"), _STANCE, "A1⇥Stance T1 For"),
)
"""How a line begins, what it must then be, and an example. Other lines are passed over."""


def read_brat(path: Path, content: str, text: str) -> list[Unit]:
    """One unit for each paragraph of `text`. Paragraphs that a link crosses become one unit."""
    lines = list(enumerate(map(str.lstrip, content.split("\n")), 1))
    for (number, line), (beginning, whole, example) in product(lines, _FORMS):
        if beginning.match(line) and not whole.fullmatch(line):
            raise broken(path, number, f"{line[:80]!r} is not a line like {example!r}. Mend it.")
    spans = [(number, match) for number, line in lines if (match := _SPAN.fullmatch(line))]
    # Offsets count the line ends and byte order mark that the text had when it was annotated.
    readings = (mark + text.replace("\n", end) for mark in ("", "\ufeff") for end in ("\n", "\r\n"))
    text = max(readings, key=lambda reading: sum(_quotes(match, reading) for _, match in spans))
    annotations: dict[str, Annotation] = {}
    for number, match in spans:
        if match[1] in annotations:
            raise broken(path, number, f"the id {match[1]} is taken. Rename it.")
        annotations[match[1]] = _annotation(path, number, match, text)
    _link(path, lines, annotations)
    units = split_document(path.stem, text, _paragraphs(text, annotations))
    starts = [unit.offset for unit in units]
    members: list[list[Annotation]] = [[] for _ in units]
    for annotation in annotations.values():
        members[bisect_right(starts, annotation.start) - 1].append(annotation)
    return [
        annotate(
            path,
            replace(unit, paragraph_type=BODY) if own and unit.paragraph_type == TITLE else unit,
            own,
        )
        for unit, own in zip(units, members, strict=True)
    ]


def _fragments(match: re.Match[str]) -> list[Span]:
    return sorted((int(start), int(end)) for start, end in map(str.split, match[3].split(";")))


def _quotes(match: re.Match[str], text: str) -> bool:
    found = " ".join(text[start:end] for start, end in _fragments(match))
    return not match[4] or found.split() == match[4].split()


def _annotation(path: Path, number: int, match: re.Match[str], text: str) -> Annotation:
    name, fragments = match[1], _fragments(match)
    start, end = fragments[0][0], fragments[-1][1]
    if end > len(text):
        fault = f"{name} ends at {end}, past the end of the text ({len(text)} characters)."
    elif not any(map(str.isalnum, text[start:end])):
        fault = f"{name} holds no word at {start} to {end}."
    elif not _quotes(match, text):
        fault = f"{name} quotes {match[4][:60]!r}, but the text has {text[start:end][:60]!r}."
    else:
        return Annotation(name, number, start, end, match[2])
    raise broken(path, number, f"{fault} Correct the offsets, or undo edits to the text.")


def _link(path: Path, lines: list[tuple[int, str]], annotations: dict[str, Annotation]) -> None:
    def known(number: int, role: str, name: str) -> Annotation:
        if name not in annotations:
            raise broken(path, number, f"unknown {role} {name}. Name the id of a T line.")
        return annotations[name]

    for number, line in lines:
        if match := _STANCE.fullmatch(line):
            source = known(number, "target", match[1])
            if source.head is None:
                annotations[source.name] = replace(source, link=link_type(path, number, match[2]))
        elif match := _RELATION.fullmatch(line):
            source, target = known(number, "source", match[2]), known(number, "target", match[3])
            # A claim hangs from ROOT. Its link to the major claim is its stance.
            head = None if (source.type, target.type) == ("Claim", "MajorClaim") else target.name
            if source.head not in (None, head):
                fault = f"{source.name} already links to {source.head} (line {source.link_line})"
                raise broken(path, number, f"{fault}, and a tree allows one head. Remove one.")
            link = link_type(path, number, match[1])
            annotations[source.name] = replace(source, head=head, link=link, link_line=number)


def _paragraphs(text: str, annotations: dict[str, Annotation]) -> list[Span]:
    spans = find_paragraphs(text)
    for annotation in annotations.values():
        head = annotations[annotation.head or annotation.name]
        spans.append((min(annotation.start, head.start), max(annotation.end, head.end)))
    merged: list[Span] = []
    for start, end in sorted(spans):
        if merged and start < merged[-1][1]:
            merged[-1] = (merged[-1][0], max(end, merged[-1][1]))
        else:
            merged.append((start, end))
    return merged


def brat_lines(units: Iterable[Unit]) -> Sequence[str]:
    """The `.ann` of one document."""
    lines, first = [], 1
    relations, stances = count(1), count(1)
    for unit in units:
        for number, component in enumerate(unit.components, first):
            start, _ = unit.characters(component)
            # brat allows no line break inside a fragment.
            pieces = list(re.finditer(r"\S(?:[^\r\n]*\S)?", unit.wording(component)))
            at = unit.offset + start
            offsets = ";".join(f"{at + piece.start()} {at + piece.end()}" for piece in pieces)
            quoted = " ".join(piece[0] for piece in pieces)
            lines.append(f"T{number}\t{component.type} {offsets}\t{quoted}")
            if component.head is not None:
                name = "supports" if component.link == SUPPORT else "attacks"
                arguments = f"Arg1:T{number} Arg2:T{first + component.head}"
                lines.append(f"R{next(relations)}\t{name} {arguments}\t")
            elif component.link:
                stance = "For" if component.link == SUPPORT else "Against"
                lines.append(f"A{next(stances)}\tStance T{number} {stance}")
        first += len(unit.components)
    return lines
