"""How good the checks are that `campaign create` drafts from a labelled file's pairs.

python -m benchmarks.drafts rte.nlp2020_base.tsv rte.nlp2020_append.tsv [--split test]

The campaign gets the pairs alone. Its drafts are then compared with the file's labels and votes.
"""

import argparse
import tempfile
import time
from collections.abc import Sequence
from pathlib import Path

from konkyo.campaigns import suggest_for_drafts
from konkyo_corpus.project import Project
from konkyo_corpus.records import Record
from konkyo_corpus.records.files import read_records
from konkyo_corpus.tasks import TaskKind
from konkyo_server.db import opened, reading
from konkyo_server.services.campaigns.creation import create_campaign
from konkyo_server.services.campaigns.drafts import ENOUGH_CHECKS, next_drafts
from konkyo_server.services.reports.statistics import concord


def shares(kind: TaskKind, proposals: Sequence[tuple[str | None, Record]]) -> str:
    """How many of the proposed labels are the author's, and how many are unanimous too."""
    right = [record for label, record in proposals if label == record.label]
    clear = [record for record in right if concord(kind, record.votes or {}) == "unanimous"]
    return (
        f"{len(right) / len(proposals):.1%} right, {len(clear) / len(proposals):.1%} unanimous too"
    )


def measure(path: Path, split: str | None, models: Path | None) -> None:
    file = read_records(path)
    known = {record.id: record for record in file.records if split in (None, record.split)}
    bare = [Record(r.id, r.premise, r.hypothesis, r.text, r.tokens) for r in known.values()]
    with tempfile.TemporaryDirectory() as folder:
        project, start = Project(folder), time.process_time()
        if models:
            project.models.symlink_to(models.resolve())
        campaign = create_campaign(project, "drafts", bare, task=file.kind.name)
        suggest_for_drafts(project, campaign)
        with opened(project) as engine, reading(engine) as connection:
            drafts = next_drafts(connection, campaign, ENOUGH_CHECKS)
        seconds = time.process_time() - start
    print(f"{path.name}: {len(known):,} items, {seconds:.0f} CPU-seconds")
    print(f"  any item: {shares(file.kind, [(r.label, r) for r in known.values()])}")
    proposals = [(draft.record.label, known[draft.record.id]) for draft in drafts if draft.model]
    print(f"  {len(proposals)} drafts with an answer: {shares(file.kind, proposals)}")


if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("files", nargs="+", type=Path)
    parser.add_argument("--split")
    parser.add_argument("--models", type=Path, help="a project's, in place of the ready one")
    arguments = parser.parse_args()
    for one in arguments.files:
        measure(one, arguments.split, arguments.models)
