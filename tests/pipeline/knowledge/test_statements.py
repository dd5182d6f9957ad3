import pytest

from konkyo_corpus.errors import KonkyoError
from konkyo_pipeline.knowledge.statements import read_statements


@pytest.mark.parametrize(
    ("name", "content"),
    [
        ("list.txt", "海が見える\r\n\r\n朝食が1,000円で食べられる\r\n".encode("cp932")),
        ("list.csv", ',海が見える\n,"朝食が1,000円で食べられる"\n'.encode()),
        (
            "list.csv",
            'id,Statement\n1,海が見える\n2,"朝食が1,000円で食べられる"\n'.encode("utf-8-sig"),
        ),
    ],
)
def test_statements_are_read_from_a_list_or_a_table(tmp_path, name, content):
    (tmp_path / name).write_bytes(content)
    assert read_statements(tmp_path / name) == ["海が見える", "朝食が1,000円で食べられる"]


@pytest.mark.parametrize(
    ("content", "message"),
    [
        ("\n \n", "no statement"),
        ("1,海が見える\n2,庭が広い\n", "several columns"),
        ("海が見える\n\nTotal\n", "line 3: 'Total' cannot be a statement"),
    ],
)
def test_a_file_without_clear_statements_is_refused(tmp_path, content, message):
    (tmp_path / "list.csv").write_text(content, encoding="utf-8")
    with pytest.raises(KonkyoError, match=message):
        read_statements(tmp_path / "list.csv")
