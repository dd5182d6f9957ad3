import zlib
from collections import Counter

import numpy as np
import pytest

from konkyo_corpus.errors import KonkyoError
from konkyo_pipeline.pairing import append, pair_append, pair_base, pairs_in

QUOTAS = {
    f"{distance}_{level}": quota
    for distance in ("near", "far")
    for level, quota in (("high", 7), ("middle", 9), ("low", 5))
}


class Tenths:
    """Scores that fall on the bands' edges too."""

    fingerprint = "tenths"

    def __init__(self):
        self.asked = []

    def score(self, premise, hypothesis):
        return zlib.crc32(f"{premise}>{hypothesis}".encode()) % 11 / 10

    def scores(self, pairs):
        self.asked += pairs
        return np.array([self.score(*pair) for pair in pairs], np.float32)


@pytest.fixture
def model(monkeypatch):
    model = Tenths()
    monkeypatch.setattr(append, "load_entailment", lambda project: model)
    return model


def test_each_band_gets_its_quota_from_its_ranks_and_scores(project, prepare, rows, model, caplog):
    prepare()
    result = pair_append(project, near_ranks=[3, 4], far_ranks=[50], **QUOTAS)
    assert Counter(row["band"] for row in rows(result.path)) == QUOTAS
    assert "cannot be filled" not in caplog.text
    for row in rows(result.path):
        score = model.score(row["premise"], row["hypothesis"])
        level = "high" if score >= 0.8 else "low" if score <= 0.2 else "middle"
        distance = {3: "near", 4: "near", 50: "far"}[row["rank"]]
        assert (row["band"], row["score"]) == (f"{distance}_{level}", score)


def test_both_directions_come_once_and_short_bands_are_reported(project, prepare, model, caplog):
    prepare("特に池が深いです。")
    result = pair_append(
        project,
        near_ranks=range(1, 30),
        far_ranks=range(30, 61),
        near_low=10_000,
        append_hypotheses=60,
    )
    pairs = pairs_in([result.path])
    assert len(pairs) == result.pairs == sum(band.pairs for band in result.bands)
    assert len(set(model.asked)) == len(model.asked) == 60 * 60
    assert "特に池が深いです。" not in {hypothesis for _, hypothesis in pairs}
    near_low = result.bands[2]
    assert f"near_low cannot be filled: {near_low.pairs} of 10,000" in caplog.text

    one = pair_append(project, append_hypotheses=1, near_ranks=[1], far_ranks=[2])
    pairs = pairs_in([one.path])
    assert len(pairs) == 4
    assert pairs == {pair[::-1] for pair in pairs}


def test_no_pair_of_the_first_round_or_a_campaign_comes_again(project, prepare, model):
    prepare("ご飯が甘いです。")
    everything = pairs_in(
        pair_append(project, append_hypotheses=61).path.parent.glob("append*.jsonl")
    )
    base = pair_base(project)
    first_round = pairs_in([base.path, base.expert_path])
    taken = set(sorted(everything)[::3])
    pair_append(project, taken, append_hypotheses=61)
    assert everything & first_round
    assert pairs_in(project.pairs.glob("append*.jsonl")) == everything - first_round - taken


def test_a_rerun_scores_nothing_again_and_gives_the_same_bytes(project, prepare, model):
    prepare()
    first = pair_append(project, **QUOTAS).path.read_bytes()
    model.asked.clear()
    assert pair_append(project, **QUOTAS).path.read_bytes() == first
    assert not model.asked


def test_bands_that_overlap_are_refused(project):
    with pytest.raises(KonkyoError, match="low_score must be below high_score"):
        pair_append(project, low_score=0.9)
