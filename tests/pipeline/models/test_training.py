from dataclasses import replace

import numpy as np
import pytest
import torch
import transformers

from konkyo_corpus.errors import KonkyoError
from konkyo_corpus.project import Project
from konkyo_corpus.records import Record
from konkyo_corpus.tasks import ENTAILMENT, FEATURE, POLARITY
from konkyo_corpus.text import normalise
from konkyo_pipeline.models.load import load_entailment, load_filters
from konkyo_pipeline.models.training import loop, run, starter
from konkyo_pipeline.models.training.cross_encoder import token_targets
from konkyo_pipeline.models.training.data import divide
from konkyo_pipeline.models.training.settings import FILTERS, read_recipe
from konkyo_pipeline.models.training.warm_start import warm_rows
from tests.tiny_models import QUICKLY, WINDOW, bundled, install_filters, tiny_encoder


def train_filters(project, **options):
    options = QUICKLY | {"encoder": str(tiny_encoder())} | options
    return run.train_filters(project, bundled(FEATURE, 20), bundled(POLARITY, 20), **options)


def test_an_interrupted_run_spares_the_model_in_use_and_resumes_to_the_same_bytes(
    project, tmp_path, monkeypatch, caplog
):
    install_filters(project)
    before, real = load_filters(project).fingerprint, loop.rate_factor

    def interrupt(step, steps):
        if step == 5:
            raise KeyboardInterrupt
        return real(step, steps)

    with monkeypatch.context() as patch, pytest.raises(KeyboardInterrupt):
        patch.setattr(loop, "_SECONDS_BETWEEN_CHECKPOINTS", -1)
        patch.setattr(loop, "_WORK_FOR_A_SAVE", 0)
        patch.setattr(loop, "rate_factor", interrupt)
        train_filters(project, seed=3)
    assert [path.name for path in project.models.iterdir()] == ["filters"]
    assert load_filters(project).fingerprint == before

    with caplog.at_level("INFO"):
        resumed = train_filters(project, seed=3)
    assert "Resuming after step 5" in caplog.text
    assert resumed == train_filters(Project(tmp_path / "other"), seed=3)
    assert load_filters(project).card == resumed
    assert not list(project.work.rglob("*.safetensors"))


def test_a_diverged_run_says_so_and_saves_nothing(tmp_path):
    weight, path = torch.ones(1, requires_grad=True), tmp_path / "checkpoint"
    groups = [{"params": [weight], "lr": 0.5}]
    with pytest.raises(KonkyoError, match=r"diverged by step 2\. Give a --rate below 0\.5"):
        loop.learn_batches("", groups, [[0], [1]], lambda *_: (-weight).sqrt().sum(), 0, path)
    assert not path.exists()


def test_a_model_records_its_data_settings_and_scores(trained):
    card = load_entailment(trained).card
    assert sum(card.data[0]["labels_used"].values()) == len(bundled(ENTAILMENT).records)
    assert (card.settings["seed"], card.settings["layers"]) == (0, 1)
    scores = card.scores["entailment"]["held_out"]
    assert scores["f1"] > 0.65 and scores["rationale_f1"] > 0.6


def test_a_saved_encoder_opens_with_plain_transformers_and_nothing_is_pickled(trained):
    folder = trained.models / "filters" / "encoder"
    inputs = transformers.AutoTokenizer.from_pretrained(folder)("庭が広い", return_tensors="pt")
    states = transformers.AutoModel.from_pretrained(folder)(**inputs).last_hidden_state
    assert states.shape == (1, 6, 32)
    files = filter(lambda path: path.is_file(), trained.models.rglob("*"))
    assert {path.suffix for path in files} == {".json", ".safetensors", ".onnx"}


def test_pairs_with_no_tokens_and_one_beyond_the_window_still_train(project, caplog):
    source = bundled(ENTAILMENT, 29)
    rows = [replace(record, tokens=(), rationale=None) for record in source.records]
    long = Record("long", "湯" * 2 * WINDOW, "湯が良い", label="entailment", split="train")
    rows = [replace(rows[0], split="dev"), *rows[1:], long]
    options = QUICKLY | {"encoder": str(tiny_encoder())}
    run.train_task(project, ENTAILMENT, [replace(source, records=rows)], **options)
    assert "longer than the encoder's window" in caplog.text
    tokens = ("部屋から", "花火が", "見えました")
    record = Record("a", "朝食が不味い。", "部屋から花火が見えました。", tokens=tokens)
    (said,) = load_entailment(project).predict([record])
    assert said.label == "non_entailment" and said.rationale


def test_bundled_examples_are_used_only_for_labels_that_mean_the_same():
    usual, flipped = bundled(POLARITY, 10), bundled(FEATURE, 10)
    other = dict(zip(FEATURE.labels, reversed(FEATURE.labels), strict=True))
    flipped = replace(flipped, records=[replace(r, label=other[r.label]) for r in flipped.records])
    warm = warm_rows(divide([flipped, usual], 0))
    assert list(warm) == [POLARITY]
    assert not {r.text for r in warm[POLARITY]} & {r.text for r in usual.records}


def test_votes_summed_on_a_repeated_token_are_shared_out():
    record = Record("a", tokens=("ふわ", "と", "ふわ"), token_votes=(6, 0, 0))
    assert np.array_equal(token_targets(ENTAILMENT, record), [1, 0, 1])


def test_the_starter_is_trained_once_for_all_projects(project, tmp_path, monkeypatch):
    monkeypatch.setenv("KONKYO_CACHE", str(tmp_path / "cache"))
    recipe = replace(starter.STARTER_FILTERS, encoder=str(tiny_encoder()), **QUICKLY)
    monkeypatch.setattr(starter, "STARTER_FILTERS", recipe)
    monkeypatch.setattr(starter, "starter_rows", lambda kind: bundled(kind, 20).records)
    first = load_filters(project)
    monkeypatch.delattr(run, "train")
    assert load_filters(Project(tmp_path / "other")).fingerprint == first.fingerprint
    assert first.name == "starter" and "model-labelled" in first.description
    assert not list(project.root.iterdir())


def test_the_starter_sentences_are_many_distinct_and_normalised():
    for kind in (FEATURE, POLARITY):
        rows = starter.starter_rows(kind)
        assert len({normalise(row.text) for row in rows}) == len(rows) >= 1_500
        assert {row.label for row in rows} == set(kind.labels)


def test_options_outrank_the_file_and_another_encoder_keeps_its_layers(project):
    (project.root / "konkyo.toml").write_text("[train]\nseed = 5\nepochs = 2\n")
    recipe = read_recipe(project, FILTERS, seed=6, encoder=None)
    assert (recipe.seed, recipe.epochs, recipe.layers) == (6, 2, 8)
    assert read_recipe(project, FILTERS, encoder="some/model").layers is None
    with pytest.raises(KonkyoError, match="epochs = 0"):
        read_recipe(project, FILTERS, epochs=0)
