"""The first round where sentences are written once: claims, the forecast, and the sources."""

from collections import Counter
from types import SimpleNamespace

import numpy as np
import pytest

from konkyo_corpus.errors import KonkyoError
from konkyo_corpus.japanese.tokens import tokeniser_path
from konkyo_pipeline.filters.funnel import filter_reviews
from konkyo_pipeline.pairing import base, candidates, forecast, pair_base
from konkyo_pipeline.pairing.tracing import trace

WORDINGS = {
    "麺が太いです。": ["麺もとても太い!", "あと、麺が太かった。", "麺が太くて、汁も濃いです。"],
    "席が広いです。": ["お席は広かったですよ。", "駅から遠いが、席は広い。"],
    "餃子が旨いです。": ["餃子も旨くて、また来ます。", "餃子は旨いし、店も近い。"],
}


def test_hypotheses_are_common_claims_in_their_plainest_wording(project, prepare, rows):
    others = ["看板が古いです。", "看板は古くない。", "麺が太くて", "【限定】太麺セット"]
    prepare(rest=[*WORDINGS, *sum(WORDINGS.values(), others)])
    pairs = rows(pair_base(project).path)
    assert {pair["hypothesis"] for pair in pairs} == set(WORDINGS)
    assert not {pair["premise"] for pair in pairs} & set(others[2:])


def test_spellings_of_one_sentence_are_not_paired(project, prepare):
    prepare(rest=["麺が太いです。", "麺が太いです!!", "麺が、太いです", "席が広いです。"])
    assert pair_base(project).candidates == 2


class SameThing:
    """Takes two sentences about the same thing, or with the same praise, for an entailment."""

    fingerprint, threshold, card = "same-thing", 0.5, SimpleNamespace(starter=False)

    def scores(self, pairs):
        return np.array([p[:2] == h[:2] or p[3:] == h[3:] for p, h in pairs], np.float32)


@pytest.fixture
def model(monkeypatch):
    monkeypatch.setattr(base, "load_entailment", lambda project: SameThing())
    return SameThing()


def true_share(model, pairs):
    return model.scores([(pair["premise"], pair["hypothesis"]) for pair in pairs]).mean()


def test_the_forecast_chooses_whole_ranks_and_is_near_the_truth(
    project, prepare, rows, model, caplog
):
    prepare()
    result = pair_base(project, forecast=True)
    pairs = rows(result.path)
    assert 0.33 < true_share(model, pairs) < 0.5
    assert result.expected_entailment == pytest.approx(true_share(model, pairs), abs=0.06)
    by_rank = Counter(pair["rank"] for pair in pairs)
    assert by_rank == dict.fromkeys(result.bands[0].ranks, result.hypotheses)
    assert f"give only {result.pairs:,} of the 8,065 pairs" in caplog.text


def test_given_ranks_and_the_papers_scale_are_only_forecast(
    project, prepare, rows, model, monkeypatch, caplog
):
    prepare()
    result = pair_base(project, forecast=True, ranks=[58, 59])
    assert (result.bands[0].ranks, result.expected_entailment < 0.3) == ((58, 59), True)
    assert "Too few of the pairs look like entailments" in caplog.text

    monkeypatch.setattr(candidates, "PAPER_SCALE", 0)
    result = pair_base(project, forecast=True, hypotheses=36)
    assert result.bands[0].ranks == (1, 2, 3, 4, 5)
    endings = Counter(hypothesis[3:] for hypothesis in {p["hypothesis"] for p in rows(result.path)})
    assert list(endings.values()) == [6] * 6


def test_with_no_model_to_be_had_there_are_pairs_and_no_forecast(
    project, prepare, monkeypatch, caplog
):
    def offline(project):
        raise KonkyoError("The hub cannot be reached.")

    prepare()
    monkeypatch.setattr(base, "load_entailment", offline)
    result = pair_base(project, forecast=True)
    assert (result.pairs, result.expected_entailment) == (300, None)
    assert "There is no forecast" in caplog.text


def test_a_thin_pool_gives_fewer_pairs_and_a_rich_one_further_ranks():
    def plan(strength):
        hypothesis, rank = np.ogrid[1:401, 1:201]
        chances = 1 / (1 + np.sqrt(hypothesis * rank) / strength)
        return forecast.choose_plan(chances, 2_000, fewest=20, all_hypotheses=False)

    thin, rich = plan(5), plan(100)
    assert 20 < thin.pairs < 2_000 <= rich.pairs
    assert thin.ranks[-1] < 30 < rich.ranks[-1]
    assert thin.share == pytest.approx(forecast.TARGET_SHARE, abs=0.01) == rich.share


def test_a_withheld_sentence_is_in_no_pair_even_if_the_filters_kept_it(project, prepare, rows):
    prepare("池が深いです。", "担当の佐藤さんが親切でした。")
    pairs = rows(pair_base(project, {"池が深いです。"}, ranks=range(1, 60)).path)
    assert not any(word in str(pairs) for word in ("池", "佐藤"))


def test_a_tokeniser_that_a_campaign_uses_is_kept(project, prepare):
    prepare()
    pair_base(project)
    assert not tokeniser_path(project).exists()
    pair_base(project, vocabulary=100)
    first = tokeniser_path(project).read_bytes()
    prepare(rest=["麺が太いです。", "席が広いです。"])
    for options in ({}, {"vocabulary": 200, "tokeniser_in_use": True}):
        pair_base(project, **options)
        assert tokeniser_path(project).read_bytes() == first


def test_a_pair_is_traced_to_its_reviews_after_a_run_on_others(project, prepare, rows, tmp_path):
    prepare()
    path = tmp_path / "shops.csv"
    lines = ["id,shop,text", "r7,北店,麺が太いです。", "r9,南店,席が広いです。麺が太いです。"]
    path.write_text("\n".join(lines), encoding="utf-8")
    filter_reviews(project, path, until="predicate", group_column="shop")
    pairs = rows(pair_base(project).path)
    assert not any(word in str(pairs) for word in ("shops", "北店", "r7"))

    prepare()
    pair_base(project)
    found = {
        one.text: [(source.file, source.row, source.review, source.group) for source in one.sources]
        for one in trace(project, pairs[0]["id"])
    }
    north, south = (str(path), 2, "r7", "北店"), (str(path), 3, "r9", "南店")
    assert found == {"麺が太いです。": [north, south], "席が広いです。": [south]}
    assert trace(project, "席が広いです")[0].text == "席が広いです。"
    with pytest.raises(KonkyoError, match="neither the id nor a sentence"):
        trace(project, "0123")
