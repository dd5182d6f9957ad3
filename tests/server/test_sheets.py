import csv
import io
import json
from functools import partial

import openpyxl
import pytest

from konkyo_corpus.errors import KonkyoError
from konkyo_server.services.adjudication import evidence
from konkyo_server.services.adjudication.sheets import decide_from_file, review_queue
from konkyo_server.services.campaigns.holds import withheld_sentences
from konkyo_server.services.release.releasing import audit, export_release
from tests.server.adjudicating import (
    decision_log,
    imported,
    item,
    read_rows,
    settle,
    voted,
    write_rows,
)
from tests.server.conftest import sqlite_only


@pytest.fixture
def campaign(project, engine):
    return imported(project, engine, [voted(0), voted(1, 1, 2), voted(2, 1, 1), voted(3, 0, 3)])


@pytest.fixture
def decide(project, tmp_path):
    def run(text, **options):
        (tmp_path / "sheet.csv").write_text(text, encoding="cp932")
        return decide_from_file(project, "base", tmp_path / "sheet.csv", **options)

    return run


def test_the_commands_go_from_import_to_audit(konkyo, tmp_path):
    rows = [voted(0, premise="=HYPERLINK(A1)"), voted(1, 2, 1), voted(2, 1, 1)]
    konkyo("import", write_rows(tmp_path / "base.jsonl", rows), "--undecided")
    sheet = list(csv.DictReader(io.StringIO(konkyo("queue", "base").stdout), delimiter="\t"))
    assert next(iter(sheet[0])) == "id"
    assert [row["id"] for row in sheet] == ["item2", "item1", "item0"]
    assert sheet[2]["premise"] == "'=HYPERLINK(A1)"
    done = konkyo("decide", "base", "-", "--json", input="id\tlabel\nitem2\t1\nitem1\t0\n")
    assert json.loads(done.stdout)["overturned"] == 1
    konkyo("export", tmp_path / "out")
    labels = [row["label"] for row in read_rows(tmp_path / "out/base.jsonl")]
    assert labels == ["entailment", "non_entailment", "entailment"]
    assert "Duplicates: 0" in konkyo("audit").stdout
    assert (
        "may hold your labels"
        in konkyo("queue", "base", "-o", tmp_path / "out/rte.base.tsv", ok=False).stderr
    )


@pytest.mark.parametrize(
    "work", [audit, partial(export_release, folder="out"), partial(review_queue, name="base")]
)
def test_a_folder_that_is_no_project_gets_no_database(project, work):
    with pytest.raises(KonkyoError, match="another project with -C"):
        work(project)
    assert not project.database.exists()


def test_the_queue_holds_only_undecided_items(project, engine, campaign, decide):
    assert [row[0] for row in review_queue(project, "base", 2).rows] == ["item2", "item1"]
    done = decide(
        "id,label,exclude,note\nitem2,Non-Entailment,,迷う\nitem1,,personal data,\nitem0,,,\n"
    )
    assert (done.decided, done.excluded) == (1, 1)
    assert {row[0] for row in review_queue(project, "base").rows} == {"item0", "item3"}
    assert decision_log(engine)[0].note == "迷う"


@sqlite_only
def test_a_sheet_that_went_through_excel_is_read(project, engine, tmp_path):
    ids = ["007", "7", "1234567890123456", "3-1"]
    imported(project, engine, [voted(n, 0, 3, id=key) for n, key in enumerate(ids)])
    queue, book = review_queue(project, "base"), openpyxl.Workbook()
    as_excel_has_it = {"007": 7, "7": 7, "1234567890123456": 1234567890123450, "3-1": 46082}
    book.active.append(queue.header)
    for key, _, *rest in queue.rows:
        book.active.append([as_excel_has_it[key], int(key == "007"), *rest])
    book.save(tmp_path / "queue.xlsx")
    assert decide_from_file(project, "base", tmp_path / "queue.xlsx").decided == 4
    assert [item(engine, key).label for key in ids] == ["entailment"] + ["non_entailment"] * 3


@sqlite_only
@pytest.mark.parametrize(
    ("row", "problem"),
    [
        ("item9,1", "no item with the id 'item9'"),
        ("item1,maybe", "'maybe' is no entailment label"),
        ("item0,0", "line 2 decides item0 otherwise"),
        ("item1,1,2", "takes no rationale"),
        ("item1,1,,本館0号室の窓は海に面しています。,0号室から海が見えます。", "sorted apart"),
    ],
)
def test_one_bad_row_stops_them_all(engine, campaign, decide, row, problem):
    with pytest.raises(KonkyoError, match=f"sheet.csv, line 3: .*{problem}"):
        decide(f"id,label,rationale,premise,hypothesis\nitem0,1\n{row}\n")
    assert decision_log(engine) == []


@sqlite_only
def test_a_rationale_may_be_written_in_brackets(engine, campaign, decide):
    decide("id,label,rationale\nitem1,0,[1号室]から[花火]が見えます。\n")
    assert decision_log(engine)[0].rationale == [0, 2]


def test_another_authors_decision_is_changed_only_on_request(engine, campaign, decide):
    settle(engine, campaign, "item0", author="botan", label="entailment")
    assert decide("id,label\nitem0,1\n", author="ayumi").unchanged == 1
    with pytest.raises(KonkyoError, match="botan has decided item0: entailment"):
        decide("id,label\nitem0,0\n", author="ayumi")
    assert decide("id,label\nitem0,0\n", author="ayumi", overwrite=True).replaced == 1
    assert decide("id,label\nitem0,1\n", author="ayumi").replaced == 1


@sqlite_only
def test_a_damaged_cache_is_made_again(project, campaign):
    before = review_queue(project, "base")
    for path in project.work.rglob("*.npz"):
        path.write_bytes(path.read_bytes()[:99])
    assert review_queue(project, "base") == before


@sqlite_only
def test_a_huge_campaign_is_ranked_in_pieces(project, campaign, monkeypatch):
    monkeypatch.setattr(evidence, "_MOST_AT_ONCE", 2)
    keys = [row[0] for row in review_queue(project, "base").rows]
    assert (keys[0], sorted(keys)) == ("item2", ["item0", "item1", "item2", "item3"])


def test_a_blank_rationale_is_the_one_that_the_sheet_showed(engine, campaign, decide, caplog):
    decide("id,label,marked\nitem1,0,[1号室]から花火が見えます\nitem0,0,\n")
    decide("id,label\nitem3,0\n")
    assert [row.rationale for row in decision_log(engine)] == [[0], [], [2]]
    assert "no rationale, though the new label takes one: item0." in caplog.text


@sqlite_only
def test_another_authors_note_is_added_to_and_their_decision_stays_theirs(engine, campaign, decide):
    settle(engine, campaign, "item0", author="botan", label="entailment", note="海は見える")
    for _ in range(2):
        done = decide("id,label,note\nitem0,,窓の向きは？\nitem1,,仮\n", author="ayumi")
    assert (done.decided, done.unchanged) == (0, 2)
    decide("id,label,note\nitem1,,清書\n", author="ayumi")
    assert [row.note for row in decision_log(engine)[1:]] == [
        "海は見える / 窓の向きは？",
        "仮",
        "清書",
    ]
    with pytest.raises(KonkyoError, match="botan has decided item0"):
        decide("id,label\nitem0,0\n", author="ayumi")


@sqlite_only
def test_an_old_sheet_does_not_free_personal_data(engine, campaign, decide):
    decide("id,label,exclude\nitem0,,personal_data: Premise\n")
    assert list(withheld_sentences(engine)) == ["本館0号室の窓は海に面しています。"]
    with pytest.raises(KonkyoError, match="excluded for personal data"):
        decide("id,label\nitem0,1\n")
    assert decide("id,label,exclude\nitem0,,personal_data\n").unchanged == 1


@sqlite_only
def test_a_sheet_serves_a_kind_with_two_rationale_labels(project, engine, decide):
    votes = {"entailment": 0, "contradiction": 2, "neutral": 1}
    imported(project, engine, [voted(1, 0, 3, votes=votes)], task="nli")
    queue = review_queue(project, "base")
    row = dict(zip(queue.header, queue.rows[0], strict=True))
    assert (row["majority"], row["votes_neutral"]) == ("contradiction", 1)
    decide(f"id,label,marked\nitem1,neutral,{row['marked']}\n")
    assert [(d.label, d.rationale) for d in decision_log(engine)] == [("neutral", [2])]
