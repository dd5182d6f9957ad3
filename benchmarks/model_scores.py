"""The models' scores on JRTE's test rows, trained and scored through the command line.

python -m benchmarks.model_scores JRTE_FOLDER WORK_FOLDER [--runs R...] [--seeds N...] [--jobs N]
                                  [--encoder NAME] [--layers N]

Training uses a GPU if there is one; scoring is always ONNX int8 on the CPU. Models that are
already in WORK_FOLDER are not trained again.
"""

import argparse
import json
import os
import subprocess
import sys
from concurrent.futures import ThreadPoolExecutor
from dataclasses import replace
from pathlib import Path

import numpy as np

from konkyo_corpus.digests import digest
from konkyo_corpus.record_files import read_records, write_jsonl

RUNS = ("entailment", "unseen", "filters", "starter")
SHOWN = ("f1", "accuracy", "calibration_error", "rationale_f1")
ROUNDS = ("base", "append")


def konkyo(project, *arguments, cpu=False):
    command = [sys.executable, "-m", "konkyo", "-C", project, *map(str, arguments)]
    environment = os.environ | ({"CUDA_VISIBLE_DEVICES": ""} if cpu else {})
    return subprocess.run(command, env=environment, stdout=subprocess.PIPE, check=True).stdout


def scores(project, task, file, name):
    found = json.loads(konkyo(project, "evaluate", task, file, "--json", cpu=True))
    return {f"{name} {key}": found[key] for key in SHOWN if key in found}


def filters(args, project, options):
    files = {"feature": args.jrte / "rhr.tsv", "polarity": args.jrte / "pn.tsv"}
    if options is not None and not (project / "models" / "filters").exists():
        konkyo(project, "train", "filters", *(f"--{k}={v}" for k, v in files.items()), *options)
    return {k: v for task, f in files.items() for k, v in scores(project, task, f, task).items()}


def entailment(args, project, options, files):
    if not (project / "models" / "entailment").exists():
        konkyo(project, "train", "entailment", *files, *options)
    found = {}
    for name, file in zip(ROUNDS, files, strict=True):
        found |= scores(project, "entailment", file, name)
    return found


def round_files(args):
    return [args.jrte / f"rte.nlp2020_{name}.tsv" for name in ROUNDS]


def unseen_files(args, project, seed):
    """The same pairs, split 7:2:1 by hypothesis."""
    splits = ["train"] * 7 + ["dev"] * 2 + ["test"]
    for name, file in zip(ROUNDS, round_files(args), strict=True):
        rows = read_records(file).records
        rows = [replace(r, split=splits[int(digest([seed, r.hypothesis]), 16) % 10]) for r in rows]
        write_jsonl(project / f"{name}.jsonl", rows)
        yield project / f"{name}.jsonl"


def run(args, name, seed):
    project = args.work / f"{name}-{seed}"
    options = [f"--seed={seed}", *([f"--encoder={args.encoder}"] if args.encoder else [])]
    if args.layers:
        options.append(f"--layers={args.layers}")
    if name == "starter":
        return filters(args, project, None)
    if name == "filters":
        return filters(args, project, options)
    files = unseen_files(args, project, seed) if name == "unseen" else round_files(args)
    return entailment(args, project, options, list(files))


def main():
    parser = argparse.ArgumentParser(description=__doc__.splitlines()[0])
    parser.add_argument("jrte", type=Path)
    parser.add_argument("work", type=Path)
    parser.add_argument("--runs", nargs="+", choices=RUNS, default=RUNS)
    parser.add_argument("--seeds", nargs="+", type=int, default=[0, 1, 2])
    parser.add_argument("--jobs", type=int, default=1)
    parser.add_argument("--encoder")
    parser.add_argument("--layers", type=int)
    args = parser.parse_args()
    with ThreadPoolExecutor(args.jobs) as pool:
        started = {
            name: [
                pool.submit(run, args, name, s)
                for s in args.seeds[: 1 if name == "starter" else None]
            ]
            for name in args.runs
        }
        for name, futures in started.items():
            results = [future.result() for future in futures]
            for key in results[0]:
                values = [100 * result[key] for result in results]
                each = " ".join(f"{value:.1f}" for value in values)
                print(f"{name:16} {key:28} {np.mean(values):5.1f}  ({each})", flush=True)


if __name__ == "__main__":
    main()
