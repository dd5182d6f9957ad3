import re

import pytest

from konkyo_corpus.errors import KonkyoError
from konkyo_pipeline.argumentation.formats import read_units
from konkyo_pipeline.argumentation.formats.brat import brat_lines
from konkyo_pipeline.argumentation.splits import own_split
from tests.pipeline.argumentation.arguments import conll, graph, tree

ESSAY = [
    "Trams or buses ?",
    "Cities grow , and people must move .",
    "First , [Claim:For trams don ' t smoke] . [Premise:-1:Attack Their power stations do] .",
    "So [MajorClaim we need trams] , although [Claim:Against rails are dear] .",
]
TEXT = (
    "Trams or buses?\n\nCities grow, and people must move.\n"
    "First, trams don't smoke. Their power stations do.\n"
    "So we need trams, although rails are dear.\n"
)
TREES = [
    [],
    [],
    [
        ("trams don't smoke", "Claim", None, "Support"),
        ("Their power stations do", "Premise", 0, "Attack"),
    ],
    [("we need trams", "MajorClaim", None, None), ("rails are dear", "Claim", None, "Attack")],
]
TYPES = ["title", "introduction", "body", "conclusion"]
SEGMENTS = [
    "Admittedly, rails are dear.",
    "They need steel.",
    "But they last,",
    "and last.",
    "Build!",
]
EDGES = [
    ("c1", "a1", "a5", "reb"),
    ("c2", "a2", "a1", "exa"),
    ("c3", "a3", "c1", "und"),
    ("c4", "a4", "c3", "add"),
]


def ann(text=TEXT):
    def span(number, kind, words):
        return f"T{number}\t{kind} {text.index(words)} {text.index(words) + len(words)}\t{words}"

    return [
        span(1, "MajorClaim", "we need tram"),
        span(2, "Claim", "trams don't smoke"),
        "A1\tStance T2 For",
        span(3, "Premise", "Their power stations do"),
        "R1\tattacks Arg1:T3 Arg2:T2\t",
        span(4, "Claim", "rails are dear"),
        "A2\tStance T4 Against",
    ]


def write_brat(folder, lines, text=TEXT, name="essay", encoding="utf-8"):
    (folder / f"{name}.txt").write_bytes(text.encode(encoding))
    (folder / f"{name}.ann").write_text("\n".join(lines), encoding=encoding)
    return folder / f"{name}.ann"


def test_conll_gives_running_text_trees_and_paragraph_types(tmp_path):
    (tmp_path / "any.name").write_text(conll(*ESSAY, *ESSAY))
    units = read_units(tmp_path / "any.name")
    assert list(map(tree, units)) == TREES * 2
    assert [unit.paragraph_type for unit in units] == TYPES * 2
    assert [unit.text for unit in units[:4]] == list(filter(None, TEXT.splitlines()))


@pytest.mark.parametrize("encoding", ["utf-8", "utf-8-sig", "utf-16"])
@pytest.mark.parametrize(("counted", "saved"), [("\n", "\n"), ("\n", "\r\n"), ("\r\n", "\r\n")])
def test_brat_gives_the_same_however_it_was_saved(tmp_path, encoding, counted, saved):
    write_brat(
        tmp_path, ann(TEXT.replace("\n", counted)), TEXT.replace("\n", saved), encoding=encoding
    )
    units = read_units(tmp_path / "essay.txt")
    assert list(map(tree, units)) == TREES
    assert [unit.paragraph_type for unit in units] == TYPES


def test_indented_brat_lines_count(tmp_path):
    assert (
        list(map(tree, read_units(write_brat(tmp_path, [f" {line}" for line in ann()])))) == TREES
    )


def test_written_brat_reads_back(tmp_path):
    units = read_units(write_brat(tmp_path, ann()))
    assert read_units(write_brat(tmp_path, brat_lines(units))) == units


def test_a_link_across_paragraphs_joins_them(tmp_path):
    units = read_units(write_brat(tmp_path, [*ann()[:-1], "R2\tattacks Arg1:T4 Arg2:T2"]))
    assert [component.head for component in units[-1].components] == [None, 0, None, 0]


def test_microtext_edges_reduce_to_a_tree(tmp_path):
    (tmp_path / "m.xml").write_text(graph("m", SEGMENTS, EDGES))
    assert tree(read_units(tmp_path)[0]) == [
        ("rails are dear", "Premise", 4, "Attack"),
        ("They need steel", "Premise", 0, "Support"),
        ("they last", "Premise", 0, "Attack"),
        ("last", "Premise", 0, "Attack"),
        ("Build", "Claim", None, None),
    ]


def test_microtext_adus_follow_the_text_and_may_join_or_skip_segments(tmp_path):
    (tmp_path / "m.xml").write_bytes(
        """<?xml version="1.0" encoding="ISO-8859-1"?><arggraph id="m">
        <edu id="e10">Cafés thrive</edu><edu id="e2">near stops.</edu>
        <edu id="e3">I digress.</edu><edu id="e1">Build trams.</edu>
        <joint id="j"/><adu id="a1"/><adu id="a9"/>
        <edge id="1" src="e10" trg="j" type="seg"/><edge id="2" src="e2" trg="j" type="seg"/>
        <edge id="3" src="j" trg="a9" type="seg"/><edge id="4" src="e1" trg="a1" type="seg"/>
        <edge id="5" src="a9" trg="a1" type="sup"/></arggraph>""".encode("latin-1")
    )
    assert tree(read_units(tmp_path)[0]) == [
        ("Cafés thrive near stops", "Premise", 1, "Support"),
        ("Build trams", "Claim", None, None),
    ]


def test_a_restated_claim_is_its_first_statement(tmp_path):
    (tmp_path / "m.xml").write_text(
        """<arggraph id="m"><edu id="e1">Build trams.</edu><edu id="e2">They last.</edu>
        <edu id="e3">We need them.</edu><adu id="a1"/><adu id="a2"/>
        <edge id="1" src="e1" trg="a1" type="seg"/><edge id="2" src="e2" trg="a2" type="seg"/>
        <edge id="3" src="e3" trg="a1" type="seg"/><edge id="4" src="a2" trg="a1" type="sup"/>
        </arggraph>"""
    )
    [unit] = read_units(tmp_path)
    assert unit.text.endswith("We need them.")
    assert tree(unit) == [
        ("Build trams", "Claim", None, None),
        ("They last", "Premise", 0, "Support"),
    ]


def test_a_folder_passes_over_other_files_and_coarser_copies(tmp_path):
    for level, content in [("by_essay", conll(" ".join(ESSAY))), ("by_paragraph", conll(*ESSAY))]:
        (tmp_path / level).mkdir()
        (tmp_path / level / "train.dat").write_text(content)
    (tmp_path / "README.md").write_text("Each <arggraph> is a text.\n")
    (tmp_path / "logo.png").write_bytes(bytes(range(256)))
    (tmp_path / "train.abs").write_text("1\tTrams\tO\n")
    assert list(map(tree, read_units(tmp_path))) == TREES


@pytest.mark.parametrize("separator", [",", ";", "   ", '"\t"'])
def test_conll_that_has_lost_its_tabs_is_not_passed_over(tmp_path, separator):
    (tmp_path / "train.dat").write_text(conll(*ESSAY))
    (tmp_path / "test.dat").write_text(conll(*ESSAY).replace("\t", separator))
    with pytest.raises(KonkyoError, match=r"test\.dat, line 1: .*(five tab-separated|not a label)"):
        read_units(tmp_path)


@pytest.mark.parametrize(
    ("name", "content"),
    [
        ("train-test-split.csv", '"ID";"SET"\r"one";"TEST"\r"two";"TRAIN"'),
        ("train-test-split.csv", "one,test\ntwo,train\n"),
        ("Train-Test-Split.CSV", ",set,id\n0,ＴＥＳＴ,one\n1,Train,two\n"),
    ],
)
def test_the_split_table_keeps_test_essays_out_of_training(tmp_path, caplog, name, content):
    write_brat(tmp_path, ann(), name="one")
    write_brat(tmp_path, ann(), name="two")
    (tmp_path / name).write_bytes(content.encode())
    split = own_split(read_units(tmp_path))
    assert [{unit.document for unit in part} for part in (split.train, split.test)] == [
        {"two"},
        {"one"},
    ]
    assert not caplog.text


def test_a_document_that_the_split_table_misses_or_lists_twice_is_named(tmp_path, caplog):
    write_brat(tmp_path, ann(), name="one")
    (tmp_path / "train-test-split.csv").write_text("ID,SET\none.txt,TEST\n")
    read_units(tmp_path)
    assert "leaves out 1 of the documents, such as one." in caplog.text
    (tmp_path / "train-test-split.csv").write_text("ID,SET\none,TEST\none,TRAIN\n")
    with pytest.raises(KonkyoError, match="line 3: 'one' is in two splits"):
        read_units(tmp_path)


@pytest.mark.parametrize(
    ("line", "fault"),
    [
        ("R2\tsupports Arg1:T2 Arg2:T3", "cycle, T2 → T3 → T2"),
        ("T9\tClaim 140 900\tdear", "past the end"),
        ("R2\tsupports Arg1:T4 Arg2:T77", "unknown target T77"),
        ("R2\tsupports Arg1:T3 Arg2:T4", "already links to T2"),
        ("R2\tadmires Arg1:T4 Arg2:T2", "'admires' is not a link type"),
        ("T9\tClaim 0 5\tBuses", "the text has 'Trams'"),
        ("T9\tClaim 65 70\tdon't", "overlaps T2"),
        ("T9 Claim 0 5", "is not a line like"),
        ("A9 Stance T4 For", "is not a line like"),
    ],
)
def test_broken_brat_is_named_by_file_and_line(tmp_path, line, fault):
    with pytest.raises(KonkyoError, match=rf"essay\.ann, line 8: .*{re.escape(fault)}"):
        read_units(write_brat(tmp_path, [*ann(), line]).parent)


@pytest.mark.parametrize(
    ("content", "line", "fault"),
    [
        (conll("[Premise:1:Support a] [Premise:-1:Attack b]"), 2, "cycle"),
        (conll("T", "[Claim:For a] [Premise:4:Support b]"), 4, "unknown target"),
        (conll("a b c") + "4\td\t_\t_\tI-Claim:For\n", 4, "follows O"),
        (conll("a b c") + "4\td\tO\n", 4, "five tab-separated"),
        (graph("m", "AB", [("c1", "a1", "a2", "sup"), ("c2", "a2", "a1", "reb")]), 9, "cycle"),
        (graph("m", "AB", [("c1", "a1", "c2", "add"), ("c2", "a2", "c1", "add")]), 8, "cycle"),
        (graph("m", "AB", [("c1", "a1", "a7", "sup")]), 8, "unknown target a7"),
        ("\n\n" + graph("m", "AB", []).replace("</edu>", "", 1), 10, "not valid XML"),
    ],
)
def test_broken_conll_and_xml_are_named_by_file_and_line(tmp_path, content, line, fault):
    (tmp_path / "data").write_text(content)
    with pytest.raises(KonkyoError, match=f"data, line {line}: .*{fault}"):
        read_units(tmp_path)


def test_data_without_annotations_is_refused(tmp_path):
    (tmp_path / "essay.txt").write_text(TEXT)
    with pytest.raises(KonkyoError, match="holds no argument components"):
        read_units(tmp_path)
