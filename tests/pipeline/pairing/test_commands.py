import json
from importlib.resources import files

from konkyo import (
    create_campaign,
    decide_from_file,
    dropped,
    filter_reviews,
    pair_append,
    pair_base,
)
from konkyo.steps.pairing import kept
from konkyo_pipeline.pairing import pairs_in
from tests.tiny_models import install_ready

CHECKS = files("konkyo") / "sample" / "checks.jsonl"


def test_pair_base_reports_its_round(konkyo, prepare):
    prepare()
    done = konkyo("pair", "base", "--sample", 12, "--hypotheses", 4)
    assert "Candidates: 60. Hypotheses: 4." in done.stdout
    assert "Pairs for the crowd: 12" in done.stdout
    assert "ranks 10, 100-103 are scaled to 1-5" in done.stderr


def test_pairing_before_filtering_says_what_to_run(konkyo):
    assert "Run `konkyo filter" in konkyo("pair", "base", ok=False).stderr


def test_pair_append_avoids_campaigns_and_named_files(konkyo, project, prepare, tmp_path):
    def append(*options):
        report = json.loads(konkyo("pair", "append", "--json", *options).stdout)
        return report, pairs_in([project.pairs / "append.jsonl"])

    prepare()
    install_ready()
    report, first = append("--hypotheses", 2)
    assert report["pairs"] == len(first) > 0
    assert not project.database.exists()

    lines = (project.pairs / "append.jsonl").read_bytes().splitlines(keepends=True)
    items, elsewhere = tmp_path / "items.jsonl", tmp_path / "elsewhere.jsonl"
    items.write_bytes(b"".join(lines[:20]))
    elsewhere.write_bytes(b"".join(lines[20:30]))
    konkyo("campaign", "create", "second", "--items", items, "--checks", CHECKS)
    _, second = append("--hypotheses", 2, "--avoid", elsewhere)
    assert second == first - pairs_in([items, elsewhere])


def test_a_sentence_that_an_author_excludes_is_no_candidate_from_then_on(
    konkyo, project, prepare, tmp_path
):
    private = "隣席の眼鏡が大きいです。"
    prepare(private, until="privacy")
    install_ready()
    items, sheet = tmp_path / "items.csv", tmp_path / "sheet.csv"
    items.write_text(f"id,text\n1,{private}\n", encoding="utf-8")
    create_campaign(project, "read", items, task="feature", per_item=0)
    sheet.write_text("id,label,exclude\n1,,personal_data\n", encoding="utf-8")
    assert private in str(pairs_in([pair_base(project).path]))
    decide_from_file(project, "read", sheet)

    assert private not in kept(project)["text"].to_pylist()
    assert private not in konkyo("sentences").stdout
    paths = [pair_base(project).path, pair_append(project, append_hypotheses=3).path]
    assert private not in str(pairs_in(paths))
    filter_reviews(project, tmp_path / "reviews.txt", until="privacy")
    assert dropped(project, "privacy")["text"].to_pylist() == [private]
