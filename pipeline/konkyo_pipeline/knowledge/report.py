"""The report: one HTML file that holds its data, style and script, and fetches nothing."""

import base64
import hashlib
from collections import defaultdict
from dataclasses import dataclass
from importlib.resources import files
from pathlib import Path
from typing import Any

import jinja2
import pyarrow as pa
from scipy.sparse import csr_array

from konkyo_corpus.atomic import atomic_file
from konkyo_pipeline.knowledge.entailment import MODEL
from konkyo_pipeline.knowledge.reviews import Reviews, coded
from konkyo_pipeline.knowledge.spellings import spellings
from konkyo_pipeline.knowledge.tables import StatementRow

SENTENCES_FOR_A_STATEMENT = 2_000


@dataclass(frozen=True)
class Report:
    reviews: Reviews
    statements: list[StatementRow]
    mentions: csr_array
    """How many sentences support each statement in each review."""
    links: pa.Table
    groups: pa.Table
    top: int | None
    """The number of statements at which picking stopped, if the reviews had more."""
    negative: bool
    ready_model: bool
    threshold: float


def write_report(report: Report, path: Path) -> None:
    folder = files("konkyo_pipeline.knowledge") / "page"
    page, style, *scripts = (
        (folder / name).read_text(encoding="utf-8")
        for name in ("report.html", "report.css", "texts.js", "search.js", "report.js")
    )
    environment = jinja2.Environment(autoescape=True)
    environment.policies["json.dumps_kwargs"] = {"ensure_ascii": False, "separators": (",", ":")}
    environment.filters["sha256"] = lambda text: base64.b64encode(
        hashlib.sha256(text.encode()).digest()
    ).decode()
    html = environment.from_string(page).render(
        data=_data(report), style=style, script="\n".join(scripts)
    )
    with atomic_file(path) as draft:
        draft.write_text(html, encoding="utf-8", newline="\n")


def _data(report: Report) -> dict[str, Any]:
    """What the script draws from. Reviews, statements and sentences go by their places."""
    reviews = report.reviews
    place = {row["id"]: at for at, row in enumerate(report.statements)}
    shown: dict[str, int] = {}
    links: list[list[tuple[int, int, int, float, bool]]] = [[] for _ in place]
    for batch in report.links.to_batches(10_000):
        for link in batch.to_pylist():
            if len(own := links[place[link["statement_id"]]]) < SENTENCES_FOR_A_STATEMENT:
                sentence = shown.setdefault(link["sentence"], len(shown))
                span = _span(link["sentence"], link["clause"])
                own.append((sentence, *span, round(link["score"], 2), link["settled_by"] != MODEL))
    row_of = {text: row for row, text in enumerate(reviews.texts)}
    holders = _columns(reviews.mentions[[row_of[text] for text in shown]])
    lifts: dict[str, list[tuple[int, float]]] = defaultdict(list)
    for row in report.groups.filter(report.groups["distinctive"]).to_pylist():
        lifts[row["group"]].append((place[row["statement_id"]], row["lift"]))
    groups, group_of = coded(reviews.groups)
    months, month_of = coded(reviews.months)
    headings = [text for row in report.statements for text in (row["statement"], *row["merged"])]
    return {
        "negative": report.negative,
        "ready": report.ready_model,
        "threshold": round(report.threshold, 2),
        "top": report.top,
        "read": reviews.read,
        "statements": [
            {**row, "parent": place.get(row["parent_id"] or ""), "links": own, "holders": holding}
            for row, own, holding in zip(
                report.statements, links, _columns(report.mentions), strict=True
            )
        ],
        "sentences": list(zip(shown, holders, strict=True)),
        "spellings": spellings([*headings, *shown]),
        "groups": [{"name": name, "lifts": lifts[name]} for name in groups],
        "groupOf": group_of,
        "months": months,
        "monthOf": month_of,
    }


def _span(sentence: str, clause: str) -> tuple[int, int]:
    """In UTF-16 units, as a script counts."""
    start = sentence.index(clause)
    before, within = (len(part.encode("utf-16-le")) // 2 for part in (sentence[:start], clause))
    return before, before + within


def _columns(matrix: csr_array) -> list[list[int]]:
    ends = matrix.indptr.tolist()
    return [matrix.indices[ends[row] : ends[row + 1]].tolist() for row in range(len(ends) - 1)]
