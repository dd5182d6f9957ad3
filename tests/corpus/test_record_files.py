import csv
import json

import openpyxl
import pytest
from hypothesis import given
from hypothesis import strategies as st

from konkyo_corpus.errors import KonkyoError
from konkyo_corpus.records import Record, content_id
from konkyo_corpus.records.fields import tokenised
from konkyo_corpus.records.files import read_records, write_jsonl
from konkyo_corpus.records.jrte import jrte_line
from konkyo_corpus.tasks import ENTAILMENT, FEATURE, POLARITY, TaskKind
from konkyo_corpus.votes import voted_rationale

PREMISE, HYPOTHESIS = "窓から港が見えました。", "窓から灯台が見えます。"
TOKENS = ["窓から", "灯台", "が見えます"]
PAIR = {"premise": PREMISE, "hypothesis": HYPOTHESIS}

JRTE_ROWS = {
    ENTAILMENT: [
        'rte1\t0\t"星空"\t夜は静か。\tnull\t'
        '[["\\"", 6], ["星空", 3], ["\\"", 0], ["<1>", 0], ["<unknown>", 0]]\ttrain',
        'rte2\t1\t庭が広い。\t広い庭です。\t{"0": 0, "1": 5}\tnull\tdev',
        'rte3\t0\t=庭が広い\t池がある。\t[{"0": 1, "1": 4}, {"0": 1, "1": 1}]\tnull\ttest',
        'rte4\t1\t湯が熱い!\t熱い湯。\tnull\t[["湯が熱い!", 0], ["<1>", 3], ["<unknown>", 1]]\tdev',
        'rte5\t1\t床が温かい\t床暖房。\t{"0": 1, "1": 4}\t'
        '[["床が温かい", 1], ["<1>", 4], ["<unknown>", 0]]\tdev',
    ],
    FEATURE: ['rhr1\t0\t法事で泊まりました。\t{"0": 3, "1": 0}\ttrain'],
    POLARITY: [
        'pn1\t-1\t枕が硬すぎます。\t{"-1": 2, "0": 1}\ttest',
        "pn2\t1\t池が見事。\tnull\tdev",
    ],
}


@pytest.mark.parametrize("kind", JRTE_ROWS, ids=lambda kind: kind.name)
def test_jrte_rows_come_back_byte_for_byte_even_through_json_lines(kind, save, tmp_path):
    content = "".join(row + "\n" for row in JRTE_ROWS[kind])
    file = read_records(save(content, "rows.tsv"))
    assert (file.kind, file.layout) == (kind, "jrte")
    write_jsonl(tmp_path / "again.jsonl", file.records)
    again = read_records(tmp_path / "again.jsonl")
    assert "".join(jrte_line(again.kind, record) for record in again.records) == content


def test_jrte_puts_the_hypothesis_first_and_implies_three_workers(save):
    record = read_records(save(JRTE_ROWS[ENTAILMENT][0], "rows.tsv")).records[0]
    assert (record.hypothesis, record.premise) == ('"星空"', "夜は静か。")
    assert record.votes == {"entailment": 0, "non_entailment": 3, "unknown": 0}
    assert record.token_votes == (6, 3, 0)


def test_jrte_saved_again_by_excel_reads_the_same(save, tmp_path):
    clean = read_records(save("\n".join(JRTE_ROWS[ENTAILMENT]), "rows.tsv"))
    with (tmp_path / "excel.txt").open("w", encoding="utf-16", newline="") as file:
        csv.writer(file, "excel-tab").writerows(row.split("\t") for row in JRTE_ROWS[ENTAILMENT])
    assert read_records(tmp_path / "excel.txt").records == clean.records


@given(st.lists(st.integers(0, 9), min_size=3, max_size=3))
def test_any_number_of_votes_survives_the_jrte_layout(tmp_path_factory, counts):
    votes = dict(zip(ENTAILMENT.answers, counts, strict=True))
    record = Record(
        "rte1", **PAIR, tokens=tuple(TOKENS), label="entailment", split="dev", votes=votes,
        token_votes=(0, counts[1], 0),
    )  # fmt: skip
    path = tmp_path_factory.mktemp("votes") / "rte.tsv"
    path.write_text(jrte_line(ENTAILMENT, record), encoding="utf-8")
    assert read_records(path).records == [record]


def test_a_table_as_excel_saves_it_equals_the_json_lines(save, tmp_path):
    row = PAIR | {"tokens": TOKENS, "label": "non_entailment", "rationale": [1], "split": "dev"}
    expected = read_records(save([row])).records
    assert expected[0].id == content_id(PREMISE, HYPOTHESIS)
    header = ["Premise ", "ＨＹＰＯＴＨＥＳＩＳ", "Tokens", "ラベル", "rationale", "split"]
    cells = [PREMISE, HYPOTHESIS, json.dumps(TOKENS), "Non-Entailment", 1, "DEV"]
    with (tmp_path / "excel.csv").open("w", encoding="cp932", newline="") as file:
        csv.writer(file, delimiter=";").writerows([["チェック問題"], [], header, [""] * 6, cells])
    workbook = openpyxl.Workbook()
    for line in (["チェック問題"], header, [*cells[:3], 0, *cells[4:]]):
        workbook.active.append(line)
    workbook.save(tmp_path / "excel.xlsx")
    assert read_records(tmp_path / "excel.csv").records == expected
    assert read_records(tmp_path / "excel.xlsx").records == expected


@pytest.mark.parametrize(
    "cells", ["窓から[灯台]が見えます。,0,", f"{HYPOTHESIS},0,窓から［灯台］が見えます"]
)
def test_a_rationale_in_brackets_cuts_the_tokens(save, cells):
    path = save(f"premise,hypothesis,label,rationale\n{PREMISE},{cells}\n")
    record = read_records(path, tokenise=lambda text: ["窓", "から", "灯台が", "見えます"]).records[
        0
    ]
    assert record.hypothesis == HYPOTHESIS
    assert (record.tokens, record.rationale) == (("窓", "から", "灯台", "が", "見えます"), (2,))


def test_brackets_mark_given_tokens_without_changing_them(save):
    row = PAIR | {"tokens": TOKENS, "rationale": "[窓]から灯台が[見え]ます。"}
    record = read_records(save([row])).records[0]
    assert (list(record.tokens), record.rationale) == (TOKENS, (0, 2))


def test_fields_that_first_appear_late_are_read_and_extras_keep_their_type(save):
    records = read_records(
        save([PAIR] * 1_500 + [PAIR | {"label": "entailment", "rank": 10}])
    ).records
    assert (records[-1].label, records[-1].extra) == ("entailment", {"rank": 10})


@pytest.mark.parametrize(
    ("fields", "message"),
    [
        ({"label": "maybe"}, "'maybe' is no entailment label"),
        ({"label": "unknown"}, "'unknown' is no entailment label"),
        ({"premise": " "}, "the premise is empty"),
        ({"premise": "あ" * 1_001}, "The limit is 1,000"),
        ({"premise": "壊れた\ud83d"}, "broken character"),
        ({"note": ["\ud83d"]}, "half a character"),
        ({"id": "a\tb"}, "must be printable"),
        ({"split": "holdout"}, "'holdout' is no split"),
        ({"tokens": ["窓から", "港"]}, "do not spell the sentence"),
        ({"tokens": TOKENS, "rationale": [3]}, "from 0 to 2"),
        ({"tokens": TOKENS, "rationale": [-1]}, "whole numbers"),
        ({"rationale": [1]}, "needs tokens"),
        ({"rationale": "灯台"}, "the whole sentence"),
        ({"tokens": TOKENS, "rationale": [1], "label": "entailment"}, "cannot have a rationale"),
        ({"tokens": TOKENS, "token_votes": [1]}, "1 token_votes for 3 tokens"),
        ({"votes": {"yes": 3}}, "'yes' is no entailment label"),
    ],
)
def test_a_bad_row_is_named_by_file_and_line(save, fields, message):
    with pytest.raises(KonkyoError, match=rf"rows\.jsonl, line 2: .*{message}"):
        read_records(save([PAIR, PAIR | fields]))


def test_a_jrte_row_with_a_missing_cell_is_named(save):
    with pytest.raises(KonkyoError, match="line 2: it has 3 cells"):
        read_records(save(JRTE_ROWS[FEATURE][0] + "\nrhr2\t1\t池がある。\n", "rhr.tsv"))


def test_the_task_of_sentences_comes_from_their_labels_or_from_the_caller(save):
    assert read_records(save("text,label\n池が見事。,Positive\n")).kind == POLARITY
    coded = save("text,label\n池が見事。,1\n")
    assert read_records(coded, FEATURE).records[0].label == "feature"
    with pytest.raises(KonkyoError, match="feature / polarity"):
        read_records(coded)
    with pytest.raises(KonkyoError, match="holds polarity rows, but feature"):
        read_records(save(JRTE_ROWS[POLARITY][0], "pn.tsv"), FEATURE)


def test_a_repeated_row_counts_once_but_an_id_with_two_meanings_is_refused(save):
    assert len(read_records(save([PAIR, PAIR])).distinct().records) == 1
    rows = [PAIR | {"id": "a", "label": label} for label in ENTAILMENT.labels]
    with pytest.raises(KonkyoError, match="line 2: line 1 has the same id"):
        read_records(save(rows)).distinct()


def test_rows_with_no_id_that_disagree_are_all_kept_under_ids_of_their_own(save):
    rows = [PAIR | {"label": label} for label in ("entailment", "neutral", "neutral")]
    records = read_records(save(rows)).distinct().records
    assert [record.label for record in records] == ["entailment", "neutral"]
    assert len({record.id for record in records}) == 2


def test_an_item_in_two_splits_stays_in_the_held_out_one_and_the_notice_names_both(save, caplog):
    rows = [PAIR | {"split": split} for split in ("train", "validation", "train")]
    (record,) = read_records(save(rows)).distinct().records
    assert record.split == "dev"
    assert "the split dev repeats 1 of the items of train" in caplog.text


TWO_VOTINGS = [
    '{"0": 1, "1": 4}\t[["床が", 2], ["温かい", 0], ["<1>", 1], ["<unknown>", 0]]',
    '{"0": 5, "1": 0}\t[["床が", 2], ["温かい", 3], ["<1>", 0], ["<unknown>", 0]]',
    '{"0": 1, "1": 2}\t[["床が", 1], ["温かい", 0], ["<1>", 2], ["<unknown>", 0]]',
    '[{"0": 3}, {"0": 1, "1": 4}]\t[["床が", 0], ["温かい", 1], ["<1>", 0], ["<unknown>", 2]]',
]


def test_two_votings_stay_apart_and_come_back_byte_for_byte(save, tmp_path):
    lines = [f"rte{n}\t0\t床が温かい\t床暖房。\t{v}\tdev\n" for n, v in enumerate(TWO_VOTINGS)]
    write_jsonl(tmp_path / "again.jsonl", read_records(save("".join(lines), "a.tsv")).records)
    records = read_records(tmp_path / "again.jsonl").records
    assert [jrte_line(ENTAILMENT, record) for record in records] == lines
    assert records[0].votes == {"entailment": 4, "non_entailment": 1}
    # Two of three workers, not of the five who voted on the label.
    assert [voted_rationale(record) for record in records] == [(0,), (0, 1), (), ()]


def test_a_sentence_kind_with_a_rationale_has_tokens_and_others_have_none(save):
    labels = [{"name": "complaint", "rationale": True}, "other"]
    kind = TaskKind.of("complaints", {"question": "不満ですか？", "labels": labels})
    path = save("text,label\n[駐車場]が狭い。,complaint\n[朝]は晴れ。,other\n")
    marked, plain = read_records(path, kinds=[kind, POLARITY]).records
    assert (marked.text, marked.tokens, marked.rationale) == (
        "駐車場が狭い。",
        ("駐車場", "が狭い"),
        (0,),
    )
    assert tokenised(plain, lambda text: [text[:-1]], kind).tokens == ("[朝]は晴れ",)
    assert tokenised(plain, lambda text: [text[:-1]], POLARITY).tokens == ()
