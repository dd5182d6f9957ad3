from dataclasses import replace

import pytest
from hypothesis import given
from hypothesis import strategies as st

from konkyo_corpus.errors import KonkyoError
from konkyo_corpus.records import SPLITS, Record
from konkyo_corpus.tasks import ENTAILMENT, FEATURE, POLARITY
from konkyo_pipeline.models.training.data import Labelled, divide, read_labelled, soft_label
from konkyo_pipeline.models.training.loop import plan


def sentences(kind, splits):
    labels = kind.labels
    rows = (
        Record(str(n), text=f"第{n}の文", label=labels[n % len(labels)], split=split)
        for n, split in enumerate(splits)
    )
    return Labelled(f"{kind.name}.tsv", kind, list(rows))


def texts(records):
    return {record.text for record in records}


@given(*[st.lists(st.sampled_from(SPLITS), min_size=30, max_size=30)] * 2, st.integers(0, 9))
def test_no_sentence_tested_in_either_task_shapes_the_model(first, second, seed):
    usual = ["train"] * 30
    sources = [sentences(FEATURE, first + usual), sentences(POLARITY, second + usual)]
    tasks = divide(sources, seed).tasks.values()
    learned, held_out, tested = (
        texts(record for rows in tasks for record in getattr(rows, part))
        for part in ("learn", "held_out", "test")
    )
    assert not (learned & held_out or learned & tested or held_out & tested)
    assert all(r.split in ("train", "dev") for rows in tasks for r in rows.learn + rows.held_out)


def test_a_seeded_part_of_dev_is_held_out():
    source = sentences(FEATURE, ["train"] * 150 + ["dev"] * 50)
    one, again, other = (divide([source], seed).tasks[FEATURE] for seed in (1, 1, 2))
    assert {record.split for record in one.held_out} == {"dev"}
    assert (len(one.held_out), len(one.learn)) == (16, 184)
    assert one == again != other


def test_rows_with_no_split_get_the_same_one_in_every_file_and_for_every_seed():
    feature = divide([sentences(FEATURE, [None] * 300)], seed=1).tasks[FEATURE]
    polarity = divide([sentences(POLARITY, [None] * 300)], seed=2).tasks[POLARITY]
    assert texts(feature.test) == texts(polarity.test)
    assert 15 < len(feature.test) < 45


def test_a_tested_pair_is_left_out_but_its_hypothesis_may_recur(caplog):
    rows = [
        Record(str(n), f"前提{n}", "仮説", label=ENTAILMENT.labels[n % 2], split="train")
        for n in range(40)
    ]
    tested = replace(rows[7], id="again", split="test")
    with caplog.at_level("INFO"):
        found = divide([Labelled("pairs", ENTAILMENT, [*rows, tested])], 0).tasks[ENTAILMENT]
    assert {r.id for r in found.learn + found.held_out} == {r.id for r in rows} - {"7"}
    assert "1 training rows are left out" in caplog.text
    assert "1 of 1 test rows have a hypothesis that training has too" in caplog.text


def test_too_few_rows_are_refused():
    with pytest.raises(KonkyoError, match=r"feature\.tsv: too few rows to train on: 10"):
        divide([sentences(FEATURE, ["train"] * 10 + ["test"] * 50)], 0)


def test_a_missing_class_is_named():
    source = sentences(POLARITY, ["train", "test", "train"] * 20)
    with pytest.raises(KonkyoError, match="no training rows have the label neutral"):
        divide([source], 0)


@pytest.mark.parametrize(
    ("line", "message"),
    [
        ('{"text": "庭が広い"}', "has no labels"),
        ('{"text": "庭が広い", "label": "feature", "simulated": true}', "simulated"),
    ],
)
def test_files_without_real_labels_are_refused(project, tmp_path, line, message):
    (tmp_path / "rows.jsonl").write_text(line, encoding="utf-8")
    with pytest.raises(KonkyoError, match=message):
        read_labelled(project, tmp_path / "rows.jsonl", FEATURE)


def test_a_campaign_of_another_task_is_refused(project):
    with pytest.raises(KonkyoError, match="holds polarity labels"):
        read_labelled(project, sentences(POLARITY, ["train"]), FEATURE)


@pytest.mark.parametrize(
    ("kind", "votes", "expected"),
    [
        (ENTAILMENT, None, [1, 0]),
        (ENTAILMENT, {"entailment": 3, "unknown": 1}, [0.875, 0.125]),
        (ENTAILMENT, {"entailment": 1, "non_entailment": 2}, [1, 0]),
        (POLARITY, {"positive": 3, "negative": 1}, [0.75, 0, 0.25]),
    ],
)
def test_votes_soften_a_label_unless_they_were_overruled(kind, votes, expected):
    assert soft_label(kind, Record("a", label=kind.labels[0], votes=votes)) == expected


@given(st.lists(st.integers(1, 50), max_size=300), st.integers(1, 64))
def test_each_pass_takes_each_row_once(lengths, size):
    batches = plan([range(len(lengths))] * 2, lengths, size, seed=0)
    assert sorted(row for batch in batches for row in batch) == sorted([*range(len(lengths))] * 2)
    assert all(0 < len(batch) <= size for batch in batches)
