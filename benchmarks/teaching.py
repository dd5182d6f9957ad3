"""Teaches filters on JRTE's sentences, through `queue`, `decide`, `train task` and `evaluate`.

python -m benchmarks.teaching JRTE_FOLDER [--split test] [--runs 3]

The campaign holds the `train` sentences, and the file's labels stand in for the author's.
"""

import argparse
import random
import re
import shutil
import tempfile
import time
from collections.abc import Mapping
from dataclasses import replace
from pathlib import Path

from benchmarks.replay import NAME, decide
from konkyo.steps.teaching import store_vectors
from konkyo.steps.training import evaluate, train_task
from konkyo_corpus.project import SETTINGS_FILE, Project
from konkyo_corpus.records import Record
from konkyo_corpus.records.files import read_records, write_jsonl
from konkyo_server.services.adjudication.sheets import review_queue
from konkyo_server.services.campaigns.creation import create_campaign

DECISIONS = 300
BATCH = 20
KIND = "taught"
SETTINGS = f'[tasks.{KIND}]\nquestion = "Is it?"\nlabels = ["yes", "no"]\n'
BATH = re.compile("風呂|温泉|浴|湯")


def questions(folder: Path) -> tuple[list[Record], dict[str, set[str]]]:
    """The sentences, and for each question those whose answer is yes."""
    features, polarities = (read_records(folder / name).records for name in ("rhr.tsv", "pn.tsv"))
    return [Record(r.id, text=r.text, split=r.split) for r in features], {
        "lodging feature": {r.text for r in features if r.label == "feature"},
        "negative": {r.text for r in polarities if r.label == "negative"},
        "names a bath (by pattern)": {r.text for r in features if BATH.search(r.text)},
    }


def teach(
    project: Project, truth: Mapping[str, str], scored: list[Record], first: list[str]
) -> str:
    """`first` are ids that the author labels before taking any queue, so that runs differ."""
    decided = len(decide(project, first, truth)) if first else 0
    while decided < DECISIONS:
        start = time.process_time()
        queue = review_queue(project, NAME, min(BATCH, DECISIONS - decided))
        seconds = time.process_time() - start
        decided += len(decide(project, (row[0] for row in queue.rows), truth))
    progress = review_queue(project, NAME, 0).progress
    assert progress
    train_task(project, KIND, [NAME])
    labelled = [replace(record, label=truth[record.id], split="test") for record in scored]
    write_jsonl(file := project.root / "scored.jsonl", labelled)
    f1 = evaluate(project, KIND, [file]).overall["f1"]
    return (
        f"F1 {f1:.3f}, estimated {progress.f1}, more labels help: {progress.still_helps}. "
        f"A queue takes {seconds:.1f} CPU-s."
    )


def measure(folder: Path, split: str, runs: int) -> None:
    sentences, answers = questions(folder)
    pool = [record for record in sentences if record.split == "train"]
    scored = [record for record in sentences if record.split == split]
    with tempfile.TemporaryDirectory() as scratch:
        (fresh := Path(scratch, "fresh")).mkdir()
        (fresh / SETTINGS_FILE).write_text(SETTINGS)
        create_campaign(Project(fresh), NAME, pool, task=KIND, per_item=0)
        start = time.process_time()
        count = store_vectors(Project(fresh), NAME)
        print(f"{count / (time.process_time() - start):.0f} vectors a CPU-second", flush=True)
        for question, yes in answers.items():
            truth = {record.id: "yes" if record.text in yes else "no" for record in sentences}
            for run in range(runs):
                copy = shutil.copytree(fresh, Path(scratch, "copy"))
                first = [record.id for record in random.Random(run).sample(pool, 2 * run)]
                print(f"{question}: {teach(Project(copy), truth, scored, first)}", flush=True)
                shutil.rmtree(copy)


if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("folder", type=Path)
    parser.add_argument("--split", default="dev", help="The rows to score on.")
    parser.add_argument("--runs", type=int, default=1)
    arguments = parser.parse_args()
    measure(arguments.folder, arguments.split, arguments.runs)
