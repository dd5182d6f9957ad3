import json
from datetime import date
from math import inf

import pyarrow as pa
import pyarrow.parquet as pq
import pytest
from sqlalchemy import select

from konkyo_corpus.errors import KonkyoError
from konkyo_corpus.release.folder import read_release
from konkyo_server.db import reading
from konkyo_server.db.tables.campaigns import items
from konkyo_server.services.adjudication.decisions import select_decided
from konkyo_server.services.adjudication.history import undo
from konkyo_server.services.adjudication.sheets import review_queue
from konkyo_server.services.campaigns.store import list_campaigns
from konkyo_server.services.release.importing import import_files
from konkyo_server.services.release.records import settled_pairs
from konkyo_server.services.release.releasing import export_release
from tests.server.adjudicating import decision_log, imported, read_rows, settle, voted, write_rows
from tests.server.conftest import sqlite_only

KEPT = {"shop": "港店", "photo_id": "0312-345678"}
JRTE = {
    "rte.made_up.tsv": [
        "rte99q00002\t0\t麺がもちもち!\t麺は太めです。\tnull\t"
        '[["麺が", 0], ["もち", 6], ["もち", 0], ["!", 1], ["<1>", 0], ["<unknown>", 0]]\ttest',
        'rte99q00001\t0\t=眺めが良い。\t"港"が見える。\tnull\t'
        '[["=", 0], ["眺めが", 0], ["良い", 0], ["<1>", 3], ["<unknown>", 1]]\ttrain',
        'rte99q00003\t1\t枕が低い〜。\t枕は薄めでした。\t{"0": 0, "1": 5}\tnull\tdev',
        'rte99q00004\t1\t枕が低い〜。\t枕なし。\t[{"0": 3, "1": 2}, {"0": 2, "1": 3}]\tnull\ttest',
        "rte99q00005\t1\t庭がある。\t仲居の山田花子さんと庭を歩いた。\tnull\tnull\ttrain",
        'rte99q00006\t0\t池がある。\t庭を歩いた。\t{"0": 4, "1": 3}\t'
        '[["池が", 2], ["ある", 0], ["<1>", 1], ["<unknown>", 0]]\ttrain',
    ],
    "my sentences.tsv": ['rhr99q00001\t1\t縁側が広い。\t{"0": 0, "1": 3}\tdev'],
    "pn.tsv": [
        'pn99q00001\t-1\t縁側が寒い。\t{"-1": 1, "0": 1, "1": 1}\ttrain',
        'pn99q00002\t0\t縁側がある。\t{"0": 3}\ttest',
    ],
}


@pytest.fixture
def files(tmp_path):
    for name, lines in JRTE.items():
        (tmp_path / name).write_text("".join(f"{line}\n" for line in lines), encoding="utf-8")
    return [tmp_path / name for name in JRTE]


def names(engine):
    with reading(engine) as connection:
        return [campaign.name for campaign in list_campaigns(connection)]


def test_every_jrte_form_comes_back_byte_for_byte(project, engine, files, tmp_path):
    import_files(project, files)
    manifest = export_release(project, tmp_path / "out")
    assert names(engine) == ["rte.made_up", "my sentences", "pn"]
    for file in files:
        assert (tmp_path / "out" / file.name).read_bytes() == file.read_bytes()
    assert not any(campaign["judgments"] for campaign in manifest["campaigns"])
    assert "| pn | pn.tsv | CC-BY-NC-SA-4.0 |" in (tmp_path / "out/README.md").read_text()
    assert read_rows(tmp_path / "out/rte.made_up.jsonl")[0]["rationale"] == [1, 2]


def test_importing_again_changes_nothing(project, engine, files):
    import_files(project, files[:1], name="mine")
    before = decision_log(engine)
    for name in ("mine", None):
        (again,) = import_files(project, files[:1], name=name)
        assert not (again.new or again.restored or again.freed or again.updated)
    assert (names(engine), decision_log(engine)) == (["mine"], before)


def test_a_bad_row_is_named_and_no_file_is_loaded(project, engine, files):
    files[2].write_text(files[2].read_text().replace("\t0\t", "\t7\t"))
    with pytest.raises(KonkyoError, match=r"pn\.tsv, line 2: '7' is no polarity label"):
        import_files(project, files)
    assert names(engine) == []


def test_a_name_that_holds_other_rows_stops_every_file(project, engine, files):
    import_files(project, files[2:], undecided=True)
    with pytest.raises(KonkyoError, match="'pn' holds other rows or labels"):
        import_files(project, files)
    assert names(engine) == ["pn"]


def test_undecided_labels_reach_neither_the_database_nor_the_queue(project, engine):
    queues = []
    for label in ("entailment", "non_entailment"):
        rows = [voted(n, 3 - n % 4, n % 4, label=label, gold=label) for n in range(12)]
        imported(project, engine, rows, name=label, undecided=True)
        queues.append(review_queue(project, label))
    assert queues[0] == queues[1]
    assert len(queues[0].rows) == 12
    assert decision_log(engine) == []
    with reading(engine) as connection:
        assert set(connection.scalars(select(items.c.extra))) == {None}


def test_a_release_imports_again_as_it_was(project, engine, tmp_path):
    rows = [voted(0), voted(1, 0, 3, label="entailment"), voted(2, 1, 2, shop="港店")]
    rows.append(voted(3, 0, 3, label="non_entailment", rationale=[0], settled_by="majority"))
    imported(project, engine, rows)
    export_release(project, tmp_path / "first")
    first = tmp_path / "first/base.jsonl"
    assert [row["settled_by"] for row in read_rows(first)] == ["majority", "author"] * 2
    import_files(project, [first], name="again")
    export_release(project, tmp_path / "second", ["again"])
    assert (tmp_path / "second/base.jsonl").read_bytes() == first.read_bytes()


def test_two_files_of_one_name_both_keep_it(project, engine, files, tmp_path):
    import_files(project, files[2:])
    import_files(project, files[2:], name="second")
    export_release(project, tmp_path / "out")
    for path in ("pn.tsv", "campaigns/second/pn.tsv"):
        assert (tmp_path / "out" / path).read_bytes() == files[2].read_bytes()


def test_a_table_comes_back_as_a_table_with_formulas_as_text(project, engine, tmp_path):
    (tmp_path / "表.csv").write_text("text,label\n=1+1の部屋,feature\n", encoding="cp932")
    import_files(project, [tmp_path / "表.csv"], licence="社内限定")
    export_release(project, tmp_path / "out")
    assert ",'=1+1の部屋," in (tmp_path / "out/表.csv").read_text()
    assert "\t=1+1の部屋\t" in (tmp_path / "out/rhr.表.tsv").read_text()
    assert "| 表.csv | 社内限定 |" in (tmp_path / "out/README.md").read_text()


def test_pairs_that_nobody_has_answered_are_refused(project, tmp_path):
    path = write_rows(tmp_path / "pairs.jsonl", [{"premise": "甲です。", "hypothesis": "乙です。"}])
    with pytest.raises(KonkyoError, match="konkyo campaign create"):
        import_files(project, [path])


def test_importing_again_restores_labels_that_were_undone(project, engine):
    rows = [voted(n, label="non_entailment") for n in range(3)]
    campaign = imported(project, engine, rows)
    undo(engine, campaign, "ayumi", decision_log(engine)[0].batch)
    settle(engine, campaign, "item0", label="entailment")
    settle(engine, campaign, "item1", note="要確認")
    (again,) = import_files(project, [project.root / "base.jsonl"])
    export_release(project, project.root / "out")
    labels = [record.label for record in read_release(project.root / "out")["base"]]
    assert (again.restored, labels) == (2, ["entailment", "non_entailment", "non_entailment"])
    with reading(engine) as connection:
        assert [row.note for row in connection.execute(select_decided())] == [None, "要確認", None]


def test_three_way_labels_settle_pairs_for_organize_too(project, engine):
    rows = [
        {"premise": "窓から海が見えます。", "hypothesis": text, "label": label}
        for text, label in (("海が見える。", "entailment"), ("窓がない。", "contradiction"))
    ]
    import_files(project, [write_rows(project.root / "nli.jsonl", rows)], task="nli")
    assert [pair.label for pair in settled_pairs(engine)] == ["entailment", "contradiction"]


def test_personal_data_is_held_unless_the_text_is_public(project, engine, tmp_path):
    rows = [
        {"text": "予約は090-1234-5678へ。", "label": "neutral"},
        {"text": "庭が広い。", "label": "positive", "by": "ann@example.com"} | KEPT,
    ]
    path, out = write_rows(tmp_path / "valid-v1.jsonl", rows), tmp_path / "out"
    assert import_files(project, [path])[0].held == 1
    assert export_release(project, out)["campaigns"][0]["left_out"]["held"] == 1
    assert [record.extra for record in read_release(out)["valid-v1"]] == [KEPT]
    (again,) = import_files(project, [path], public=True)
    assert (again.held, again.freed) == (0, 1)
    export_release(project, out)
    assert [len(record.extra) for record in read_release(out)["valid-v1"]] == [0, 3]


@sqlite_only
def test_an_extra_column_never_quotes_a_withheld_sentence(project, engine, tmp_path):
    rows = [
        voted(0, premise="あの人の家の隣でした。"),
        voted(1, review="駅前！あの人の家の隣でした！"),
    ]
    settle(engine, imported(project, engine, rows), "item0", reason="personal_data")
    export_release(project, tmp_path / "out")
    assert [record.extra for record in read_release(tmp_path / "out")["base"]] == [{}]


@sqlite_only
def test_extra_columns_survive_in_every_form_that_has_columns(project, engine, tmp_path):
    cells = [
        {"stars": 5, "tags": ["海"], "campaign": "春", "n": 2**70},
        {"stars": 3.5, "tags": "山", "sentence1": "=1+1"},
    ]
    imported(project, engine, [voted(n, split="train", **own) for n, own in enumerate(cells)])
    export_release(project, tmp_path / "out")
    cells[0]["source_campaign"] = cells[0].pop("campaign")
    assert [record.extra for record in read_release(tmp_path / "out")["base"]] == cells
    table = pq.read_table(tmp_path / "out/data/entailment/train.parquet").to_pydict()
    assert (table["stars"], table["tags"]) == ([5, 3.5], ['["海"]', "山"])
    assert (table["campaign"], table["n"]) == (["base"] * 2, [str(2**70), None])


@sqlite_only
def test_extra_cells_that_json_cannot_hold_become_text(project, engine, tmp_path):
    row = {
        "text": "庭が広い。",
        "label": "pos",
        "days": [date(2024, 5, 1)],
        "gain": inf,
        "tokens": ["庭"],
    }
    pq.write_table(pa.Table.from_pylist([row]), tmp_path / "odd.parquet")
    import_files(project, [tmp_path / "odd.parquet"])
    export_release(project, tmp_path / "out")
    (record,) = read_release(tmp_path / "out")["odd"]
    assert record.extra == {"days": ["2024-05-01"], "gain": "inf", "source_tokens": '["庭"]'}


@sqlite_only
def test_a_label_that_a_model_had_a_part_in_never_becomes_an_authors(project, engine, tmp_path):
    weighed = {"label": "non_entailment", "settled_by": "votes_and_model", "probability": 0.8}
    imported(project, engine, [voted(0, 1, 1, **weighed)])
    export_release(project, tmp_path / "out")
    (row,) = read_rows(tmp_path / "out/base.jsonl")
    assert row.items() >= (weighed | {"rationale": [2]}).items()
    assert "A model had a part" in (tmp_path / "out/README.md").read_text()


@sqlite_only
def test_the_command_maps_columns_and_codes_of_a_public_file(konkyo, project, engine, tmp_path):
    path = tmp_path / "set.test.csv"
    path.write_text("a,b,y\n犬が走る。,犬がいる。,0\n犬が走る。,犬は寝ている。,2\n", "euc-jp")
    columns = ("--map", "premise=a", "--map", "hypothesis=b", "--map", "label=3")
    codes = ("--label", "0=entailment", "--label", "2=contradiction", "--encoding", "euc-jp")
    done = konkyo("import", path, *columns, *codes, "--public", "--licence", "MIT", "--json")
    assert json.loads(done.stdout)["campaigns"][0]["task"] == "nli"
    (entry,) = export_release(project, tmp_path / "out")["campaigns"]
    assert (entry["splits"]["test"], entry["text_terms"]) == (2, "MIT")
    assert set(entry["files"]) == {"table", "jsonl"}


@sqlite_only
def test_a_column_that_was_taken_out_of_a_file_goes_when_it_comes_again(konkyo, project, engine):
    imported(project, engine, [voted(0, guest="たろ")])
    done = konkyo("import", write_rows(project.root / "base.jsonl", [voted(0)]))
    assert "extra columns updated" in done.stdout
    export_release(project, project.root / "out")
    assert read_release(project.root / "out")["base"][0].extra == {}


@sqlite_only
def test_jrtes_terms_cover_its_own_rows_and_no_others(project, engine, tmp_path):
    rows, out = [voted(0, id="rte99q00001"), voted(1)], tmp_path / "out"
    imported(project, engine, rows)
    assert export_release(project, out)["campaigns"][0]["text_terms"] is None
    imported(project, engine, rows, licence="MIT", text_terms="MIT")
    export_release(project, out)
    card = (out / "README.md").read_text()
    assert "license: other" in card
    assert "Rows with JRTE's ids come from" in card
