"""What the three readers share: components as a file states them, checked and put on words."""

from collections.abc import Sequence
from dataclasses import dataclass, replace
from itertools import pairwise
from pathlib import Path

from konkyo_corpus.errors import KonkyoError
from konkyo_pipeline.argumentation.units import (
    ATTACK,
    SUPPORT,
    Component,
    Span,
    Unit,
    covering,
    find_cycle,
)

_LINK_NAMES = dict.fromkeys(("support", "supports", "for", "sup", "exa"), SUPPORT)
_LINK_NAMES |= dict.fromkeys(("attack", "attacks", "against", "reb", "und"), ATTACK)


@dataclass(frozen=True)
class Annotation:
    """A component, by its characters in the document."""

    name: str
    line: int
    start: int
    end: int
    type: str
    head: str | None = None
    link: str | None = None
    link_line: int = 0


def broken(path: Path, line: int, fault: str) -> KonkyoError:
    return KonkyoError(f"{path}, line {line}: {fault}")


def link_type(path: Path, line: int, name: str) -> str:
    if name.casefold() not in _LINK_NAMES:
        raise broken(path, line, f"{name!r} is not a link type. Use {', '.join(_LINK_NAMES)}.")
    return _LINK_NAMES[name.casefold()]


def annotate(path: Path, unit: Unit, annotations: Sequence[Annotation]) -> Unit:
    """Give a unit its components, in text order. Each head must be one of `annotations`."""
    ordered = sorted(annotations, key=lambda annotation: annotation.start)
    for before, after in pairwise(ordered):
        if after.start < before.end:
            fault = f"{after.name} overlaps {before.name} (line {before.line}). Shorten one."
            raise broken(path, after.line, fault)
    index = {annotation.name: i for i, annotation in enumerate(ordered)}
    heads = [None if a.head is None else index[a.head] for a in ordered]
    if cycle := [ordered[i] for i in find_cycle(heads)]:
        names = " → ".join(annotation.name for annotation in [*cycle, cycle[0]])
        line = max(annotation.link_line for annotation in cycle)
        raise broken(path, line, f"the links form a cycle, {names}. Remove one of them.")
    words = _cut_between(unit, ordered)
    components = []
    for annotation, head in zip(ordered, heads, strict=True):
        start, end = covering(words, annotation.start - unit.offset, annotation.end - unit.offset)
        if start >= end:
            raise broken(path, annotation.line, f"{annotation.name} holds no word. Remove it.")
        components.append(Component(start, end, annotation.type, head, annotation.link))
    return replace(unit, words=words, components=tuple(components))


def _cut_between(unit: Unit, ordered: Sequence[Annotation]) -> tuple[Span, ...]:
    """Split any word that two components share. Otherwise a component takes whole words."""
    words = list(unit.words)
    for before, after in pairwise(ordered):
        cut = after.start - unit.offset
        at, _ = covering(words, cut, cut)
        if at < len(words) and words[at][0] < before.end - unit.offset:
            words[at : at + 1] = [(words[at][0], cut), (cut, words[at][1])]
    return tuple(words)
