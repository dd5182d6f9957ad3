"""The report: one HTML file that holds its data, style and script, and fetches nothing."""

import base64
import hashlib
from collections import Counter
from collections.abc import Iterator
from dataclasses import dataclass
from importlib.resources import files
from pathlib import Path
from typing import Any

import jinja2
import pyarrow as pa

from konkyo_corpus.atomic import atomic_file
from konkyo_pipeline.knowledge.judge import MODEL

SENTENCES_FOR_A_STATEMENT = 1_000
MOST_GROUP_ROWS = 500_000


@dataclass(frozen=True)
class Report:
    statements: pa.Table
    links: pa.Table
    groups: pa.Table
    mentions: pa.Table
    """The count of each linked sentence in each group."""
    sizes: pa.Table
    negative: bool
    starter_model: bool
    threshold: float


def write_report(findings: Report, path: Path) -> None:
    folder = files("konkyo_pipeline.knowledge") / "page"
    page, style, script = (
        (folder / f"report.{kind}").read_text(encoding="utf-8") for kind in ("html", "css", "js")
    )
    environment = jinja2.Environment(autoescape=True)
    environment.policies["json.dumps_kwargs"] = {"ensure_ascii": False, "separators": (",", ":")}
    environment.filters["sha256"] = lambda text: base64.b64encode(
        hashlib.sha256(text.encode()).digest()
    ).decode()
    html = environment.from_string(page).render(data=_data(findings), style=style, script=script)
    with atomic_file(path) as draft:
        draft.write_text(html, encoding="utf-8", newline="\n")


def _data(findings: Report) -> dict[str, Any]:
    """What the script draws from. Statements and sentences are referred to by their places."""
    statements = findings.statements.to_pylist()
    place = {statement["id"]: at for at, statement in enumerate(statements)}
    links: list[list[tuple[int, float, bool]]] = [[] for _ in statements]
    counts: dict[str, int] = {}
    shown: dict[str, int] = {}
    for statement_id, text, count, score, settled_by in _rows(
        findings.links, "statement_id", "sentence", "count", "score", "settled_by"
    ):
        counts[text] = count
        if len(own := links[place[statement_id]]) < SENTENCES_FOR_A_STATEMENT:
            own.append((shown.setdefault(text, len(shown)), round(score, 2), settled_by != MODEL))
    return {
        "negative": findings.negative,
        "starter": findings.starter_model,
        "threshold": round(findings.threshold, 2),
        "mentions": sum(counts.values()),
        "statements": [
            {
                key: statement[key]
                for key in ("statement", "merged", "count", "sentences", "complete", "own")
            }
            | {"parent": place.get(statement["parent_id"]), "links": own}
            for statement, own in zip(statements, links, strict=True)
        ],
        "sentences": [(text, counts[text]) for text in shown],
        "groups": _groups(findings, place, shown),
        "allGroups": len(findings.sizes),
    }


def _groups(findings: Report, place: dict[str, int], shown: dict[str, int]) -> list[dict[str, Any]]:
    """The groups, from the largest down, for as long as a browser can still open the page."""
    rows: Counter[str] = Counter()
    for table in (findings.groups, findings.mentions):
        rows.update(name for (name,) in _rows(table, "group"))
    groups: dict[str, dict[str, Any]] = {}
    room = MOST_GROUP_ROWS
    for name, reviews in _rows(
        findings.sizes.sort_by([("reviews", "descending")]), "group", "reviews"
    ):
        if room <= 0:
            break
        room -= 1 + rows[name]
        groups[name] = {"name": name, "reviews": reviews, "counts": {}, "lifts": {}, "said": {}}
    for name, statement_id, count, lift, distinctive in _rows(
        findings.groups, "group", "statement_id", "count", "lift", "distinctive"
    ):
        if name in groups:
            groups[name]["counts"][place[statement_id]] = count
            if distinctive:
                groups[name]["lifts"][place[statement_id]] = lift
    for name, text, count in _rows(findings.mentions, "group", "text", "count"):
        if name in groups and text in shown:
            groups[name]["said"][shown[text]] = count
    return [groups[name] for name in sorted(groups)]


def _rows(table: pa.Table, *columns: str) -> Iterator[tuple[Any, ...]]:
    for batch in table.select(columns).to_batches(50_000):
        yield from zip(*batch.to_pydict().values(), strict=True)
