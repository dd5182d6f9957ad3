"""Matches a platform's result file with the work done, and remembers what each file claimed."""

import re
import time
from collections import Counter, defaultdict
from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from pathlib import Path
from typing import Any, NamedTuple

from sqlalchemy import Connection, Engine, select

from konkyo_corpus.digests import digest
from konkyo_corpus.errors import KonkyoError
from konkyo_corpus.spreadsheet import unguard
from konkyo_corpus.tables import open_table
from konkyo_corpus.text import normalise
from konkyo_corpus.worker_ids import id_key
from konkyo_server.db import is_read_only, reading, writing
from konkyo_server.db.tables.crowd import TaskState, tasks
from konkyo_server.services.campaigns.store import Campaign
from konkyo_server.services.crowd.payments import Work, work_done
from konkyo_server.services.crowd.pool import SAVE_TASK
from konkyo_server.services.crowd.prolific import PASSED
from konkyo_server.services.errors import NotFound
from konkyo_server.services.keys import CODE_LENGTH, COMPLETION, typed_code

_CODE_COLUMNS = ("code", "completion code", "完了コード", "確認コード", "コード")
# Prolific's file holds the study's code, so there the submission tells the tasks.
_SUBMISSION_COLUMN, _PARTICIPANT_COLUMN = "submission id", "participant id"


class Claim(NamedTuple):
    """A task in a result file, a row that has none, or a task that no row claims."""

    line: int | None
    claimant: str | None
    pasted: str | None
    verdict: str
    """`matched`, `reused`, `earlier_file`, `other_worker`, `unknown`, `missing` or `unclaimed`."""
    uses: int | None = None
    """How often the file holds this task."""
    code: str | None = None
    worker: str | None = None
    state: str | None = None
    due: bool = False


@dataclass(frozen=True)
class Matching:
    claims: list[Claim]
    work: list[Work]
    """The tasks that the file claims, for `payees`. One with no id has its claimant's."""
    repeat: bool
    """Whether this very file was matched before."""


@dataclass(frozen=True)
class MatchedFile:
    file: str
    at: float
    tasks: int


class _Row(NamedTuple):
    line: int
    claimant: str | None
    """Empty if the row has no id, and None if the file has no column for one."""
    pasted: str
    submission: str


def match_results(
    engine: Engine,
    campaign: Campaign,
    results: Path,
    code_column: str | None = None,
    worker_column: str | None = None,
    *,
    remember: bool = True,
) -> Matching:
    """Give each row of a result file a verdict, then list the tasks that no row holds.

    A task is matched once over all files: to its owner's row if the ids tell, else to the first.
    Matching a file again, under the same name, gives the same verdicts.
    """
    rows = _read(results, code_column, worker_column)
    source = digest([results.name, [(row.pasted, row.submission) for row in rows]])
    remember = remember and not is_read_only(engine)
    with (writing if remember else reading)(engine) as connection:
        stored = _stored_claims(connection, campaign)
        again = {task for task, claim in stored.items() if claim["source"] == source}
        earlier = {task: claim for task, claim in stored.items() if task not in again}
        claims, held = _claims(rows, work_done(connection, campaign), earlier)
        if remember:
            mark = {"source": source, "file": results.name, "at": time.time()}
            new = {
                task.task: mark | {"firm": not task.worker or row.claimant != ""}
                for task, row in held
                # An unconfirmed task is not due yet, so this file cannot have paid for it.
                if not task.claimed_in and task.state != TaskState.UNCONFIRMED
            }
            _store(connection, dict.fromkeys(again) | new)
    work = [task._replace(worker=task.worker or row.claimant) for task, row in held]
    return Matching(claims, work, bool(again))


def matched_files(connection: Connection, campaign: Campaign) -> list[MatchedFile]:
    """The result files that have claimed tasks, the latest first."""
    claims = _stored_claims(connection, campaign).values()
    counts = Counter((claim["file"], claim["at"]) for claim in claims)
    return sorted((MatchedFile(*key, n) for key, n in counts.items()), key=lambda one: -one.at)


def forget_results(engine: Engine, campaign: Campaign, file: str, at: float | None = None) -> int:
    """Make the tasks that one file claimed due again, and say how many they are.

    A platform gives every download one name, so it is the file matched `at` then, or the latest.
    """
    with writing(engine) as connection:
        stored = _stored_claims(connection, campaign)
        times = {task: claim["at"] for task, claim in stored.items() if claim["file"] == file}
        at = at or max(times.values(), default=None)
        if not (theirs := [task for task, time_of in times.items() if time_of == at]):
            raise NotFound("No result file named {file!r} has been matched.", file=file)
        _store(connection, dict.fromkeys(theirs))
    return len(theirs)


def _stored_claims(connection: Connection, campaign: Campaign) -> dict[int, Any]:
    claimed = select(*tasks.c["id", "claim"]).where(tasks.c.claim.is_not(None))
    return dict(connection.execute(claimed.filter_by(campaign_id=campaign.id)).all())


def _store(connection: Connection, claims: Mapping[int, Any]) -> None:
    if claims:
        SAVE_TASK.run(connection, *({"task": task, "claim": c} for task, c in claims.items()))


def _claims(
    rows: Sequence[_Row], work: Sequence[Work], earlier: Mapping[int, Any]
) -> tuple[list[Claim], list[tuple[Work, _Row]]]:
    """Every verdict, and each task with the row that holds it."""
    by_code, by_submission = {task.code: task for task in work if task.code}, defaultdict(list)
    for task in filter(lambda task: task.submission, work):
        by_submission[task.submission].append(task)
    found = [by_submission.get(row.submission) or _tasks_in(row.pasted, by_code) for row in rows]
    pairs = [(task, row) for row, some in zip(rows, found, strict=True) for task in some]
    uses = Counter(task.task for task, _ in pairs)
    held: dict[int, tuple[Work, _Row]] = {}
    for task, row in sorted(pairs, key=lambda pair: not _is_owner(*pair)):
        if _is_owner(task, row) is not False:
            file = _earlier_file(earlier.get(task.task), _is_owner(task, row))
            held.setdefault(task.task, (task._replace(claimed_in=file), row))

    def claim(task: Work, row: _Row) -> Claim:
        if _is_owner(task, row) is False:
            verdict = "other_worker"
        elif held[task.task][1] is not row:
            verdict = "reused"
        else:
            verdict = "earlier_file" if held[task.task][0].claimed_in else "matched"
        due = verdict == "matched" and task.state in PASSED
        return Claim(*row[:3], verdict, uses[task.task], task.code, task.worker, task.state, due)

    claims = []
    for row, some in zip(rows, found, strict=True):
        nothing = Claim(*row[:3], "unknown" if row.pasted and not row.submission else "missing")
        claims += [claim(task, row) for task in some] or [nothing]
    claims += [
        Claim(None, None, None, "unclaimed", 0, task.code, task.worker, task.state)
        for task in by_code.values()
        if task.task not in uses and task.task not in earlier
    ]
    return claims, list(held.values())


def _earlier_file(claim: Mapping[str, Any] | None, by_owner: bool | None) -> str | None:
    """The file whose claim stands. A row with no id has only stood in for the owner's."""
    return claim["file"] if claim and (claim["firm"] or not by_owner) else None


def _is_owner(task: Work, row: _Row) -> bool | None:
    """None if either has no id."""
    return id_key(row.claimant) == id_key(task.worker) if row.claimant and task.worker else None


def _tasks_in(pasted: str, by_code: Mapping[str, Work]) -> list[Work]:
    """The tasks whose codes a cell holds, among whatever else the worker wrote."""
    text = typed_code(pasted)
    starts = (match.start() for match in re.finditer(COMPLETION, text))
    codes = dict.fromkeys(text[start : start + CODE_LENGTH] for start in starts)
    return [by_code[code] for code in codes if code in by_code]


def _read(path: Path, code_column: str | None, worker_column: str | None) -> list[_Row]:
    codes = (code_column,) if code_column else _CODE_COLUMNS
    claimants = worker_column or _PARTICIPANT_COLUMN
    with open_table(path, (*codes, claimants, _SUBMISSION_COLUMN)) as table:
        rows = list(table.rows)
        code, worker = table.find(*codes), table.find(claimants)
        submission = table.find(_SUBMISSION_COLUMN)
        for lacking, name, option in (
            (code is None and submission is None, codes[0], "--code-column"),
            (worker is None and worker_column, claimants, "--worker-column"),
        ):
            if lacking:
                first = table.columns or [str(cell) for _, cells in rows[:1] for cell in cells]
                raise KonkyoError(
                    "{path} has no column {name!r}. It begins with {first!r:.300}.",
                    path=path,
                    name=name,
                    first=", ".join(first),
                    shell=f"Name the column with {option}.",
                )
        return [
            _Row(
                row[0],
                None if worker is None else normalise(unguard(table.text(row, worker))),
                normalise(table.text(row, code)),
                normalise(table.text(row, submission)),
            )
            for row in rows
        ]
