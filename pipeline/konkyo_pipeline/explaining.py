"""Why a sentence is or is not a candidate."""

from dataclasses import asdict, dataclass, field, replace
from typing import Any

import pyarrow as pa

from konkyo_corpus.errors import KonkyoError
from konkyo_corpus.japanese.marks import without_marks
from konkyo_corpus.project import Project
from konkyo_pipeline.filters import stages
from konkyo_pipeline.filters.judges import close_judge
from konkyo_pipeline.filters.results import Run, Verdict, finished_run
from konkyo_pipeline.filters.settings import STAGE_NAMES, StageName
from konkyo_pipeline.filters.store import Database, open_database, parquet
from konkyo_pipeline.pairing.screens import Screen, project_screens
from konkyo_pipeline.reading import split_sentences

_MOST_SENTENCES = 100
_USUAL_ENDINGS = ("。", "!", "")


@dataclass(frozen=True)
class Explanation:
    text: str
    """In normal form."""
    count: int
    """How often the reviews have it. If never, the verdict is the one it would have got."""
    verdict: Verdict
    stage: StageName
    """The stage that dropped it or failed on it; if it was kept, the last one run."""
    reason: str | None
    findings: dict[str, Any]
    screens: list[Screen] = field(default_factory=list)
    """The rules that hold it back in pairing."""

    def as_dict(self) -> dict[str, Any]:
        screens = [asdict(screen) | {"effect": screen.effect} for screen in self.screens]
        return asdict(self) | {"screens": screens}


def explain(project: Project, text: str) -> list[Explanation]:
    """Explain each sentence of `text` by the last run. A closing 。 may be left off."""
    run = finished_run(project)
    if text != text.encode(errors="ignore").decode():
        raise KonkyoError("The text is not valid Unicode. Set the terminal to UTF-8.")
    typed = split_sentences(text)
    if not 1 <= len(typed) <= _MOST_SENTENCES:
        raise KonkyoError(f"The text has {len(typed)} sentences. Give 1 to {_MOST_SENTENCES}.")
    with open_database(project) as database:
        counts = _counts(run, database, [form for text in typed for form in _spellings(text)])
        explained = []
        for sentence in typed:
            seen = next((form for form in _spellings(sentence) if form in counts), None)
            database.register("asked", pa.table({"text": [seen or sentence]}))
            explained.append(
                _seen(run, database, counts[seen]) if seen else _unseen(project, run, database)
            )
    screens = project_screens(project)
    return [replace(one, screens=screens.match(one.text)) for one in explained]


def _spellings(text: str) -> list[str]:
    return [text, *(without_marks(text) + ending for ending in _USUAL_ENDINGS)]


def _counts(run: Run, database: Database, texts: list[str]) -> dict[str, int]:
    query = f"""
        SELECT decode(sentence), count(*) FROM {run.counts.occurrences}
        WHERE sentence IN (SELECT encode(unnest(?::VARCHAR[]))) GROUP BY sentence
    """
    return dict(database.execute(query, [texts]).fetchall())


def _seen(run: Run, database: Database, count: int) -> Explanation:
    """Follow the sentence in the table `asked` through the stored verdicts."""
    rows = f"(SELECT text, {count} AS count FROM asked)"
    explanation = _explanation(database, "read", stages.READ.verdicts(rows, None))
    for name in filter(run.settings.runs, STAGE_NAMES[1:]):
        if name == "frequency":
            verdicts = stages.frequency(run.settings).verdicts(rows, None)
        else:
            verdicts = f"(FROM {parquet([run.stage_file(name)])} SEMI JOIN asked USING (text))"
        if (explanation := _explanation(database, name, verdicts)).verdict != "kept":
            break
    return explanation


def _unseen(project: Project, run: Run, database: Database) -> Explanation:
    """Judge the sentence in the table `asked` now, as if it were frequent enough."""
    rows = f"(SELECT text, {run.settings.min_frequency} AS count FROM asked)"
    explanation = _explanation(database, "read", stages.READ.verdicts(rows, None))
    try:
        for stage in stages.in_order(project, run.settings):
            findings = None
            if stage.judge:
                findings = f"found_by_{stage.name}"
                database.register(findings, stage.judge(pa.table({"text": [explanation.text]})))
            verdicts = stage.verdicts(rows, findings)
            if (explanation := _explanation(database, stage.name, verdicts)).verdict != "kept":
                break
            rows = stages.kept_rows(verdicts)
    finally:
        close_judge()
    return replace(explanation, count=0)


def _explanation(database: Database, stage: StageName, verdicts: str) -> Explanation:
    (row,) = database.sql(f"FROM {verdicts}").to_arrow_table().to_pylist()
    text, count, verdict, reason = map(row.pop, ("text", "count", "verdict", "reason"))
    findings = {name: value for name, value in row.items() if value is not None}
    return Explanation(text, count, verdict, stage, reason, findings)
