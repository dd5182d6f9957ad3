"""A campaign's review order, from what the database holds."""

import hashlib
import json
from collections.abc import Sequence
from pathlib import Path
from typing import Any
from zipfile import BadZipFile

import numpy as np
from scipy.sparse import csr_array
from sqlalchemy import Connection, Engine, Integer, func, select
from threadpoolctl import threadpool_limits

from konkyo_corpus.atomic import atomic_file
from konkyo_corpus.project import Project
from konkyo_corpus.records import Record
from konkyo_corpus.review.evidence import Evidence, gather_evidence
from konkyo_corpus.review.order import Crowd, doubts
from konkyo_corpus.tasks import TaskKind
from konkyo_server.db import reading
from konkyo_server.db.tables import COUNTED_JUDGMENTS, check_answers, decisions, items, judgments
from konkyo_server.db.tables import workers as workers_table
from konkyo_server.services.campaigns import Campaign
from konkyo_server.services.decisions import Action
from konkyo_server.services.labels import WITH_DECISION

_EVIDENCE_VERSION = 1


def review_order(project: Project, engine: Engine, campaign: Campaign) -> dict[str, Any]:
    """The finished `items`, most doubtful first, with their `chances` of a wrong majority.

    `remaining` estimates the wrong labels that no author has read. It is None until there are
    enough decisions to tell.
    """
    with reading(engine) as connection:
        rows = connection.execute(
            select(
                *items.c["id", "premise", "hypothesis", "text", "tokens", "votes", "token_votes"],
                *items.c["majority", "label", "excluded"],
                decisions.c.action,
            )
            .select_from(WITH_DECISION)
            .where(items.c.campaign_id == campaign.id, items.c.finished)
            .order_by(items.c.position)
        ).all()
        crowd = _crowd(connection, campaign, {row.id: index for index, row in enumerate(rows)})
    if not rows:
        return {"items": [], "chances": [], "remaining": None}
    records = [
        Record(
            "",
            premise,
            hypothesis,
            text,
            tokens,
            label=None if action == Action.ACCEPT else label,
            votes=votes,
            token_votes=token_votes,
        )
        for _, premise, hypothesis, text, tokens, votes, token_votes, _, label, _, action in rows
    ]
    # One thread is as fast on these thin vectors, and sums in the same order on every machine.
    with threadpool_limits(1):
        path = project.work / "review" / f"{campaign.id}.npz"
        found = doubts(campaign.kind, records, _evidence(path, campaign.kind, records), crowd)
    unread = [
        bool(row.majority and not row.excluded and not record.label)
        for row, record in zip(rows, records, strict=True)
    ]
    order = np.argsort(-found.chances, kind="stable")
    return {
        "items": np.array([row.id for row in rows])[order].tolist(),
        "chances": found.chances[order].round(4).tolist(),
        "remaining": float(found.chances[unread].sum()) if found.calibrated else None,
    }


def _crowd(connection: Connection, campaign: Campaign, places: dict[int, int]) -> Crowd:
    of_campaign = select(workers_table.c.id).filter_by(campaign_id=campaign.id)
    answers = connection.execute(
        select(*judgments.c["item_id", "worker_id", "label"])
        .select_from(COUNTED_JUDGMENTS)
        .where(judgments.c.worker_id.in_(of_campaign))
        .order_by(judgments.c.id)
    )
    checks = connection.execute(
        select(
            check_answers.c.worker_id, func.sum(check_answers.c.passed.cast(Integer)), func.count()
        )
        .where(check_answers.c.worker_id.in_(of_campaign))
        .group_by(check_answers.c.worker_id)
    )
    return Crowd(
        [(places[item], worker, label) for item, worker, label in answers if item in places],
        {worker: (passed, met) for worker, passed, met in checks},
    )


def _evidence(path: Path, kind: TaskKind, records: Sequence[Record]) -> Evidence:
    """The evidence, kept at `path` for as long as the items and their votes stay the same."""
    inputs = [(r.sentences, r.tokens, r.votes, r.token_votes) for r in records]
    digest = hashlib.sha256(json.dumps([_EVIDENCE_VERSION, kind.name, inputs]).encode()).hexdigest()
    try:
        with np.load(path) as kept:
            if kept["digest"] == digest:
                parts = kept["data"], kept["indices"], kept["indptr"]
                return Evidence(csr_array(parts, tuple(kept["shape"])), kept["expected"])
    except (FileNotFoundError, BadZipFile, EOFError):
        pass
    evidence = gather_evidence(kind, records)
    arrays = {name: getattr(evidence.features, name) for name in ("data", "indices", "indptr")}
    with atomic_file(path) as draft, draft.open("wb") as file:
        shape = evidence.features.shape
        np.savez(file, digest=digest, shape=shape, expected=evidence.expected, **arrays)
    return evidence
