"""Conjunctive expressions (CEs): the wording that leads into a component, such as "However,".

The lists beside this file hold general connectives. They are used together, whatever the language.
"""

from functools import cache
from importlib.resources import files

from konkyo_corpus.text import fold
from konkyo_pipeline.argumentation.segmentation import find_words
from konkyo_pipeline.argumentation.units import Span, Unit

SENTENCE_ENDS = frozenset(".!?。．！？")
_COMMAS = frozenset(",、，")


def _key(form: str) -> str:
    return fold(form).casefold().replace("’", "'")


@cache
def _entries() -> frozenset[tuple[str, ...]]:
    lists = (files(__name__) / f"{language}.txt" for language in ("en", "de", "ja"))
    lines = (line for file in lists for line in file.read_text(encoding="utf-8").splitlines())
    return frozenset(tuple(_key(line[i:j]) for i, j in find_words(line)) for line in lines)


def trim_segment(forms: list[str], start: int, end: int) -> Span:
    """The component in a segment: its words less a leading connective and a closing mark."""
    if end - start > 1 and not forms[end - 1][-1].isalnum():
        end -= 1
    keys = [_key(form) for form in forms[start : end - 1][: max(map(len, _entries()))]]
    start += max((n for n in range(len(keys) + 1) if tuple(keys[:n]) in _entries()), default=0)
    if forms[start] in _COMMAS and end - start > 1:
        start += 1
    return start, end


def conjunctive_expressions(unit: Unit) -> list[Span]:
    """The words from each component back to a sentence's end or the component before it.

    A span is empty where there are none.
    """
    forms, spans, limit = unit.forms, [], 0
    for component in unit.components:
        start = component.start
        while start > limit and forms[start - 1] not in SENTENCE_ENDS:
            start -= 1
        spans.append((start, component.start))
        limit = component.end
    return spans


def connective_wordings(unit: Unit) -> list[str]:
    """The text of each component's CE, or "" where it holds no word."""
    texts = (
        unit.text[unit.words[start][0] : unit.words[end - 1][1]] if start < end else ""
        for start, end in conjunctive_expressions(unit)
    )
    return [text if any(map(str.isalnum, text)) else "" for text in texts]
