"""The crowd server's speed: `python -m benchmarks.server throughput|crowd|million [--postgres]`."""

import argparse
import asyncio
import random
import sys
import time
from contextlib import ExitStack
from statistics import median, quantiles
from typing import NamedTuple

from sqlalchemy import Engine, text

from benchmarks.server_crowd import Client, Served, served
from benchmarks.server_potato import potato_cost
from konkyo_server.db import opened, writing

WORKERS, TASK_SIZE = 16, 10


class Cost(NamedTuple):
    """The seconds that a judgment takes."""

    wall: float
    server_cpu: float


async def joined(target: Served) -> list[Client]:
    clients = [Client(target) for _ in range(WORKERS)]
    for client in clients:
        await client.join()
    return clients


async def flat_out(clients: list[Client], tasks: int) -> Cost:
    """Do some tasks among workers who never pause."""
    left, server = iter(range(tasks)), clients[0].target.server

    async def work(client: Client) -> None:
        for _ in left:
            assert await client.do_task(), "the pool ran out"

    wall, cpu, judgments = time.perf_counter(), server.cpu(), tasks * TASK_SIZE
    await asyncio.gather(*map(work, clients))
    assert not any(client.retries for client in clients)
    assert all(receipt["accepted"] for client in clients for receipt in client.receipts.values())
    return Cost((time.perf_counter() - wall) / judgments, (server.cpu() - cpu) / judgments)


async def in_turns(targets: list[Served], rounds: int, tasks: int) -> list[Cost]:
    """The median cost on each server over alternating rounds, after one to warm up."""
    crowds = [await joined(target) for target in targets]
    costs = [[await flat_out(crowd, tasks) for crowd in crowds] for _ in range(rounds + 1)][1:]
    return [Cost(*map(median, zip(*own, strict=True))) for own in zip(*costs, strict=True)]


def compare(name: str, theirs: Cost, ours: Cost) -> None:
    print(
        f"{name}: {1 / theirs.wall:,.1f} judgments a second, {1_000 * theirs.server_cpu:.3f} ms of "
        f"CPU each. This version has {theirs.wall / ours.wall:.2f} times its rate, and "
        f"{theirs.server_cpu / ours.server_cpu:.2f} times its rate for the CPU."
    )


async def throughput(options: argparse.Namespace) -> None:
    """16 workers, beside another version of konkyo and beside Potato."""
    with ExitStack() as stack:
        pythons = filter(None, (sys.executable, options.beside))
        targets = [stack.enter_context(served(10_000, options.postgres, one)) for one in pythons]
        ours, *others = await in_turns(targets, rounds=7, tasks=320)
    print(f"{1 / ours.wall:,.0f} judgments a second, {1_000 * ours.server_cpu:.3f} ms of CPU each")
    for theirs in others:
        compare("The other version", theirs, ours)
    if options.potato:
        compare("Potato", Cost(*potato_cost(options.potato)), ours)


async def crowd(options: argparse.Namespace) -> None:
    """500 workers arrive within 10 s and take 1 to 2 s a question, making the page's calls."""

    async def work(client: Client) -> None:
        await asyncio.sleep(random.uniform(0, 10))
        for _ in range(2):
            await client.join()
            await client.call("GET", "/api/worker")
            await client.do_task(think=12 * random.uniform(1, 2))
            await client.join()
            await client.call("GET", "/api/worker")

    with served(10_000, options.postgres) as target:
        clients, memory = [Client(target) for _ in range(500)], 0
        await Client(target).call("GET", "/healthz")
        everyone = asyncio.gather(*map(work, clients))
        while not everyone.done():
            memory = max(memory, target.server.process.memory_info().rss)
            await asyncio.sleep(0.2)
        await everyone
    cuts = quantiles((1_000 * one for client in clients for one in client.latencies), n=100)
    errors = sum(client.retries for client in clients)
    print(f"p50 {cuts[49]:.1f} ms, p99 {cuts[98]:.1f} ms, {errors} errors, {memory / 1e6:.0f} MB")


def finish_nine_tenths(engine: Engine) -> None:
    """Write in bulk what three workers an item would have left, in tasks of 10."""
    done = "FROM items, (SELECT 0 AS k UNION SELECT 1 UNION SELECT 2) AS three WHERE finished"
    task, worker = "(id - 1) / 10 * 3 + k + 1", "(id - 1) / 1000 * 3 + k + 1"
    scattered = f"CAST(CAST({task} AS bigint) * 2654435761 % 4294967296 AS text)"
    statements = (
        """UPDATE items SET finished = true, needed = 0, majority = 'entailment',
            votes = '{"entailment": 3, "non_entailment": 0, "unknown": 0}',
            token_votes = '[0,0,0,0,0]'
            WHERE id <= (SELECT count(*) * 9 / 10 FROM items)""",
        f"""INSERT INTO workers (campaign_id, pseudonym, joined_at, device, discarded, tasks_given,
            recent, checks_met, last_item, person)
            SELECT 1, 'w', 0, '', false, 100, '[]', '[]', id, 'p' || id || k
            {done} AND id % 1000 = 0""",
        f"""INSERT INTO tasks (campaign_id, worker_id, token, state, layout, questions, issued_at,
            expires_at, submitted_at, code, marked_for_review)
            SELECT 1, {worker}, {scattered}, 'accepted', '[]', 12, 0, 0, id, 'K' || {scattered},
            false {done} AND id % 10 = 0 ORDER BY id, k""",
        f"INSERT INTO assignments (worker_id, item_id) SELECT {worker}, id {done}",
        f"""INSERT INTO judgments (item_id, worker_id, task_id, label, tokens)
            SELECT id, {worker}, {task}, 'entailment', '[]' {done}""",
    )
    for statement in statements:
        with writing(engine) as connection:
            connection.execute(text(statement))


async def million(options: argparse.Namespace) -> None:
    """A task among a million items against one among 10,000, in alternating rounds."""
    with ExitStack() as stack:
        targets = []
        for size in (10_000, 1_000_000):
            targets.append(stack.enter_context(served(size, options.postgres)))
            with opened(targets[-1].server.project) as engine:
                finish_nine_tenths(engine)
        small, large = await in_turns(targets, rounds=5, tasks=48)
    wall, cpu = large.wall / small.wall, large.server_cpu / small.server_cpu
    print(f"A task costs {wall:.2f} times the time and {cpu:.2f} times the CPU")


if __name__ == "__main__":
    runs = {run.__name__: run for run in (throughput, crowd, million)}
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("run", choices=runs)
    parser.add_argument("--postgres", action="store_true")
    parser.add_argument("--potato", metavar="PROGRAM", help="from potato-annotation, to compare")
    parser.add_argument("--beside", metavar="PYTHON", help="with another konkyo, to compare")
    arguments = parser.parse_args()
    asyncio.run(runs[arguments.run](arguments))
