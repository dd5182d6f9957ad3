import csv
import json
import re

import pytest
from typer.testing import CliRunner

from konkyo.main import app as command_line
from konkyo_corpus.errors import KonkyoError
from konkyo_server.db import reading
from konkyo_server.services.adjudication.moderation import moderate
from konkyo_server.services.crowd.payments import payees, work_done
from konkyo_server.services.crowd.result_files import forget_results, match_results
from konkyo_server.services.crowd.workers import vouch_for
from tests.server.conftest import sqlite_only
from tests.server.crowd import Worker, careful, careless, lapse, make_campaign

FULL_WIDTH = {code: code + 0xFEE0 for code in range(0x21, 0x7F)}
PAGE = "/dashboard/campaigns/base/payments"


@pytest.fixture
def campaign(engine):
    return make_campaign(engine, 30, price=12.5, currency="USD")


@pytest.fixture
def codes(app, campaign):
    hana, taro = Worker(app, campaign, "hana"), Worker(app, campaign, "=1+1", submission="s1")
    return [hana.do()["code"], hana.do()["code"], taro.do(careless)["code"], hana.do()["code"]]


@pytest.fixture
def results(tmp_path):
    def write(*rows, name="results.csv"):
        (tmp_path / name).write_text("\r\n".join(rows), encoding="cp932")
        return tmp_path / name

    return write


@pytest.fixture
def command(project):
    def run(*arguments):
        line = ["-C", project.root, "campaign", "payments", *arguments]
        return CliRunner().invoke(command_line, list(map(str, line)), catch_exceptions=False).stdout

    return run


def verdicts(matching):
    return [(claim.claimant, claim.verdict) for claim in matching.claims if claim.line]


def test_the_command_lists_every_task_and_whom_to_pay(command, codes):
    assert [task["code"] for task in json.loads(command("base", "--json"))] == codes
    rows = csv.DictReader(command("base", "--payees", "--csv").splitlines())
    assert [(row["worker"], row["due"], row["amount"], row["rejected"]) for row in rows] == [
        ("hana", "3", "37.5", "0"),
        ("'=1+1", "0", "0.0", "1"),
    ]


@sqlite_only
def test_pasted_codes_are_matched_as_people_type_them(engine, campaign, codes, results):
    path = results(
        "作業結果",
        "作業者,回答1",
        f"thief,{codes[0]}",
        f"Hana,コードは {codes[0].lower().translate(FULL_WIDTH)} です。{codes[1]}",
        f"hana,{codes[1]}",
        f",{codes[2]}",
        "eve,KAAAAAAAAAAA",
        "eve,",
    )
    claims = match_results(engine, campaign, path, "回答1", "作業者").claims
    assert [(claim.line, claim.verdict, claim.state, claim.due) for claim in claims] == [
        (3, "other_worker", "accepted", False),
        (4, "matched", "accepted", True),
        (4, "matched", "accepted", True),
        (5, "reused", "accepted", False),
        (6, "matched", "rejected", False),
        (7, "unknown", None, False),
        (8, "missing", None, False),
        (None, "unclaimed", "accepted", False),
    ]
    with pytest.raises(KonkyoError, match="--code-column"):
        match_results(engine, campaign, path)


@sqlite_only
def test_an_id_that_a_spreadsheet_took_for_a_number_still_matches(app, engine, campaign, results):
    saved = {"1000100": "1000100.0", "1000101": "1,000,101", "0042": "42"}
    rows = (f'"{cell}",{Worker(app, campaign, name).do()["code"]}' for name, cell in saved.items())
    matching = match_results(engine, campaign, results("id,code", *rows), None, "id")
    assert [payee.worker for payee in payees(campaign.rules, matching.work)] == list(saved)


@sqlite_only
def test_a_row_with_no_id_never_takes_a_code_from_its_owner(engine, campaign, codes, results):
    first = results("id,code", f",{codes[0]}", f"hana,{codes[0]}", f",{codes[1]}")
    assert verdicts(match_results(engine, campaign, first, None, "id")) == [
        ("", "reused"),
        ("hana", "matched"),
        ("", "matched"),
    ]
    later = results("id,code", f"hana,{codes[1]}", name="later.csv")
    assert verdicts(match_results(engine, campaign, later, None, "id")) == [("hana", "matched")]


def test_a_code_is_due_in_one_file_only_until_that_is_forgotten(engine, campaign, codes, results):
    def due(path, **options):
        matching = match_results(engine, campaign, path, **options)
        return [claim.code for claim in matching.claims if claim.due], matching.repeat

    monday, friday = results("code", codes[0]), results("code", *codes[:2], name="friday.csv")
    assert due(friday, remember=False) == (codes[:2], False)
    assert [due(monday), due(monday)] == [(codes[:1], False), (codes[:1], True)]
    assert due(friday) == (codes[1:2], False)
    assert forget_results(engine, campaign, monday.name) == 1
    assert due(friday) == (codes[:2], True)


@sqlite_only
def test_only_whole_good_prolific_submissions_are_approved(app, engine, author, command, results):
    rules = {"platform": "prolific", "prolific_code": "GOOD", "tasks_per_submission": 2}
    campaign = make_campaign(engine, 40, **rules)
    work = {"blocked": [careful] * 2, "good": [careful] * 2, "half": [careful]}
    for name, tasks in (work | {"slip": [careful, careless]}).items():
        worker = Worker(app, campaign, f"p-{name}", submission=name)
        for how in tasks:
            worker.do(how)
    author.post("/dashboard/campaigns/base/workers/1/block")
    assert command("base", "--submissions") == "good\n"
    export = results(
        "Submission id,Participant id,Status,Completion code",
        "good,p-good,AWAITING REVIEW,GOOD",
        "slip,p-slip,AWAITING REVIEW,GOOD",
        "none,p-none,AWAITING REVIEW,GOOD",
    )
    claims = json.loads(command("base", export, "--json"))
    assert [(c["claimant"], c["verdict"], c["due"]) for c in claims if c["line"]] == [
        *[("p-good", "matched", True)] * 2,
        ("p-slip", "matched", True),
        ("p-slip", "matched", False),
        ("p-none", "missing", False),
    ]


@sqlite_only
def test_the_dashboard_says_whom_to_pay_and_keeps_formulas_as_text(author, codes):
    assert "<dd>37.50 USD</dd>" in author.get(PAGE).text
    assert "\n'=1+1," in author.get(f"{PAGE}.csv").text
    rows = f"完了コード,x\n{codes[0]},1\n{codes[2]},2\n@SUM(1),3\n"
    upload = {"results": ("../結果.csv", rows.encode())}
    page = author.post(PAGE, files=upload).text
    assert all(text in page for text in ("<dd>12.50 USD</dd>", "Not due 1", "Unknown code 1"))
    assert ",'@SUM(1),unknown" in author.post(PAGE, files=upload, data={"download": 1}).text
    assert "<dd>25.00 USD</dd>" in author.get(PAGE).text
    assert "<dd>37.50 USD</dd>" in author.post(f"{PAGE}/forget", data={"file": "結果.csv"}).text


def tasks_due(engine, campaign):
    with reading(engine) as connection:
        return sum(payee.due for payee in payees(campaign.rules, work_done(connection, campaign)))


def test_a_task_that_is_confirmed_after_a_file_was_matched_falls_due(
    app, engine, campaign, results
):
    worker = Worker(app, campaign, "hana")
    task = worker.take()
    moderate(engine, campaign, 1, "block")
    path = results("code", worker.put(task).json()["code"])
    assert [claim.due for claim in match_results(engine, campaign, path).claims] == [False]
    vouch_for(engine, campaign, 1)
    assert tasks_due(engine, campaign) == 1


def test_a_discard_leaves_no_late_task_due(app, engine):
    campaign = make_campaign(engine, 10, per_item=1)
    slow = Worker(app, campaign)
    task = slow.take()
    lapse(engine)
    Worker(app, campaign).do()
    slow.put(task)
    assert tasks_due(engine, campaign) == 2
    moderate(engine, campaign, 1, "discard")
    assert tasks_due(engine, campaign) == 1


def test_forgetting_a_file_leaves_others_of_its_name_paid(engine, campaign, codes, results, author):
    for code in (codes[0], codes[1], codes[3]):
        match_results(engine, campaign, results("code", code))
    oldest = re.findall('name="at" value="(.*?)"', author.get(PAGE).text)[-1]
    author.post(f"{PAGE}/forget", data={"file": "results.csv", "at": oldest})
    assert forget_results(engine, campaign, "results.csv") == 1
    again = match_results(engine, campaign, results("code", *codes), remember=False)
    assert [claim.code for claim in again.claims if claim.due] == [codes[0], codes[3]]
