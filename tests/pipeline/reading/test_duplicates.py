import pytest

from konkyo_pipeline.filters.counting import count_sentences
from konkyo_pipeline.filters.store import open_database
from konkyo_pipeline.reading import Layout
from konkyo_pipeline.reading.files import review_files
from konkyo_pipeline.runner import Runner

A, B, C = (
    f"{room}の間に泊まりました。門をくぐると苔の庭が広がり、雨上がりは格別でした。"
    for room in "松竹梅"
)


@pytest.fixture
def totals(project, tmp_path):
    def totals(*files):
        paths = [tmp_path / f"{index}.csv" for index in range(len(files))]
        for path, lines in zip(paths, files, strict=True):
            path.write_text(lines.replace(" ", "\n"), encoding="utf-8")
        with open_database(project) as database:
            found, _ = review_files(project, paths)
            return count_sentences(project, found, Layout(), Runner(1), database).totals

    return totals


@pytest.mark.parametrize(
    ("files", "duplicates"),
    [
        ((f"text 門。 {A}", f"text {A} 坂。"), 1),
        (("text 松。 門。 坂。", "本文 門。 坂。 池。 松。"), 2),
        ((f"text {A} 門。 {B} 池。 {C}", f"text {C} {A} 坂。 {B} 松。 門。"), 4),
        ((f"id,text 1,門。 2,{A}", f"review_id,text 1,{A} 2,坂。"), 1),
        ((f"review_id,text r7,{A}", f"text {A}"), 1),
        (("id,text 70,門。", "id,text 70,門。 71,坂。"), 1),
        (("review_id,text 1,門。", "review_id,text 1,門。 2,坂。"), 1),
        (("text 門。 坂。", "text 池。 門。"), 0),
        ((f"text {A} {A}",), 0),
        ((f"review_id,text r7,{A}", f"review_id,text r8,{A}"), 0),
        ((f"date,text 2023/4/1,{A}", f"date,text 2023/5/1,{A}"), 0),
        (("ID,text 0,門。 1,池。", "ID,text 0,門。 1,坂。"), 0),
        (("review_id,text 9.87654E+15,門。 9.87654E+15,門。 -,坂。 -,坂。",), 0),
        (("review_id,text 987654321098765000,門。 987654321098765000,門。",), 0),
    ],
)
def test_a_review_counts_once_only_where_it_is_surely_the_same(totals, files, duplicates):
    assert totals(*files).duplicate_reviews == duplicates


def test_what_was_left_out_is_counted(totals):
    found = totals("id,text 1,N/A 2,門がとて…続きを読む 3,null 4,坂が急。")
    assert (found.sentences, found.left_out) == (
        1,
        {"placeholders": 2, "site_words": 1, "stumps": 1},
    )
    assert "placeholders 2" in found.notes[0][1]
