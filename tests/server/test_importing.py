import pytest

from konkyo_corpus.errors import KonkyoError
from konkyo_server.db import reading
from konkyo_server.services.adjudication.sheets import review_queue
from konkyo_server.services.campaigns.store import list_campaigns
from konkyo_server.services.release.importing import import_files
from konkyo_server.services.release.releasing import export_release
from tests.server.adjudicating import decision_log, imported, item, read_rows, voted, write_rows

JRTE = {
    "rte.made_up.tsv": [
        "rte99q00002\t0\t麺がもちもち!\t麺は太めです。\tnull\t"
        '[["麺が", 0], ["もち", 6], ["もち", 0], ["!", 1], ["<1>", 0], ["<unknown>", 0]]\ttest',
        'rte99q00001\t0\t=眺めが良い。\t"港"が見える。\tnull\t'
        '[["=", 0], ["眺めが", 0], ["良い", 0], ["<1>", 3], ["<unknown>", 1]]\ttrain',
        'rte99q00003\t1\t枕が低い〜。\t枕は薄めでした。\t{"0": 0, "1": 5}\tnull\tdev',
        'rte99q00004\t1\t枕が低い〜。\t枕なし。\t[{"0": 3, "1": 2}, {"0": 2, "1": 3}]\tnull\ttest',
        "rte99q00005\t1\t庭がある。\t庭を歩いた。\tnull\tnull\ttrain",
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
        assert not import_files(project, files[:1], name=name)[0].new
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


def test_a_release_imports_again_as_it_was(project, engine, tmp_path):
    rows = [voted(0), voted(1, 0, 3, label="entailment"), voted(2, 1, 2, worker="w1")]
    rows.append(voted(3, 0, 3, label="non_entailment", rationale=[0], settled_by="majority"))
    imported(project, engine, rows)
    export_release(project, tmp_path / "first")
    first = tmp_path / "first/base.jsonl"
    assert [row["settled_by"] for row in read_rows(first)] == ["majority", "author"] * 2
    assert item(engine, "item2").extra is None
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
