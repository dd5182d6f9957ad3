"""What 0.2.0 held, excluded and decided is carried over, on either database."""

import json

import pytest
from alembic import command
from alembic.config import Config
from sqlalchemy import MetaData, Table, insert, select, update
from sqlalchemy.exc import IntegrityError

from konkyo_server.db import opened, reading, writing
from konkyo_server.db.engine import connect, database_url
from konkyo_server.db.tables.adjudication import decisions
from konkyo_server.db.tables.campaigns import checks, items
from konkyo_server.db.upgrade import MIGRATIONS
from konkyo_server.services.adjudication.decisions import items_by_id
from konkyo_server.services.adjudication.history import undo
from konkyo_server.services.campaigns.holds import read_holds
from konkyo_server.services.campaigns.store import find_campaign

PHONE, READ = "電話は090-1234-5678です。", "代表は03-1234-5678です。"
NAMED, UNNOTICED = "仲居の山田花子さんに感謝です。", "髭の番頭は隣町の出です。"
ITEMS = {
    "withheld": (PHONE, "近い。", {"hold": "withheld"}),
    "same as withheld": (PHONE, "安い。", {"hold": "waiting"}),
    "same hypothesis": ("駅前です。", "近い。", {}),
    "released": (READ, "広い。", {}),
    "unscreened": (NAMED, "広い。", {}),
    "rteX0q00001": (NAMED, "安い。", {}),
    "excluded": (UNNOTICED, "渋い。", {"excluded": "personal_data", "decision_id": 1}),
    "same as excluded": ("静かです。", UNNOTICED, {}),
    "decided": ("狭いです。", "とても広い。", {"label": "non_entailment", "decision_id": 3}),
}
DECISIONS = [
    (7, "ayumi", "exclude", {"reason": "personal_data"}),
    (9, "ayumi", "decide", {"label": "non_entailment"}),
    (9, "botan", "note", {"label": "non_entailment", "note": "?", "previous_id": 2}),
]


def fill(connection):
    def add(table, **row):
        connection.execute(insert(Table(table, MetaData(), autoload_with=connection)), row)

    flags = {"revision": 0, "paused": False, "simulated": False, "created_at": 0}
    rules = json.dumps({"checks_per_task": 2})
    add("campaigns", name="base", kind="entailment", rules=rules, texts="{}", **flags)
    shared = {"campaign_id": 1, "text": "", "tokens": '["とても", "広い"]'}
    votes = {"votes": '{"entailment": 1, "non_entailment": 2}', "token_votes": "[1, 2]"}
    done = {"needed": 0, "leased": 0, "finished": True} | votes | shared
    for position, (key, (premise, hypothesis, more)) in enumerate(ITEMS.items()):
        add(
            "items",
            key=key,
            position=position,
            premise=premise,
            hypothesis=hypothesis,
            **done | more,
        )
    for premise, label in ((UNNOTICED, "entailment"), ("狭い。", "non_entailment")):
        check = {"key": label, "hypothesis": "とても広い。", "rationale": "[]", "retired": False}
        add("checks", premise=premise, label=label, **check | shared)
    for batch, (item, author, action, more) in enumerate(DECISIONS):
        act = {"campaign_id": 1, "created_at": 0, "batch": str(batch)}
        add("decisions", item_id=item, author=author, action=action, **act | more)


@pytest.fixture
def engine(project, database):
    old = connect(database_url(project))
    with writing(old) as connection:
        config = Config(attributes={"connection": connection})
        config.set_main_option("script_location", str(MIGRATIONS))
        command.upgrade(config, "0001")
        fill(connection)
    old.dispose()
    with opened(project) as engine:
        yield engine


def held(engine, table):
    with reading(engine) as connection:
        rows = select(table.c.key, table.c.hold).where(table.c.hold.is_not(None))
        return dict(connection.execute(rows).all())


def test_holds_and_exclusions_now_cover_their_sentences(engine):
    lasting = {"withheld": "withheld", "same as withheld": "withheld", "unscreened": "waiting"}
    assert held(engine, items) == lasting | {"excluded": "withheld", "same as excluded": "withheld"}
    assert held(engine, checks) == {"entailment": "withheld"}
    with reading(engine) as connection:
        campaign = find_campaign(connection, "base")
        states = {hold.sentence: hold.state for hold in read_holds(connection).values()}
    assert (campaign.paused, states[READ]) == (True, "released")
    undo(engine, campaign, "ayumi", "0")
    assert (held(engine, items), held(engine, checks)) == (lasting, {})


def test_a_decision_keeps_the_rationale_that_was_released_and_its_author(engine):
    with reading(engine) as connection:
        (decided,) = items_by_id(connection, [9])
        rationales = connection.scalars(select(decisions.c.rationale).order_by("id")).all()
    assert (rationales, decided.decided_by) == ([None, [1], [1]], "ayumi")
    with pytest.raises(IntegrityError, match="append-only"), writing(engine) as connection:
        connection.execute(update(decisions).values(note="!"))
