import gzip
import json
import re
import subprocess
import sys

import pytest

from tests.tiny_models import install_filters, install_ready, tiny_encoder

REVIEWS = "id,text\n1,中庭が広いです。広い。\n2,中庭が広いです。広い。池が深いです。\n"


@pytest.fixture
def reviews(tmp_path):
    (tmp_path / "a.csv").write_text(REVIEWS, encoding="utf-8")
    return tmp_path / "a.csv"


def test_filter_then_sentences_and_explain(konkyo, reviews):
    options = ("--until", "length", "--min-frequency", 2, "--json")
    stages = json.loads(konkyo("filter", reviews, *options).stdout)["stages"]
    assert [(stage["name"], stage["kept"]) for stage in stages] == [
        ("read", 3),
        ("frequency", 2),
        ("length", 1),
    ]
    assert konkyo("sentences").stdout == "中庭が広いです。\t2\n"
    assert konkyo("sentences", "--dropped").stdout.startswith("広い。\t2\thas 3 characters")
    assert "dropped at the frequency stage" in konkyo("explain", "池が深いです").stdout


def test_standard_input_and_no_model_before_the_feature_stage(project):
    command = [sys.executable, "-X", "importtime", "-m", "konkyo", "-C", project.root, "filter"]
    done = subprocess.run(
        [*command, "-", "--until", "predicate"],
        input=gzip.compress(REVIEWS.encode("cp932")),
        capture_output=True,
        check=True,
    )
    assert b"Reviews: 2. Sentences, with repeats: 5." in done.stdout
    assert b"onnxruntime" not in done.stderr
    assert b"torch" not in done.stderr


def test_run_writes_pairs(konkyo, project, tmp_path):
    install_filters(project)
    install_ready()
    things = ("中庭", "縁側", "書斎", "湯船", "広間", "廊下")
    lines = [f"{thing}が{how}です。" for thing in things for how in ("広い", "明るい", "新しい")]
    (tmp_path / "a.txt").write_text("\n".join(lines), encoding="utf-8")
    keep_all = ("--min-frequency", 1, "--feature-threshold", 0, "--positive-threshold", 0)
    options = (*keep_all, "--sample", 7, "--encoder", tiny_encoder(), "--json")
    result = json.loads(konkyo("run", tmp_path / "a.txt", *options).stdout)
    assert result["stages"][-1]["kept"] == 18
    assert 0 <= result["pairing"]["expected_entailment"] <= 1
    assert len((project.pairs / "base.jsonl").read_text(encoding="utf-8").splitlines()) == 7


def test_run_with_nothing_left_names_the_stage_and_the_setting(konkyo, reviews):
    error = konkyo("run", reviews, "--min-frequency", 3, ok=False).stderr
    assert "The frequency stage kept 0 of 3" in error
    assert "leave out --min-frequency" in error


def test_run_has_the_options_of_filter_and_of_pair_base(konkyo):
    def options(*command):
        return set(re.findall(r"^  (--[a-z-]+)", konkyo(*command, "--help").stdout, re.MULTILINE))

    assert options("run") == options("filter") | options("pair", "base") > {"--column", "--seed"}
