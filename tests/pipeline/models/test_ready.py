"""The ready model's making, with a tiny DeBERTa in place of the one that is downloaded."""

import shutil
from dataclasses import replace

import numpy as np
import pytest
import torch
from safetensors.torch import load_file

from konkyo_corpus.records import Record
from konkyo_corpus.tasks import ENTAILMENT, NLI, TaskKind
from konkyo_corpus.text import normalise
from konkyo_pipeline.models import hub
from konkyo_pipeline.models.load import open_model
from konkyo_pipeline.models.network.adapters import add_adapters, merge_adapters, remove_adapters
from konkyo_pipeline.models.training import fine_tuning, fit_pairs, graded_pairs, ready, starter
from konkyo_pipeline.models.training.cross_encoder import (
    as_labelled,
    fit_cross_encoder,
    open_cross_encoder,
)
from konkyo_pipeline.models.training.data import Data, Rows
from konkyo_pipeline.models.training.implied_pairs import implied_pairs
from konkyo_pipeline.models.training.settings import PAIRS
from tests.tiny_models import tiny_deberta, tiny_encoder

ROWS = starter.starter_rows(NLI)


@pytest.fixture
def adapter(tmp_path, monkeypatch):
    """An empty folder in the place of the package's adapter."""
    shutil.copytree(tiny_encoder(), tmp_path / "hub")
    tiny_deberta().save_pretrained(tmp_path / "hub")
    monkeypatch.setattr(hub, "_snapshot", lambda name: tmp_path / "hub")
    monkeypatch.setattr(ready, "ADAPTER", tmp_path / "adapter")
    monkeypatch.setattr(starter, "starter_rows", lambda kind: ROWS[:24] if kind == NLI else [])
    monkeypatch.setattr(graded_pairs, "bundled_groups", lambda: ["a 絶景。 ~b\nb 海が見える。"])
    ready.ADAPTER.mkdir()
    return ready.ADAPTER


def test_the_ready_model_knows_what_its_rebuilt_adapter_learned(adapter, tmp_path, monkeypatch):
    monkeypatch.setattr(
        ready, "_RECIPE", replace(ready._RECIPE, epochs=25, rate=3e-3, kept_share=1)
    )
    before = ready.ready_key()
    ready.learn_adapter(adapter)
    assert ready.ready_key() != before
    (tmp_path / "model").mkdir()
    ready._assemble(tmp_path / "model")
    model = open_model(tmp_path / "model", NLI)
    said = model.predict(ROWS[:24])
    assert np.mean([p.label == r.label for p, r in zip(said, ROWS, strict=False)]) > 0.85
    assert said == [model.predict([record])[0] for record in ROWS[:24]]
    assert all(bool(p.rationale) == (p.label != "entailment") for p in said)
    assert model.name == "ready"


def test_training_starts_from_the_encoders_own_head_unless_the_labels_are_others(adapter):
    native = tiny_deberta().classifier.weight[[0, 2, 1]]
    own = TaskKind.of("own", {"input": "pair", "question": "?", "labels": ["a", "b", "c"]})
    heads = [open_cross_encoder(kind, PAIRS).network.head for kind in (ENTAILMENT, NLI, own)]
    assert [torch.equal(head.classifier.weight, native) for head in heads] == [True, True, False]


def tuned(checkpoint, warm=(), **changes):
    tuning = open_cross_encoder(NLI, replace(PAIRS, **changes))
    fit_cross_encoder(tuning, as_labelled(NLI, warm), as_labelled(NLI, ROWS[:24]), checkpoint)
    return tuning


def test_noise_follows_the_seed_and_ends_with_training(adapter, tmp_path):
    first, again, quiet = (
        tuned(tmp_path / str(at), noise=noise) for at, noise in enumerate([0.3, 0.3, 0])
    )
    for name, learned in first.adapters.items():
        assert torch.equal(learned, again.adapters[name])
        assert not torch.equal(learned, quiet.adapters[name])
    ids = torch.arange(5, 14)[None]
    assert torch.equal(first.network(ids, 0 * ids), first.network(ids, 0 * ids))


def test_fading_noise_falls_evenly_with_the_steps(adapter, tmp_path, monkeypatch):
    def levels(fades):
        found, noisy = [], fine_tuning._noisy
        with monkeypatch.context() as patch:
            patch.setattr(
                fine_tuning, "_noisy", lambda *given: found.append(given[1]) or noisy(*given)
            )
            tuned(tmp_path / str(fades), noise=0.6, noise_fades=fades)
        return found

    fading = levels(True)
    assert fading == pytest.approx(np.linspace(0.6, 0, len(fading), endpoint=False))
    assert levels(False) == [0.6] * len(fading)


def test_token_weight_says_how_much_the_marks_teach(adapter, tmp_path):
    def learned(weight, rationale):
        rows = [replace(row, rationale=rationale(row)) for row in ROWS[:24]]
        tuning = open_cross_encoder(NLI, replace(PAIRS, token_weight=weight))
        checkpoint = tmp_path / f"{weight}-{hash(tuple(row.rationale for row in rows))}"
        fit_cross_encoder(tuning, [], as_labelled(NLI, rows), checkpoint)
        return tuning.network.head.marker.weight

    first, last = (lambda row: (0,)), (lambda row: (len(row.tokens) - 1,))
    assert torch.equal(learned(0, first), learned(0, last))
    assert not torch.equal(learned(0.3, first), learned(0.3, last))


def test_only_the_kept_share_of_a_change_reaches_the_encoder(adapter, tmp_path):
    start = open_cross_encoder(NLI, PAIRS)
    whole, half = (tuned(tmp_path / str(share), kept_share=share) for share in (1, 0.5))
    start, whole, half = (
        each.network.encoder.encoder.layer[0].output.dense.weight for each in (start, whole, half)
    )
    assert not torch.allclose(whole, half) and torch.allclose(half, (start + whole) / 2, atol=1e-6)


def test_rehearsed_rows_come_once_each_and_in_every_epoch(adapter, tmp_path, monkeypatch):
    given = []
    monkeypatch.setattr(fine_tuning, "learn_batches", lambda *arguments: given.extend(arguments[2]))
    tuned(tmp_path / "checkpoint", ROWS[24:36], epochs=3)
    for epoch in (order := np.concatenate(given)).reshape(3, -1):
        assert sorted(epoch)[4:] == list(range(12, 36))
    assert sorted(order[order < 12]) == list(range(12))


def test_rehearsal_spares_the_users_test_rows_and_labels_of_another_meaning():
    def rehearsed(learn, test=(), recipe=PAIRS):
        data = Data({ENTAILMENT: Rows(learn, [], list(test))}, [])
        return [each.record for each in fit_pairs._bundled(data, recipe)]

    rows = starter.starter_rows(ENTAILMENT)[:200]
    first = rehearsed(rows)
    second = rehearsed(rows, test=first)
    assert len(first) == len(second) == round(PAIRS.rehearsal * PAIRS.epochs * 200)
    assert not {r.sentences for r in first} & {r.sentences for r in second}
    other = dict(zip(ENTAILMENT.labels, reversed(ENTAILMENT.labels), strict=True))
    assert not rehearsed([replace(row, label=other[row.label]) for row in rows])
    assert not rehearsed(rows, recipe=replace(PAIRS, warm_start=False))


def test_merged_adapters_give_what_they_gave_apart():
    encoder, ids = tiny_deberta().deberta.eval(), torch.arange(5, 14)[None]
    plain = encoder(ids).last_hidden_state
    add_adapters(encoder, 1, 4, torch.float32)
    for parameter in filter(lambda each: each.requires_grad, encoder.parameters()):
        torch.nn.init.normal_(parameter, std=0.1)
    apart, learned = encoder(ids).last_hidden_state, remove_adapters(encoder)
    assert torch.equal(encoder(ids).last_hidden_state, plain) and not torch.allclose(plain, apart)
    merge_adapters(encoder, learned)
    assert torch.allclose(encoder(ids).last_hidden_state, apart, atol=1e-4)


def test_the_shipped_adapter_is_small_and_has_a_head():
    files = ready.adapter_files()
    assert sum(path.stat().st_size for path in files) < 2_000_000
    assert load_file(files[0])["classifier.weight"].shape[0] == len(NLI.labels)


def test_the_bundled_pairs_are_distinct_normalised_and_marked():
    assert len({row.sentences for row in ROWS}) == len(ROWS) > 6_000
    for row in ROWS:
        assert tuple(map(normalise, row.sentences)) == row.sentences
        assert bool(row.rationale) == (row.label in NLI.rationale_labels)


def test_the_bundled_groups_grade_only_their_own_sentences():
    groups = list(graded_pairs.bundled_groups())
    assert len(groups) > 600
    for group in groups:
        lines = [line.split() for line in group.splitlines()]
        graded = sum(len(grade) - 1 for line in lines for grade in line[2:])
        assert sum(chance > 0 for _, chance in graded_pairs.pairs_of(group)) == graded


def test_implied_pairs_never_deny_what_a_premise_entails():
    def row(premise, hypothesis, label):
        return Record(hypothesis, premise, hypothesis, label=label)

    rows = [
        row("朝食のパンが絶品。", "朝食が美味しい。", "entailment"),
        row("朝食のパンが絶品。", "夕食が美味しい。", "neutral"),
        row("朝食のパンが絶品。", "パンが美味しい。", "entailment"),
        row("駅の隣。", "駅が近い。", "entailment"),
    ]
    found = {pair.sentences for seed in range(30) for pair in implied_pairs(rows, seed)}
    assert {("朝食が美味しい。", "夕食が美味しい。"), ("駅が近い。", "朝食が美味しい。")} < found
    assert ("パンが美味しい。", "朝食が美味しい。") not in found
