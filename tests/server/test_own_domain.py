"""Follows docs/tasks.md from restaurant reviews to a release, with tiny models and a browser."""

import json
import re
import shlex
import zlib
from importlib.resources import files

import datasets
from playwright.sync_api import expect
from typer.testing import CliRunner

from konkyo import project_status, read_release
from konkyo.main import app as command_line
from konkyo_corpus.tasks import LANGUAGES
from konkyo_server.db import reading
from konkyo_server.services.campaigns.store import list_campaigns
from tests.cli.test_tutorial import blocks
from tests.server.conftest import sqlite_only
from tests.server.crowd import Worker
from tests.tiny_models import install_ready, install_starter_filters, tiny_encoder

SENTENCES = files("konkyo_pipeline") / "models/training/starter_data/sentences_long_tail"
TABS = ("", "adjudicate", "history", "workers", "workers/{worker}", "checks", "checks/new")
TABS += ("drafts", "held", "payments", "audit", "settings", "preview")
LODGING_WORDS = re.compile("宿|ホテル|lodging|hotel", re.IGNORECASE)


def answer_to(kind, tokens):
    """An arbitrary answer that everyone agrees on."""
    label = kind.labels[zlib.crc32("".join(tokens).encode()) % len(kind.labels)]
    return {"label": label, "tokens": [0] if label in kind.rationale_labels else []}


def give_answer(page, kind, words):
    """Answer the question on a page, whose words to mark are in `words`."""
    answer = answer_to(kind, page.locator(f"{words} label > span").all_text_contents())
    page.check(f"[name=label][value={answer['label']}]")
    for place, box in enumerate(page.locator(f"{words} input").all() if answer["tokens"] else ()):
        box.set_checked(place in answer["tokens"])


def confirm_drafts_and_open(page, campaign):
    page.goto(f"/dashboard/campaigns/{campaign.name}/drafts")
    opening = page.get_by_role("button", name="Open the campaign")
    while not opening.count():
        assert page.locator("#draft").count(), page.inner_text("#confirmed")
        give_answer(page, campaign.kind, ".marks")
        with page.expect_navigation():
            page.keyboard.press("a" if page.locator(".marks input").count() > 1 else "x")
    opening.click()


def do_a_task(page, campaign):
    page.goto(f"/join/{campaign.invite}")
    page.click("#start")
    expect(page.locator("#asking")).to_be_visible()
    for _ in range(int(page.inner_text("#position").split()[-1])):
        give_answer(page, campaign.kind, "#tokens")
        page.click("#forward")
    expect(page.locator("#verdict")).to_contain_text("accepted")


@sqlite_only
def test_the_page_on_tasks_leads_from_restaurant_reviews_to_a_release_with_no_word_of_lodgings(
    project, app, engine, author, new_page, new_author, tmp_path, monkeypatch
):
    install_ready(), install_starter_filters()
    monkeypatch.chdir(project.root)
    rows = (SENTENCES / "restaurant.tsv").read_text(encoding="utf-8").splitlines()[:400]
    (project.root / "reviews.csv").write_text(
        "\n".join(row.partition("\t")[0] for row in rows), encoding="utf-8"
    )
    small = f"[pair]\nencoder = {json.dumps(str(tiny_encoder()))}\nsample = 40\n"
    (project.root / "konkyo.toml").write_text(blocks("tasks.md", "toml")[0] + small, "utf-8")

    def advised():
        return " ".join(f"{step.command}: {step.reason}" for step in project_status(project).next)

    for line in "".join(blocks("tasks.md", "sh")).splitlines():
        if line != "konkyo serve":
            done = CliRunner().invoke(command_line, shlex.split(line)[1:], catch_exceptions=False)
            assert done.exit_code == 0 and not LODGING_WORDS.search(done.output)
            continue
        assert re.search(r"konkyo serve: children needs checks.*Confirm the \d+ drafts", advised())
        with reading(engine) as connection:
            campaigns = list_campaigns(connection)
        page = new_page(new_author("kenta"))
        for campaign in campaigns:
            confirm_drafts_and_open(page, campaign)
            do_a_task(new_page(), campaign)
            for _ in range(3):
                Worker(app, campaign).finish(lambda q, k=campaign.kind: answer_to(k, q["tokens"]))

    assert "konkyo train task for_children children" in advised()
    paths = ["/dashboard", "/dashboard/new", "/dashboard/release"]
    for campaign, worker in zip(campaigns, (1, 5), strict=True):
        paths += [f"/join/{campaign.invite}"]
        paths += [
            f"/dashboard/campaigns/{campaign.name}/{tab}".format(worker=worker) for tab in TABS
        ]
    for path in paths:
        for language in LANGUAGES:
            shown = author.get(path.rstrip("/"), params={"lang": language}).raise_for_status()
            assert not LODGING_WORDS.search(shown.text), path
    monkeypatch.setattr(datasets.config, "HF_DATASETS_CACHE", tmp_path / "datasets")
    monkeypatch.setattr(datasets.config, "HF_HUB_OFFLINE", True)
    release, summaries = read_release("release"), project_status(project).campaigns
    for campaign, summary in zip(campaigns, summaries, strict=True):
        assert {row.label for row in release[campaign.name]} == set(campaign.kind.labels)
        loaded = datasets.load_dataset("release", campaign.kind.name)
        assert sum(loaded.num_rows.values()) == len(release[campaign.name]) == summary.items
    assert not LODGING_WORDS.search((project.root / "release/README.md").read_text("utf-8"))
