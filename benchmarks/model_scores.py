"""The models' scores on public test rows, trained and scored through the command line.

python -m benchmarks.model_scores JRTE_FOLDER NLI_FOLDER WORK_FOLDER [--runs R...] [--seeds N...]
                                  [--jobs N] [--encoder NAME]

NLI_FOLDER holds jsick.train.tsv, jsick.test.tsv and jnli.valid.json. Training uses a GPU if there
is one; scoring is always ONNX int8 on the CPU. Models already in WORK_FOLDER are not trained again.
"""

import argparse
import json
import os
import subprocess
import sys
from collections.abc import Iterator
from concurrent.futures import ThreadPoolExecutor
from dataclasses import replace
from pathlib import Path

import numpy as np

from konkyo_corpus.digests import digest
from konkyo_corpus.records.files import read_records, write_jsonl

UNTRAINED = ("ready", "starter")
RUNS = (*UNTRAINED, "entailment", "unseen", "nli", "filters")
SHOWN = ("f1", "accuracy", "calibration_error", "rationale_f1")

Scores = dict[str, float]


def konkyo(project: Path, *arguments: object, cpu: bool = False) -> bytes:
    command = [sys.executable, "-m", "konkyo", "-C", str(project), *map(str, arguments)]
    environment = os.environ | ({"CUDA_VISIBLE_DEVICES": ""} if cpu else {})
    return subprocess.run(command, env=environment, stdout=subprocess.PIPE, check=True).stdout


def scores(project: Path, task: str, *files: Path) -> Scores:
    sources = json.loads(konkyo(project, "evaluate", task, *files, "--json", cpu=True))["sources"]
    return {f"{Path(s['name']).name} {key}": s[key] for s in sources for key in SHOWN if key in s}


def split_by_hypothesis(files: list[Path], project: Path, seed: int) -> Iterator[Path]:
    """The same pairs, split 7:2:1 so that no hypothesis is in two splits."""
    splits = ["train"] * 7 + ["dev"] * 2 + ["test"]
    for file in files:
        rows = read_records(file).records
        rows = [replace(r, split=splits[int(digest([seed, r.hypothesis]), 16) % 10]) for r in rows]
        write_jsonl(path := project / f"{file.stem}.jsonl", rows)
        yield path


def run(args: argparse.Namespace, name: str, seed: int) -> Scores:
    project = args.work / f"{name}-{seed}"
    project.mkdir(parents=True, exist_ok=True)
    rounds = [args.jrte / f"rte.nlp2020_{each}.tsv" for each in ("base", "append")]
    feature, polarity, jsick = (
        args.jrte / "rhr.tsv",
        args.jrte / "pn.tsv",
        args.nli / "jsick.test.tsv",
    )

    def train(*arguments: object) -> None:
        if not any(project.glob("models/[!.]*")):
            encoder = [f"--encoder={args.encoder}"] if args.encoder else []
            konkyo(project, "train", *arguments, f"--seed={seed}", *encoder)

    if name == "ready":
        others = (args.jrte / "rte.lrec2020_sem_long.tsv", jsick, args.nli / "jnli.valid.json")
        return scores(project, "entailment", *rounds, *others)
    if name == "nli":
        train("task", "nli", args.nli / "jsick.train.tsv")
        return scores(project, "nli", jsick)
    if name in ("entailment", "unseen"):
        files = list(split_by_hypothesis(rounds, project, seed)) if name == "unseen" else rounds
        train("entailment", *files)
        return scores(project, "entailment", *files)
    if name == "filters":
        train("filters", "--feature", feature, "--polarity", polarity)
    return scores(project, "feature", feature) | scores(project, "polarity", polarity)


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__.splitlines()[0])
    for folder in ("jrte", "nli", "work"):
        parser.add_argument(folder, type=Path)
    parser.add_argument("--runs", nargs="+", choices=RUNS, default=RUNS)
    parser.add_argument("--seeds", nargs="+", type=int, default=[0, 1, 2])
    parser.add_argument("--jobs", type=int, default=1)
    parser.add_argument("--encoder")
    args = parser.parse_args()
    with ThreadPoolExecutor(args.jobs) as pool:
        seeds = {name: args.seeds[:1] if name in UNTRAINED else args.seeds for name in args.runs}
        started = {name: [pool.submit(run, args, name, s) for s in seeds[name]] for name in seeds}
        for name, futures in started.items():
            results = [future.result() for future in futures]
            for key in results[0]:
                values = [100 * result[key] for result in results]
                each = " ".join(f"{value:.1f}" for value in values)
                print(f"{name:12} {key:48} {np.mean(values):5.1f}  ({each})", flush=True)


if __name__ == "__main__":
    main()
