"""Replays an author's adjudication of labelled files, through `import`, `queue` and `decide`.

python -m benchmarks.replay rte.nlp2020_base.tsv rte.nlp2020_append.tsv [--suggestions FOLDER]
"""

import argparse
import json
import random
import tempfile
import time
from collections.abc import Iterable, Mapping, Sequence
from itertools import accumulate
from pathlib import Path

from konkyo.steps.suggesting import suggest
from konkyo_corpus.atomic import atomic_file
from konkyo_corpus.project import Project
from konkyo_corpus.records import Record
from konkyo_corpus.records.files import RecordFile, read_records
from konkyo_corpus.votes import label_votes, majority
from konkyo_pipeline.models.evaluation.run import predict
from konkyo_server.services.adjudication.sheets import decide_from_file, review_queue
from konkyo_server.services.release.importing import import_files

NAME = "replay"
BATCH = 100
GOAL = 0.8
SUGGESTIONS_HELP = "Use the ready model's suggestions, which are made once and kept in this folder."


def suggest_ready(project: Project, file: RecordFile, folder: Path | None) -> None:
    """Give the campaign the ready model's opinions of a file's rows, if `folder` is given."""
    if not folder:
        return
    if not (kept := folder / f"{file.path.stem}.jsonl").exists():
        rows = predict(project, file.kind.name, file.path)
        with atomic_file(kept) as draft:
            draft.write_text("".join(json.dumps(row) + "\n" for row in rows))
    suggest(project, NAME, file=kept)


def decide(project: Project, keys: Iterable[object], truth: Mapping[str, str | None]) -> list[str]:
    """Give items their true labels, and return their ids."""
    ids, sheet = list(map(str, keys)), project.root / "decisions.tsv"
    sheet.write_text("id\tlabel\n" + "".join(f"{key}\t{truth[key]}\n" for key in ids))
    decide_from_file(project, NAME, sheet)
    return ids


def share_read(wrong_in_order: Sequence[bool], wrong: int, items: int) -> float:
    """The share of the items that has been read when `GOAL` of the wrong labels are found."""
    found = accumulate(map(int, wrong_in_order))
    return next(read for read, count in enumerate(found, 1) if count >= GOAL * wrong) / items


def replay(path: Path, until: float, suggestions: Path | None) -> None:
    file = read_records(path)
    truth = {record.id: record.label for record in file.records}
    is_wrong = {
        r.id: majority(file.kind, r.votes or {}) not in (None, r.label) for r in file.records
    }
    wrong, items = sum(is_wrong.values()), len(truth)

    def agreement(record: Record) -> float:
        votes = record.votes or {}
        return max(label_votes(file.kind, votes).values()) / max(sum(votes.values()), 1)

    disagreements_first = sorted(random.Random(0).sample(file.records, items), key=agreement)
    baseline = share_read([is_wrong[record.id] for record in disagreements_first], wrong, items)

    read: list[bool] = []
    estimates, seconds = [], []
    with tempfile.TemporaryDirectory() as folder:
        project = Project(folder)
        import_files(project, [path], NAME, undecided=True, public=True)
        suggest_ready(project, file, suggestions)
        while sum(read) < GOAL * wrong or len(read) < until * items:
            start = time.process_time()
            queue = review_queue(project, NAME, BATCH)
            seconds.append(time.process_time() - start)
            if queue.remaining is not None:
                estimates.append((len(read), queue.remaining, wrong - sum(read)))
            read += map(is_wrong.__getitem__, decide(project, (r[0] for r in queue.rows), truth))

    share = share_read(read, wrong, items)
    errors = sorted(abs(guess - left) / max(left, 1) for _, guess, left in estimates)
    print(
        f"{path.name}: {GOAL:.0%} of {wrong} overturned labels within {share:.1%} of {items:,} "
        f"items; disagreements first needs {baseline:.1%}, {baseline / share:.1f} times as many.\n"
        f"  A queue takes {seconds[0]:.1f} CPU-s at first, then {seconds[-1]:.1f}.\n"
        f"  Estimate of the remainder: median error {errors[len(errors) // 2]:.0%}, "
        f"worst {errors[-1]:.0%}. Read, estimate/truth:",
        *(f"{done}: {guess:.0f}/{left}" for done, guess, left in estimates),
        flush=True,
    )


if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("files", nargs="+", type=Path)
    parser.add_argument("--until", type=float, default=0.2, help="Read at least this share.")
    parser.add_argument("--suggestions", type=Path, metavar="FOLDER", help=SUGGESTIONS_HELP)
    arguments = parser.parse_args()
    for path in arguments.files:
        replay(path, arguments.until, arguments.suggestions)
