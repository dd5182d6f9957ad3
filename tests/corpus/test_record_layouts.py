"""Public sets and other tools' exports are read as they are published."""

import json
import zipfile

import pytest

from konkyo_corpus.errors import KonkyoError
from konkyo_corpus.records.files import read_records
from konkyo_corpus.records.options import ReadOptions
from konkyo_corpus.records.pooling import read_together
from konkyo_corpus.tables.opening import unpacked
from konkyo_corpus.tasks import ENTAILMENT, NLI, POLARITY

P, H = "犬が[黒い]箱を運ぶ。", "犬が[黒い]箱を持つ。"
JNLI = {"sentence_pair_id": "7", "sentence1": P, "sentence2": H}
JSICK = "pair_ID\tdata\tsentence_A_En\tentailment_label_En\t"
JAPANESE = "sentence_A_Ja\tsentence_B_Ja\tentailment_label_Ja"


@pytest.mark.parametrize(
    ("content", "kind", "fields"),
    [
        (
            [JNLI | {"image": "3-4", "label": "neutral"}],
            NLI,
            {"id": "7", "extra": {"image": "3-4"}},
        ),
        (
            f"{JSICK}{JAPANESE}\n7\ttest\tA dog\tentailment\t{P}\t{H}\tneutral\n",
            NLI,
            {"id": "7", "split": "test", "label": "neutral"},
        ),
        (
            f"\t{JAPANESE}\tsemtag\tsplit\n0\t{P}\t{H}\tnon-entailment\torder\ttrain\n",
            ENTAILMENT,
            {"label": "non_entailment", "extra": {"index": "0", "semtag": "order"}},
        ),
        (f"contradiction\t{P}\t{H}\n", NLI, {"label": "contradiction", "extra": {}}),
    ],
    ids=["JNLI", "JSICK", "JaNLI", "JSNLI"],
)
def test_a_public_sets_layout_needs_no_options(save, content, kind, fields):
    file = read_records(save(content, "set.tsv"))
    (record,) = file.records
    assert (file.kind, record.premise, record.hypothesis) == (kind, P, H)
    assert {name: getattr(record, name) for name in fields} == fields


def test_columns_are_mapped_by_name_or_number_and_the_rest_are_kept(save):
    def read(content, encoding=None, **columns):
        path = save(content, encoding=encoding or "utf-8")
        return read_records(path, options=ReadOptions(columns, encoding=encoding)).records[0]

    record = read("本文,判定,label\nCafé,pos,x\n", "gb18030", text="本文", label="判定")
    assert (record.text, record.label, record.extra) == ("Café", "positive", {"source_label": "x"})
    record = read("乙だ。,甲だ。,含意,a,b\n", hypothesis="1", premise="2", label="3")
    assert (record.sentences, record.extra) == (
        ("甲だ。", "乙だ。"),
        {"column_4": "a", "column_5": "b"},
    )
    with pytest.raises(KonkyoError, match=r"no column '0'\. Use one of 1, 2"):
        read("甲だ。,乙だ。\n", premise="0", hypothesis="1")
    with pytest.raises(KonkyoError, match="no field 'question'"):
        read("text\n甲だ。\n", question="text")
    with pytest.raises(KonkyoError, match=r"but has text, answer\. .*--map premise=COLUMN"):
        read_records(save("text,answer\n甲だ。,1\n"), ENTAILMENT)


def annotation(number, who, choice, **more):
    result = {"from_name": "sentiment", "type": "choices", "value": {"choices": [choice]}}
    return {"id": number, "completed_by": who, "result": [result]} | more


def test_label_studios_json_gives_each_annotators_latest_answer_a_vote(save):
    ann = {"id": 1, "email": "ann@example.com"}
    answers = [
        annotation(10, ann, "Negative"),
        annotation(9, ann, "Positive"),
        annotation(11, 2, "Negative"),
        annotation(12, 3, "Positive"),
        annotation(13, 4, "Positive", was_cancelled=True),
    ]
    gold = [annotation(14, 2, "Negative"), annotation(15, 3, "Neutral", ground_truth=True)]
    tasks = [
        {"id": n, "data": {"text": f"{n}階は暗い。", "label": "positive"}, "annotations": own}
        | {"predictions": [annotation(0, None, "Positive")]}
        for n, own in enumerate((answers, gold, []))
    ]
    records = read_records(save(json.dumps(tasks), "export.json")).records
    assert [(r.label, r.settled_by, r.votes) for r in records] == [
        ("negative", "majority", {"negative": 2, "positive": 1}),
        ("neutral", None, {"negative": 1, "neutral": 1}),
        (None, None, None),
    ]
    assert records[0].extra == {"source_label": "positive"}


def test_label_studios_csv_is_pooled_by_task_and_names_no_annotator(save):
    header = "annotation_id,annotator,created_at,id,lead_time,mood,shop,text\n"
    answers = [(1, "Positive"), (2, "Neutral"), (1, "Neutral")]
    rows = "".join(
        f"{n},w{n}@example.com,2024-01-01,{task},1.5,{choice},港店,{task}階は広い。\n"
        for n, (task, choice) in enumerate(answers)
    )
    tied, single = read_records(save(header + rows)).records
    assert (tied.label, tied.votes) == (None, {"positive": 1, "neutral": 1})
    assert (single.label, single.extra) == ("neutral", {"shop": "港店"})
    with pytest.raises(KonkyoError, match="which of mood, shop is the label"):
        read_records(save(header + rows.replace("港店", "Negative")))


def test_doccanos_files_of_one_project_are_pooled_under_no_annotators_name(tmp_path, save):
    shares = {"admin": ([], []), "ann": (["positive"], ["negative"]), "ben": (["positive"], [])}
    with zipfile.ZipFile(tmp_path / "export.zip", "w") as archive:
        for name, labels in shares.items():
            rows = (
                {"id": n, "text": f"{n}階は広い。", "label": label, "Comments": ["内緒"]}
                for n, label in enumerate(labels)
            )
            archive.writestr(f"{name}.jsonl", "\n".join(map(json.dumps, rows)))
    other = save("id,text,label,Comments\n1,庭がある。,neutral#positive,[]\n", "all.csv")
    with unpacked([tmp_path / "export.zip", other]) as paths:
        pooled, apart = read_together(paths, read_records)
    assert (pooled.path.name, pooled.kind) == ("doccano.jsonl", POLARITY)
    assert [(r.label, r.votes, r.extra) for r in (*pooled.records, *apart.records)] == [
        ("positive", {"positive": 2}, {}),
        ("negative", {"negative": 1}, {}),
        (None, {"neutral": 1, "positive": 1}, {}),
    ]
