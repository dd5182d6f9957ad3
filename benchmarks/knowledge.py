"""Organize's recall of known supporters, a sample of its links to read, and its time and memory.

python -m benchmarks.knowledge recall PROJECT probes.jsonl
python -m benchmarks.knowledge sample PROJECT [--praise N] [--complaints N]
python -m benchmarks.knowledge scale PROJECT

Each project needs a finished `konkyo filter`, and for `sample` a finished `konkyo organize`.
A line of the probes has a `statement` and the `sentences` that are known to support it.
"""

import argparse
import json
import os
import random
import shutil
import subprocess
import sys
import time
from pathlib import Path
from typing import Any

from konkyo_corpus.project import Project
from konkyo_corpus.text import normalise
from konkyo_pipeline.knowledge.organizing import organize
from konkyo_pipeline.models.load import load_entailment

_PAIRS_TIMED = 500


def _rows(path: Path) -> list[dict[str, Any]]:
    return [json.loads(line) for line in path.read_bytes().splitlines()]


def recall(project: Project, probes: Path) -> None:
    """A known supporter counts only if a link has exactly that sentence."""
    known = {row["statement"]: set(map(normalise, row["sentences"])) for row in _rows(probes)}
    knowledge = organize(project, known)
    links = _rows(project.knowledge / "links.jsonl")
    found = 0
    for statement, sentences in known.items():
        linked = {link["sentence"] for link in links if link["statement"] == statement}
        found += len(linked & sentences)
        print(f"{statement}: {len(linked & sentences)} of {len(sentences)}, in {len(linked)} links")
    total = sum(map(len, known.values()))
    print(f"Recall {found / total:.1%}: {found} of {total}, from {knowledge.tried:,} pairs")


def sample(project: Project, sizes: dict[str, int], seed: int) -> None:
    """Print random links of each polarity, for someone to mark right or wrong."""
    sides = {row["id"]: row["polarity"] for row in _rows(project.knowledge / "statements.jsonl")}
    links = _rows(project.knowledge / "links.jsonl")
    for side, size in sizes.items():
        own = [link for link in links if sides[link["statement_id"]] == side]
        for number, link in enumerate(random.Random(seed).sample(own, min(size, len(own))), 1):
            print(side, number, link["statement"], link["sentence"], sep="\t")


def scale(project: Project) -> None:
    """Time the real command with empty caches and again, against the model reading every pair."""
    for cache in ("scores", "vectors", "passages"):
        shutil.rmtree(project.work / cache, ignore_errors=True)
    command = [sys.executable, "-m", "konkyo", "-C", str(project.root), "organize", "--json"]
    seconds = []
    for run in ("first run", "rerun"):
        start = time.perf_counter()
        with subprocess.Popen(command, stdout=subprocess.PIPE) as child:
            result = json.loads(b"".join(child.stdout or ()))
            usage = os.wait4(child.pid, 0)[2]
        seconds.append(usage.ru_utime + usage.ru_stime)
        print(
            f"{run}: {time.perf_counter() - start:.0f} s, {seconds[-1]:.0f} CPU-s, "
            f"{usage.ru_maxrss >> 10:,} MB; {result['reviews']:,} reviews, {result['sentences']:,} "
            f"sentences, {result['tried']:,} pairs tried, {result['links']:,} links",
            flush=True,
        )
    links = _rows(project.knowledge / "links.jsonl")
    pairs = [
        (k["sentence"], k["statement"]) for k in random.Random(0).choices(links, k=_PAIRS_TIMED)
    ]
    model = load_entailment(project)
    model.scores(pairs[:1])
    start = time.process_time()
    model.scores(pairs)
    rate = len(pairs) / (time.process_time() - start)
    every_pair = result["sentences"] * len(result["statements"]) / rate
    print(f"Every pair, at {rate:.0f} a CPU-s, would take {every_pair / seconds[0]:.0f}x as long")


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__.splitlines()[0])
    parser.add_argument("what", choices=["recall", "sample", "scale"])
    parser.add_argument("project", type=Project)
    parser.add_argument("probes", type=Path, nargs="?")
    parser.add_argument("--praise", type=int, default=100)
    parser.add_argument("--complaints", type=int, default=50)
    parser.add_argument("--seed", type=int, default=0)
    args = parser.parse_args()
    if args.what == "recall":
        recall(args.project, args.probes or parser.error("recall needs a file of probes"))
    elif args.what == "sample":
        sample(args.project, {"positive": args.praise, "negative": args.complaints}, args.seed)
    else:
        scale(args.project)


if __name__ == "__main__":
    main()
