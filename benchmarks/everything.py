"""Times every command, API call and page, on a small input and on a large one.

    python -m benchmarks.everything [--scales 0.1 10]

The scales multiply the usual sizes. The small run is the baseline, so a ratio of CPU time
over that of the scales marks something that grows faster than its job.
The encoder is tiny, to show konkyo's own costs. `demo` and `datasets get` have inputs
of one size, and are left out.
"""

import argparse
import json
import os
import shlex
import shutil
import sys
import tempfile
from collections.abc import Callable, Iterator, Mapping
from contextlib import chdir
from pathlib import Path

import httpx
import psutil

from benchmarks import dashboard, inputs
from benchmarks.pipeline import measure
from benchmarks.server_crowd import Server
from konkyo.demo import SAMPLE
from konkyo_corpus.project import Project
from konkyo_corpus.records.files import read_records
from konkyo_corpus.tasks import BUILT_IN
from konkyo_server.services.campaigns.lifecycle import campaign_statuses
from tests.pipeline.argumentation import arguments
from tests.tiny_models import tiny_encoder

USUAL = {"sentences": 100_000, "items": 8_000, "labelled": 2_000, "arguments": 100}
OWN_KIND = """
[tasks.own]
question = "?"
labels = ["feature", "not_feature"]
"""

Row = tuple[str, float, float]
"""What was timed, its CPU seconds and its megabytes."""

COMMANDS = """
    --help
    train filters --feature feature.jsonl --polarity polarity.jsonl
    train entailment entailment.jsonl
    train task nli nli.jsonl
    train task own feature.jsonl
    evaluate entailment entailment.jsonl
    evaluate entailment entailment.jsonl --predictions entailment.jsonl
    predict entailment entailment.jsonl
    compare entailment.jsonl more.jsonl
    pretrain reviews.csv --steps 5
    filter reviews.csv --group-column hotel
    sentences --stage read
    explain 朝食がおいしかったです。
    pair base
    trace PAIR
    run reviews.csv --group-column hotel
    pair append --hypotheses 200
    organize --top 50
    campaign create open --items items.jsonl --checks checks.jsonl
    campaign add open --items entailment.jsonl
    campaign create drafted --items items.jsonl --ask-again --budget 1.5
    suggest drafted
    suggest open --file entailment.jsonl
    campaign plan open --price 30
    campaign rename drafted spare
    campaign delete spare
    campaign create alone --items feature.jsonl --task own --per-item 0
    queue alone --limit 20 -o alone.csv
    campaign pause open
    campaign resume open
    campaign list
    campaign status big
    campaign payments big --csv
    queue big --limit 100 -o queue.csv
    import items.jsonl --undecided
    decide items items.jsonl
    audit
    export release
    status
    author invite someone
    author list
    backup backup.db
    -C restored restore backup.db
    argument train arguments --out parser --encoder glove.txt --members 1 --epochs 2
    argument evaluate parser arguments
    argument parse parser arguments.txt
"""


def prepare(project: Project, size: Mapping[str, int]) -> None:
    """Write the inputs, and a finished campaign named `big`."""
    encoder = f"encoder = {json.dumps(str(tiny_encoder()))}"
    Path("konkyo.toml").write_text(f"[pair]\n{encoder}\n[train]\n{encoder}\nepochs = 1\n{OWN_KIND}")
    shutil.copy(SAMPLE / "checks.jsonl", ".")
    inputs.write_reviews(Path("reviews.csv"), size["sentences"])
    for name, kind in BUILT_IN.items():
        inputs.write_labelled(Path(f"{name}.jsonl"), kind, size["labelled"])
    inputs.write_labelled(Path("more.jsonl"), BUILT_IN["entailment"], 200, start=10**5)
    inputs.write_labelled(Path("items.jsonl"), BUILT_IN["entailment"], size["items"], start=10**6)
    seeds = range(size["arguments"])
    arguments.write_microtexts(Path("arguments"), seeds)
    arguments.write_glove(Path("glove.txt"))
    Path("arguments.txt").write_text("\n\n".join(" ".join(arguments.sentences(s)) for s in seeds))
    dashboard.fill(project, size["items"])


def commands() -> Iterator[Row]:
    for line in COMMANDS.strip().splitlines():
        words = shlex.split(line)
        if words[-1] == "PAIR":
            words[-1] = read_records("pairs/base.jsonl").records[0].id
        cost = measure("-m", "konkyo", *words)
        print(line.strip(), cost, file=sys.stderr)
        yield f"`{line.strip()}`", cost.cpu_seconds, cost.megabytes


def worker_calls(project: Project) -> Iterator[Row]:
    invite = campaign_statuses(project, "open")[0].invite
    server = Server(project)
    server.start()
    workers = [httpx.Client(base_url=f"http://127.0.0.1:{server.port}") for _ in range(100)]
    tasks: dict[httpx.Client, httpx.Response] = {}

    def hand_in(worker: httpx.Client) -> httpx.Response:
        task = tasks[worker].json()
        answers = [{"question": one["id"], "label": "entailment"} for one in task["questions"]]
        return worker.put(f"/api/tasks/{task['id']}", json={"answers": answers})

    calls: dict[str, Callable[[httpx.Client], httpx.Response]] = {
        "GET /healthz": lambda worker: worker.get("/healthz"),
        "GET /join/…": lambda worker: worker.get(f"/join/{invite}"),
        "POST /api/join": lambda worker: worker.post("/api/join", json={"invite": invite}),
        "POST /api/tasks": lambda worker: tasks.setdefault(worker, worker.post("/api/tasks")),
        "GET /api/tasks/…": lambda worker: worker.get(f"/api/tasks/{tasks[worker].json()['id']}"),
        "PUT /api/tasks/…": hand_in,
        "GET /api/worker": lambda worker: worker.get("/api/worker"),
    }
    try:
        for name, call in calls.items():
            before = server.cpu()
            for worker in workers:
                call(worker).raise_for_status()
            memory = psutil.Process(server.process.pid).memory_info().rss
            yield f"`{name}`", (server.cpu() - before) / len(workers), memory / 1e6
    finally:
        server.kill()


def run(scale: float) -> list[Row]:
    size = {name: round(usual * scale) for name, usual in USUAL.items()}
    with tempfile.TemporaryDirectory() as folder, chdir(folder):
        project = Project(folder)
        prepare(project, size)
        rows = [*commands(), *worker_calls(project)]
        pages = dashboard.measure(project)
        return rows + [(f"Page: {name}", t.cpu, t.megabytes) for name, t in pages.items()]


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--scales", nargs=2, type=float, default=[0.1, 10])
    os.environ |= {"OMP_NUM_THREADS": "1", "OPENBLAS_NUM_THREADS": "1"}
    small, large = map(run, parser.parse_args().scales)
    print("| What | Small, CPU-s | Large, CPU-s | Ratio | Small, MB | Large, MB |")
    print("|---|--:|--:|--:|--:|--:|")
    for (name, little, low), (_, much, high) in zip(small, large, strict=True):
        ratio = much / max(little, 0.001)
        print(f"| {name} | {little:.3g} | {much:.3g} | {ratio:.1f} | {low:,.0f} | {high:,.0f} |")


if __name__ == "__main__":
    main()
