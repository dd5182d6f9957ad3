import pytest

from konkyo_corpus.errors import KonkyoError
from konkyo_corpus.records.files import read_records
from konkyo_pipeline.argumentation.formats import read_units
from konkyo_pipeline.argumentation.output.page import write_page
from konkyo_pipeline.argumentation.parsing import parse_file
from konkyo_pipeline.argumentation.segmentation import LONGEST_UNIT
from tests.pipeline.argumentation.arguments import sentences, tree, unit

TEXT = "Admittedly, trams need repairs. Therefore, ferries cut noise. Because museums close\nearly."
TREE = [
    ("trams need repairs", "Premise", 1, "Attack"),
    ("ferries cut noise", "Claim", None, None),
    ("museums close\nearly", "Premise", 1, "Support"),
]


@pytest.fixture
def file(tmp_path):
    (tmp_path / "trams.txt").write_text(f"{TEXT}\n\n{TEXT}\n", encoding="utf-16", newline="\r\n")
    return tmp_path / "trams.txt"


def test_raw_text_becomes_trees_brat_and_pairs(project, model, file, tmp_path):
    units = parse_file(
        project, str(model), str(file), brat=f"{tmp_path}/brat", pairs=f"{tmp_path}/p.jsonl"
    )
    assert list(map(tree, units)) == list(map(tree, read_units(tmp_path / "brat"))) == [TREE, TREE]
    [pair] = read_records(tmp_path / "p.jsonl").records
    assert (pair.premise, pair.hypothesis) == ("museums close early", "ferries cut noise")


def test_neither_the_text_nor_corrected_annotations_are_replaced(project, model, file, tmp_path):
    with pytest.raises(KonkyoError, match="the text itself"):
        parse_file(project, model, file, html=file)
    parse_file(project, model, file, brat=tmp_path / "brat")
    (tmp_path / "brat" / "trams.ann").write_text("corrected")
    with pytest.raises(KonkyoError, match="exists, with other content"):
        parse_file(project, model, file, brat=tmp_path / "brat")


def test_a_paragraph_may_have_any_number_of_components(project, model, file):
    file.write_text(" ".join(sentence for seed in range(40) for sentence in sentences(seed)))
    [parsed] = parse_file(project, model, file)
    assert len(parsed.components) > 120


@pytest.mark.parametrize(
    ("text", "fault"),
    [(" \n", "holds no text"), ("so " * (LONGEST_UNIT + 1), "limit")],
    ids=["empty", "endless"],
)
def test_empty_and_endless_texts_are_refused(project, model, file, text, fault):
    file.write_text(text)
    with pytest.raises(KonkyoError, match=fault):
        parse_file(project, model, file)


def test_the_page_shows_the_whole_text_as_text_with_an_arc_for_each_link(browser, tmp_path):
    text = 'Look. So <b>trams</b> win, since "rails" last. Or <img src=x>. Done {{ 1 }}.'
    components = [
        (3, 12, "<i>"),
        (14, 18, "Premise", 0, "Support"),
        (20, 26, "Premise", 1, "Attack"),
    ]
    write_page(tmp_path / "page.html", [unit(text, *components)])
    page = browser.new_page(viewport={"width": 360, "height": 700})
    page.set_content((tmp_path / "page.html").read_text(encoding="utf-8"))
    shown = page.locator("section > .aside, .text").all_inner_texts()
    assert "".join("".join(shown).split()) == "".join(text.split())
    assert page.locator("img, i, .text b").count() == 0
    boxes = [one.bounding_box() for one in page.locator(".unit").all()]
    for index, arc in enumerate(one.bounding_box() for one in page.locator(".arc").all()):
        for y, box in zip((arc["y"], arc["y"] + arc["height"]), boxes[index:], strict=False):
            assert box["y"] < y < box["y"] + box["height"]
    assert page.locator(".arc").count() == 2
    assert page.evaluate("document.documentElement.scrollWidth") <= 360
    page.close()
