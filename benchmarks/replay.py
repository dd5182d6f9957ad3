"""Replays an author's adjudication of labelled files, through `import`, `queue` and `decide`.

python -m benchmarks.replay rte.nlp2020_base.tsv rte.nlp2020_append.tsv [--until 0.2]
"""

import argparse
import random
import tempfile
import time
from itertools import accumulate
from pathlib import Path

from konkyo_corpus.project import Project
from konkyo_corpus.record_files import read_records
from konkyo_corpus.votes import label_votes, majority
from konkyo_server.services.adjudication.sheets import decide_from_file, review_queue
from konkyo_server.services.release.importing import import_files

BATCH = 100
GOAL = 0.8


def share_read(wrong_in_order: list[bool], wrong: int, items: int) -> float:
    """The share of the items that has been read when `GOAL` of the wrong labels are found."""
    found = accumulate(wrong_in_order)
    return next(read for read, count in enumerate(found, 1) if count >= GOAL * wrong) / items


def replay(path: Path, until: float) -> None:
    file = read_records(path)
    truth = {record.id: record.label for record in file.records}
    is_wrong = {
        r.id: majority(file.kind, r.votes or {}) not in (None, r.label) for r in file.records
    }
    wrong, items = sum(is_wrong.values()), len(truth)
    shuffled = random.Random(0).sample(file.records, items)
    shuffled.sort(
        key=lambda r: max(label_votes(file.kind, r.votes).values()) / sum(r.votes.values())
    )
    baseline = share_read([is_wrong[record.id] for record in shuffled], wrong, items)

    read: list[bool] = []
    estimates, seconds = [], []
    with tempfile.TemporaryDirectory() as folder:
        project, sheet = Project(folder), Path(folder) / "decisions.tsv"
        import_files(project, [path], "replay", undecided=True)
        while sum(read) < GOAL * wrong or len(read) < until * items:
            start = time.process_time()
            queue = review_queue(project, "replay", BATCH)
            seconds.append(time.process_time() - start)
            if queue.remaining is not None:
                estimates.append((len(read), queue.remaining, wrong - sum(read)))
            ids = [row[0] for row in queue.rows]
            sheet.write_text("id\tlabel\n" + "".join(f"{key}\t{truth[key]}\n" for key in ids))
            decide_from_file(project, "replay", sheet)
            read += [is_wrong[key] for key in ids]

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
    arguments = parser.parse_args()
    for path in arguments.files:
        replay(path, arguments.until)
