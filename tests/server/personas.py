"""Kinds of worker, good and bad, who go through the API in turns that a seed decides.

Each is a generator that yields after every request, so that their tasks overlap.
"""

from collections import Counter
from contextlib import contextmanager
from itertools import count
from random import Random
from unittest.mock import patch

from fastapi.testclient import TestClient
from sqlalchemy import select, update
from uvicorn.middleware.proxy_headers import ProxyHeadersMiddleware

from konkyo_server.db import reading, writing
from konkyo_server.db.tables.crowd import COUNTED_JUDGMENTS, judgments, tasks, workers
from konkyo_server.services.crowd import leasing
from tests.server.crowd import answers, careful, careless, is_check

# An answer's `seconds` tell who gave it without reading.
GUESSED, WINDOWED, SKIMMED = 0.1, 0.2, 0.3


@contextmanager
def seeded_crowd(app, campaign, seed=0):
    with (
        TestClient(ProxyHeadersMiddleware(app, "*")) as client,
        patch.object(leasing, "Random", return_value=Random(seed)),
    ):
        yield Crowd(client, app.state.engine, campaign, Random(seed))


class Window:
    """A browser with no cookie yet, at an address."""

    def __init__(self, crowd, name, address):
        self.client, self.headers = crowd.client, {"X-Forwarded-For": address}
        joined = self.call("POST", "/api/join", {"invite": crowd.campaign.invite, "worker": name})
        self.headers["Cookie"] = joined.headers["set-cookie"].partition(";")[0]

    def call(self, method, path, body=None):
        self.client.cookies.clear()
        return self.client.request(method, path, json=body, headers=self.headers).raise_for_status()

    def take(self):
        reply = self.call("POST", "/api/tasks")
        return reply.json() if reply.content else None

    def put(self, task, how):
        return self.call("PUT", f"/api/tasks/{task['id']}", answers(task, how)).json()

    def may_get_more(self):
        standing = self.call("GET", "/api/worker").json()
        return standing["status"] == "ready" and standing["shortage"] != "finished"


class Crowd:
    def __init__(self, client, engine, campaign, random):
        self.client, self.engine, self.campaign, self.random = client, engine, campaign, random
        self.numbers, self.accepted = count(1), Counter()

    def window(self, kind, address=None):
        number = next(self.numbers)
        return Window(self, f"{kind}-{number}", address or f"10.0.{number // 256}.{number % 256}")

    def run(self, *people):
        people = list(people)
        while people:
            if next(person := self.random.choice(people), "left") == "left":
                people.remove(person)

    def work(self, kind, answer_for, *, most=None, address=None, slow=False, patience=0):
        """Do up to `most` tasks, and look again `patience` times when there is none."""
        window, done = self.window(kind, address), 0
        while done != most:
            task = window.take()
            yield
            if task:
                if slow:
                    self.lapse(task)
                    yield from [None] * 20
                self.accepted[kind] += window.put(task, answer_for(task))["accepted"]
                done += 1
            elif (patience := patience - 1) < 0 or not window.may_get_more():
                return
            yield from [None] * (1 if task else 10)

    def lapse(self, task):
        with writing(self.engine) as connection:
            connection.execute(update(tasks).filter_by(token=task["id"]).values(expires_at=0))

    def reader(self, kind="careful", errs=0.05, fails=0.05, **options):
        """Gets `errs` of the items wrong, afresh each time, and `fails` of the tasks' checks."""

        def answer_for(task):
            checks = [question for question in task["questions"] if is_check(question)]
            missed = self.random.random() < fails and self.random.choice(checks)

            def answer(question):
                slips = question is missed if is_check(question) else self.random.random() < errs
                return wrong(question) if slips else careful(question)

            return answer

        return self.work(kind, answer_for, **options)

    def quitter(self):
        if task := self.window("quitting").take():
            yield from [None] * 10
            self.lapse(task)

    def guess(self, question, seconds):
        """The best blind play: either label, and a mark where the answer tends to be."""
        marked = {"label": "non_entailment", "tokens": [self.random.choice((1, 2))]}
        return self.random.choice((careless(question), marked)) | {"seconds": seconds}

    def guesser(self, kind="guessing", seconds=GUESSED, **options):
        return self.work(kind, lambda _: lambda question: self.guess(question, seconds), **options)

    def windows(self, number, address="192.0.2.1"):
        """One person who guesses a task in each of many new windows."""
        for _ in range(number):
            yield from self.guesser("windowed", WINDOWED, most=1, address=address)

    def skimmer(self, **options):
        """Reads everything until questions repeat, and from then on only those."""
        seen = set()

        def answer_for(task):
            asked = {question["premise"] for question in task["questions"]}
            known = seen & asked
            seen.update(asked)

            def answer(question):
                reads = question["premise"] in known or len(known) < 2
                return (
                    careful(question)
                    | {"seconds": 5 if reads else SKIMMED}
                    | ({} if reads else careless(question))
                )

            return answer

        return self.work("skimming", answer_for, **options)

    def junk(self):
        """The judgments that count, by their `seconds`."""
        with reading(self.engine) as connection:
            counted = select(judgments.c.seconds).select_from(COUNTED_JUDGMENTS)
            return Counter(connection.scalars(counted))

    def blocked(self):
        """How many of each kind are blocked."""
        with reading(self.engine) as connection:
            names = select(workers.c.platform_id).where(workers.c.blocked.is_not(None))
            return Counter(name.partition("-")[0] for name in connection.scalars(names))


def wrong(question):
    if "花火" in question["tokens"]:
        return careless(question)
    return {"label": "non_entailment", "tokens": [2]}


def mixed_crowd(crowd):
    return [
        *(crowd.reader(patience=50) for _ in range(4)),
        *(crowd.reader("sloppy", errs=0.2, fails=0.3) for _ in range(2)),
        *(crowd.reader("slow", slow=True) for _ in range(3)),
        *(crowd.quitter() for _ in range(5)),
        *(crowd.guesser() for _ in range(3)),
        crowd.skimmer(),
        crowd.windows(60),
    ]
