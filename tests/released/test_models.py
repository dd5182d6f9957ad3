"""Models of every released format still open, and answer as they did."""

import json

import pytest

from konkyo import predict


def rows(text):
    return [json.loads(line) for line in text.splitlines()]


@pytest.mark.parametrize("version", ["0.1.0", "0.2.0"])
@pytest.mark.parametrize("task", ["feature", "polarity", "entailment"])
def test_a_model_answers_as_it_did(project, unpack, version, task):
    printed = unpack(f"models-{version}") / f"{task}.jsonl"
    now = predict(project, task, printed)
    assert len(now) > 10
    for old, new in zip(rows(printed.read_bytes()), now, strict=True):
        assert (new["label"], new.get("rationale")) == (old["label"], old.get("rationale"))
        assert new["score"] == pytest.approx(old["score"], abs=0.01)


def test_an_argument_parser_gives_the_same_trees(konkyo, unpack):
    root = unpack("project-0.2.0")
    parsed = konkyo("argument", "parse", "argument", "arguments.txt", cwd=root).stdout
    assert rows(parsed) == rows((root / "arguments.jsonl").read_bytes())
