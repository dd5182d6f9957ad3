"""A label is read as the file or the user means it, or not at all."""

import json

import pyarrow as pa
import pyarrow.parquet as pq
import pytest

from konkyo_corpus.errors import KonkyoError
from konkyo_corpus.records.files import read_records
from konkyo_corpus.records.options import ReadOptions
from konkyo_corpus.tasks import ENTAILMENT, FEATURE, NLI, POLARITY, TaskKind

YES, NO = ENTAILMENT.labels


def pairs(*labels, **columns):
    return [
        {"premise": f"{n}階から港が見えた。", "hypothesis": "港が見える。", "label": label}
        | {name: cells[n] for name, cells in columns.items()}
        for n, label in enumerate(labels)
    ]


def sentences(*labels):
    return [{"text": f"{n}階は静かだ。", "label": label} for n, label in enumerate(labels)]


def labels_of(path, kind=None, **given):
    options = ReadOptions(labels={value.removeprefix("_"): label for value, label in given.items()})
    return [record.label for record in read_records(path, kind, options=options).records]


@pytest.fixture
def hub_file(tmp_path):
    def write(rows, *names):
        features = {"label": {"names": names, "_type": "ClassLabel"}}
        metadata = {"huggingface": json.dumps({"info": {"features": features}})}
        pq.write_table(pa.Table.from_pylist(rows, metadata=metadata), tmp_path / "hub.parquet")
        return tmp_path / "hub.parquet"

    return write


@pytest.mark.parametrize("codes", [(0, 1), ("1", "1"), (1.0, 0.0), (0, 1, 2), (YES, 0)])
def test_a_bare_code_in_a_file_of_pairs_is_never_guessed(save, codes):
    for kind in (None, ENTAILMENT, NLI):
        with pytest.raises(KonkyoError, match=r"does not show what the label .*--label \d=LABEL"):
            read_records(save(pairs(*codes)), kind)


def test_the_user_says_what_codes_mean_and_must_say_it_of_each(save):
    assert labels_of(save(pairs(0, 1.0)), _0=YES, _1="非含意") == [YES, NO]
    assert labels_of(save(pairs(2, 0)), _0=YES, _2="contradiction") == ["contradiction", YES]
    assert labels_of(save(pairs("可", "保留")), 可=YES, 保留="unknown") == [YES, None]
    with pytest.raises(KonkyoError, match="line 2: the file does not show what the label 1"):
        labels_of(save(sentences(0, 1)), FEATURE, _0="feature")
    with pytest.raises(KonkyoError, match="'yes' is no entailment label"):
        labels_of(save(pairs(0)), _0="yes")


def test_parquet_metadata_names_the_codes(hub_file, caplog):
    assert labels_of(hub_file(pairs(0, 1, -1), YES, "not_entailment")) == [YES, NO, None]
    assert read_records(hub_file(pairs(0), YES, "neutral", "contradiction")).kind == NLI
    stars = hub_file(sentences(0, 1, -1), "positive", "negative")
    assert labels_of(stars) == ["positive", "negative", None]
    with pytest.raises(KonkyoError, match="does not show what the label"):
        read_records(hub_file(pairs(0, 1), "0", "1"))
    assert labels_of(hub_file(pairs(0), YES, NO), _0=NO) == [NO]
    assert "says that 0 is 'entailment'" in caplog.text


def test_a_column_of_label_texts_names_the_codes_unless_it_contradicts_itself(save, hub_file):
    named = pairs(0, 1, 1, label_text=["Entailment", "not entailment", None])
    assert labels_of(save(named)) == [YES, NO, NO]
    with pytest.raises(KonkyoError, match="line 2: the label 0 is 'neutral' here"):
        read_records(save(pairs(0, 0, label_text=[YES, "neutral"])))
    with pytest.raises(KonkyoError, match="the label 0 is 'Entailment' here"):
        read_records(hub_file(named, NO, YES))


def test_jrtes_ids_or_the_rationales_show_that_the_codes_are_jrtes(save):
    assert labels_of(save(pairs(1, 0, id=["rte99q00001", "rte99q00002"]))) == [YES, NO]
    assert labels_of(save(pairs(1, 0, rationale=[[], "[港]が見える。"]))) == [YES, NO]
    with pytest.raises(KonkyoError, match="does not show"):
        read_records(save(pairs(1, 0, 0, rationale=[None, "[港]が見える。", None])))


def test_minus_one_is_no_label_for_a_pair_but_negative_beside_a_sentences_other_codes(save):
    assert labels_of(save(pairs(-1, "-", YES))) == [None, None, YES]
    assert labels_of(save(sentences(-1, 0, 1))) == ["negative", "neutral", "positive"]
    for codes, kind in (([-1, -1], POLARITY), ([0, 1] * 10, POLARITY), ([-1, 0, 1], FEATURE)):
        with pytest.raises(KonkyoError, match="does not show what the label"):
            read_records(save(sentences(*codes)), kind)


def test_three_labels_select_nli_and_fold_to_two_when_entailment_is_asked_for(save):
    votes = [{YES: 3}, {"neutral": 2, "contradiction": 1}, {"矛盾": 3}]
    path = save(pairs(YES, "NEUTRAL", "矛盾", votes=votes))
    assert labels_of(path) == [YES, "neutral", "contradiction"]
    folded = read_records(path, ENTAILMENT).records
    assert [(r.label, r.votes) for r in folded] == [(YES, {YES: 3}), (NO, {NO: 3}), (NO, {NO: 3})]
    with pytest.raises(KonkyoError, match="holds entailment rows, but nli"):
        read_records(save(pairs(YES, NO)), NLI)


def test_a_projects_own_kind_is_told_by_its_labels_names_or_words(save):
    labels = [{"name": "yes", "text": "向いている"}, "no"]
    kind = TaskKind.of("for_children", {"question": "子ども向きですか？", "labels": labels})
    file = read_records(save(sentences("向いている", "No")), kinds=[FEATURE, POLARITY, kind])
    assert (file.kind, [record.label for record in file.records]) == (kind, ["yes", "no"])
    with pytest.raises(KonkyoError, match="does not show what the label 1"):
        read_records(save(sentences(1, 0)), kind)


def test_ignored_labels_may_be_anything(save):
    rows = pairs("neutral", 7, ["a", "b"], votes=[{"x": 1}, "{", None], rationale=[[9]] * 3)
    records = read_records(save(rows), ENTAILMENT, ignore_labels=True).records
    assert {(r.label, r.votes, r.rationale) for r in records} == {(None, None, None)}
    polar = save('pn1\t-1\t枕が硬い。\t{"-1": 3}\ttest\n', "pn.tsv")
    assert read_records(polar, FEATURE, ignore_labels=True).records[0].label is None
