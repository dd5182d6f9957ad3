"""Times every dashboard page and a decision, through a real server.

python -m benchmarks.dashboard [--items 1000 100000] [--keep DIR]

The first size is the baseline for the others. Each item has three judgments.
"""

import argparse
import csv
import random
import sys
import tempfile
import time
from collections import defaultdict
from collections.abc import Callable, Mapping
from functools import partial
from pathlib import Path
from statistics import median
from typing import Any, NamedTuple

import httpx
from sqlalchemy import Row, insert, select

from benchmarks.server_crowd import Server
from konkyo.demo import SAMPLE
from konkyo_corpus.grading import Answer
from konkyo_corpus.japanese.tokens import Tokeniser
from konkyo_corpus.project import Project
from konkyo_corpus.records import Record, content_id
from konkyo_server.db import opened, tables, writing
from konkyo_server.services import accounts
from konkyo_server.services.campaigns.creation import create_campaign
from konkyo_server.services.campaigns.tallies import SAVE_TALLY, tally
from konkyo_server.web.dependencies import AUTHOR_COOKIE

CAMPAIGN = "/dashboard/campaigns/big"
PAGES = ["", "/workers", "/checks", "/audit", "/adjudicate", "/history"]
PAGES += ["/settings", "/held", "/payments", "/payments.csv", "/workers/1", "/checks/new"]
PAGES += ["/drafts", "/preview", "/payees.csv"]
PROJECT_PAGES = ["new", "colleagues", "release"]
TASKS_A_WORKER = 30


def pairs(count: int, chance: random.Random) -> list[Record]:
    """Five premises for each hypothesis, from the sample's sentences made distinct by a number."""
    with (SAMPLE / "reviews.csv").open(encoding="utf-8") as file:
        pool = sorted({s for row in csv.DictReader(file) for s in row["text"].split("。") if s})
    tokenise, records = Tokeniser(), []
    for number in range(count // 5):
        hypothesis = f"{number}号室は{chance.choice(pool)}。"
        tokens = tokenise(hypothesis)
        for sentence in chance.sample(pool, 5):
            premise = f"{number}号室は{sentence}。"
            records.append(
                Record(content_id(premise, hypothesis), premise, hypothesis, tokens=tokens)
            )
    return records


def fill(project: Project, count: int) -> None:
    """Write the answers straight into the tables: through the API it would take minutes."""
    chance, checks = random.Random(0), SAMPLE / "checks.jsonl"
    campaign = create_campaign(
        project, "big", pairs(count, chance), checks, "entailment", recut_checks=True
    )
    rows: defaultdict[str, list[Mapping[str, object]]] = defaultdict(list)
    own: dict[str, object] = {"campaign_id": campaign.id}
    tallies, now = [], time.time()
    with opened(project) as engine, writing(engine) as connection:
        items = connection.execute(select(tables.campaigns.items).order_by("id")).all()
        check_ids = connection.scalars(select(tables.campaigns.checks.c.id)).all()
        for block, start in enumerate(range(0, len(items), 10)):
            given = []
            for seat in range(3):
                task, worker = 3 * block + seat + 1, 3 * (block // TASKS_A_WORKER) + seat + 1
                when = now - 86_400 * (1 - start / len(items))
                if worker > len(rows["workers"]):
                    names = dict.fromkeys(("platform_id", "device"), f"worker{worker}")
                    alias = f"w{chance.getrandbits(48):x}"
                    rows["workers"].append(own | names | {"pseudonym": alias, "joined_at": when})
                times = dict.fromkeys(("issued_at", "expires_at", "submitted_at"), when)
                done = {"state": "accepted", "layout": [], "seconds": 90.0}
                done |= {"questions": 12, "size": 10}
                rows["tasks"].append(own | times | done | {"worker_id": worker, "token": str(task)})
                who = {"worker_id": worker, "task_id": task}
                right = {"label": "entailment", "tokens": [], "passed": True}
                for check in chance.sample(check_ids, 2):
                    rows["check_answers"].append(who | right | {"check_id": check})
                given.append([answer(item, chance) for item in items[start : start + 10]])
                rows["judgments"] += [
                    who | {"item_id": item.id, "label": said.label, "tokens": said.tokens}
                    for item, said in zip(items[start : start + 10], given[-1], strict=True)
                ]
            for item, *answers in zip(items[start : start + 10], *given, strict=True):
                tallies.append(tally(campaign, item, answers))
        for name in ("workers", "tasks", "judgments", "check_answers"):
            connection.execute(insert(tables.metadata.tables[name]), rows[name])
        connection.execute(SAVE_TALLY, tallies)


def answer(item: Row[Any], chance: random.Random) -> Answer:
    if chance.random() < 0.05:
        return Answer("unknown")
    if (item.id % 3 == 0) != (chance.random() < 0.12):
        return Answer("entailment")
    return Answer("non_entailment", (chance.randrange(len(item.tokens)),))


class Timing(NamedTuple):
    median: float
    worst: float
    cpu: float
    """The server's, for one call. Its child processes are not counted."""
    megabytes: float


def timed(server: Server, call: Callable[[], object], repeats: int = 9) -> Timing:
    seconds, before = [], server.cpu()
    for _ in range(repeats):
        start = time.perf_counter()
        call()
        seconds.append(time.perf_counter() - start)
    cpu = (server.cpu() - before) / repeats
    return Timing(median(seconds), max(seconds), cpu, server.process.memory_info().rss / 1e6)


def measure(project: Project) -> dict[str, Timing]:
    with opened(project) as engine:
        link = accounts.make_setup_link(engine, "bench")
        author = accounts.Author("bench", accounts.use_setup_link(engine, link, "bench", link))
    server = Server(project)
    server.start()
    try:
        with httpx.Client(base_url=f"http://127.0.0.1:{server.port}", timeout=120) as client:
            client.cookies[AUTHOR_COOKIE] = author.session
            client.headers["X-CSRF-Token"] = author.csrf
            return browse(client, server)
    finally:
        server.kill()


def browse(client: httpx.Client, server: Server) -> dict[str, Timing]:
    clock = partial(timed, server)

    def post(path: str, **body: object) -> Any:
        return client.post(f"{CAMPAIGN}/adjudicate/{path}", json=body).raise_for_status().json()

    def visit(path: str) -> None:
        client.get(path).raise_for_status()

    def decide() -> None:
        item = at_hand.pop()
        post(f"items/{item['id']}", seen=item["decision_id"], label="entailment")

    def withhold() -> None:
        item = at_hand.pop()
        post(f"items/{item['id']}", seen=item["decision_id"], reason="personal_data")

    # The first requests set off the background reports, so these times are taken beside them.
    start = time.perf_counter()
    results = {"campaign list": clock(partial(visit, "/dashboard"))}
    for page in PAGES:
        results[page[1:] or "overview"] = clock(partial(visit, CAMPAIGN + page))
    for page in PROJECT_PAGES:
        results[page] = clock(partial(visit, f"/dashboard/{page}"))
    at_hand = post("next")["items"]
    results["next items, unordered"] = clock(lambda: post("next"))
    results["decision"] = clock(decide, 20)
    while not post("next")["ordered"]:
        time.sleep(3)
    print(f"The first order was ready after {time.perf_counter() - start:.0f} s", file=sys.stderr)
    results["next items"] = clock(lambda: post("next"))
    at_hand = post("next")["items"]
    results["personal data"] = clock(withhold, 3)
    results["search"] = clock(lambda: post("next", search="温泉 最高", show="all"))
    results["search, Latin"] = clock(lambda: post("next", search="wi-fi", show="all"))
    results["workers, with report"] = clock(partial(visit, f"{CAMPAIGN}/workers"))
    batches = []
    results["accept all"] = clock(lambda: batches.append(post("accept")["batch"]), 1)
    results["history, after that"] = clock(partial(visit, f"{CAMPAIGN}/history"))
    results["undo it"] = clock(lambda: post("undo", batch=batches[0]), 1)
    return results


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--items", nargs="+", type=int, default=[1_000, 100_000])
    parser.add_argument("--keep", type=Path, help="Keep the projects here, to use again.")
    arguments = parser.parse_args()
    baseline: dict[str, Timing] = {}
    with tempfile.TemporaryDirectory() as scratch:
        for count in arguments.items:
            project = Project((arguments.keep or Path(scratch)) / str(count))
            if not project.database.exists():
                fill(project, count)
            results = measure(project)
            baseline = baseline or results
            print(f"{count:<24,} median ms  worst ms    CPU ms        MB  to baseline")
            for name, (*seconds, megabytes) in results.items():
                times = "".join(f"{value * 1e3:10.0f}" for value in seconds)
                print(
                    f"{name:24}{times}{megabytes:10.0f}{seconds[0] / baseline[name].median:13.1f}"
                )


if __name__ == "__main__":
    main()
