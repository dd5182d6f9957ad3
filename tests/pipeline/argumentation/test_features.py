import pytest
import torch
from safetensors import SafetensorError

from konkyo_corpus.errors import KonkyoError
from konkyo_pipeline.argumentation.network.features import Features
from konkyo_pipeline.argumentation.network.glove import Glove
from konkyo_pipeline.argumentation.network.quantised import Quantised
from tests.pipeline.argumentation.arguments import unit
from tests.tiny_models import WINDOW, tiny_encoder


@pytest.fixture
def features(project):
    return Features.open(project, str(tiny_encoder()), 8)


def test_every_word_of_a_text_longer_than_the_window_is_read(features):
    long = [unit("部屋が広い。" * WINDOW + ending) for ending in ("朝食", "風呂")]
    first, second = features.compute(long)
    assert len(first) == len(long[0].words)
    assert first.abs().sum(1).min() > 0
    assert torch.equal(first[0], second[0])
    assert not torch.equal(first[-1], second[-1])


def test_vectors_do_not_depend_on_padding_or_spacing(features):
    [alone] = features.compute([unit("部屋が 広い。")])
    together = features.compute([unit("部屋が\n　広い。"), unit("朝食が良かった。")])
    assert torch.allclose(alone, together[0], atol=5e-3)


def test_only_new_units_are_encoded(project, features, monkeypatch):
    old, new = unit("部屋が広い。"), unit("朝食が良い。")
    [first] = features.vectors([old])
    asked = []
    monkeypatch.setattr(Features, "compute", lambda _, units: asked.extend(units) or [first])
    assert torch.equal(Features.open(project, str(tiny_encoder()), 8).vectors([new, old])[1], first)
    assert asked == [new]


@pytest.mark.parametrize("gap", [" ", "\t"])
def test_glove_ignores_case_and_a_header_and_gives_zeros_for_unknown_words(tmp_path, gap):
    (tmp_path / "words").write_text("2 2\ntrams 1 2\n\nwin 3 4\n".replace(" ", gap))
    assert Glove(tmp_path / "words")([unit("Trams often win")])[0].tolist() == [
        [1, 2],
        [0, 0],
        [3, 4],
    ]


def test_a_failed_write_of_vectors_is_an_os_error(features, monkeypatch):
    def full(*_):
        raise SafetensorError("No space left on device")

    monkeypatch.setattr("konkyo_pipeline.argumentation.network.features.save_file", full)
    with pytest.raises(OSError, match="No space left"):
        features.vectors([unit("部屋が広い。")])


def test_a_broken_glove_line_is_named(tmp_path):
    (tmp_path / "words").write_text("trams 1 2\nwin 3\n")
    with pytest.raises(KonkyoError, match="words, line 2"):
        Glove(tmp_path / "words")([unit("win")])


def test_the_quantised_encoder_gives_nearly_the_same_vectors(features):
    units = [unit("部屋が広い。" * count) for count in (1, 3, WINDOW)]
    quick = Quantised(features.located, features.layers, features.fingerprint)(units)
    assert torch.allclose(torch.cat(quick), torch.cat(features.compute(units)).float(), atol=0.02)
