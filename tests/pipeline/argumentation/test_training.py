import json
import shutil
from dataclasses import replace
from xml.etree import ElementTree

import pytest
import torch
from safetensors.torch import load_file

from konkyo_corpus.errors import KonkyoError
from konkyo_pipeline.argumentation.evaluation.report import evaluate_parser
from konkyo_pipeline.argumentation.formats import read_units
from konkyo_pipeline.argumentation.network.batches import collate, encode
from konkyo_pipeline.argumentation.network.language import ENGLISH_ENCODER, MULTILINGUAL_ENCODER
from konkyo_pipeline.argumentation.network.model import load_parser
from konkyo_pipeline.argumentation.training import experiments
from konkyo_pipeline.argumentation.training.experiments import read_splits, run_experiment
from konkyo_pipeline.argumentation.training.reproduction import reproduce_tables
from konkyo_pipeline.argumentation.training.trainer import choose_settings, train_parser
from tests.pipeline.argumentation.arguments import conll, unit, write_microtexts
from tests.tiny_models import tiny_encoder


@pytest.fixture
def folds(tmp_path):
    names = [f"text{seed}" for seed in range(12)]
    listed = [
        {"train": names[:6], "dev": names[6:8], "test": names[8:]},
        {"train": names[4:], "test": names[:4]},
    ]
    (tmp_path / "folds.json").write_text(json.dumps(listed))
    return tmp_path / "folds.json"


def test_the_parser_learns_and_is_scored_on_unseen_texts_only(project, model, corpus):
    report = evaluate_parser(project, model, corpus)
    assert (report["units"], report["units_seen_in_training"]) == (12, 0)
    assert min(report[name] for name in ("link", "link_type", "component_type")) > 90
    assert report["end_to_end"]["exact"]["relation"] > 90
    assert evaluate_parser(project, model, corpus / "train")["units_seen_in_training"] == 32


@pytest.mark.parametrize(
    "change",
    [
        {"representation": "bow"},
        {"representation": "adu", "span_vector": "paper"},
        {"adu_context": False, "ac_context": False, "ce_context": False, "only": "link_type"},
    ],
)
def test_each_variant_learns(project, corpus, options, change):
    assert run_experiment(project, corpus, **options | change)["link_type"] > 90


def test_a_unit_is_scored_the_same_in_any_batch_and_without_its_labels(project, model, corpus):
    parser = load_parser(project, model)
    units = sorted(read_units(corpus / "test"), key=lambda u: len(u.words))
    blank = tuple(replace(c, type="", head=None, link=None) for c in units[0].components)

    def heads(batch):
        examples = collate([encode(u, parser.ensemble.schema) for u in batch])
        logits = parser.ensemble.members[0](parser.features.vectors(batch), examples)
        return logits.heads[0, : len(blank), : len(blank)]

    assert torch.allclose(heads(units), heads([replace(units[0], components=blank)]), atol=1e-4)


def test_two_models_are_compared_and_connectives_plotted(
    project, model, corpus, options, tmp_path, caplog
):
    weak, plot = f"{tmp_path}/weak", f"{tmp_path}/p.svg"
    train_parser(project, f"{corpus}/test", weak, **options | {"epochs": 1})
    report = evaluate_parser(project, str(model), str(corpus), against=weak, plot=plot)
    assert "weak was trained on 12 of these 12 units" in caplog.text
    assert report["against"]["p"]["overall"] < 0.05
    titles = ElementTree.parse(plot).findall(".//{*}circle/{*}title")
    assert {title.text for title in titles} == {"Because", "Admittedly,", "Therefore,"}


def test_fine_tuning_changes_the_encoder_and_keeps_it_in_the_model(project, options, tmp_path):
    (tmp_path / "one").write_text(conll("[Claim:For 部屋 が 広い] 。 [Premise:-1:Support 朝食] 。"))
    changes = {"encoder": str(tiny_encoder()), "fine_tune": True, "epochs": 2}
    train_parser(project, tmp_path / "one", tmp_path / "model", **options | changes)
    moved = (tmp_path / "model").rename(tmp_path / "moved")
    before, after = (
        load_file(f / "model.safetensors") for f in (tiny_encoder(), moved / "encoder")
    )
    assert any(not torch.equal(before[name], after[name]) for name in before if "query" in name)
    with pytest.raises(KonkyoError, match="would delete the encoder"):
        train_parser(project, tmp_path / "one", moved, encoder=str(moved))
    assert evaluate_parser(project, moved, tmp_path / "one")["fine_tuned"]


def test_the_language_chooses_the_encoder(project):
    english, japanese = [unit("Trams are quiet.")], [unit("電車は静かだ。")]
    assert choose_settings(project, english, {}).encoder == ENGLISH_ENCODER
    assert choose_settings(project, japanese, {}).encoder == MULTILINGUAL_ENCODER
    with pytest.raises(KonkyoError, match=f"not English.*--encoder {MULTILINGUAL_ENCODER}"):
        choose_settings(project, japanese, {"encoder": ENGLISH_ENCODER})


def test_training_never_replaces_other_files(project, corpus, options):
    with pytest.raises(KonkyoError, match="holds other things"):
        train_parser(project, corpus, corpus, **options)


@pytest.mark.parametrize(
    ("name", "content", "fault"),
    [("model.json", '{"format": 99}', "Upgrade konkyo"), ("weights.safetensors", "cut", "damaged")],
)
def test_a_newer_or_damaged_model_is_refused(project, model, tmp_path, name, content, fault):
    copy = shutil.copytree(model, tmp_path / "copy")
    (copy / name).write_text(content)
    with pytest.raises(KonkyoError, match=fault):
        load_parser(project, copy)


def test_a_missing_encoder_is_named(project, corpus, options, tmp_path):
    words = shutil.copy(options["encoder"], tmp_path / "words.txt")
    train_parser(
        project, corpus, tmp_path / "model", **options | {"encoder": str(words), "epochs": 1}
    )
    words.unlink()
    with pytest.raises(KonkyoError, match=r"words\.txt, which is missing"):
        load_parser(project, tmp_path / "model")


def test_cross_validation_averages_its_runs_and_resumes(
    project, corpus, folds, options, monkeypatch
):
    quick = options | {"folds": folds, "seeds": 2, "epochs": 1, "jobs": 1}
    report = run_experiment(project, corpus, **quick)
    assert [(run["fold"], run["seed"]) for run in report["runs"]] == [
        (0, 0),
        (0, 1),
        (1, 0),
        (1, 1),
    ]
    assert report["overall"] == pytest.approx(sum(run["overall"] for run in report["runs"]) / 4)
    assert report["spread"]["overall"] > 0
    monkeypatch.setattr(experiments, "Trainer", None)
    assert run_experiment(project, corpus, **quick) == report


def test_a_test_texts_twin_stays_out_of_training(corpus, folds, tmp_path):
    twins = write_microtexts(tmp_path / "twins", range(12))
    for split in read_splits(corpus, folds, twins):
        assert not {u.document for u in split.test} & {
            u.document for u in [*split.train, *split.dev]
        }
    with pytest.raises(KonkyoError, match="is in both"):
        read_splits(corpus, None, twins)


@pytest.mark.parametrize(
    ("listed", "fault"),
    [
        ([{"train": ["text1"], "test": ["text1"]}], "both learns from and tests on text1"),
        ([{"train": ["text1"], "test": ["nope"]}], "names nope"),
        ([{"train": ["text1"]}], r"\[0\]\['test'\]"),
    ],
)
def test_bad_folds_are_refused(corpus, folds, listed, fault):
    folds.write_text(json.dumps(listed))
    with pytest.raises(KonkyoError, match=fault):
        read_splits(corpus, folds)


def test_the_tables_put_our_rows_beside_the_papers(project, corpus, folds, options):
    quick = options | {"epochs": 1, "jobs": 1}
    rows = reproduce_tables(project, essays=corpus, microtexts=corpus, folds=folds, **quick)
    run = [(row["table"], row["seeds"], row["folds"], "p" in row) for row in rows if row["ours"]]
    assert run[:3] == [(1, 3, 1, False), (1, 1, 1, True), (1, 1, 1, True)]
    assert run[3:] == [*[(2, 1, 1, True)] * 6, (3, 1, 2, False), *[(3, 1, 2, True)] * 2]
    assert [list(row["ours"]) for row in rows if row["model"] == "Links only"] == [["link"]]

    (project.root / "konkyo.toml").write_text('[argument]\nrepresentation = "bow"\nonly = "link"\n')
    assert reproduce_tables(project, microtexts=str(corpus), folds=str(folds), **quick) == rows[-3:]
