"""Who did what, and which of the codes pasted on a platform are good."""

import os
import re
from collections import Counter
from collections.abc import Iterator, Mapping, Sequence
from datetime import UTC, datetime
from itertools import chain
from pathlib import Path
from typing import NamedTuple

from sqlalchemy import Connection, select

from konkyo_corpus.errors import KonkyoError
from konkyo_corpus.project import Project
from konkyo_corpus.spreadsheet import unguard
from konkyo_corpus.tables import open_table
from konkyo_corpus.text import normalise
from konkyo_server.db import existing, reading
from konkyo_server.db.tables.crowd import tasks, workers
from konkyo_server.services.campaigns.store import Campaign, find_campaign
from konkyo_server.services.keys import CODE_LENGTH, COMPLETION, typed_code

_CODE_COLUMNS = ("code", "completion code", "完了コード", "確認コード", "コード")


class Work(NamedTuple):
    """A task that was handed in."""

    worker: str | None
    """The platform's id."""
    pseudonym: str
    submission: str | None
    code: str | None
    state: str
    submitted_at: str
    seconds: int


class Claim(NamedTuple):
    """A code in a platform's result file, or one that no row claims."""

    line: int | None
    claimant: str | None
    pasted: str | None
    verdict: str
    """`matched`, `reused`, `other_worker`, `unknown`, `missing` or `unclaimed`."""
    uses: int | None = None
    """How often the file holds this code."""
    code: str | None = None
    worker: str | None = None
    state: str | None = None


def campaign_work(project: Project, name: str) -> list[Work]:
    """Every task that was handed in to a campaign, in order."""
    with existing(project) as engine, reading(engine) as connection:
        return work_done(connection, find_campaign(connection, name))


def submission_ids(work: Sequence[Work]) -> list[str]:
    """The Prolific submissions that were given a code, for Prolific's command line to approve."""
    ids = (task.submission or "" for task in work if task.code)
    # They came from workers' addresses, and go on to another program.
    return list(dict.fromkeys(filter(re.compile("[0-9A-Za-z][\\w-]*").fullmatch, ids)))


def work_done(connection: Connection, campaign: Campaign, latest: int | None = None) -> list[Work]:
    """The tasks handed in, or the `latest` few, in order, whether or not their answers count."""
    done = (
        select(*workers.c["platform_id", "pseudonym"], *tasks.c["submission", "code", "state"])
        .add_columns(tasks.c.submitted_at, tasks.c.seconds)
        .join_from(tasks, workers)
        .where(tasks.c.campaign_id == campaign.id, tasks.c.submitted_at.is_not(None))
        .order_by(tasks.c.submitted_at.desc(), tasks.c.id.desc())
        .limit(latest)
    )
    return [
        Work(worker, pseudonym, submission, code, state, _iso(at), round(seconds))
        for worker, pseudonym, submission, code, state, at, seconds in connection.execute(done)
    ][::-1]


def _iso(seconds: float) -> str:
    return datetime.fromtimestamp(seconds, UTC).isoformat(timespec="seconds")


def match_codes(
    work: Sequence[Work],
    results: str | os.PathLike[str],
    code_column: str | None = None,
    worker_column: str | None = None,
) -> list[Claim]:
    """Judge each row of a result file, then list the codes that no row holds.

    A code is matched once: to its owner's row if the platform's ids tell, else to the first.
    """
    by_code = {task.code: task for task in work if task.code}
    rows = [
        (line, claimant, pasted, _tasks_in(pasted, by_code))
        for line, claimant, pasted in _pasted(Path(results), code_column, worker_column)
    ]
    uses = Counter(task.code for *_, found in rows for task in found)
    claims, matched = [], set()
    for line, claimant, pasted, found in rows:
        if not found:
            claims.append(Claim(line, claimant, pasted, "unknown" if pasted else "missing"))
        for task in found:
            if claimant and task.worker and claimant.casefold() != task.worker.casefold():
                verdict = "other_worker"
            else:
                verdict = "reused" if task.code in matched else "matched"
                matched.add(task.code)
            facts = (uses[task.code], task.code, task.worker, task.state)
            claims.append(Claim(line, claimant, pasted, verdict, *facts))
    return claims + [
        Claim(None, None, None, "unclaimed", 0, code, task.worker, task.state)
        for code, task in by_code.items()
        if code not in uses
    ]


def _tasks_in(pasted: str, by_code: Mapping[str, Work]) -> list[Work]:
    """The tasks whose codes a cell holds, among whatever else the worker wrote."""
    text = typed_code(pasted)
    starts = (match.start() for match in re.finditer(COMPLETION, text))
    codes = dict.fromkeys(text[start : start + CODE_LENGTH] for start in starts)
    return [by_code[code] for code in codes if code in by_code]


def _pasted(
    path: Path, code_column: str | None, worker_column: str | None
) -> Iterator[tuple[int, str | None, str]]:
    wanted = [(code_column,) if code_column else _CODE_COLUMNS]
    wanted += [(worker_column,)] if worker_column else []
    with open_table(path, chain.from_iterable(wanted)) as table:
        rows = list(table.rows)
        places = [table.find(*names) for names in wanted]
        for place, names, option in zip(places, wanted, ("code", "worker"), strict=False):
            if place is None:
                first = table.columns or [str(cell) for _, cells in rows[:1] for cell in cells]
                raise KonkyoError(
                    f"{path.name} has no column {names[0]!r}. It begins with "
                    f"{', '.join(first)!r:.300}. Name the {option} column (--{option}-column)."
                )
        for row in rows:
            claimant = normalise(unguard(table.text(row, places[1]))) if worker_column else None
            yield row[0], claimant, normalise(table.text(row, places[0]))
