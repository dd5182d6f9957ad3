import json

import pyarrow.parquet as pq
import pytest

from konkyo_corpus.errors import KonkyoError
from konkyo_corpus.records.files import read_records
from konkyo_corpus.withheld import Withheld
from konkyo_pipeline.filters.funnel import filter_reviews
from konkyo_pipeline.knowledge.organizing import organize
from tests.pipeline.knowledge.conftest import BATH, BREAKFAST, CRAMPED, MIXED, NAMED, OPEN_AIR, WIDE
from tests.tiny_models import install_ready


def rows(path):
    return [json.loads(line) for line in path.read_bytes().splitlines()]


def counts(knowledge):
    return {row["statement"]: row["reviews"] for row in knowledge.statements}


def written(project):
    files = (path for path in project.knowledge.iterdir() if path.suffix != ".parquet")
    return "".join(path.read_text(encoding="utf-8") for path in files)


def test_praise_and_complaints_are_counted_in_reviews_merged_nested_and_by_topic(project, rules):
    knowledge = organize(project, model=rules)
    assert counts(knowledge) == {BATH: 46, WIDE: 35, OPEN_AIR: 30, BREAKFAST: 24, CRAMPED: 5}
    found = {row["statement"]: row for row in knowledge.statements}
    assert (found[BREAKFAST]["count"], found[BREAKFAST]["share"]) == (25, 0.2)
    assert found[BATH]["merged"] == ["浴場が良いです。"]
    assert found[OPEN_AIR]["parent_id"] == found[BATH]["id"]
    assert {text: (row["topic"], row["polarity"]) for text, row in found.items()} == {
        BATH: ("お風呂", "positive"),
        OPEN_AIR: ("お風呂", "positive"),
        BREAKFAST: ("朝食", "positive"),
        WIDE: ("部屋", "positive"),
        CRAMPED: ("部屋", "negative"),
    }
    for name in ("statements", "links", "groups", "months"):
        table = pq.read_table(project.knowledge / f"{name}.parquet")
        assert table.to_pylist() == rows(project.knowledge / f"{name}.jsonl") != []


def test_shares_are_given_for_each_group_and_month(project, rules):
    organize(project, model=rules)
    groups, months = (rows(project.knowledge / f"{name}.jsonl") for name in ("groups", "months"))
    assert {(row["group"], row["statement"]) for row in groups if row["distinctive"]} == {
        ("山の宿", BATH),
        ("山の宿", OPEN_AIR),
        ("<b>海の宿", WIDE),
    }
    assert [(row["month"], row["share"]) for row in months if row["statement"] == BREAKFAST] == [
        ("2024-01", round(10 / 60, 4)),
        ("2024-03", round(14 / 60, 4)),
    ]


def test_a_long_mixed_sentence_supports_both_sides_each_by_its_own_clause(project, rules):
    organize(project, model=rules)
    links = rows(project.knowledge / "links.jsonl")
    assert {row["statement"]: row["clause"] for row in links if row["sentence"] == MIXED} == {
        CRAMPED: "ただ部屋は少し狭かったのですが、",
        BREAKFAST: "朝食がとても美味しくて、",
    }


def test_personal_data_and_what_was_withheld_since_are_in_no_output(project, rules):
    organize(project, model=rules)
    assert "花子" not in written(project) and "食べ過ぎ" in written(project)
    withheld = Withheld([MIXED.replace("、", ""), "浴場が良い!"])
    assert counts(organize(project, model=rules, withheld=withheld))[CRAMPED] == 4
    assert "食べ過ぎ" not in written(project) and "浴場" not in written(project)
    with pytest.raises(KonkyoError, match="Statement 1 seems to hold personal data"):
        organize(project, NAMED, model=rules)


def test_the_result_says_when_it_is_cut_to_the_top_statements(project, rules):
    assert organize(project, model=rules).top is None
    knowledge = organize(project, model=rules, top=2)
    assert (knowledge.top, len(knowledge.statements)) == (2, 2)


def test_too_many_sentences_give_a_sample_of_whole_reviews_and_say_so(project, rules, caplog):
    knowledge = organize(project, model=rules, max_sentences=60)
    assert 40 < knowledge.reviews < 80 and "shares are estimates" in caplog.text
    assert knowledge.statements[0]["share"] == pytest.approx(46 / 120, abs=0.12)


def test_reviews_that_share_no_opinion_are_refused_with_advice(project, rules, tmp_path):
    (tmp_path / "few.txt").write_text("また来ます。\n", encoding="utf-8")
    filter_reviews(project, [tmp_path / "few.txt"], until="read", jobs=1)
    with pytest.raises(KonkyoError, match="--statement"):
        organize(project, model=rules)


def test_a_rerun_scores_nothing_again_and_spares_the_users_files(project, rules):
    organize(project, model=rules)
    (project.knowledge / "notes.txt").write_text("mine")
    before = {path: path.read_bytes() for path in project.knowledge.iterdir()}
    rules.asked = 0
    organize(project, model=rules)
    assert rules.asked == 0
    assert {path: path.read_bytes() for path in project.knowledge.iterdir()} == before


def test_own_statements_stay_even_unsupported_whatever_their_side(project, rules):
    own = ["朝食が 美味しい", "部屋が狭い", "部屋から海が見える", "部屋から海が見える。"]
    expected = {"朝食が 美味しい": 24, "部屋が狭い": 5, "部屋から海が見える": 0}
    assert counts(organize(project, own, model=rules, longer=True)) == expected
    assert counts(organize(project, own, model=rules, negative=True)) == expected
    assert len(organize(project, own, model=rules, top=1).statements) == 4


def test_a_lone_string_is_one_statement_and_not_its_characters(project, rules):
    assert counts(organize(project, "部屋が広い", model=rules)) == {"部屋が広い": 35}


def test_complaints_alone_go_beside_the_whole_report(project, rules):
    knowledge = organize(project, model=rules, negative=True)
    assert counts(knowledge) == {CRAMPED: 5}
    assert knowledge.report == project.knowledge / "complaints" / "index.html"


def test_the_least_certain_pairs_are_ready_for_a_campaign_and_none_comes_twice(project, rules):
    organize(project, model=rules, uncertain=2)
    first = read_records(project.knowledge / "uncertain.jsonl").records
    assert len(first) == 2
    assert all(record.tokens and record.label is None for record in first)
    reviews = (project.root / "reviews.csv").read_text(encoding="utf-8")
    assert all(record.hypothesis in reviews for record in first)
    organize(project, taken_pairs={record.sentences for record in first}, model=rules)
    second = read_records(project.knowledge / "uncertain.jsonl").records
    assert second and not {record.id for record in first} & {record.id for record in second}


def test_reviews_without_groups_give_no_group_rows(project, rules):
    filter_reviews(project, [project.root / "reviews.csv"], until="read", jobs=1)
    assert organize(project, model=rules).groups == 0
    assert rows(project.knowledge / "groups.jsonl") == []


@pytest.mark.parametrize("statement", [" ", "id", "長" * 101])
def test_an_empty_foreign_or_endless_statement_is_refused(project, rules, statement):
    with pytest.raises(KonkyoError, match="1 to 100"):
        organize(project, [statement], model=rules)


def test_the_command_follows_an_authors_decision_and_makes_no_database(konkyo, project, tmp_path):
    def supporters():
        done = konkyo("organize", "--statement", "お風呂が良い", "--json")
        found = json.loads(done.stdout)
        assert "the ready model is used" in done.stderr
        assert found["statements"][0]["own"]
        return {
            row["sentence"]: row["settled_by"] for row in rows(project.knowledge / "links.jsonl")
        }

    install_ready()
    before = supporters()
    assert "お風呂が良い。" in before and "部屋が広い。" not in before
    assert not project.database.exists()
    (tmp_path / "decided.csv").write_text(
        "premise,hypothesis,label\n"
        "お風呂が良い。,お風呂が良いです。,non_entailment\n"
        "部屋が広い。,お風呂は良かったです。,entailment\n",
        encoding="utf-8",
    )
    konkyo("import", tmp_path / "decided.csv")
    after = supporters()
    assert "お風呂が良い。" not in after and after["部屋が広い。"] == "author"
