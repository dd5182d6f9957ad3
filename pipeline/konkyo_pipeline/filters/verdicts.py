"""Turns a stage's reasons into verdicts, the same way for a run and for one sentence."""

from typing import Literal

import pyarrow as pa

from konkyo_pipeline.filters.stages import Stage

Verdict = Literal["kept", "dropped", "failed"]


def annotated(rows: str, annotations: str) -> str:
    """SQL for `rows` with a processor's columns and `failure`."""
    return f"""(
        SELECT sentence.*, found.* EXCLUDE (text, failure),
            if(found.text IS NULL, 'no worker gave a result', failure) AS failure
        FROM {rows} AS sentence LEFT JOIN {annotations} AS found USING (text)
    )"""


def with_verdicts(stage: Stage, rows: pa.Table) -> pa.Table:
    """Add `reason` and `verdict`. A row with a `failure` is not shown to the stage."""
    failures = [None] * len(rows)
    sound = rows
    if "failure" in rows.column_names:
        failures, sound = rows["failure"].to_pylist(), rows.filter(rows["failure"].is_null())
        rows = rows.drop_columns("failure")
    given = iter(stage.reasons(sound) if len(sound) else ())
    reasons = [failure or next(given) for failure in failures]
    verdicts = [
        "failed" if failure else "dropped" if reason else "kept"
        for failure, reason in zip(failures, reasons, strict=True)
    ]
    rows = rows.append_column("reason", pa.array(reasons, pa.string()))
    return rows.append_column("verdict", pa.array(verdicts, pa.string()))


def having(verdict: Verdict, verdicts: str) -> str:
    """SQL for the rows with that verdict. Those that were not kept still have their `reason`."""
    spent = "verdict, reason" if verdict == "kept" else "verdict"
    return f"(SELECT * EXCLUDE ({spent}) FROM {verdicts} WHERE verdict = '{verdict}')"
