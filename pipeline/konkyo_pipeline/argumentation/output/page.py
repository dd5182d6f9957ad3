"""A page that draws each paragraph's tree on its text. It needs no script and no other file."""

from collections.abc import Sequence
from dataclasses import dataclass
from itertools import count
from pathlib import Path

import regex

from konkyo_pipeline.argumentation.connectives import conjunctive_expressions
from konkyo_pipeline.argumentation.output.rendering import render
from konkyo_pipeline.argumentation.units import Component, Unit

_KANA = regex.compile(r"[\p{Hiragana}\p{Katakana}]")
_JAPANESE = {
    "Argument structure": "論述構造",
    "MajorClaim": "主要な主張",
    "Claim": "主張",
    "Premise": "根拠",
    "Support": "支持",
    "Attack": "反論",
    "supports {}": "{} を支持",
    "attacks {}": "{} に反論",
    "for": "賛成",
    "against": "反対",
    "Connective": "接続表現",
    "Arrows point to what is supported or attacked. A model drew them, and may be wrong.": (
        "矢印は、支持や反論の対象を指します。モデルによる推定のため、誤りを含むことがあります。"
    ),
}


@dataclass(frozen=True)
class _Row:
    """A component with the text around it. The rows together spell the paragraph."""

    before: str
    connective: str
    wording: str
    after: str
    component: Component


@dataclass(frozen=True)
class _Arc:
    source: int
    head: int
    link: str | None
    lane: int


def write_page(path: Path, units: Sequence[Unit]) -> None:
    """The page speaks Japanese if most paragraphs do, and otherwise English."""
    japanese = 2 * sum(bool(_KANA.search(unit.text)) for unit in units) > len(units)
    render(
        "page.html",
        path,
        name=units[0].document,
        language="ja" if japanese else "en",
        say=lambda text: _JAPANESE.get(text, text) if japanese else text,
        types=sorted({c.type for unit in units for c in unit.components}),
        paragraphs=[(unit, _rows(unit), _arcs(unit)) for unit in units],
    )


def _rows(unit: Unit) -> list[_Row]:
    rows, done = [], 0
    spans = [unit.characters(component) for component in unit.components]
    limits = [start for start, _ in spans[1:]] + [len(unit.text)]
    for index, (first, _) in enumerate(conjunctive_expressions(unit)):
        start, end = spans[index]
        lead = max(unit.words[first][0], done)
        # Closing punctuation stays with its component, and the last row takes all that is left.
        rest = unit.text[end : limits[index]]
        after = (
            rest
            if index == len(spans) - 1
            else regex.split(r"[\w\p{Ps}\p{Pi}]|\s\S", rest, maxsplit=1)[0]
        )
        texts = (unit.text[done:lead], unit.text[lead:start], unit.text[start:end], after)
        rows.append(_Row(*texts, unit.components[index]))
        done = end + len(after)
    return rows


def _arcs(unit: Unit) -> list[_Arc]:
    """Shorter links take the inner lanes. Links of one type into one head share a lane."""
    bundles: dict[tuple[int, bool, str | None], list[int]] = {}
    for source, component in enumerate(unit.components):
        if (head := component.head) is not None:
            bundles.setdefault((head, source < head, component.link), [head]).append(source)
    arcs: list[_Arc] = []
    used: list[set[int]] = [set() for _ in unit.components]
    for (head, _, link), ends in sorted(bundles.items(), key=lambda b: max(b[1]) - min(b[1])):
        passed = used[min(ends) : max(ends) + 1]
        lane = next(n for n in count(1) if not any(n in lanes for lanes in passed))
        for lanes in passed:
            lanes.add(lane)
        arcs += [_Arc(source, head, link, lane) for source in ends[1:]]
    return arcs
