"""Campaigns that await an author, and what became of their items."""

import json

from sqlalchemy import select

from konkyo_server.db import reading
from konkyo_server.db.tables.adjudication import decisions
from konkyo_server.db.tables.campaigns import items
from konkyo_server.services.adjudication.decisions import Decision, decide
from konkyo_server.services.campaigns.store import find_campaign
from konkyo_server.services.release.importing import import_files
from tests.server.crowd import Worker, make_campaign, pair


def voted(number, yes=3, no=0, **fields):
    record = pair(number, entails=yes > no)
    return {
        "id": record.id,
        "premise": record.premise,
        "hypothesis": record.hypothesis,
        "tokens": record.tokens,
        "votes": {"entailment": yes, "non_entailment": no},
        "token_votes": [0, 0, no, 0, 0],
    } | fields


def write_rows(path, rows):
    path.write_text("".join(json.dumps(row) + "\n" for row in rows))
    return path


def read_rows(path):
    return [json.loads(line) for line in path.read_text(encoding="utf-8").splitlines()]


def imported(project, engine, rows, name="base", **options):
    import_files(project, [write_rows(project.root / f"{name}.jsonl", rows)], **options)
    with reading(engine) as connection:
        return find_campaign(connection, name)


def answered(app, engine, count=10, **options):
    """A campaign that the careful workers ann, ben and cho have finished."""
    campaign = make_campaign(engine, count, **options)
    for name in ("ann", "ben", "cho"):
        Worker(app, campaign, f"platform-{name}").finish()
    return campaign


def item(engine, key):
    with reading(engine) as connection:
        return connection.execute(select(items).filter_by(key=key)).one()


def settle(engine, campaign, key, author="ayumi", **verdict):
    """Decide an item, and return the batch."""
    row = item(engine, key)
    return decide(engine, campaign, author, row.id, row.decision_id, Decision(**verdict))[0]


def decision_log(engine):
    with reading(engine) as connection:
        return connection.execute(select(decisions).order_by("id")).all()
