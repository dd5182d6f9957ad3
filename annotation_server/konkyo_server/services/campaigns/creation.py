"""Makes and extends campaigns from users' files."""

import logging
import os
from collections import Counter
from collections.abc import Sequence
from dataclasses import replace
from functools import cache
from statistics import fmean
from typing import Any

from konkyo_corpus.errors import KonkyoError
from konkyo_corpus.japanese.tokens import project_tokeniser
from konkyo_corpus.project import Project
from konkyo_corpus.record_fields import Tokenise, token_spans, tokenised
from konkyo_corpus.record_files import RecordFile, read_records
from konkyo_corpus.records import Record
from konkyo_corpus.tasks import TaskKind, task_kind
from konkyo_server.db import existing, opened, reading
from konkyo_server.services.campaigns.checks import flaw, with_voted_rationale
from konkyo_server.services.campaigns.lifecycle import extend_campaign, start_campaign
from konkyo_server.services.campaigns.rules import Rules
from konkyo_server.services.campaigns.store import Campaign, find_campaign

log = logging.getLogger(__name__)

File = str | os.PathLike[str]
_TELLING_RATIO = 1.3


def create_campaign(
    project: Project,
    name: str,
    items: File | Sequence[Record],
    checks: File | None,
    task: str | None = None,
    *,
    recut_checks: bool = False,
    paused: bool = False,
    simulated: bool = False,
    **options: Any,
) -> Campaign:
    """Open a campaign on a file of items, or on records, guarded by a file of checks.

    Without `task`, the files tell it. `recut_checks` cuts the checks with the project's tokeniser
    even if they come with tokens. `options` are `[campaign]` settings.
    """
    rules = project.settings(Rules, **options)
    tokenise = cache(project_tokeniser(project))
    kind = task_kind(task, project) if task else None
    check_file = read_records(checks, kind, tokenise) if checks else None
    kind, records = _items(items, check_file.kind if check_file else kind, tokenise)
    kind = task_kind(kind.name, project)
    if "per_item" not in rules.model_fields_set:
        rules = rules.model_copy(update={"per_item": kind.workers_per_item})
    if not rules.per_item:
        rules = rules.model_copy(update={"checks_per_task": 0})
    usable = _checks(check_file, tokenise, recut_checks)
    with opened(project) as engine:
        campaign = start_campaign(
            engine, name, kind, records, usable, rules, paused=paused, simulated=simulated
        )
    if records and usable and rules.checks_per_task:
        _warn_of_tells(kind, records, usable)
    return campaign


def add_to_campaign(
    project: Project,
    name: str,
    items: File | Sequence[Record] = (),
    checks: File | None = None,
    *,
    recut_checks: bool = False,
) -> tuple[int, int]:
    """Add items, checks or both, and return how many of each were new."""
    tokenise = cache(project_tokeniser(project))
    with existing(project) as engine:
        with reading(engine) as connection:
            campaign = find_campaign(connection, name)
        check_file = read_records(checks, campaign.kind, tokenise) if checks else None
        _, records = _items(items, campaign.kind, tokenise)
        return extend_campaign(
            engine, campaign, records, _checks(check_file, tokenise, recut_checks)
        )


def _items(
    source: File | Sequence[Record], kind: TaskKind | None, tokenise: Tokenise
) -> tuple[TaskKind, list[Record]]:
    if isinstance(source, str | os.PathLike):
        file = read_records(source, kind, tokenise).distinct()
        kind, source = file.kind, file.records
    elif not kind:
        raise KonkyoError("Say what to ask about these items, with --task.")
    elif any(bool(record.text) == kind.paired for record in source):
        wanted = "pairs, not single sentences" if kind.paired else "single sentences, not pairs"
        raise KonkyoError(f"The {kind.name} task needs {wanted}. Choose another with --task.")
    return kind, [tokenised(record, tokenise) for record in source]


def _checks(file: RecordFile | None, tokenise: Tokenise, recut: bool) -> list[Record]:
    if not file:
        return []
    usable = []
    flawed: dict[str, list[int]] = {}
    for index, record in enumerate(file.records):
        if not record.label:
            raise file.fault(index, f"a check needs a label: {' or '.join(file.kind.labels)}.")
        marks = record.label in file.kind.rationale_labels
        if marks and record.rationale is None and record.token_votes is None:
            raise file.fault(
                index,
                f"a {record.label} check needs a rationale. "
                "Give token indices, or put the unsupported words in [ ].",
            )
        record = with_voted_rationale(file.kind, tokenised(record, tokenise))
        record = _recut(record, tokenise) if recut and record.tokens else record
        if problem := flaw(file.kind, record):
            flawed.setdefault(problem, []).append(file.lines[index])
        else:
            usable.append(record)
    for problem, lines in flawed.items():
        listed = ", ".join(map(str, lines[:10])) + (" and more" if lines[10:] else "")
        log.warning("%s: left out line %s. %s", file.path, listed, problem)
    return usable


def _recut(record: Record, tokenise: Tokenise) -> Record:
    """Cut a check anew. A new token is marked if it shares a character with a marked old one."""
    tokens = tuple(tokenise(record.hypothesis))
    old, new = (token_spans(cut, record.hypothesis) for cut in (record.tokens, tokens))
    marked = {place for index in record.rationale or () for place in range(*old[index])}
    rationale = tuple(index for index, span in enumerate(new) if marked.intersection(range(*span)))
    return replace(record, tokens=tokens, rationale=rationale)


def _warn_of_tells(kind: TaskKind, items: Sequence[Record], checks: Sequence[Record]) -> None:
    """Say what would let an attentive worker spot the checks."""
    (common, most), *others = Counter(check.label for check in checks).most_common()
    if most > 2 * (rest := len(checks) - most) and others:
        log.warning(
            "%d checks are %s and only %d are not. Every task has two answers, so those %d recur "
            "often. Add more of them.",
            *(most, common, rest, rest),
        )
    if kind.paired:
        lengths = [
            fmean(len(token) for record in records[:10_000] for token in record.tokens)
            for records in (checks, items)
        ]
        if max(lengths) > _TELLING_RATIO * min(lengths):
            log.warning(
                "The checks' tokens average %.1f characters and the items' %.1f, which may give "
                "the checks away. --recut-checks cuts them as the project cuts its own pairs.",
                *lengths,
            )
