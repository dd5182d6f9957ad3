import json
import subprocess
import sys
from concurrent.futures import ThreadPoolExecutor
from dataclasses import replace

import numpy as np
import pytest
import torch
from hypothesis import given, settings
from hypothesis import strategies as st

from konkyo_corpus.errors import KonkyoError
from konkyo_corpus.records import Record
from konkyo_corpus.tasks import ENTAILMENT, FEATURE, NLI, POLARITY
from konkyo_pipeline.models.inference import runtime
from konkyo_pipeline.models.inference.convolution import convolution_logits
from konkyo_pipeline.models.load import load_encoder, load_entailment, load_filters, load_model
from konkyo_pipeline.models.network.model import load_network
from konkyo_pipeline.models.pieces import Input
from konkyo_pipeline.models.training.fit_filters import Convolution
from konkyo_pipeline.models.training.loop import padded
from tests.tiny_models import WINDOW, bundled, install_filters, install_ready, tiny_encoder

TEXTS = [record.text for record in bundled(FEATURE, 15).records]
PAIRS = bundled(ENTAILMENT, 15).records


def always_asking_the_encoder(model):
    model.card.settings["trust"] = 1
    return model


def test_the_filters_tell_praise_of_the_lodging_from_the_rest(trained):
    scores = load_filters(trained).scores(
        ["客室が広くて快適でした。", "浴室が汚くて残念でした。", "出張で来ました。"]
    )
    assert (scores.feature > 0.5).tolist() == [True, True, False]
    labels = [POLARITY.labels[index] for index in scores.polarity.argmax(axis=1)]
    assert labels == ["positive", "negative", "neutral"]


def test_a_sentences_scores_depend_on_neither_its_batch_nor_threads(trained):
    together = always_asking_the_encoder(load_filters(trained, threads=2)).scores(TEXTS)
    model = always_asking_the_encoder(load_filters(trained, threads=1))
    alone = [model.scores([text]) for text in TEXTS]
    assert np.array_equal(together.feature, np.concatenate([each.feature for each in alone]))
    assert np.array_equal(together.polarity, np.concatenate([each.polarity for each in alone]))


def test_a_pairs_prediction_does_not_depend_on_its_batch(trained):
    model = load_entailment(trained)
    predictions = model.predict(PAIRS)
    assert predictions == [model.predict([record])[0] for record in PAIRS]
    assert model.scores([r.sentences for r in PAIRS]).tolist() == [p.score for p in predictions]


def test_a_pair_is_an_entailment_from_the_threshold_chosen_for_f1(trained):
    model = load_entailment(trained)
    assert 0.3 < model.threshold < 0.5
    for said in model.predict(bundled(ENTAILMENT, 3).records):
        assert (said.label == "entailment") == (said.score >= model.threshold)


def test_only_unsure_sentences_reach_the_encoder(trained, monkeypatch):
    model, asked = load_filters(trained), []
    real = model.encoder_logits
    monkeypatch.setattr(model, "encoder_logits", lambda ids: asked.extend(ids) or real(ids))
    model.scores(TEXTS)
    assert 0 < len(asked) < len(TEXTS) / 2


def test_the_encoder_is_asked_about_a_sure_no_only_if_a_token_is_borderline(trained, monkeypatch):
    model, asked = load_entailment(trained), []
    model.card.settings["trust"] = 0
    real = model.read
    monkeypatch.setattr(model, "read", lambda pairs: asked.extend(pairs) or real(pairs))
    model.scores([record.sentences for record in PAIRS])
    assert not asked
    found = zip(PAIRS, model.predict(PAIRS), strict=True)
    assert set() < set(asked) < {r.sentences for r, said in found if said.label == "non_entailment"}


def test_threads_can_share_the_filters_and_any_length_is_judged(trained):
    model, texts = load_filters(trained), [f"{text}{n}" for n in range(8) for text in TEXTS]
    with ThreadPoolExecutor(4) as pool:
        apart = list(pool.map(model.scores, ([text] for text in texts)))
    assert [each.feature[0] for each in apart] == model.scores(texts).feature.tolist()
    assert 0 <= model.scores(["部屋が広い" * 4_000]).feature[0] <= 1


def test_onnx_int8_agrees_with_torch(trained):
    model = load_entailment(trained)
    item = Input(list(range(2, 30)), hypothesis=9)
    exact = load_network(model.folder)(torch.tensor([item.ids]), torch.tensor([item.segments]))
    assert np.allclose(model.outputs([item])[0], exact[0].detach(), atol=0.1)


def test_the_numpy_convolution_agrees_with_torch(trained):
    weights = load_filters(trained).weights
    network = Convolution(torch.tensor(weights["table"])).eval()
    network.load_state_dict({name: torch.tensor(weights[name]) for name in network.state_dict()})
    sentences = [[9], [5, 6, 7, 8], [20, 21]]
    exact = network(padded(sentences, -1)).detach()
    assert np.allclose(convolution_logits(weights, sentences), exact, atol=1e-4)


def test_the_rationale_is_the_word_that_the_premise_lacks(trained):
    tokens = ("部屋から", "花火が", "見えました")
    wrong = Record("a", "部屋から海が見えました。", "部屋から花火が見えました。", tokens=tokens)
    no, yes = load_entailment(trained).predict([wrong, replace(wrong, premise=wrong.hypothesis)])
    assert (no.label, no.rationale) == ("non_entailment", (1,))
    assert (yes.label, yes.rationale) == ("entailment", ())


@settings(max_examples=30)
@given(st.text(max_size=200), st.text(max_size=200))
def test_any_text_gets_a_probability(trained, first, second):
    scores = load_filters(trained).scores([first, second])
    assert np.allclose(scores.polarity.sum(axis=1), 1)
    assert 0 <= load_entailment(trained).scores([(first, second)])[0] <= 1


def test_no_rows_give_no_scores(trained):
    assert load_filters(trained).scores([]).polarity.shape == (0, 3)
    assert load_entailment(trained).scores([]).shape == (0,)


def test_text_beyond_the_window_is_read_to_its_end_and_reported(trained, caplog):
    filters, entailment = load_filters(trained), load_entailment(trained)
    start = "あ" * 3 * WINDOW
    one, other = filters.encoder_logits([filters.splitter.ids(start + end) for end in "良悪"])
    assert not np.array_equal(one, other)
    (reading,) = entailment.read([(start, start + "良")])
    assert len(reading.marks) == len(start) + 1
    assert "longer than the model's window of 64 pieces" in caplog.text


def test_token_vectors_cover_each_piece_of_each_text(project):
    encoder = load_encoder(project, str(tiny_encoder()))
    texts = ["庭が広い", "", "湯" * 3 * WINDOW, "駅が近い"]
    found = [[] for _ in texts]
    for rows, ids, vectors in encoder.token_vectors(texts):
        assert vectors.shape == (*ids.shape, encoder.width)
        for row, pieces in zip(rows, ids.tolist(), strict=True):
            found[row] += pieces
    assert found == encoder.token_ids(texts)


def test_inference_loads_neither_torch_nor_transformers(trained):
    script = f"""
import sys
from concurrent.futures import ThreadPoolExecutor
from konkyo_corpus.project import Project
from konkyo_pipeline.models.load import load_entailment, load_filters
project = Project({str(trained.root)!r})
load_filters(project).encoder_logits([[5]])
load_entailment(project).read([("a", "b")])
print(sorted({{"torch", "transformers", "sklearn"}} & set(sys.modules)))
"""
    hidden = {"CUDA_VISIBLE_DEVICES": ""}
    assert subprocess.check_output([sys.executable, "-c", script], env=hidden).strip() == b"[]"


def test_a_project_with_no_model_gets_the_ready_one_for_both_kinds_and_is_told(project, caplog):
    install_ready()
    with caplog.at_level("INFO"):
        two, three = load_entailment(project), load_model(project, NLI)
    assert "the ready model is used" in caplog.text and "ready model" in two.description
    folded, whole = two.probabilities(PAIRS), three.probabilities(PAIRS)
    assert np.allclose(folded, np.c_[whole[:, 0], whole[:, 1:].sum(axis=1)])
    assert {said.label for said in two.predict(PAIRS)} == set(ENTAILMENT.labels)
    assert not list(project.root.iterdir())


@pytest.mark.parametrize("name", ["model.json", "network.onnx", "quick.safetensors"])
def test_a_damaged_model_is_named(project, name):
    install_filters(project)
    (project.models / "filters" / name).write_text("{")
    with pytest.raises(KonkyoError, match="filters is damaged"):
        always_asking_the_encoder(load_filters(project)).scores(["庭が広い"])


@pytest.mark.parametrize(
    ("change", "message"), [({"format": 99}, "Upgrade konkyo"), ({"fingerprint": "new"}, "anew")]
)
def test_a_newer_model_is_never_mixed_with_the_one_opened(project, change, message):
    install_filters(project)
    model, path = load_filters(project), project.models / "filters" / "model.json"
    path.write_text(json.dumps(json.loads(path.read_bytes()) | change))
    with pytest.raises(KonkyoError, match=message):
        model.scores(["庭が広い"])


def test_another_sudachi_dictionary_changes_the_fingerprint_and_is_reported(
    trained, monkeypatch, caplog
):
    before = [load(trained).fingerprint for load in (load_filters, load_entailment)]
    monkeypatch.setattr(runtime, "dictionary_version", lambda: "29990101")
    assert not {load(trained).fingerprint for load in (load_filters, load_entailment)} & {*before}
    load_entailment(trained).scores([("庭が広い", "庭がある")])
    assert "29990101 is installed" in caplog.text
