import logging
import shutil
from collections import Counter

import numpy as np
import pytest

from konkyo_corpus.errors import KonkyoError
from konkyo_corpus.japanese.tokens import project_tokeniser
from konkyo_corpus.records.files import read_records
from konkyo_pipeline.filters.results import kept
from konkyo_pipeline.pairing import PairSettings, pair_base, sentence_vectors
from konkyo_pipeline.pairing.ranks import fit_ranks


def test_premises_stand_at_their_ranks(project, prepare, rows):
    prepare()
    result = pair_base(project, ranks=[2, 30, 59], per_predicate=5)
    texts = kept(project)["text"].to_pylist()
    vectors = sentence_vectors(project, texts)[:].astype(np.int64)
    assert result.pairs == len(rows(result.path)) == 30 * 3
    for row in rows(result.path):
        own = texts.index(row["hypothesis"])
        order = [at for at in np.argsort(-vectors @ vectors[own], kind="stable") if at != own]
        assert row["premise"] == texts[order[row["rank"] - 1]]


def test_hypotheses_are_frequent_and_varied(project, prepare, rows):
    prepare(
        "玄関が広いです。",
        "玄関が広かった。",
        "納屋が広いです。",
        "土間が広いです。",
        "茶室が涼しいです。",
    )
    result = pair_base(project, hypotheses=3, per_predicate=2)
    assert {row["hypothesis"] for row in rows(result.path)} == {
        "玄関が広いです。",
        "納屋が広いです。",
        "茶室が涼しいです。",
    }


def test_the_file_is_records_with_the_projects_tokens(project, prepare):
    prepare()
    records = read_records(pair_base(project, per_predicate=5, vocabulary=100).path).records
    shutil.rmtree(project.work)
    tokenise = project_tokeniser(project)
    assert len({record.id for record in records}) == len(records) == 150
    assert all(record.tokens == tokenise(record.hypothesis) for record in records)
    assert set(Counter(record.hypothesis for record in records).values()) == {5}


def test_the_same_input_gives_the_same_bytes_with_or_without_caches(project, prepare):
    prepare()
    first = pair_base(project, sample=40).path.read_bytes()
    assert pair_base(project, sample=40).path.read_bytes() == first
    shutil.rmtree(project.work)
    prepare()
    assert pair_base(project, sample=40).path.read_bytes() == first
    assert first.count(b"\n") == 40
    assert not (project.pairs / "earlier").exists()


def test_a_changed_round_keeps_every_file_that_it_replaces(project, prepare, caplog):
    prepare()
    drawn = [pair_base(project, sample=40, seed=seed).path.read_bytes() for seed in range(3)]
    assert len(set(drawn)) == 3
    assert [file.read_bytes() for file in sorted(project.pairs.glob("earlier/*"))] == drawn[:2]
    assert "base.2.jsonl" in caplog.text


def test_screened_sentences_do_not_reach_the_crowd(project, prepare, rows):
    prepare("特に池が深いです。", "全てが上質です。", "ご飯が甘いです。")
    result = pair_base(project, ranks=range(1, 62), per_predicate=1, hypotheses=9)
    crowd, expert = rows(result.path), rows(result.expert_path)
    assert result.screened == {"ambiguous": 1, "emphasis": 1, "no_statement": 1, "vague_target": 1}
    assert "特に池が深いです。" in {row["premise"] for row in crowd} - {
        r["hypothesis"] for r in crowd
    }
    assert not any("全て" in str(row) for row in crowd + expert)
    assert not any("ご飯" in str(row) for row in crowd)
    assert [row["ambiguous"] for row in expert] == [["ご飯"]] * (61 + 6)

    assert pair_base(project, screens=[]).expert_path is None
    assert not result.expert_path.exists()


@pytest.mark.parametrize(
    ("pool", "base", "near", "far"),
    [
        (21_868, (10, 100, 101, 102, 103), range(11, 21), range(951, 956)),
        (11_000, (10, 100, 101, 102, 103), range(11, 21), range(951, 956)),
        (4_400, (2, 20, 21, 22, 23), range(2, 12), range(191, 196)),
        (30, (1, 2, 3, 4, 5), range(1, 11), range(11, 16)),
        (3, (1, 2), (1, 2), ()),
    ],
)
def test_ranks_shrink_with_a_small_pool_and_say_so(pool, base, near, far, caplog):
    caplog.set_level(logging.INFO)
    assert fit_ranks(pool, PairSettings(), "ranks") == [base]
    assert fit_ranks(pool, PairSettings(), "near_ranks", "far_ranks") == [(*near,), (*far,)]
    assert ("are scaled to" in caplog.text) == (pool < 11_000)


def test_ranks_that_the_user_set_are_not_scaled(caplog):
    assert fit_ranks(50, PairSettings(ranks=(40, 10, 50)), "ranks") == [(10, 40)]
    assert "no neighbour at rank 50" in caplog.text
    with pytest.raises(KonkyoError, match="Lower or remove ranks"):
        fit_ranks(50, PairSettings(ranks=(60,)), "ranks")


def test_two_candidates_are_enough(project, prepare):
    prepare(rest=["中庭が広いです。", "縁側が涼しいです。"])
    assert pair_base(project).pairs == 2


@pytest.mark.parametrize(
    ("options", "message"),
    [
        ({"rest": ["中庭が広いです。", "全てが上質です。"]}, "kept 2, and the screens left out 1"),
        ({"rest": ["特に中庭が広い。", "特に池が深い。"]}, "bar all 2 candidates"),
        ({"until": "length"}, "stopped after the length stage"),
    ],
)
def test_too_little_to_pair_is_explained_and_writes_nothing(project, prepare, options, message):
    prepare(**options)
    with pytest.raises(KonkyoError, match=message):
        pair_base(project)
    assert not project.pairs.exists()
