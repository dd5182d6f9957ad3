"""konkyo-server: the same code, with only the libraries that annotation_server declares."""

import subprocess
import sys
import tomllib
from functools import cache
from importlib.metadata import packages_distributions, requires
from pathlib import Path

import pytest
from packaging.requirements import Requirement
from packaging.utils import canonicalize_name

from konkyo import read_records, read_release, write_jsonl
from konkyo.demo import SAMPLE
from tests.cli.scripted_crowd import finish_campaigns

ROOT = Path(__file__).parents[2]
WHOLE, LIGHT = (
    tomllib.loads((folder / "pyproject.toml").read_text(encoding="utf-8"))["project"]
    for folder in (ROOT, ROOT / "annotation_server")
)


@cache
def installed_with(requirements, extras=()):
    names = set()
    for wanted in map(Requirement, requirements):
        if not wanted.marker or any(wanted.marker.evaluate({"extra": e}) for e in ("", *extras)):
            names.add(canonicalize_name(wanted.name))
            names |= installed_with(tuple(requires(wanted.name) or ()), tuple(wanted.extras))
    return names


@pytest.fixture
def light(tmp_path, monkeypatch):
    """Make every library that the light install lacks missing, in each new process."""
    present = installed_with(tuple(LIGHT["dependencies"])) | {"konkyo"}
    absent = [
        module
        for module, owners in packages_distributions().items()
        if present.isdisjoint(map(canonicalize_name, owners))
        and not module.startswith(("_", "konkyo"))
        and module not in sys.stdlib_module_names
    ]
    (tmp_path / "sitecustomize.py").write_text(
        "from importlib.machinery import PathFinder as P\n"
        f"find, absent = P.find_spec, {absent}\n"
        "P.find_spec = lambda name, *a, **k: None if name in absent else find(name, *a, **k)"
    )
    monkeypatch.setenv("PYTHONPATH", str(tmp_path))


def test_it_is_the_same_version_with_the_same_bounds():
    for key in ("version", "requires-python"):
        assert LIGHT[key] == WHOLE[key]
    assert set(LIGHT["dependencies"]) < set(WHOLE["dependencies"])
    assert LIGHT["optional-dependencies"].items() <= WHOLE["optional-dependencies"].items()
    assert all(">=" in dependency for dependency in WHOLE["dependencies"])


def test_it_runs_a_campaign_and_says_what_the_pipeline_needs(project, konkyo, light, tmp_path):
    assert subprocess.run([sys.executable, "-c", "import torch"], capture_output=True).returncode
    checks = read_records(SAMPLE / "checks.jsonl").records
    write_jsonl(tmp_path / "checks.jsonl", checks[:30])
    write_jsonl(tmp_path / "items.jsonl", checks[30:])
    files = ("--items", tmp_path / "items.jsonl", "--checks", tmp_path / "checks.jsonl")
    konkyo("campaign", "create", "base", *files)
    known = {check.sentences: check for check in checks}
    finish_campaigns(
        project, [tmp_path / "checks.jsonl"], lambda _, rows: [known[r.sentences] for r in rows]
    )
    (tmp_path / "sentences.csv").write_text(
        "text\n駅から近いです。\n枕が硬いです。", encoding="utf-8"
    )
    konkyo("campaign", "create", "drafted", *files[:2], "--ask-again", "--budget", "2")
    alone = ("--items", tmp_path / "sentences.csv", "--task", "feature", "--per-item", "0")
    konkyo("campaign", "create", "alone", *alone)
    assert "枕が硬いです。" in konkyo("queue", "alone").stdout
    konkyo("queue", "base")
    konkyo("status")
    konkyo("export", tmp_path / "release")
    assert len(read_release(tmp_path / "release")["base"]) == 10

    assert "run: pip install ." in konkyo("run", SAMPLE / "reviews.csv", ok=False).stderr
