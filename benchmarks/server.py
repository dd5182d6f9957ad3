"""The crowd server's speed: `python -m benchmarks.server throughput|crowd|million [--postgres]`."""

import argparse
import asyncio
import random
import time
from contextlib import ExitStack
from statistics import median, quantiles

from sqlalchemy import text

from benchmarks.server_crowd import Client, served
from benchmarks.server_potato import potato_cost
from konkyo_server.db import writing


async def flat_out(server, step, steps, workers=16):
    """Wall and server CPU seconds for one `step`, among workers who never pause."""
    clients = [Client(server.port) for _ in range(workers)]
    for client in clients:
        await client.join(server.campaign.invite)
    left = iter(range(steps))

    async def work(client):
        for _ in left:
            assert await step(client), "the pool ran out"

    wall, cpu = time.perf_counter(), server.cpu()
    await asyncio.gather(*map(work, clients))
    assert not any(client.retries for client in clients)
    return (time.perf_counter() - wall) / steps, (server.cpu() - cpu) / steps


async def throughput(options):
    """16 workers, against the cheapest request that reaches the database and against Potato."""
    with served(10_000, options.postgres) as server:
        _, floor = await flat_out(server, lambda client: client.call("GET", "/healthz"), 2_000)
        wall, cpu = await flat_out(server, Client.do_task, 2_800)
    print(f"{10 / wall:,.0f} judgments a second, {100 * cpu:.2f} ms of server CPU each")
    print(f"A task of 10 judgments costs the CPU of {cpu / floor:.1f} health checks")
    if options.potato:
        their_wall, their_cpu = potato_cost(options.potato)
        print(f"Potato: {1 / their_wall:.1f} a second, {1_000 * their_cpu:.1f} ms of CPU each")
        print(f"{10 * their_wall / wall:.0f}x the rate, for 1/{10 * their_cpu / cpu:.0f} the CPU")


async def crowd(options):
    """500 workers arrive within 10 s and take 1 to 2 s a question, making the page's calls."""

    async def work(client):
        await asyncio.sleep(random.uniform(0, 10))
        for _ in range(2):
            await client.join(server.campaign.invite)
            await client.call("GET", "/api/worker")
            await client.do_task(think=12 * random.uniform(1, 2))
            await client.join(server.campaign.invite)
            await client.call("GET", "/api/worker")

    with served(10_000, options.postgres) as server:
        clients, memory = [Client(server.port) for _ in range(500)], 0
        await Client(server.port).call("GET", "/healthz")
        everyone = asyncio.gather(*map(work, clients))
        while not everyone.done():
            memory = max(memory, server.process.memory_info().rss)
            await asyncio.sleep(0.2)
        await everyone
    cuts = quantiles((1_000 * one for client in clients for one in client.latencies), n=100)
    errors = sum(client.retries for client in clients)
    print(f"p50 {cuts[49]:.1f} ms, p99 {cuts[98]:.1f} ms, {errors} errors, {memory / 1e6:.0f} MB")


def finish_nine_tenths(engine):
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
            recent, checks_met, last_item)
            SELECT 1, 'w', 0, '', false, 100, '[]', '[]', id {done} AND id % 1000 = 0""",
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


async def million(options):
    """A task among a million items against one among 10,000, in alternating rounds."""
    with ExitStack() as stack:
        sizes = (10_000, 1_000_000)
        servers = [
            stack.enter_context(served(n, options.postgres, finish_nine_tenths)) for n in sizes
        ]
        rounds = [[await flat_out(one, Client.do_task, 48) for one in servers] for _ in range(6)]
    for measure, name in enumerate(("wall", "server CPU")):
        small, large = (median(one[size][measure] for one in rounds[1:]) for size in (0, 1))
        print(
            f"{name}: {1_000 * small:.2f} and {1_000 * large:.2f} ms a task, {large / small:.2f}x"
        )


if __name__ == "__main__":
    runs = {run.__name__: run for run in (throughput, crowd, million)}
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("run", choices=runs)
    parser.add_argument("--postgres", action="store_true")
    parser.add_argument("--potato", metavar="PROGRAM", help="from potato-annotation, to compare")
    arguments = parser.parse_args()
    asyncio.run(runs[arguments.run](arguments))
