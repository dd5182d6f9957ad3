"""Crashes under load: `python -m benchmarks.server_faults [--postgres]`.

Kills the server 20 times with SIGKILL or, with --postgres, crashes and restarts PostgreSQL 5
times. Then lets the crowd finish, and holds the database to the receipts that workers were given.
"""

import argparse
import asyncio
import random
from collections import Counter
from typing import Any

from sqlalchemy import Engine, select

from benchmarks.server_crowd import Client, served
from konkyo_server.db import opened, reading
from konkyo_server.db.tables.campaigns import items
from konkyo_server.db.tables.crowd import COUNTED_JUDGMENTS, judgments, tasks


async def main(postgres: bool) -> None:
    def crash() -> None:
        if target.postgres:
            target.postgres.control("restart")
        else:
            target.server.kill()
            target.server.start()

    async def work(client: Client) -> None:
        await client.join()
        while await client.do_task(slips=0.02):
            pass

    def handed_in() -> int:
        return sum(len(client.receipts) for client in clients)

    crashes = 5 if postgres else 20
    with served(5_000, postgres) as target:
        clients = [Client(target) for _ in range(16)]
        everyone = asyncio.gather(*map(work, clients))
        for _ in range(crashes):
            due = handed_in() + random.randint(20, 60)
            while handed_in() < due:
                assert not everyone.done(), "the load ended before the last crash"
                await asyncio.sleep(0.01)
            await asyncio.to_thread(crash)
        await everyone
        with opened(target.server.project) as engine:
            verify(engine, {task: one for c in clients for task, one in c.receipts.items()})
        assert "Traceback" not in (log := target.server.log.read_text()), log
    retries = sum(client.retries for client in clients)
    print(f"{crashes} crashes, {retries:,} retries, {handed_in():,} receipts: all accounted for")


def verify(engine: Engine, receipts: dict[str, Any]) -> None:
    with reading(engine) as connection:
        stored = connection.execute(select(tasks)).all()
        counted = select(*judgments.c["task_id", "item_id", "worker_id"]).select_from(
            COUNTED_JUDGMENTS
        )
        rows = connection.execute(counted).all()
        tallies = {row.id: sum(row.votes.values()) for row in connection.execute(select(items))}
    assert receipts == {
        task.token: {"accepted": task.state == "accepted", "code": task.code} for task in stored
    }
    asked = {task.id: task.size for task in stored if task.state == "accepted"}
    assert Counter(row.task_id for row in rows) == asked
    assert Counter(item for item, _ in {(row.item_id, row.worker_id) for row in rows}) == tallies
    assert set(tallies.values()) == {3}
    assert len(rows) == 3 * len(tallies)


if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--postgres", action="store_true")
    asyncio.run(main(parser.parse_args().postgres))
