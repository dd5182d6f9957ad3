import json
import re

import pytest

from konkyo_corpus.errors import KonkyoError
from konkyo_corpus.tasks import BUILT_IN, ENTAILMENT, project_kinds, stored_kind, task_kind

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
