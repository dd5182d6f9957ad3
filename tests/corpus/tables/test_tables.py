import csv
import gzip
import io
import json
import zipfile
from itertools import product

import openpyxl
import pyarrow as pa
import pyarrow.parquet as pq
import pytest
from hypothesis import given
from hypothesis import strategies as st

from konkyo_corpus.errors import KonkyoError
from konkyo_corpus.tables import input_files, open_table, read_text, source, workbook

HEADER = ["id", "text", "note"]
ROWS = [
    ["1", "庭が広くて、池もありました。", "1,000円"],
    ["2", '看板に"名湯"とあります。\nまた来たいです。', ""],
    ["3", "縁側でくつろげました;静かです。", "なし"],
]


def read(path, **options):
    with open_table(path, ["id", "text"], **options) as table:
        columns = [table.find(name) for name in HEADER]
        return [[table.text(row, column) for column in columns] for row in table.rows]


def delimited(rows, separator=",", line_end="\n", **options):
    text = io.StringIO()
    csv.writer(text, delimiter=separator, lineterminator=line_end, **options).writerows(rows)
    return text.getvalue()


@pytest.fixture
def save(tmp_path):
    def save(content, name="a.csv"):
        (tmp_path / name).write_bytes(content if isinstance(content, bytes) else content.encode())
        return tmp_path / name

    return save


@pytest.fixture
def save_workbook(tmp_path):
    def save(**sheets):
        book = openpyxl.Workbook()
        for name, rows in sheets.items():
            sheet = book.create_sheet(name)
            for row in rows:
                sheet.append(row)
        book.save(tmp_path / "a.xlsx")
        return tmp_path / "a.xlsx"

    return save


@pytest.mark.parametrize("encoding", ["utf-8", "utf-8-sig", "utf-16", "cp932", "euc-jp"])
def test_any_encoding_separator_and_line_end(save, encoding):
    for separator, line_end in product(",;\t", ["\n", "\r\n", "\r"]):
        text = delimited([HEADER, *ROWS], separator, line_end, quoting=csv.QUOTE_NONNUMERIC)
        assert read(save(text.encode(encoding), "a.txt")) == ROWS


def test_titles_empty_rows_and_shouted_headers(save):
    top = [["text"], ["2024年", "春"], [], ["ＩＤ", " Text ", "NOTE"]]
    assert read(save(delimited([*top, ROWS[0], ["", "", ""], [], *ROWS[1:]]))) == ROWS


def test_files_joined_end_to_end(save):
    assert read(save(delimited([HEADER, *ROWS]).encode("utf-8-sig") * 2)) == ROWS * 2


def test_gzip_whole_and_cut_short(save):
    packed = gzip.compress(delimited([HEADER, *ROWS]).encode("cp932"))
    assert read(save(packed, "a.csv.gz")) == ROWS
    with pytest.raises(KonkyoError, match="damaged gzip"):
        read(save(packed[:-12], "a.csv.gz"))


def test_json_in_its_usual_shapes(save):
    objects = [dict(zip(HEADER, row, strict=True)) for row in ROWS]
    for text in (
        "\n\n".join(map(json.dumps, objects)),
        json.dumps(objects, indent=2),
        json.dumps({"total": 3, "reviews": objects}),
        json.dumps(dict(enumerate(objects))),
        json.dumps({"columns": HEADER, "index": [0, 1, 2], "data": ROWS}),
        json.dumps({name: [row[name] for row in objects] for name in HEADER}),
        json.dumps({name: dict(enumerate(row[name] for row in objects)) for name in HEADER}),
    ):
        assert read(save(text, "a.json")) == ROWS


def test_broken_json_is_named_by_line(save):
    with pytest.raises(KonkyoError, match="line 2, column 10"):
        read(save('{"text": "庭"}\n{"text": }\n', "a.jsonl"))


@pytest.mark.parametrize("kind", [pa.binary(), pa.large_binary()])
def test_parquet_with_bytes_and_nanoseconds(tmp_path, kind):
    ids, texts, notes = zip(*ROWS, strict=True)
    columns = {"id": map(float, ids), "text": map(str.encode, texts), "note": notes}
    table = pa.table({name: list(values) for name, values in columns.items()})
    table = table.set_column(1, "text", table["text"].cast(kind))
    table = table.append_column("at", pa.array([1, 2, 3], pa.timestamp("ns")))
    pq.write_table(table, tmp_path / "a.parquet")
    assert read(tmp_path / "a.parquet") == ROWS


def test_a_workbook_gives_the_sheets_with_the_header(save_workbook):
    rows = [[int(row[0]), *row[1:]] for row in ROWS]
    path = save_workbook(notes=[["説明"]], a=[["一覧"], [], HEADER, rows[0]], b=[HEADER, *rows[1:]])
    assert read(path) == ROWS


def test_a_workbook_with_unlike_sheets_is_refused(save_workbook):
    with pytest.raises(KonkyoError, match="several sheets"):
        read(save_workbook(a=[HEADER, ROWS[0]], b=[["text"], ["庭"]]))


@pytest.mark.parametrize("limit", ["MAX_WORKBOOK_BYTES", "MAX_SHEET_CELLS"])
def test_a_workbook_over_a_limit_is_refused(save_workbook, monkeypatch, limit):
    monkeypatch.setattr(workbook, limit, 11)
    with pytest.raises(KonkyoError, match="Save it as CSV"):
        read(save_workbook(a=[HEADER, *ROWS]))


@pytest.mark.parametrize("separator", ",\t")
def test_quotes_that_close_on_their_line_are_characters(save, separator):
    rows = [["1", '"絶景"の宿です。', "a"], ["2", '画面は50"です。', "b"]]
    assert read(save("\n".join(map(separator.join, [HEADER, *rows])))) == rows


@pytest.mark.parametrize("separator", ",\t")
def test_well_quoted_cells_beside_a_stray_quote_are_unquoted(save, separator):
    row = ['"1" ', '"朝"も"夜"', '"a""b"', ""]
    assert read(save("\n".join(map(separator.join, [HEADER, row])))) == [["1", '"朝"も"夜"', 'a"b']]


@pytest.mark.parametrize("separator", ",\t")
@pytest.mark.parametrize("last", [["3", "池", "c"], ["3", '"池"です', "c"], ["3", "池", 'c"']])
def test_a_quote_left_open_is_named_and_swallows_no_rows(save, separator, last):
    rows = [HEADER, ["1", "庭", "a"], ["2", '"絶景の宿です。', "b"], last]
    with pytest.raises(KonkyoError, match="line 3: a quote"):
        read(save("\n".join(map(separator.join, rows))))


def test_a_quoted_cell_is_one_cell_however_like_rows_its_lines_are(save):
    assert read(save('id,text\n1,"庭\n2,池\n3,滝"\n')) == [["1", "庭\n2,池\n3,滝", ""]]


@pytest.mark.parametrize("text", ["料金は\n2,000円\n3,000円", "庭が広い\n池,滝\n松,梅"])
def test_commas_on_each_line_of_a_cell_do_not_make_rows(save, text):
    assert read(save(f'id,text\n1,"{text}"\n')) == [["1", text, ""]]


def test_a_row_with_too_many_cells_is_named(save):
    with pytest.raises(KonkyoError, match="line 3 has 4 cells"):
        read(save("id,text,note\n1,庭,a\n2,庭,池,b\n"))


cells = st.text('あ庭a" ,;', max_size=6)


@given(st.lists(st.tuples(cells, cells, cells), max_size=4), st.sampled_from(",;\t"), st.booleans())
def test_what_the_csv_module_writes_is_read_back(tmp_path_factory, pairs, separator, quote_all):
    rows = [[str(n), f"{a}あ\nい{c}", b] for n, (a, b, c) in enumerate(pairs)]
    path = tmp_path_factory.getbasetemp() / "written.csv"
    quoting = csv.QUOTE_ALL if quote_all else csv.QUOTE_MINIMAL
    path.write_bytes(delimited([HEADER, *rows], separator, quoting=quoting).encode())
    assert read(path) == [[cell.strip() for cell in row] for row in rows]


@pytest.mark.parametrize("encoding", ["utf-8", "utf-8-sig", "cp932", "euc-jp"])
@pytest.mark.parametrize("line_end", ["\n", "\r\n", "\r"])
def test_a_broken_byte_is_named_by_line(save, encoding, line_end):
    content = f"庭がとても広いです。{line_end}".encode(encoding) * 60_000
    with pytest.raises(KonkyoError, match=r"a\.csv, line 60001: byte 0x81"):
        read_text(save(content + b"\x81 \r\nabc\r\n"))


@pytest.mark.parametrize("encoding", ["utf-8", "cp932", "euc-jp"])
def test_a_broken_byte_near_the_top_does_not_pick_another_encoding(save, encoding):
    path = save("text\n庭がとても広いです。\n".encode(encoding) + b"\x81 \n")
    line = 3 if encoding == "utf-8" else 2
    with pytest.raises(KonkyoError, match=f"not valid UTF-8, .* mend line {line}.*--encoding"):
        read(path)
    with pytest.raises(KonkyoError, match="line 3: byte 0x81"):
        read(path, encoding=encoding)


@pytest.mark.parametrize("encoding", ["utf-8", "utf-16", "cp932", "euc-jp"])
@pytest.mark.parametrize("size", range(100, 103))
def test_the_head_may_end_inside_a_character(save, monkeypatch, encoding, size):
    monkeypatch.setattr(source, "_HEAD_BYTES", size)
    text = "\n".join(["庭がとても広いです。"] * 20)
    assert read_text(save(text.encode(encoding))) == text


@pytest.mark.parametrize("encoding", ["utf-8", "utf-16", "cp932"])
@pytest.mark.parametrize("size", [1, 2, 3, 7])
def test_blocks_may_end_anywhere(save, monkeypatch, encoding, size):
    monkeypatch.setattr(source, "_BLOCK_BYTES", size)
    path = save("庭\r\n\r\n池が\rあるa\n。".encode(encoding))
    assert read_text(path, encoding) == "庭\n\n池が\nあるa\n。"


def test_an_endless_line_is_refused(save, monkeypatch):
    monkeypatch.setattr(source, "MAX_LINE_LENGTH", 100)
    with pytest.raises(KonkyoError, match="line 2: it has over 100 characters"):
        read_text(save("a\n" + "b" * 101))


def test_shift_jis_means_what_windows_means_by_it(save):
    assert read_text(save("①髙".encode("cp932")), "Shift_JIS") == "①髙"
    with pytest.raises(KonkyoError, match="no encoding 'zip'"):
        read_text(save("a"), "zip")


def test_a_missing_path_and_an_empty_folder_are_named(tmp_path):
    with pytest.raises(KonkyoError, match="nowhere does not exist"):
        input_files([tmp_path / "nowhere"])
    with pytest.raises(KonkyoError, match="holds no"):
        input_files([tmp_path])


def test_utf8_with_a_few_accents_is_not_taken_for_cp932(save):
    text = "T1\tPremise 0 8\tThe Größe Sürä is good"
    assert read_text(save(text)) == text


@pytest.mark.parametrize("shift", range(3))
def test_a_long_json_line_may_be_cut_anywhere_to_tell_its_encoding(save, monkeypatch, shift):
    monkeypatch.setattr(source, "_HEAD_BYTES", 200 + shift)
    rows = [{"id": 1, "text": "庭がとても広いです。"}] * 20
    assert len(read(save(json.dumps(rows, ensure_ascii=False), "a.json"))) == 20


def test_a_zip_archive_gives_its_one_table(save, save_workbook, tmp_path):
    (folder := tmp_path / "zipped").mkdir()
    for table in (save(delimited([HEADER, *ROWS])), save_workbook(a=[HEADER, *ROWS])):
        with zipfile.ZipFile(folder / "a.zip", "w") as archive:
            archive.write(table, table.name)
            archive.writestr(f"__MACOSX/._{table.name}", "")
        assert [read(path) for path in input_files([folder])] == [ROWS]
    with zipfile.ZipFile(folder / "a.zip", "a") as archive:
        archive.writestr("b.csv", "")
    with pytest.raises(KonkyoError, match="2 tables"):
        read(folder / "a.zip")


def test_a_web_page_named_xls_is_refused_as_one(save):
    with pytest.raises(KonkyoError, match="HTML"):
        read(save("<TABLE>\n<tr><td>text</td></tr></TABLE>", "a.xls"))


def test_one_shared_string_in_many_cells_is_refused_unread(tmp_path):
    cells = '<row><c t="s"><v>0</v></c></row>' * 20_000
    with zipfile.ZipFile(tmp_path / "a.xlsx", "w") as archive:
        archive.writestr("xl/workbook.xml", "")
        archive.writestr("xl/sharedStrings.xml", f"<sst><si><t>{'庭' * 30_000}</t></si></sst>")
        archive.writestr("xl/worksheets/sheet1.xml", f"<sheetData>{cells}</sheetData>")
    with pytest.raises(KonkyoError, match="expands to over"):
        read(tmp_path / "a.xlsx")


@pytest.mark.parametrize("in_lists", [False, True])
def test_a_parquet_dictionary_that_expands_hugely_is_refused_unread(tmp_path, in_lists):
    texts = pa.DictionaryArray.from_arrays([0] * 20_000, ["庭" * 30_000])
    column = pa.ListArray.from_arrays([0, len(texts)], texts) if in_lists else texts
    table = pa.table({"text": column})
    pq.write_table(table, tmp_path / "a.parquet", store_schema=False, write_statistics=False)
    with pytest.raises(KonkyoError, match="expands from"):
        read(tmp_path / "a.parquet")


def test_rows_with_keys_of_their_own_are_refused(save):
    lines = (json.dumps({"text": "庭", f"key{n}": 1}) for n in range(2_000))
    with pytest.raises(KonkyoError, match="line 1000: its rows have 1,001 different keys"):
        read(save("\n".join(lines), "a.jsonl"))


def test_parquet_metadata_is_kept(tmp_path):
    pq.write_table(pa.table({"text": ["庭"]}, metadata={"about": "庭園"}), tmp_path / "a.parquet")
    with open_table(tmp_path / "a.parquet", []) as table:
        assert table.metadata == {"about": "庭園"}
