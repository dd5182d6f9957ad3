import pytest

from konkyo_corpus.errors import KonkyoError
from konkyo_pipeline.knowledge.pool import make_pool
from konkyo_pipeline.knowledge.statements import pick_statements, read_statements
from konkyo_pipeline.pairing.screens import Screens
from konkyo_pipeline.pairing.settings import PairSettings


def pick(counts, most=10):
    pool = make_pool(list(counts), list(counts.values()), len(counts))
    return pick_statements(pool, most, Screens(PairSettings()))


def test_rewordings_count_together_and_the_plainest_stands_for_them():
    counts = {"廊下が明るい。": 5, "お庭もとても綺麗でした!": 4, "庭がきれいです。": 2}
    assert pick(counts) == ["庭がきれいです。", "廊下が明るい。"]
    assert pick(counts, 1) == ["庭がきれいです。"]


def test_a_negation_is_no_rewording():
    assert len(pick({"廊下が明るい。": 2, "廊下が明るくない。": 2})) == 2


def test_what_is_said_once_is_picked_only_if_other_sentences_hold_its_words():
    assert pick({"廊下が明るい。": 1, "庭が広い。": 1, "裏の庭が広い。": 1}) == ["庭が広い。"]


@pytest.mark.parametrize(
    "text",
    [
        "最高の気分でした。",
        "素敵な旅館でした。",
        "涼しかったです。",
        "しかも廊下が明るい。",
        "ただ廊下が暗いです。",
        "その庭が広い。",
        "・廊下が明るい。",
        "庭も廊下も広い。",
        "廊下が明るいので。",
        "離れの二階の廊下の窓の飾りが綺麗です。",
    ],
)
def test_what_is_vacuous_dependent_or_long_is_no_statement(text):
    assert pick({text: 9}) == []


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
