"""The paper's stages: what each drops and why, and the setting that changes it."""

from collections.abc import Callable, Iterator
from dataclasses import dataclass, replace
from pathlib import Path

from konkyo_corpus.project import Project
from konkyo_pipeline.filters.judges import ClassifierJudge, OpenJudge, PredicateJudge, open_judge
from konkyo_pipeline.filters.settings import FilterSettings, StageName


@dataclass(frozen=True)
class Stage:
    name: StageName
    reason: str
    """SQL over `text`, `count` and the findings so far: why a sentence is dropped, else null."""
    remedy: str
    """How to keep more."""
    judge: OpenJudge | None = None
    model: str | None = None
    """Which model the judge is, for the user."""

    def verdicts(self, rows: str, findings: str | None) -> str:
        """SQL for `rows` with the judge's `findings`, a `verdict` and a `reason`."""
        if findings:
            rows = f"""(
                SELECT sentence.*, found.* EXCLUDE (text, failure),
                    if(found.text IS NULL, 'no worker gave a result', failure) AS failure
                FROM {rows} AS sentence LEFT JOIN {findings} AS found USING (text)
            )"""
        else:
            rows = f"(SELECT *, NULL::VARCHAR AS failure FROM {rows})"
        return f"""(
            SELECT * EXCLUDE (failure), coalesce(failure, {self.reason}) AS reason,
                CASE WHEN failure IS NOT NULL THEN 'failed'
                     WHEN reason IS NOT NULL THEN 'dropped' ELSE 'kept' END AS verdict
            FROM {rows}
        )"""


READ = Stage("read", "NULL", "")


def kept_rows(verdicts: str) -> str:
    return f"(SELECT * EXCLUDE (verdict, reason) FROM {verdicts} WHERE verdict = 'kept')"


def in_order(
    project: Project, settings: FilterSettings, share: Callable[[Path, str], Path] | None = None
) -> Iterator[Stage]:
    """The stages after `read`, up to `settings.until`.

    Each is made when it is asked for, so a caller who stops early loads and trains no model.
    `share` gives, for a model's folder and fingerprint, a folder that the workers can see.
    """
    if settings.runs("frequency"):
        yield frequency(settings)
    if settings.runs("length"):
        yield _length(settings)
    if settings.runs("predicate"):
        yield _predicate(settings)
    if settings.runs("feature"):
        from konkyo_pipeline.models.load import load_filters

        model = load_filters(project)
        folder = share(model.folder, model.fingerprint) if share else model.folder
        threshold = _given(settings.feature_threshold, model.thresholds.feature)
        stage = _scored("feature", "feature", threshold, "is not about the lodging")
        # This one pass of the model serves the next stage too.
        yield replace(stage, judge=open_judge(ClassifierJudge(folder)), model=model.description)
        if settings.runs("polarity"):
            threshold = _given(settings.positive_threshold, model.thresholds.positive)
            yield _scored("polarity", "positive", threshold, "is not positive")


def unscored(rows: str) -> str:
    """SQL for `rows` with the classifiers' columns, all null."""
    scores = (f"NULL::FLOAT AS {name}" for name in ClassifierJudge.findings.names[:-1])
    return f"(SELECT *, {', '.join(scores)} FROM {rows})"


def frequency(settings: FilterSettings) -> Stage:
    least = settings.min_frequency
    occurs = "'occurs ' || if(count = 1, 'once', count || ' times')"
    return Stage(
        "frequency",
        f"CASE WHEN count < {least} THEN {occurs} || ', and the minimum is {least}' END",
        f"Few sentences occur {least} times in a small file: use --min-frequency 1.",
    )


def _length(settings: FilterSettings) -> Stage:
    least, most = settings.min_length, settings.max_length
    has = "'has ' || length(text) || ' characters"
    return Stage(
        "length",
        f"""CASE WHEN length(text) < {least} THEN {has}, and the minimum is {least}'
                 WHEN length(text) > {most} THEN {has}, and the maximum is {most}' END""",
        f"Lower --min-length from {least} or raise --max-length from {most}.",
    )


def _predicate(settings: FilterSettings) -> Stage:
    most = settings.max_predicates
    return Stage(
        "predicate",
        f"""CASE WHEN predicates > {most}
            THEN 'has ' || predicates || ' predicates, and the maximum is {most}' END""",
        f"Raise --max-predicates from {most}.",
        open_judge(PredicateJudge(settings.analyzer, settings.knp)),
    )


def _given(setting: float | None, default: float) -> float:
    return default if setting is None else setting


def _scored(name: StageName, score: str, threshold: float, fault: str) -> Stage:
    reason = f"{fault}: it scores %.3f, and the threshold is {threshold:.3f}"
    return Stage(
        name,
        f"CASE WHEN {score} < '{float(threshold)}'::FLOAT THEN printf('{reason}', {score}) END",
        f"Lower --{score}-threshold from {threshold:.2f}, or use `konkyo train filters`.",
    )
