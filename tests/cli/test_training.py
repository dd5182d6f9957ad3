import json
from dataclasses import replace

import pytest
from typer.testing import CliRunner

from konkyo.main import app
from konkyo_corpus.errors import KonkyoError
from konkyo_corpus.records.files import write_jsonl
from konkyo_corpus.tasks import ENTAILMENT, FEATURE, NLI, POLARITY
from konkyo_pipeline.models.evaluation import comparison
from konkyo_pipeline.models.load import load_filters
from tests.tiny_models import (
    bundled,
    install_entailment,
    install_filters,
    install_ready,
    install_starter_filters,
    tiny_encoder,
)

BATHS = """
[tasks.baths]
question = "Is it about a bath?"
labels = [{ name = "bath", rationale = true }, "other"]
"""


@pytest.fixture
def run(project):
    """Run a command in this process, which has torch loaded already."""
    project.root.joinpath("konkyo.toml").write_text(
        f"[train]\nencoder = '{tiny_encoder()}'\nepochs = 1\nwarm_start = false\n"
    )

    def invoke(*arguments):
        words = map(str, ("-C", project.root, *arguments))
        result = CliRunner().invoke(app, list(words), catch_exceptions=False)
        assert result.exit_code == 0, result.output
        return result.stdout

    return invoke


def written(path, records):
    splits = ("train", "train", "dev", "test")
    write_jsonl(path, (replace(r, split=splits[n % 4]) for n, r in enumerate(records)))
    return path


def test_a_campaign_can_stand_for_a_file(run, tmp_path):
    feature = written(tmp_path / "feature.jsonl", bundled(FEATURE, 20).records)
    polarity = written(tmp_path / "polarity.jsonl", bundled(POLARITY, 20).records)
    run("import", polarity, "--name", "moods")
    card = json.loads(
        run("train", "filters", "--feature", feature, "--polarity", "moods", "--json")
    )
    assert [source["name"] for source in card["data"]] == [str(feature), "moods"]
    found = json.loads(run("evaluate", "polarity", polarity, "--json"))
    assert found["f1"] == card["scores"]["polarity"]["test"]["f1"] > 0.5
    assert "errors, the most confident first" in run("evaluate", "polarity", "moods", "--errors", 3)


def lines(text):
    return [json.loads(line) for line in text.splitlines()]


def test_one_filter_is_trained_alone_and_the_other_answers_as_before(run, project, tmp_path):
    install_starter_filters()
    feature = written(tmp_path / "feature.jsonl", bundled(FEATURE, 20).records)
    polarity = written(tmp_path / "polarity.jsonl", bundled(POLARITY, 21).records)
    texts = [record.text for record in bundled(FEATURE, 50).records]
    starter = load_filters(project).scores(texts)
    run("train", "filters", "--feature", feature)
    first = load_filters(project).scores(texts)
    assert (first.polarity == starter.polarity).all() and (first.feature != starter.feature).any()
    run("train", "task", "polarity", polarity)
    second = load_filters(project).scores(texts)
    assert (second.feature == first.feature).all() and (second.polarity != first.polarity).any()
    assert "feature.jsonl" in json.loads(run("evaluate", "feature", feature, "--json"))["model"]


def test_an_own_kind_is_learned_and_a_colleague_needs_only_the_folder(run, project, tmp_path):
    with project.root.joinpath("konkyo.toml").open("a", encoding="utf-8") as file:
        file.write(BATHS)
    everything = enumerate(record.text for record in bundled(FEATURE).records)
    texts = [text for at, text in everything if "風呂" in text or at % 15 == 0]
    rows = [
        f"{text},b,{text.replace('風呂', '[風呂]')}" if "風呂" in text else f"{text},o,"
        for text in texts
        if "," not in text
    ]
    table = tmp_path / "mine.csv"
    table.write_text("\n".join(["body,answer,rationale", *rows]), encoding="utf-8")
    options = ("--map=text=body", "--map=label=answer", "--label=b=bath", "--label=o=other")
    card = json.loads(run("train", "task", "baths", table, *options, "--json"))
    assert card["scores"]["baths"]["cross_validated"]["f1"] > 0.6

    (tmp_path / "new.txt").write_text("お風呂が広いです。\n駅から近いです。", encoding="utf-8")
    project.root.joinpath("konkyo.toml").write_text(BATHS.replace("other", "rest"))
    with pytest.raises(KonkyoError, match=r"learned baths .*other\), so it cannot answer .*rest"):
        run("predict", "baths", tmp_path / "new.txt")
    project.root.joinpath("konkyo.toml").unlink()
    yes, no = lines(run("predict", "baths", tmp_path / "new.txt", "--model", card["folder"]))
    assert (yes["label"], no["label"]) == ("bath", "other") and yes["score"] > no["score"]
    assert [yes["tokens"][index] for index in yes["rationale"]] == ["お風呂が"]


def test_a_folder_that_holds_no_model_for_the_task_is_refused(run, project, tmp_path):
    install_filters(project)
    pairs = written(tmp_path / "pairs.jsonl", bundled(ENTAILMENT, 99).records)
    with pytest.raises(KonkyoError, match="not a model's folder"):
        run("evaluate", "entailment", pairs, "--model", tmp_path)
    with pytest.raises(KonkyoError, match=r"learned feature .* cannot answer for entailment"):
        run("predict", "entailment", pairs, "--model", project.models / "filters")


def test_a_models_saved_output_scores_as_the_model_does(run, tmp_path):
    install_ready()
    pairs = written(tmp_path / "pairs.jsonl", bundled(NLI).records[1:400:4])
    (tmp_path / "said.jsonl").write_text(run("predict", "nli", pairs), encoding="utf-8")
    direct = json.loads(run("evaluate", "nli", pairs, "--json"))
    saved = json.loads(
        run("evaluate", "nli", pairs, "--predictions", tmp_path / "said.jsonl", "--json")
    )
    assert saved["sources"] == direct["sources"] and "ready model" in direct["model"]
    assert {"macro_f1", "rationale_f1"} < saved.keys()


def test_a_mistyped_path_is_named(run, project):
    with pytest.raises(KonkyoError, match=r"pairs\.tsv is no file"):
        run("train", "entailment", "pairs.tsv")
    assert not project.database.exists()


def test_predict_takes_a_table_with_no_labels_or_tokens(konkyo, project, tmp_path):
    install_entailment(project)
    row = "部屋から海が見えました。,部屋から花火が見えました。\n"
    table = f"premise,hypothesis\n{row}庭が広いです。,庭が広いです。\n{row}"
    (tmp_path / "pairs.csv").write_text(table, encoding="cp932")
    done = konkyo("predict", "entailment", tmp_path / "pairs.csv")
    no, yes, again = map(json.loads, done.stdout.splitlines())
    assert [no["tokens"][index] for index in no["rationale"]] == ["花火が"]
    assert (yes["label"], yes["rationale"]) == ("entailment", [])
    assert no == again and no["score"] < 0.5 <= yes["score"]


def test_predict_agrees_with_filter(run, project, tmp_path):
    install_filters(project)
    texts = [record.text for record in bundled(FEATURE, 15).records]
    (tmp_path / "reviews.txt").write_text("\n".join(texts), encoding="utf-8")
    run("filter", tmp_path / "reviews.txt", "--min-frequency", 1, "--jobs", 1)

    def kept(stage):
        return [line.split("\t")[0] for line in run("sentences", "--stage", stage).splitlines()]

    for before, task, label in (
        ("predicate", "feature", "feature"),
        ("feature", "polarity", "positive"),
    ):
        (tmp_path / "rows.txt").write_text("\n".join(kept(before)), encoding="utf-8")
        rows = map(json.loads, run("predict", task, tmp_path / "rows.txt").splitlines())
        assert [row["text"] for row in rows if row["label"] == label] == kept(task) != []


def test_compare_gives_the_papers_table_and_trains_only_once(run, project, tmp_path, monkeypatch):
    records = bundled(ENTAILMENT, 11).records
    files = [written(tmp_path / f"{n}.jsonl", records[n::2]) for n in range(2)]
    first, second = map(str, files)
    models = json.loads(run("compare", *files, "--json"))["models"]
    assert [model["trained_on"] for model in models] == [[first], [second], [first, second]]
    assert all([s["name"] for s in model["sources"]] == [first, second] for model in models)
    assert not project.models.exists()

    monkeypatch.delattr(comparison, "train")
    table, errors = run("compare", *files).split("errors, the most confident first")
    assert table.count(".jsonl") == 10 and "Rationale F1" in table
    assert errors.count("[") > 1
