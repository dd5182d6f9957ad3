"""Any order of work, failure, delay and moderation leaves the overlap exact."""

from collections import Counter
from itertools import count

from hypothesis import Phase, settings
from hypothesis import strategies as st
from hypothesis.stateful import (
    RuleBasedStateMachine,
    initialize,
    invariant,
    precondition,
    rule,
    run_state_machine_as_test,
)
from sqlalchemy import select

from konkyo_corpus.grading import Answer
from konkyo_corpus.tasks import ENTAILMENT
from konkyo_corpus.votes import label_votes
from konkyo_server.db import reading, writing
from konkyo_server.db.tables.campaigns import items
from konkyo_server.db.tables.crowd import COUNTED_JUDGMENTS, judgments, tasks
from konkyo_server.services.adjudication import moderation
from konkyo_server.services.campaigns import lifecycle
from konkyo_server.services.crowd import leasing, pool
from konkyo_server.services.crowd.joining import Arrival, join
from konkyo_server.services.crowd.submitting import Reply, submit_task
from tests.server.crowd import careful, is_check, make_campaign, pairs

names = count()
someone = st.integers(0, 4)


class Crowd(RuleBasedStateMachine):
    """Keeps its own record of what each worker was told, to hold the database to."""

    def __init__(self, engine):
        super().__init__()
        self.engine, self.now, self.size = engine, 0, 5
        self.given, self.receipts, self.said, self.discarded = {}, {}, {}, set()

    @initialize(early_stop=st.booleans())
    def start(self, early_stop):
        rules = {"task_size": 3, "early_stop": early_stop, "block_after": 2}
        self.campaign = make_campaign(self.engine, self.size, f"c{next(names)}", **rules)
        self.cookies = [self.join() for _ in range(5)]

    def call(self, service, *arguments):
        with writing(self.engine) as connection:
            return service(connection, *arguments, self.now)

    def join(self, address=""):
        return self.call(join, Arrival(self.campaign.invite, address=address))

    @rule(who=someone)
    def take(self, who):
        self.next_task(who)

    def next_task(self, who):
        cookie = self.cookies[who]
        task = self.call(leasing.next_task, cookie)
        if task and task.id not in self.given:
            self.given[task.id] = cookie, task
            assert not all(map(is_check, task.questions))
        return task

    @precondition(lambda self: self.given)
    @rule(
        which=st.integers(0, 3),
        passes=st.booleans(),
        label=st.sampled_from(["entailment", "unknown"]),
    )
    def hand_in(self, which, passes, label):
        cookie, task = list(self.given.values())[-1 - which % len(self.given)]
        replies = [
            Reply(one["id"], Answer(**careful(one)) if is_check(one) and passes else Answer(label))
            for one in task.questions
        ]
        receipt = self.call(submit_task, cookie, task.id, replies)
        passes, _ = self.said.setdefault(task.id, (passes, label))
        assert passes or not receipt.accepted
        first = self.receipts.setdefault(task.id, receipt)
        assert first.code == receipt.code and first.accepted <= receipt.accepted

    @rule(who=someone, label=st.sampled_from(["entailment", "unknown"]))
    def work(self, who, label):
        self.do_task(who, label)

    def do_task(self, who, label):
        if task := self.next_task(who):
            self.given[task.id] = self.given.pop(task.id)
            self.hand_in(0, True, label)
        return task

    @rule()
    def wait_past_the_lease(self):
        self.now += 3_600

    @rule(who=someone, action=st.sampled_from(["block", "unblock", "discard"]))
    def moderate(self, who, action):
        cookie = self.cookies[who]
        moderation.moderate(self.engine, self.campaign, int(cookie.split(".")[0]), action)
        if action == "discard":
            self.discarded |= {t for t in self.receipts if self.given[t][0] == cookie}

    @rule()
    def add_an_item(self):
        lifecycle.extend_campaign(self.engine, self.campaign, pairs(1, start=self.size), [])
        self.size += 1

    @invariant()
    def the_database_agrees(self):
        mine = {"campaign_id": self.campaign.id}
        with reading(self.engine) as connection:
            self.rows = connection.execute(select(items).filter_by(**mine)).all()
            layouts = connection.scalars(select(tasks.c.layout).filter_by(**mine, state="open"))
            leased = Counter(item for layout in layouts for item in pool.item_ids(layout))
            counted = select(*judgments.c["item_id", "worker_id", "label"], tasks.c.token)
            counted = counted.select_from(COUNTED_JUDGMENTS).where(
                tasks.c.campaign_id == self.campaign.id
            )
            stored = connection.execute(counted).all()
            done = connection.execute(select(tasks).filter_by(**mine)).all()
        assert len({(row.item_id, row.worker_id) for row in stored}) == len(stored)
        assert all(self.said[row.token] == (True, row.label) for row in stored)
        for task in done:
            if task.token in self.receipts and task.token not in self.discarded:
                counted = [row.item_id for row in stored if row.token == task.token]
                kept = [given[0] for given in task.uncounted or ()]
                assert sorted(counted + kept) == sorted(pool.item_ids(task.layout))
                assert counted or not self.receipts[task.token].accepted
        for item in self.rows:
            votes = Counter(row.label for row in stored if row.item_id == item.id)
            assert +Counter(item.votes) == votes
            assert leased[item.id] == item.leased
            assert votes.total() + item.leased <= 3
            settled = (
                self.campaign.rules.early_stop and max(label_votes(ENTAILMENT, votes).values()) > 1
            )
            assert item.finished == bool(settled or votes.total() == 3)

    def teardown(self):
        if not hasattr(self, "cookies"):
            return
        self.wait_past_the_lease()
        self.cookies = [self.join("elsewhere") for _ in range(3)]
        for who in range(3):
            while self.do_task(who, "entailment"):
                pass
        self.the_database_agrees()
        assert all(item.finished and item.majority for item in self.rows)


def test_no_acknowledged_answer_is_lost_or_doubled_and_every_item_can_finish(engine):
    runs = settings(
        max_examples=40 if engine.name == "sqlite" else 12,
        stateful_step_count=40,
        phases=[Phase.generate],
    )
    run_state_machine_as_test(lambda: Crowd(engine), settings=runs)
