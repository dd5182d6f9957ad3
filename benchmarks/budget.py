"""Replays labelled files' votes through a real server, under a budget.

python -m benchmarks.budget rte.nlp2020_base.tsv --budget 1.5 --suggestions FOLDER

The campaign gets the sentences and their splits, and no label. A worker who is given an item
answers with its next vote, in a random order. The release is then compared with the file.
"""

import argparse
import asyncio
import random
import tempfile
import time
from collections import Counter
from collections.abc import Callable, Sequence
from dataclasses import replace
from pathlib import Path
from statistics import fmean
from typing import Any

from benchmarks.replay import NAME, SUGGESTIONS_HELP, suggest_ready
from benchmarks.server_crowd import Client, Served, Server
from konkyo_corpus.grading import Answer
from konkyo_corpus.project import Project
from konkyo_corpus.records import Record
from konkyo_corpus.records.files import read_records
from konkyo_corpus.release.folder import read_release
from konkyo_corpus.tasks import TaskKind
from konkyo_corpus.votes import majority, token_shares, voted_rationale
from konkyo_server.db import existing, reading
from konkyo_server.services.campaigns.budget import spending
from konkyo_server.services.campaigns.creation import create_campaign
from konkyo_server.services.release.releasing import export_release

WORKERS = 20

Reply = Callable[[dict[str, Any]], Answer]


def ballots(kind: TaskKind, record: Record, chance: random.Random) -> list[Answer]:
    """A row's votes, one by one. The file does not say who marked what, so marks are dealt out.

    Where it has no marks by these voters, each marks the first token, as some mark is required.
    """
    labels = [answer for answer, count in (record.votes or {}).items() for _ in range(count)]
    chance.shuffle(labels)
    marks: dict[int, list[int]] = {
        voter: [] for voter, label in enumerate(labels) if label in kind.rationale_labels
    }
    for token, share in enumerate(() if record.token_voters else token_shares(record)):
        in_turn = sorted(marks, key=lambda voter: (bool(marks[voter]), chance.random()))
        for voter in in_turn[: round(share * len(labels))]:
            marks[voter].append(token)
    return [
        Answer(label, tuple(marks[voter] or [0]) if voter in marks else ())
        for voter, label in enumerate(labels)
    ]


async def work(target: Served, reply: Reply, seconds: float) -> None:
    """Until no worker is given a task. A task takes each of them `seconds`."""

    async def until_idle(worker: Client) -> bool:
        worked = False
        while task := await worker.call("POST", "/api/tasks"):
            await asyncio.sleep(seconds)
            answers = [
                {"question": one["id"], "label": (said := reply(one)).label, "tokens": said.tokens}
                for one in task["questions"]
            ]
            await worker.call("PUT", f"/api/tasks/{task['id']}", {"answers": answers})
            worked = True
        return worked

    workers = [Client(target) for _ in range(WORKERS)]
    for worker in workers:
        await worker.join()
    while any(await asyncio.gather(*map(until_idle, workers))):
        pass


def rationale_f1(pairs: Sequence[tuple[Record, Record]]) -> float:
    """Of the released marks against those of most of all the voters, where both rows have some."""
    counts: Counter[str] = Counter()
    for found, record in pairs:
        if found.label == record.label and (true := set(voted_rationale(record))):
            said = set(found.rationale or ())
            counts.update(both=len(said & true), each=len(said) + len(true))
    return 2 * counts["both"] / max(counts["each"], 1)


def replay(path: Path, options: argparse.Namespace) -> None:
    file, chance = read_records(path), random.Random(options.seed)
    kind, per_item = file.kind, options.per_item
    usable = (r for r in file.records if sum((r.votes or {}).values()) >= per_item)
    records = {record.sentences: record for record in usable}
    votes = {key: ballots(kind, record, chance)[:per_item] for key, record in records.items()}
    in_full = {key: majority(kind, Counter(a.label for a in votes[key])) for key in records}
    bare = [
        Record(r.id, r.premise, r.hypothesis, r.text, r.tokens, split=r.split)
        for r in records.values()
    ]
    if options.new_splits:
        bare = [replace(record, split=None) for record in bare]

    def reply(question: dict[str, Any]) -> Answer:
        fields = ("premise", "hypothesis") if kind.paired else ("text",)
        return votes[tuple(question[field] for field in fields)].pop()

    with tempfile.TemporaryDirectory() as folder:
        project = Project(folder)
        campaign = create_campaign(
            project,
            NAME,
            bare,
            task=kind.name,
            per_item=per_item,
            budget=options.budget,
            checks_per_task=0,
            max_tasks=len(bare),
        )
        suggest_ready(project, file, options.suggestions)
        server = Server(project)
        server.start()
        try:
            start = time.monotonic()
            asyncio.run(work(Served(server, str(campaign.invite), None), reply, options.seconds))
            seconds = time.monotonic() - start
        finally:
            server.kill()
        export_release(project, project.root / "release")
        released = read_release(project.root / "release")[NAME]
        with existing(project) as engine, reading(engine) as connection:
            spent = spending(connection, campaign)
    assert spent
    assert spent.accuracy

    pairs = [(found, records[found.sentences]) for found in released]
    inferred = [found.label == record.label for found, record in pairs if found.split != "test"]
    marked = [pair for pair in pairs if pair[1].token_votes and not pair[1].token_voters]
    right = sum(found.label == record.label for found, record in pairs) / len(records)
    right_in_full = fmean(in_full[key] == record.label for key, record in records.items())
    print(
        f"{path.name}: {spent.judgments / len(records):.2f} judgments an item in {seconds:.0f} s. "
        f"Of {len(records):,} labels, {right:.2%} are the author's, and {right_in_full:.2%} "
        f"with {per_item} judgments each.\n"
        f"  {len(records) - len(pairs)} are tied or held. Outside test: {fmean(inferred):.2%} "
        f"right, estimated {spent.accuracy:.2%}."
        + (f" Rationale F1: {rationale_f1(marked):.1%}." if marked else ""),
        flush=True,
    )


if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("files", nargs="+", type=Path)
    parser.add_argument("--budget", type=float, default=1.5)
    parser.add_argument("--per-item", type=int, default=3)
    parser.add_argument("--suggestions", type=Path, metavar="FOLDER", help=SUGGESTIONS_HELP)
    parser.add_argument("--seconds", type=float, default=1, help="What a task takes a worker.")
    parser.add_argument("--new-splits", action="store_true", help="Let konkyo give the splits.")
    parser.add_argument("--seed", type=int, default=0)
    arguments = parser.parse_args()
    for one in arguments.files:
        replay(one, arguments)
