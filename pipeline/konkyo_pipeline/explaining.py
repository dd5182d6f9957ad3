"""Why a sentence is or is not a candidate."""

from collections.abc import Container
from contextlib import ExitStack
from dataclasses import asdict, dataclass, field, replace
from typing import Any

import pyarrow as pa

from konkyo_corpus.errors import KonkyoError
from konkyo_corpus.japanese.marks import usual_spellings
from konkyo_corpus.project import Project
from konkyo_pipeline.filters.pool import too_rare
from konkyo_pipeline.filters.processors import close_processors, open_processor
from konkyo_pipeline.filters.results import Run, finished_run
from konkyo_pipeline.filters.stages import Setup, Stage, make_stages
from konkyo_pipeline.filters.store import Database, open_database
from konkyo_pipeline.filters.verdicts import Verdict, with_verdicts
from konkyo_pipeline.pairing.screens import Screen, project_screens
from konkyo_pipeline.reading import split_sentences

_MOST_SENTENCES = 100


@dataclass(frozen=True)
class Explanation:
    text: str
    """In normal form."""
    count: int
    """How often the reviews have it. If never, the verdict is the one it would have got."""
    verdict: Verdict
    stage: str
    """The stage that dropped it or failed on it; if it was kept, the last one run."""
    reason: str | None
    annotations: dict[str, Any]
    """What the analyser and the models found, as in the tables of `results`."""
    screens: list[Screen] = field(default_factory=list)
    """The rules that hold it back in pairing."""

    def as_dict(self) -> dict[str, Any]:
        screens = [asdict(screen) | {"effect": screen.effect} for screen in self.screens]
        return asdict(self) | {"screens": screens}


def explain(project: Project, text: str, withheld: Container[str] = ()) -> list[Explanation]:
    """Explain each sentence of `text` by the last run. A closing 。 may be left off."""
    run = finished_run(project)
    if text != text.encode(errors="ignore").decode():
        raise KonkyoError("The text is not valid Unicode. Set the terminal to UTF-8.")
    typed = split_sentences(text)
    if not 1 <= len(typed) <= _MOST_SENTENCES:
        raise KonkyoError(f"The text has {len(typed)} sentences. Give 1 to {_MOST_SENTENCES}.")
    stages = make_stages(Setup(project, run.settings, withheld))
    with ExitStack() as stack:
        stack.callback(close_processors)
        database = stack.enter_context(open_database(project))
        counts = _counts(run, database, [form for text in typed for form in usual_spellings(text)])
        explained = []
        for sentence in typed:
            seen = next((form for form in usual_spellings(sentence) if form in counts), None)
            database.register("asked", pa.table({"text": [seen or sentence]}))
            explained.append(
                _seen(run, database, counts[seen]) if seen else _unseen(run, stages, sentence)
            )
    screens = project_screens(project)
    return [replace(one, screens=screens.match(one.text)) for one in explained]


def _counts(run: Run, database: Database, texts: list[str]) -> dict[str, int]:
    query = f"""
        SELECT decode(sentence), count(*) FROM {run.counts.occurrences}
        WHERE sentence IN (SELECT encode(unnest(?::VARCHAR[]))) GROUP BY sentence
    """
    return dict(database.execute(query, [texts]).fetchall())


def _seen(run: Run, database: Database, count: int) -> Explanation:
    """Follow the sentence in the table `asked` through the stored verdicts."""
    [(text,)] = database.sql("FROM asked").fetchall()
    explanation = Explanation(text, count, "kept", "read", None, {})
    for name in run.stages[1:]:
        stored = database.sql(f"FROM {run.verdicts(name)} SEMI JOIN asked USING (text)")
        if not len(rows := stored.to_arrow_table()):
            query = f"SELECT {too_rare(run.settings)} FROM (SELECT {count} AS count)"
            [(reason,)] = database.sql(query).fetchall()
            return Explanation(text, count, "dropped", name, reason, {})
        if (explanation := _explanation(name, rows)).verdict != "kept":
            break
    return explanation


def _unseen(run: Run, stages: list[Stage], text: str) -> Explanation:
    """Take a sentence through the stages now, as if it were frequent enough."""
    rows = pa.table({"text": [text], "count": [0]})
    explanation = Explanation(text, 0, "kept", run.stages[:2][-1], None, {})
    for stage in stages:
        if stage.processor and not set(stage.columns.names) <= set(rows.column_names):
            found = open_processor(stage.processor, stage.columns)(rows)
            for name in found.column_names[1:]:
                rows = rows.append_column(name, found[name])
        rows = with_verdicts(stage, rows)
        if (explanation := _explanation(stage.name, rows)).verdict != "kept":
            break
        rows = rows.drop_columns(["reason", "verdict"])
    return explanation


def _explanation(stage: str, verdicts: pa.Table) -> Explanation:
    (row,) = verdicts.to_pylist()
    text, count, verdict, reason = map(row.pop, ("text", "count", "verdict", "reason"))
    annotations = {name: value for name, value in row.items() if value is not None}
    return Explanation(text, count, verdict, stage, reason, annotations)
