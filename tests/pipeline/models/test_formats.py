"""Models of every released format still open, and answer as they did.

`format_1.tar.xz` has tiny models that konkyo 0.1.0 trained on the bundled examples, and what its
`predict` printed for some others.
"""

import json
import tarfile
from pathlib import Path

import pytest

from konkyo_pipeline.models.evaluation import predict


@pytest.mark.parametrize("task", ["feature", "polarity", "entailment"])
def test_a_model_of_format_1_answers_as_it_did(project, task):
    with tarfile.open(Path(__file__).with_name("format_1.tar.xz")) as archive:
        for member in filter(tarfile.TarInfo.isfile, archive):
            (project.root / member.name).parent.mkdir(parents=True, exist_ok=True)
            (project.root / member.name).write_bytes(archive.extractfile(member).read())
    printed = project.root / f"{task}.jsonl"
    before = [json.loads(line) for line in printed.read_bytes().splitlines()]
    now = predict(project, task, printed)
    assert len(now) > 10
    for old, new in zip(before, now, strict=True):
        assert (new["label"], new.get("rationale")) == (old["label"], old.get("rationale"))
        assert new["score"] == pytest.approx(old["score"], abs=0.01)
