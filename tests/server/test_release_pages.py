"""The audit page and the download, as an author meets them."""

import html
import io
import json
import re
import time
import zipfile

import pytest
from playwright.sync_api import expect

from konkyo_server.services import background
from konkyo_server.services.crowd.simulation import simulate
from konkyo_server.services.release.releasing import export_release
from tests.server.adjudicating import answered, imported, voted
from tests.server.conftest import sqlite_only
from tests.server.crowd import make_campaign


@pytest.fixture(autouse=True)
def no_child_process(project, engine, monkeypatch):
    def run(_, job, *arguments):
        return job(project, engine, *arguments)

    monkeypatch.setattr(background.Background, "run", run)


def form_of(page):
    fields = {}
    for name, value in re.findall(r'<input[^>]* name="(\w+)" value="([^"]*)"', page):
        fields.setdefault(name, []).append(html.unescape(value))
    return fields


def downloaded(author, fields):
    reply = author.post("/dashboard/download", data=fields).raise_for_status()
    return json.loads(zipfile.ZipFile(io.BytesIO(reply.content)).read("release/manifest.json"))


def test_the_audit_sees_every_campaign_and_links_the_exact_rows(project, engine, author):
    imported(project, engine, [voted(n, id=str(n), split="train") for n in (2, 126, 12)], "first")
    imported(project, engine, [voted(2, id="a&b", split="test")], "second")
    while "would be released" not in (page := author.get("/dashboard/campaigns/first/audit").text):
        assert "could not be worked out" not in page
        time.sleep(0.05)
    assert "On the 4 rows that would be released now, from first, second." in page
    assert set(re.findall(r'href="/dashboard/campaigns/([^"]*\?id=[^"]*)"', page)) == {
        "first/adjudicate?id=2",
        "second/adjudicate?id=a%26b",
    }


@sqlite_only
def test_a_findings_link_opens_that_row_and_no_other(project, engine, new_page, new_author):
    rows = [voted(number, id=key) for number, key in ((126, "126"), (7, "2"), (7, "again"))]
    imported(project, engine, rows)
    page = new_page(new_author())
    page.goto("/dashboard/campaigns/base/audit")
    page.get_by_role("link", name="base / 2").click()
    expect(page.locator("#item")).to_contain_text("本館7号室")
    expect(page.locator("main")).not_to_contain_text("126号室")


def test_the_page_asks_for_the_terms_and_keeps_them(app, project, engine, author, tmp_path):
    answered(app, engine, 10)
    imported(project, engine, [voted(30)], "old", licence="MIT")
    (project.root / "konkyo.toml").write_text('[release]\nlicence = "CC0-1.0"')
    page = author.get("/dashboard/release").text
    fields = form_of(page)
    assert "are missing" in page
    assert (fields["statement"], fields["licence"]) == (["base", "old"], ["CC0-1.0", "MIT"])
    fields |= {"text_source": ['"旅"の口コミ', "社内"], "text_terms": ["研究のみ", "非公開"]}
    manifest = downloaded(author, fields)
    assert [part["text_terms"] for part in manifest["campaigns"]] == ["研究のみ", "非公開"]
    assert export_release(project, tmp_path / "out") == manifest
    page = author.get("/dashboard/release").text
    assert "are missing" not in page
    assert form_of(page) == fields


@sqlite_only
def test_a_download_is_never_empty_and_offers_simulated_answers_if_there_are_no_others(
    engine, author
):
    make_campaign(engine, 10, name="open")
    assert "nothing to release" in author.get("/dashboard/release").text
    assert author.post("/dashboard/download").status_code == 422
    make_campaign(engine, 10, name="demo", simulated=True)
    simulate(engine, "demo")
    assert "A program simulated these answers" in author.get("/dashboard/release").text
    (part,) = downloaded(author, {"campaign": ""})["campaigns"]
    assert (part["name"], part["simulated"], part["rows"] > 0) == ("demo", True, True)
