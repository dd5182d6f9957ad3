import json
import re

import pytest

from konkyo_corpus.errors import KonkyoError
from konkyo_corpus.records import Record
from konkyo_corpus.tasks import BUILT_IN, ENTAILMENT, project_kinds, stored_kind, task_kind
from konkyo_server.services.campaigns.briefing import briefing
from konkyo_server.services.campaigns.creation import create_campaign

FOR_CHILDREN = """
[tasks.for_children]
question = "子ども連れ向きの{subject}だと述べていますか？"
labels = [{ name = "yes", text = "述べている", rationale = true }, "no"]
"""
RESTAURANTS = '[domain]\nsubject = { ja = "飲食店", en = "restaurant" }\n'


def settle(project, text):
    (project.root / "konkyo.toml").write_text(text, encoding="utf-8")


def test_a_users_kind_is_found_however_it_is_typed_and_survives_storing(project):
    settle(project, RESTAURANTS + FOR_CHILDREN)
    kind = task_kind("For-Children", project)
    assert (kind.labels, kind.paired, kind.rationale_labels) == (("yes", "no"), False, ("yes",))
    assert kind.definition.question["ja"] == "子ども連れ向きの飲食店だと述べていますか？"
    assert [kind.answer_text(a, "en") for a in kind.answers] == ["述べている", "no", "Cannot judge"]
    again = stored_kind(kind.name, json.loads(json.dumps(kind.stored())))
    assert again.definition == kind.definition


def test_with_a_domain_no_kind_speaks_of_lodgings(project):
    assert "宿" in project_kinds(project)["feature"].definition.question["ja"]
    settle(project, RESTAURANTS)
    kinds = project_kinds(project)
    said = json.dumps([kind.stored() for kind in kinds.values()], ensure_ascii=False)
    assert not re.search("宿|ホテル|部屋|湯|lodging|hotel|{subject}", said)
    assert kinds == BUILT_IN


def test_a_built_in_kind_can_be_reworded_in_part(project):
    settle(project, '[tasks.entailment]\ninstructions = "よく読んでください。"\npractice = ""')
    worded = task_kind("entailment", project).definition
    assert (worded.instructions["en"], worded.practice["ja"]) == ("よく読んでください。", "")
    assert worded.examples == ENTAILMENT.definition.examples


@pytest.mark.parametrize(
    ("text", "cause"),
    [
        ('[tasks.a]\nquestion = "?"\nlabels = ["yes"]', "at least 2"),
        ('[tasks.a]\nquestion = "?"\nlabels = ["yes", "YES"]', "a name of its own"),
        ('[tasks.a]\nquestion = "?"\nlabels = ["yes", "unknown"]', "other than unknown"),
        ('[tasks.a]\nlabels = ["yes", "no"]', "a.question"),
        ('[tasks.a]\nquestion = "?"\nlabels = ["yes", "no"]\nlabel = 1', "a.label is not a"),
        ('[tasks."../a"]\nquestion = "?"\nlabels = ["yes", "no"]', "up to 40 letters"),
        ('[tasks.NLI]\nquestion = "?"\nlabels = ["yes", "no"]', "too like nli"),
        ('[tasks.polarity]\nlabels = ["good", "bad"]', "a code for each label"),
        ('[tasks.nli]\nlabels = ["good", "bad"]', "not its input or labels"),
    ],
)
def test_a_faulty_definition_is_refused_with_its_cause(project, text, cause):
    settle(project, text)
    with pytest.raises(KonkyoError, match=cause):
        project_kinds(project)


def test_examples_written_as_tables_are_cut_into_tokens_when_a_campaign_is_made(project):
    settle(
        project,
        FOR_CHILDREN
        + """practice = [
          { text = "店内に[子ども用の椅子が]あります。", label = "yes", reason = "設備。" },
          { text = "夜は静かです。", label = "no" },
        ]
        [campaign]
        pay = { ja = "1 件 30 円です。" }
        """,
    )
    made = create_campaign(project, "kids", [Record("s", text="広いです。")], task="for_children")
    texts = briefing(made, "en")
    marked, plain = texts.practice
    assert "".join(marked.tokens[place] for place in marked.rationale) == "子ども用の椅子が"
    assert (marked.reason, marked.tokens[0]) == ("設備。", "店内に")
    assert (plain.tokens, plain.rationale) == (("夜は", "静かです"), ())
    assert texts.pay == "1 件 30 円です。"


@pytest.mark.parametrize(
    ("example", "cause"),
    [
        ('{ text = "広い。", label = "maybe" }', "must be one of yes, no, unknown"),
        ('{ text = "広い。", label = "yes" }', r"\[tasks.for_children\].*広い.*needs words marked"),
        ('{ text = "[広い]。", label = "no" }', "takes no marked words"),
        ('{ premise = "広い。", label = "no" }', "number 1 needs text"),
    ],
)
def test_a_faulty_example_stops_the_campaign_from_being_made(project, example, cause):
    settle(project, f"{FOR_CHILDREN}examples = [{example}]")
    with pytest.raises(KonkyoError, match=cause):
        create_campaign(project, "kids", [Record("s", text="広いです。")], task="for_children")
