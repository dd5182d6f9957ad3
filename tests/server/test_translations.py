"""Whatever can reach a page does so in Japanese, and without the command line's words."""

import ast
import re
from pathlib import Path
from string import Formatter

import pytest
from jinja2 import Environment, PackageLoader
from pydantic import ValidationError

import konkyo_corpus
import konkyo_server
from konkyo_corpus.errors import KonkyoError, Message
from konkyo_server.services.campaigns.rules import Rules
from konkyo_server.services.errors import refusal
from konkyo_server.web.i18n import translations

SERVER, CORPUS = (Path(package.__file__).parent for package in (konkyo_server, konkyo_corpus))
# The corpus package reaches a page through the files that authors upload.
SOURCES = [*SERVER.glob("services/**/*.py"), *SERVER.glob("web/*.py")]
SOURCES += [*CORPUS.glob("tables/*.py"), *CORPUS.glob("records/*.py")]
SOURCES += [CORPUS / "tasks/examples.py"]
COMMAND_LINE_ONLY = {"serving.py", "simulation.py", "sheets.py", "sheet_rows.py", "importing.py"}
# Each call that words a message, and which argument holds it.
SPEAKERS = {"Message": 0, "KonkyoError": 0, "BadValue": 0, "HTTPException": 1, "fault": 1}
SPEAKERS |= {"NotFound": 0, "Conflict": 0, "NotSignedIn": 0, "StaleForm": 0}
COMMAND_LINE_WORDS = re.compile(r"(?<!\w)--[a-z]|`konkyo |konkyo [a-z]+ [a-z]+ [A-Z]{4}")

japanese = translations("ja").gettext


def fields(template):
    return {name for _, name, _, _ in Formatter().parse(template) if name}


def faults_in(source):
    for call in ast.walk(ast.parse(source.read_text(encoding="utf-8"))):
        if not isinstance(call, ast.Call):
            continue
        place = SPEAKERS.get(ast.unparse(call.func).rpartition(".")[2])
        match None if place is None else call.args[place : place + 1]:
            case [ast.JoinedStr() | ast.BinOp()]:
                yield call.lineno, "is put together in place: use a template and values"
            case [ast.Constant(str(template))] if COMMAND_LINE_WORDS.search(template):
                yield call.lineno, "speaks of the command line: move that to shell="
            case [ast.Constant(str(template))] if japanese(template) is template:
                yield call.lineno, f"has no Japanese: {template}"
            case [ast.Constant(str(template))] if fields(japanese(template)) - fields(template):
                yield call.lineno, "has fields in Japanese that it lacks in English"


@pytest.mark.parametrize(
    "source",
    [source for source in sorted(SOURCES) if source.name not in COMMAND_LINE_ONLY],
    ids=lambda source: f"{source.parent.name}/{source.name}",
)
def test_every_message_that_can_reach_a_page_has_its_japanese(source):
    faults = [f"{source}:{line} {fault}" for line, fault in faults_in(source)]
    assert not faults, "\n".join(faults)


def test_every_text_in_a_template_has_its_japanese():
    loader = PackageLoader("konkyo_server")
    environment = Environment(loader=loader, extensions=["jinja2.ext.i18n"])
    environment.policies["ext.i18n.trimmed"] = True
    texts = {
        text[0] if isinstance(text, tuple) else text
        for name in loader.list_templates()
        for *_, text in environment.extract_translations(loader.get_source(environment, name)[0])
    }
    assert len(texts) > 100
    assert {text for text in texts if text and japanese(text) is text} == set()


def test_a_page_gets_neither_the_command_lines_advice_nor_the_servers_folders():
    cause = KonkyoError("There is no campaign {name!r}.", name="{x}", shell="Give --name.")
    error = KonkyoError("{field}: {problem}", field=Path("srv/uploads/a.csv"), problem=cause)
    assert str(error) == "srv/uploads/a.csv: There is no campaign '{x}'. Give --name."
    assert error.message.for_page(japanese) == "a.csv：キャンペーン「{x}」はありません。"


@pytest.mark.parametrize(
    ("typed", "advice"),
    [
        ({"task_size": "十"}, "整数を入力"),
        ({"task_size": "0"}, "1 以上"),
        ({"lease_minutes": "99999"}, "10,080 以下"),
        ({"platform": "mail"}, "選択肢"),
        ({"prolific_code": "A B"}, "形式が正しくありません"),
    ],
)
def test_a_refused_field_is_named_and_explained_in_plain_japanese(typed, advice):
    with pytest.raises(ValidationError) as refused:
        Rules.model_validate(typed)
    titles = dict.fromkeys(typed, Message("Settings"))
    shown = refusal(refused.value.errors(), titles).message.for_page(japanese)
    assert shown.startswith("設定：") and advice in shown
    assert not re.search("[A-Za-z]", shown)
