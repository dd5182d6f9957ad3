import json

import pytest

from konkyo_corpus.errors import KonkyoError
from konkyo_pipeline.reading import Layout, Review, read_reviews
from konkyo_pipeline.reading.files import MAX_REVIEW_LENGTH


@pytest.fixture
def read(project, tmp_path):
    def read(content, name="reviews.csv", **layout):
        (tmp_path / name).write_text(content, encoding="utf-8")
        return list(read_reviews(project, [tmp_path / name], Layout(**layout)))

    return read


def sentences(reviews):
    return [sentence for review in reviews for sentence in review.sentences]


@pytest.mark.parametrize(
    "name", ["text", "Review Text", "ＣＯＭＭＥＮＴ", "ｸﾁｺﾐ", "ユーザ投稿本文"]
)
def test_the_text_is_found_by_a_usual_name(read, name):
    content = (
        f"投稿番号,氏名,{name},施設回答本文\n７,山田,庭が広い。池もある。,御礼申し上げます。\n"
    )
    assert read(content) == [Review("7", None, ["庭が広い。", "池もある。"])]


def test_praise_and_complaint_are_one_review(read):
    content = (
        "Guest name,Positive review,Negative review,Property reply\n山田,庭が広い,坂が急,どうも\n"
    )
    assert sentences(read(content)) == ["庭が広い", "坂が急"]


@pytest.mark.parametrize(
    ("content", "listed"),
    [
        ("氏名,所感,返信\n山田,庭が広い。,どうも。\n", "2: 所感"),
        ("口コミ,コメント\n庭が広い。,どうも。\n", "2: コメント"),
        ("id,返信\n1,どうも。\n", "2: 返信"),
        ("1,庭が広い。,どうも。\n2,池もある。,どうも。\n", "2: 庭が広い。"),
    ],
)
def test_in_doubt_it_lists_the_columns_and_stops(read, content, listed):
    with pytest.raises(KonkyoError, match=f"(?s){listed}.*--column"):
        read(content)


@pytest.mark.parametrize("top", ["", "氏名\t所感\t返信\n", "一覧\n\n氏名\t所感\t返信\n"])
def test_a_column_number_works_with_or_without_a_header(read, top):
    content = top + "山田\t庭が広い。\tどうも。\n佐藤\t池もある。\tどうも。\n"
    assert sentences(read(content, "a.tsv", columns=("2",))) == ["庭が広い。", "池もある。"]


def test_columns_are_chosen_by_name_and_number_together(read):
    content = "宿,朝,夜,通番\nＡ館,粥が熱い,星が近い,x1\n"
    [review] = read(content, columns=("夜", "2"), group_column="宿", id_column="4")
    assert review == Review("x1", "A館", ["星が近い", "粥が熱い"])


@pytest.mark.parametrize(
    "layout", [{"columns": ("0",)}, {"columns": ("3",)}, {"group_column": "宿"}]
)
def test_a_column_that_is_not_there_is_refused(read, layout):
    with pytest.raises(KonkyoError, match="has no column"):
        read("id,text\n1,庭が広い。\n", **layout)


def test_a_row_that_ends_before_the_review_is_named(read):
    with pytest.raises(KonkyoError, match=r"reviews\.csv, line 3: the row ends"):
        read("id,text\n1,庭が\n広い。\n")


def test_rows_without_text_are_counted(read, caplog):
    caplog.set_level("INFO")
    assert len(read("id,text\n1,庭が広い。\n2,\n3, \n")) == 1
    assert "no review text: 2, first at line 3" in caplog.text


def test_half_an_emoji_is_left_out_and_named(read, caplog):
    caplog.set_level("INFO")
    content = json.dumps({"text": "池もある。"}) + "\n" + json.dumps({"text": "庭が広い\ud83d"})
    assert sentences(read(content, "a.jsonl")) == ["池もある。", "庭が広い"]
    assert "a.jsonl, line 2" in caplog.text


def test_json_values_that_are_not_text(read):
    rows = [
        {"id": 1, "text": {"text": "庭が広い。", "languageCode": "ja"}},
        {"id": 2, "text": None},
    ]
    assert read(json.dumps({"reviews": rows}), "a.json") == [Review("1", None, ["庭が広い。"])]
    with pytest.raises(KonkyoError, match=r"line 1: the review is \[1\], not text"):
        read('{"text": [1]}', "a.jsonl")


def test_a_review_over_the_limit_is_refused(read):
    assert read("あ" * MAX_REVIEW_LENGTH, "a.txt")
    with pytest.raises(KonkyoError, match="line 2: the review has 100,001 characters"):
        read("庭が広い。\n" + "あ" * (MAX_REVIEW_LENGTH + 1), "a.txt")


@pytest.mark.parametrize("content", ["text\nA fine garden.\n", "text\n房间很干净，早餐也很好。\n"])
def test_a_file_with_no_japanese_says_so(read, content):
    with pytest.raises(KonkyoError, match="no Japanese"):
        read(content)


def test_a_folder_gives_its_reviews_only(project, caplog):
    caplog.set_level("INFO")
    for name, content in {
        "b/reviews.txt": "庭が広い。",
        "LICENSE.txt": "All rights reserved.",
        "old.xls": "",
        ".hidden.txt": "隠れている。",
        "pairs/base.jsonl": '{"text": "自分の出力。"}',
    }.items():
        (project.root / name).parent.mkdir(exist_ok=True)
        (project.root / name).write_text(content, encoding="utf-8")
    assert sentences(read_reviews(project, [project.root])) == ["庭が広い。"]
    assert "LICENSE.txt has no Japanese" in caplog.text
    assert "old.xls is not read" in caplog.text


HOTELS = [
    {
        "id": 9,
        "宿": {"name": "苔庵"},
        "reviews": [
            {
                "at": "2023/4/1",
                "text": "門が立派。",
                "user": {"id": 5},
                "reply": {"text": "御礼。"},
            },
            {"at": "2023/5/2", "text": "坂が急。", "replies": [{"text": "お詫び。"}]},
        ],
    },
    {"id": 10, "宿": {"name": "松庵"}, "reviews": []},
]


@pytest.mark.parametrize("columns", [(), ("reviews.text",)])
@pytest.mark.parametrize("document", [HOTELS, {"data": {"hotels": HOTELS}}, HOTELS[0]])
def test_nested_reviews_take_the_fields_round_them(read, columns, document):
    assert read(json.dumps(document), "a.json", columns=columns, group_column="宿.name") == [
        Review(None, "苔庵", ["門が立派。"], "2023-04-01"),
        Review(None, "苔庵", ["坂が急。"], "2023-05-02"),
    ]


def wrapped(text):
    return {"text": text, "languageCode": "ja"}


GATE = "門が立派。"


@pytest.mark.parametrize(
    "document",
    [
        {"places": [{"displayName": wrapped("こけ庵"), "reviews": [{"text": wrapped(GATE)}]}]},
        {"meta": {"comment": "春の分です"}, "reviews": [{"text": GATE}]},
        {"feed": {"entry": [{"content": {"label": GATE, "attributes": {"type": "text"}}}]}},
        [{"comments": [{"userComment": {"text": GATE}}, {"developerComment": {"text": "御礼。"}}]}],
    ],
)
def test_the_json_of_maps_and_app_stores_gives_the_reviews_alone(read, document):
    assert sentences(read(json.dumps(document), "a.json")) == [GATE]


def test_a_reply_is_not_taken_for_a_missing_review(read):
    with pytest.raises(KonkyoError, match="--column"):
        read(json.dumps({"reviews": [{"reviewReply": {"comment": "御礼。"}}]}), "a.json")


def test_a_dotted_path_reaches_any_field(read):
    assert sentences(read(json.dumps(HOTELS), "a.json", columns=("replies.text",))) == ["お詫び。"]


def test_a_list_in_a_cell_is_so_many_reviews(read):
    expected = [Review(None, None, ["門が立派。", "松"]), Review(None, None, ["坂が急。"])]
    assert read("""id,reviews\n1,"['門が立派。\\n松', '坂が急。']"\n2,[]\n""") == expected
    assert read(json.dumps([{"reviews": ["門が立派。\n松", "坂が急。"]}]), "a.json") == expected
    for cell in ("[{'text': '門'}]", "['門' '坂']", "\"['門', None]\"", "{'text': '門'}"):
        with pytest.raises(KonkyoError, match=r"line 2: .* not text or a list of texts"):
            read(f"id,reviews\n1,{cell}\n")


def test_a_review_keeps_its_file_line_and_date(read, tmp_path, caplog):
    caplog.set_level("INFO")
    content = '宿泊年月,投稿日,text\n2023年3月,2023/4/1,"門が\n立派。"\n2023年5月,先月,坂が急。\n'
    assert [(review.file, review.row, review.date) for review in read(content)] == [
        (tmp_path / "reviews.csv", 2, "2023-04-01"),
        (tmp_path / "reviews.csv", 4, None),
    ]
    assert "dates that could not be read: 1, first at line 4" in caplog.text
    assert [review.date for review in read(content, date_column="1")] == ["2023-03", "2023-05"]
