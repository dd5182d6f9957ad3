import hashlib
import json
import os
import subprocess
import sys
import zipfile
from dataclasses import replace

import pyarrow.parquet as pq
import pytest
import yaml
from sqlalchemy import select, true

from konkyo_corpus.errors import KonkyoError
from konkyo_corpus.records.files import read_records
from konkyo_corpus.release.folder import read_release
from konkyo_corpus.suggestions import Suggestion
from konkyo_server.db import reading
from konkyo_server.db.engine import refuse_writes
from konkyo_server.db.tables.crowd import tasks
from konkyo_server.services.adjudication.accepting import accept_all
from konkyo_server.services.adjudication.moderation import moderate
from konkyo_server.services.crowd.simulation import simulate
from konkyo_server.services.release.importing import import_files
from konkyo_server.services.release.records import labelled_records, settled_pairs
from konkyo_server.services.release.releasing import audit, export_release, zipped_release
from konkyo_server.services.suggestions import collect_suggestions
from tests.server.adjudicating import answered, imported, read_rows, settle, voted
from tests.server.conftest import sqlite_only
from tests.server.crowd import Worker, careless, make_campaign, pair

OWN_KIND = """
[tasks.no]
question = "苦情ですか？"
labels = [{ name = "yes", rationale = true }, { name = "no" }]
"""


@pytest.fixture
def out(tmp_path):
    return tmp_path / "out"


def contents(folder):
    files = (path for path in folder.rglob("*") if path.is_file())
    return {path.relative_to(folder).as_posix(): path.read_bytes() for path in files}


def test_a_release_has_the_same_rows_in_every_form_and_nothing_private(app, project, engine, out):
    campaign = answered(app, engine, 20)
    settle(engine, campaign, "item0", label="non_entailment", rationale=[0], note="内緒のメモ")
    manifest = export_release(project, out, licence="CC BY 4.0", text_terms="cc-by-4.0")

    records = read_release(out)["base"]
    assert [r.settled_by for r in records] == ["author"] + ["majority"] * 19
    assert (records[1].rationale, records[1].token_votes) == ((2,), (0, 0, 3, 0, 0))
    in_tsv = read_records(out / "rte.base.tsv").records
    assert [(r.id, r.label, r.votes) for r in in_tsv] == [
        (f"rte-{r.id}", r.label, r.votes) for r in records
    ]
    in_parquet = pq.read_table(out / "data/entailment").to_pylist()
    assert {(row["id"], row["label"], row["split"]) for row in in_parquet} == {
        (r.id, r.label, r.split) for r in records
    }
    assert [r.split for r in labelled_records(engine, "base")[1]] == [r.split for r in records]
    judgments = read_rows(out / "judgments/base.jsonl")
    assert (len(judgments), len({row["worker"] for row in judgments})) == (60, 3)

    files = contents(out)
    assert json.loads(files.pop("manifest.json")) == manifest
    checksums = {name: hashlib.sha256(data).hexdigest() for name, data in files.items()}
    assert checksums == {name: file["sha256"] for name, file in manifest["files"].items()}
    assert yaml.safe_load(files["README.md"].split(b"---")[1])["license"] == "cc-by-4.0"
    with reading(engine) as connection:
        codes = connection.scalars(select(tasks.c.code)).all()
    everything = b"".join(contents(out).values()) + str(in_parquet).encode()
    for secret in ("platform-", "内緒", "ayumi", "別館", campaign.invite, *codes):
        assert secret.encode() not in everything


def test_what_is_unfit_stays_out_and_is_counted(app, project, engine, out):
    check = pair(0, check=True)
    rows = [voted(0), voted(1, 1, 1), voted(12), voted(3, premise=check.premise)]
    rows[3] |= {"hypothesis": check.hypothesis, "tokens": check.tokens}
    settle(engine, imported(project, engine, rows, "old"), "item12", reason="personal_data")
    campaign = make_campaign(engine, 4, name="open", per_item=1)
    old, still_open = export_release(project, out)["campaigns"]
    assert [row["id"] for row in read_rows(out / "old.jsonl")] == ["item0"]
    counted = {
        "tied": 1,
        "excluded": 1,
        "check_in_use": 1,
        "unfinished": 0,
        "held": 0,
        "unlabelled": 0,
    }
    assert (old["left_out"], old["exclusions"]) == (counted, {"personal_data": 1})
    assert (still_open["rows"], still_open["left_out"]["unfinished"]) == (0, 4)

    Worker(app, campaign).finish()
    export_release(project, out)
    assert [row["id"] for row in read_rows(out / "old.jsonl")] == ["item0", "item3"]
    assert "1 of the workers joined with no platform id" in (out / "README.md").read_text()


def test_a_held_item_stays_out_even_with_a_label(project, engine, out):
    held = [replace(pair(n), premise=f"電話は090-1234-567{n}です。") for n in range(3)]
    campaign = make_campaign(engine, held)
    settle(engine, campaign, "item0", label="entailment")
    settle(engine, campaign, "item1", reason="personal_data")
    (part,) = export_release(project, out)["campaigns"]
    assert (part["rows"], part["left_out"]["held"], part["left_out"]["excluded"]) == (0, 2, 1)


def test_rejected_and_discarded_answers_are_not_released(app, project, engine, out):
    campaign = make_campaign(engine, 10, per_item=1)
    Worker(app, campaign, "guesser").do(careless)
    Worker(app, campaign, "doubted").finish()
    moderate(engine, campaign, 2, "discard")
    Worker(app, campaign, "trusted").finish()
    export_release(project, out)
    judgments = read_rows(out / "judgments/base.jsonl")
    assert (len(judgments), len({row["worker"] for row in judgments})) == (10, 1)


@sqlite_only
def test_simulated_answers_never_mix_with_real_ones(project, engine, out):
    make_campaign(engine, 20, name="demo", simulated=True)
    simulate(engine, "demo")
    imported(project, engine, [voted(0)])
    assert [part["name"] for part in export_release(project, out)["campaigns"]] == ["base"]
    assert audit(project)[0].campaigns == ["base"]
    with pytest.raises(KonkyoError, match="never mix"):
        export_release(project, out, ["base", "demo"])
    export_release(project, out, ["demo"])
    assert "A program simulated these answers" in (out / "README.md").read_text()
    import_files(project, [out / "demo.jsonl"], name="again")
    for name in ("demo", "again"):
        with pytest.raises(KonkyoError, match="simulated"):
            labelled_records(engine, name)


def test_an_item_keeps_its_split_when_a_later_round_reverses_it(project, engine, out):
    first = [
        {"premise": f"甲{n}", "hypothesis": f"乙{n}", "label": "entailment"} for n in range(60)
    ]
    imported(project, engine, first)
    export_release(project, out)
    before = (out / "base.jsonl").read_bytes()
    reverses = [row | {"premise": row["hypothesis"], "hypothesis": row["premise"]} for row in first]
    imported(project, engine, reverses, "append")
    manifest = export_release(project, out)
    assert (out / "base.jsonl").read_bytes() == before
    assert manifest["campaigns"][0]["splits"]["spare"] > 0
    for leak in audit(project)[0].leakage:
        assert leak.rows > leak.shared_hypothesis == leak.reversed_pair == 0


@sqlite_only
def test_the_tsv_holds_no_id_or_text_twice(project, engine, out):
    imported(project, engine, [voted(0, id="a"), voted(0, id="b"), voted(1, id="rte-a")])
    assert export_release(project, out)["campaigns"][0]["repeats_left_out_of_tsv"] == 1
    ids = [record.id for record in read_records(out / "rte.base.tsv").records]
    assert len(set(ids)) == 2
    assert all(key.startswith("rte") for key in ids)


@sqlite_only
def test_the_same_data_gives_the_same_bytes_and_datasets_opens_it(
    app, konkyo, project, engine, out
):
    answered(app, engine, 30)
    (project.root / "konkyo.toml").write_text(OWN_KIND)
    rows = [{"text": f"{n}皿目が冷たい。", "label": "no", "n": n or None} for n in range(30)]
    imported(project, engine, rows, "own")
    konkyo("export", out)
    first = contents(out)
    konkyo("export", out)
    assert contents(out) == first
    script = (
        "import datasets, sys\nfor name in (None, 'no'): "
        "print(sum(datasets.load_dataset(sys.argv[1], name).num_rows.values()))"
    )
    offline = os.environ | {"HF_HOME": str(out.parent / "hub"), "HF_HUB_OFFLINE": "1"}
    assert subprocess.check_output([sys.executable, "-c", script, out], env=offline) == b"30\n30\n"


@sqlite_only
@pytest.mark.parametrize("name", ["notes.txt", "README.md", "manifest.json", "data/mine.txt"])
def test_files_that_konkyo_did_not_write_are_never_replaced(project, engine, out, name):
    imported(project, engine, [voted(0)])
    export_release(project, out)
    (out / name).write_text("mine")
    before = contents(out)
    with pytest.raises(KonkyoError, match="export to another folder"):
        export_release(project, out)
    assert contents(out) == before


@sqlite_only
def test_a_failed_export_leaves_the_earlier_release_whole(project, engine, out, monkeypatch):
    campaign = imported(project, engine, [voted(0)])
    export_release(project, out)
    before = contents(out.parent / "out"), set(out.parent.iterdir())
    settle(engine, campaign, "item0", label="non_entailment")

    def fill_the_disk(*_):
        raise OSError("No space left on device")

    monkeypatch.setattr(pq, "write_table", fill_the_disk)
    with pytest.raises(OSError, match="No space"):
        export_release(project, out)
    assert (contents(out), set(out.parent.iterdir())) == before


@sqlite_only
def test_a_changed_or_newer_release_is_not_read(project, engine, out):
    imported(project, engine, [voted(0)])
    export_release(project, out)
    (out / "base.jsonl").write_text("{}")
    with pytest.raises(KonkyoError, match="checksum"):
        read_release(out)
    (out / "manifest.json").write_text('{"konkyo_release": 2}')
    with pytest.raises(KonkyoError, match="newer konkyo"):
        read_release(out)


@sqlite_only
def test_a_release_carries_the_definition_of_a_projects_own_kind(project, engine, out):
    settings = project.root / "konkyo.toml"
    settings.write_text(OWN_KIND)
    imported(
        project, engine, [{"text": "汁がぬるい。", "label": "yes", "rationale": "汁が[ぬるい]。"}]
    )
    settings.write_text(OWN_KIND.replace('"yes"', '"maybe"'))
    imported(project, engine, [{"text": "麺が長い。", "label": "maybe"}], "later")
    settings.unlink()
    manifest = export_release(project, out)
    (record,) = read_release(out)["base"]
    assert [record.tokens[index] for index in record.rationale] == ["ぬるい"]
    assert not any(name.endswith(".tsv") for name in manifest["files"])
    assert {path.name for path in (out / "data").iterdir()} == {"no", "no.2"}
    assert [report.rows for report in audit(project)] == [1, 1]


def test_the_labels_licence_is_never_said_of_the_text(app, project, engine, out, caplog):
    def card(**terms):
        caplog.clear()
        export_release(project, out, **terms)
        text = (out / "README.md").read_text()
        return yaml.safe_load(text.split("---")[1])["license"], text

    answered(app, engine, 10)
    licence, text = card(licence="CC-BY-4.0")
    assert licence == "other"
    assert "| base | this project | CC-BY-4.0 | not stated | not stated |" in text
    assert "lacks the text's source (--text-source), the text's terms" in caplog.text
    (project.root / "konkyo.toml").write_text(
        '[release]\nlicence = "MIT"\ntext_source = "旅の<口コミ>"\ntext_terms = "研究目的のみ"'
    )
    assert r"| CC0-1.0 | 旅の\<口コミ\> | 研究目的のみ |" in card(licence="CC0-1.0")[1]
    assert "lacks" not in caplog.text


def test_an_export_says_first_which_rows_of_the_earlier_release_it_drops(
    project, engine, out, caplog
):
    checks = [voted(n, premise=pair(n, check=True).premise) for n in (0, 2, 4)]
    imported(project, engine, [*checks, voted(20)], "pilot")
    imported(project, engine, [voted(21)], "other")
    export_release(project, out, may_drop_rows=pytest.fail)
    before = contents(out)
    make_campaign(engine, 4, name="main")
    with pytest.raises(KonkyoError, match="left as it was"):
        export_release(project, out, ["pilot"], may_drop_rows=lambda: False)
    assert contents(out) == before
    assert "drops 4 of the 5 rows" in caplog.text
    assert "1 of other (not in this export), 3 of pilot (check in use)" in caplog.text
    assert export_release(project, out)["campaigns"][2]["rows"] == 1


@sqlite_only
def test_suggestions_are_released_apart_and_the_card_names_their_model(app, project, engine, out):
    class Contrary:
        name = fingerprint = "contrary-1"

        def suggest(self, records):
            yield {record.id: Suggestion("non_entailment") for record in records}

    campaign = answered(app, engine, 10)
    export_release(project, out)
    before = (out / "base.jsonl").read_bytes()
    collect_suggestions(engine, campaign.id, Contrary())
    settle(engine, campaign, "item9", reason="other")
    (entry,) = export_release(project, out)["campaigns"]
    assert before.startswith((out / "base.jsonl").read_bytes())
    assert entry["suggestions"] == {"contrary-1": 9}
    assert {row["model"] for row in read_rows(out / "suggestions/base.jsonl")} == {"contrary-1"}
    assert "| base | contrary-1 | Ordering the authors' review" in (out / "README.md").read_text()


@sqlite_only
def test_labels_from_one_device_are_warned_of_until_an_author_reads_them(
    app, project, engine, out, caplog
):
    settle(engine, answered(app, engine, 10), "item0", label="entailment")
    assert export_release(project, out)["campaigns"][0]["one_device"] == 9
    assert "9 labels rest on answers from one device" in caplog.text
    assert audit(project)[0].one_device.count == 9


@sqlite_only
def test_a_read_only_project_is_released_with_a_warning_that_its_splits_are_not_fixed(
    project, engine, out, caplog
):
    imported(project, engine, [voted(0)])
    refuse_writes(engine, project.database)
    archive = zipped_release(project, engine, [], out)
    assert "out/base.jsonl" in zipfile.ZipFile(archive).namelist()
    assert "not fixed for good" in caplog.text


@sqlite_only
def test_a_budgets_release_says_how_each_label_was_settled(app, project, engine, out):
    campaign = answered(app, engine, 40, budget=1.6)
    (entry,) = export_release(project, out)["campaigns"]
    for record in read_release(out)["base"]:
        by_people = max(record.votes.values()) >= 2
        assert record.settled_by == ("majority" if by_people else "votes_and_model")
        assert ("probability" in record.extra) == (record.split != "test")
        assert record.rationale == ((2,) if record.label == "non_entailment" else ())
    assert entry["settled_by"]["votes_and_model"] > entry["splits"]["test"] > 0
    card = (out / "README.md").read_text()
    assert "A budget allowed 1.6 judgments" in card
    assert "A model had a part" in card

    accept_all(engine, campaign, "ayumi", true())
    (accepted,) = export_release(project, out)["campaigns"]
    assert accepted["settled_by"]["author"] == entry["settled_by"]["majority"]
    in_reports = [record.settled_by for record in settled_pairs(engine)]
    assert in_reports.count("votes_and_model") == entry["settled_by"]["votes_and_model"]
