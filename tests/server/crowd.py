"""Made-up campaigns, and workers who answer them through the API."""

from collections import Counter

from fastapi.testclient import TestClient
from sqlalchemy import select, update

from konkyo_corpus.records import Record
from konkyo_corpus.tasks import ENTAILMENT
from konkyo_server.db import reading, writing
from konkyo_server.db.tables.crowd import COUNTED_JUDGMENTS, judgments, tasks
from konkyo_server.services.campaigns.lifecycle import start_campaign, status_of
from konkyo_server.services.campaigns.rules import Rules


def pair(number, entails=True, check=False):
    """A pair that tells its own answer: 花火, the third token, is never supported."""
    tokens = (f"{number}号室", "から", "海" if entails else "花火", "が", "見えます")
    known = {"label": ENTAILMENT.labels[not entails], "rationale": None if entails else (2,)}
    premise = f"{'別館' if check else '本館'}{number}号室の窓は海に面しています。"
    name = f"{'check' if check else 'item'}{number}"
    return Record(name, premise, "".join(tokens) + "。", tokens=tokens, **known if check else {})


def pairs(count, check=False, start=0):
    return [pair(number, number % 2 == 0, check) for number in range(start, start + count)]


def make_campaign(engine, items=20, name="base", simulated=False, **rules):
    records = pairs(items) if isinstance(items, int) else items
    checks = pairs(10, check=True)
    return start_campaign(
        engine, name, ENTAILMENT, records, checks, Rules(**rules), simulated=simulated
    )


def campaign_of(engine, kind, items, **rules):
    """A campaign of any kind, whose questions begin with their label. Token 1 takes the mark."""

    def record(name, number, known):
        label = kind.labels[number % len(kind.labels)]
        tokens = (f"{label} ", f"{name}{number}", "は", "こちら", "です")
        text = "".join(tokens)
        content = {"premise": text, "hypothesis": text} if kind.paired else {"text": text}
        answer = {"label": label, "rationale": (1,) if label in kind.rationale_labels else None}
        return Record(f"{name}{number}", tokens=tokens, **content, **answer if known else {})

    records = [record("item", number, False) for number in range(items)]
    checks = [record("check", number, True) for number in range(12)]
    return start_campaign(engine, kind.name, kind, records, checks, Rules(**rules))


def as_written(kind, question):
    label = question.get("premise", question.get("text")).split()[0]
    return {"label": label, "tokens": [1] if label in kind.rationale_labels else []}


def status(engine, campaign):
    with reading(engine) as connection:
        return status_of(connection, campaign)


def overlap(engine):
    """How many items have each number of counted judgments."""
    with reading(engine) as connection:
        counted = select(judgments.c.item_id).select_from(COUNTED_JUDGMENTS)
        return Counter(Counter(connection.scalars(counted)).values())


def lapse(engine):
    with writing(engine) as connection:
        connection.execute(update(tasks).values(expires_at=0))


def is_check(question):
    return question["premise"].startswith("別館")


def careful(question):
    if "花火" in question["tokens"]:
        return {"label": "non_entailment", "tokens": [2]}
    return {"label": "entailment", "tokens": []}


def careless(question):
    return {"label": "entailment", "tokens": []}


def answers(task, how=careful):
    return {"answers": [{"question": one["id"]} | how(one) for one in task["questions"]]}


class Worker:
    """A browser that has joined."""

    def __init__(self, app, campaign, worker=None, address="testclient", **fields):
        self.client, self.campaign = TestClient(app, client=(address, 1)), campaign
        self.joined = self.join(worker=worker, **fields)

    def join(self, **fields):
        return self.client.post("/api/join", json={"invite": self.campaign.invite, **fields})

    def take(self):
        reply = self.client.post("/api/tasks")
        return None if reply.status_code == 204 else reply.raise_for_status().json()

    def put(self, task, how=careful):
        return self.client.put(f"/api/tasks/{task['id']}", json=answers(task, how))

    def do(self, how=careful):
        """Do one task and return the receipt, or None if there was none."""
        task = self.take()
        return task and self.put(task, how).raise_for_status().json()

    def finish(self, how=careful):
        return list(iter(lambda: self.do(how), None))

    def standing(self):
        return self.client.get("/api/worker").json()
