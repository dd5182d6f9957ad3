import csv
import json
import shutil
from types import SimpleNamespace

import numpy as np
import pytest

from konkyo_corpus.project import Project
from konkyo_pipeline.filters.funnel import filter_reviews
from konkyo_pipeline.models.inference.filters import Filters, Scores
from tests.tiny_models import install_filters, tiny_encoder

MARKUP = "朝食が</script <img src=x onerror=alert(1) 美味しい。"
MIXED = "ただ部屋は少し狭かったのですが、朝食がとても美味しくて、つい食べ過ぎてしまいました。"
NAMED = "仲居の山田花子さんが運ぶ朝食が美味しい。"
REVIEWS = {
    ("山の宿", "2024-01-05"): {
        "露天風呂が良い。": 30,
        "お風呂が良い。": 5,
        "朝食が美味しい。": 9,
        "朝食が美味しい。朝ごはんは美味しかったです。": 1,
        "部屋が狭い。": 4,
        "また泊まりたいです。": 9,
        NAMED: 2,
    },
    ("<b>海の宿", "2024-03-20"): {
        "お風呂が良い。": 6,
        "お風呂もとても良かったです。": 2,
        "浴場が良い。": 3,
        "朝食が美味しい。": 12,
        MARKUP: 1,
        "部屋が広い。": 35,
        MIXED: 1,
    },
}
BATH, OPEN_AIR, BREAKFAST = "お風呂が良いです。", "露天風呂が良いです。", "朝食が美味しいです。"
WIDE, CRAMPED = "部屋が広いです。", "部屋が狭いです。"


class Rules:
    """Stands in for the entailment model: a premise entails what has none but its own ideas."""

    IDEAS = (
        ("風呂", "浴場"),
        ("露天",),
        ("朝食", "朝ごはん"),
        ("部屋",),
        ("海",),
        ("良",),
        ("美味",),
        ("広",),
        ("狭",),
    )
    fingerprint = "rules"
    link_threshold = 0.7
    card = SimpleNamespace(starter=False)

    def __init__(self):
        self.asked = 0

    def ideas(self, text):
        return {idea for idea in self.IDEAS if any(word in text for word in idea)}

    def missing(self, premise, hypothesis):
        if hypothesis.endswith("点です。"):
            return 2 * (("狭" in premise) != ("悪" in hypothesis))
        return len(self.ideas(hypothesis) - self.ideas(premise))

    def scores(self, pairs):
        self.asked += len(pairs)
        missing = [self.missing(*pair) for pair in pairs]
        return np.array([{0: 0.95, 1: 0.4}.get(count, 0.01) for count in missing], np.float32)


@pytest.fixture
def rules(monkeypatch):
    monkeypatch.setattr(Filters, "scores", cramped_is_negative)
    return Rules()


def cramped_is_negative(_, texts):
    polarity = [(0, 0, 1) if "狭" in text else (1, 0, 0) for text in texts]
    return Scores(np.ones(len(texts), np.float32), np.array(polarity, np.float32).reshape(-1, 3))


@pytest.fixture(scope="session")
def filtered(tmp_path_factory):
    project = Project(tmp_path_factory.mktemp("filtered"))
    install_filters(project)
    settings = f"[pair]\nencoder = {json.dumps(str(tiny_encoder()))}\n"
    (project.root / "konkyo.toml").write_text(settings)
    with (path := project.root / "reviews.csv").open("w", encoding="utf-8") as file:
        rows = [
            (hotel, date, text)
            for (hotel, date), counts in REVIEWS.items()
            for text, count in counts.items()
            for _ in range(count)
        ]
        csv.writer(file).writerows([("hotel", "date", "text"), *rows])
    filter_reviews(project, [path], group_column="hotel", date_column="date", until="read", jobs=1)
    return project


@pytest.fixture
def project(filtered, tmp_path):
    """A project whose reviews have been read, with `hotel` as the group column."""
    return Project(shutil.copytree(filtered.root, tmp_path / "project"))
