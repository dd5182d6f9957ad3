import json

import pyarrow.parquet as pq
import pytest

from konkyo_corpus.errors import KonkyoError
from konkyo_corpus.record_files import read_records
from konkyo_pipeline.filters.funnel import filter_reviews
from konkyo_pipeline.knowledge.organizing import organize
from tests.tiny_models import install_entailment


def rows(path):
    return [json.loads(line) for line in path.read_bytes().splitlines()]


def counts(knowledge):
    return {row["statement"]: row["count"] for row in knowledge.statements}


def test_sentences_are_counted_under_merged_and_nested_statements(project, rules):
    knowledge = organize(project, model=rules)
    assert counts(knowledge) == {
        "お風呂が良い。": 46,
        "露天風呂が良い。": 30,
        "部屋が広い。": 30,
        "朝食が美味しい。": 23,
    }
    by_text = {row["statement"]: row for row in knowledge.statements}
    assert by_text["お風呂が良い。"]["merged"] == ["浴場が良い。"]
    assert by_text["露天風呂が良い。"]["parent_id"] == by_text["お風呂が良い。"]["id"]
    for name in ("statements", "links", "groups"):
        table = pq.read_table(project.knowledge / f"{name}.parquet")
        assert table.to_pylist() == rows(project.knowledge / f"{name}.jsonl") != []
    groups = rows(project.knowledge / "groups.jsonl")
    assert {(row["group"], row["statement"]) for row in groups if row["distinctive"]} == {
        ("山の宿", "お風呂が良い。"),
        ("山の宿", "露天風呂が良い。"),
        ("<b>海の宿", "部屋が広い。"),
    }


def test_a_rerun_scores_nothing_again_and_spares_the_users_files(project, rules):
    organize(project, model=rules)
    (project.knowledge / "notes.txt").write_text("mine")
    before = {path: path.read_bytes() for path in project.knowledge.iterdir()}
    rules.asked = 0
    organize(project, model=rules)
    assert rules.asked == 0
    assert {path: path.read_bytes() for path in project.knowledge.iterdir()} == before


def test_own_statements_stay_even_unsupported_and_can_reach_longer_sentences(project, rules):
    own = ["朝食が 美味しい", "部屋から海が見える", "部屋から海が見える。"]
    assert counts(organize(project, own, model=rules)) == {
        "朝食が 美味しい": 23,
        "部屋から海が見える": 0,
    }
    assert counts(organize(project, own, model=rules, longer=True))["朝食が 美味しい"] == 25
    assert len(organize(project, own, model=rules, top=1).statements) == 3


def test_a_lone_string_is_one_statement_and_not_its_characters(project, rules):
    assert counts(organize(project, "部屋が広い", model=rules)) == {"部屋が広い": 30}


def test_complaints_go_beside_the_praise(project, rules):
    knowledge = organize(project, model=rules, negative=True, longer=True)
    assert counts(knowledge) == {"部屋が狭い。": 5}
    assert knowledge.report == project.knowledge / "complaints" / "index.html"


def test_the_least_certain_pairs_are_ready_for_a_campaign_and_none_comes_twice(project, rules):
    organize(project, model=rules, uncertain=2)
    first = read_records(project.knowledge / "uncertain.jsonl").records
    assert len(first) == 2
    assert all(record.tokens and record.label is None for record in first)
    organize(project, taken_pairs={record.sentences for record in first}, model=rules)
    second = read_records(project.knowledge / "uncertain.jsonl").records
    assert second and not {record.id for record in first} & {record.id for record in second}


def test_reviews_without_groups_give_no_group_rows(project, rules):
    filter_reviews(project, [project.root / "reviews.csv"], jobs=1)
    assert organize(project, model=rules).groups == 0
    assert rows(project.knowledge / "groups.jsonl") == []


@pytest.mark.parametrize("statement", [" ", "id", "長" * 101])
def test_an_empty_foreign_or_endless_statement_is_refused(project, rules, statement):
    with pytest.raises(KonkyoError, match="1 to 100"):
        organize(project, [statement], model=rules)


def test_with_no_model_the_command_says_how_to_get_one(konkyo):
    assert "konkyo train entailment" in konkyo("organize", ok=False).stderr


def test_the_command_follows_an_authors_decision_and_makes_no_database(konkyo, project, tmp_path):
    def supporters():
        found = json.loads(konkyo("organize", "--statement", "お風呂が良い", "--json").stdout)
        assert found["statements"][0]["own"]
        return {
            row["sentence"]: row["settled_by"] for row in rows(project.knowledge / "links.jsonl")
        }

    install_entailment(project)
    before = supporters()
    assert "お風呂もとても良かったです。" in before and "部屋が広い。" not in before
    assert not project.database.exists()
    (tmp_path / "decided.csv").write_text(
        "premise,hypothesis,label\n"
        "お風呂もとても良かったです。,お風呂が良い。,non_entailment\n"
        "部屋が広い。,お風呂が良い。,entailment\n",
        encoding="utf-8",
    )
    konkyo("import", tmp_path / "decided.csv")
    after = supporters()
    assert "お風呂もとても良かったです。" not in after and after["部屋が広い。"] == "author"
