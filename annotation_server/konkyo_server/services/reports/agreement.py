"""The figures that need every answer read: agreement overall, by worker and by check."""

from collections import Counter
from collections.abc import Mapping, Sequence
from dataclasses import dataclass

from sqlalchemy import Connection, func, select

from konkyo_corpus.agreement import label_alpha, token_alpha
from konkyo_corpus.records import Record
from konkyo_corpus.tasks import UNKNOWN
from konkyo_corpus.votes import label_votes
from konkyo_server.db.tables.campaigns import items
from konkyo_server.db.tables.crowd import COUNTED_JUDGMENTS, check_answers, judgments, tasks
from konkyo_server.services.campaigns.open_checks import OpenChecks
from konkyo_server.services.campaigns.states import SENTENCE_COLUMNS, USABLE
from konkyo_server.services.campaigns.store import Campaign
from konkyo_server.services.reports.counts import NOT_DISCARDED

_FEWEST_OTHER_CHECKS = 3
_GOOD_PASS_RATE = 0.8


@dataclass(frozen=True)
class CheckResult:
    """How often a check was met and failed: by all, and by good workers."""

    met: int = 0
    failed: int = 0
    good_met: int = 0
    good_failed: int = 0


@dataclass(frozen=True)
class CrowdReport:
    label_alpha: float | None
    token_alpha: float | None
    """Both are over the items that a release would take now, as on its card."""
    agreement: Mapping[int, float]
    """For each worker, the share of the other answers to their items that have their label."""
    checks: Mapping[int, CheckResult]


def crowd_report(connection: Connection, campaign: Campaign) -> CrowdReport:
    voted = select(*items.c["tokens", "votes", "token_votes", "token_voters", *SENTENCE_COLUMNS])
    voted = voted.where(items.c.campaign_id == campaign.id, items.c.votes.is_not(None), USABLE)
    in_use = OpenChecks(connection)
    records = [
        Record("", tokens=row[0], votes=row[1], token_votes=row[2], token_voters=row[3])
        for row in connection.execute(voted)
        if row not in in_use
    ]
    return CrowdReport(
        *released_alphas(campaign, records),
        _agreement(connection, campaign),
        _check_results(connection, campaign),
    )


def released_alphas(
    campaign: Campaign, records: Sequence[Record]
) -> tuple[float | None, float | None]:
    """Alpha for labels and for tokens."""
    tallies = ((record.votes, 1) for record in records if record.votes)
    summed = campaign.source_layout == "jrte"
    return label_alpha(campaign.kind, tallies), token_alpha(records, summed)


def _agreement(connection: Connection, campaign: Campaign) -> dict[int, float]:
    kind = campaign.kind
    grouped = (judgments.c.worker_id, judgments.c.label, items.c.votes)
    rows = connection.execute(
        select(*grouped, func.count())
        .select_from(COUNTED_JUDGMENTS.join(items, items.c.id == judgments.c.item_id))
        .where(items.c.campaign_id == campaign.id)
        .group_by(*grouped)
    )
    agreed: Counter[int] = Counter()
    compared: Counter[int] = Counter()
    for worker, answer, votes, times in rows:
        if label := kind.unknown_counts_as if answer == UNKNOWN else answer:
            counts = label_votes(kind, votes)
            agreed[worker] += times * (counts[label] - 1)
            compared[worker] += times * (counts.total() - 1)
    return {worker: agreed[worker] / count for worker, count in compared.items() if count}


def _check_results(connection: Connection, campaign: Campaign) -> dict[int, CheckResult]:
    """A worker is good by their record on the other checks.

    So a faulty check cannot hide by making those who meet it look bad.
    """
    grouped = (check_answers.c.check_id, check_answers.c.worker_id)
    rows = connection.execute(
        select(*grouped, func.count().filter(check_answers.c.passed), func.count())
        .join(tasks, tasks.c.id == check_answers.c.task_id)
        .where(tasks.c.campaign_id == campaign.id, NOT_DISCARDED)
        .group_by(*grouped)
    ).all()
    all_passed: Counter[int] = Counter()
    all_met: Counter[int] = Counter()
    for _, worker, passed, met in rows:
        all_passed[worker] += passed
        all_met[worker] += met
    results: dict[int, Counter[str]] = {}
    for check, worker, passed, met in rows:
        result = results.setdefault(check, Counter())
        result.update(met=met, failed=met - passed)
        others, others_passed = all_met[worker] - met, all_passed[worker] - passed
        if others >= _FEWEST_OTHER_CHECKS and others_passed >= _GOOD_PASS_RATE * others:
            result.update(good_met=met, good_failed=met - passed)
    return {check: CheckResult(**result) for check, result in results.items()}
