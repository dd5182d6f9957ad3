"""Runs the commands of docs/tutorial.md and the code of docs/python.md, with a tiny encoder."""

import csv
import json
import re
import shlex
import shutil
from dataclasses import replace
from pathlib import Path

import datasets
import pytest

from konkyo import (
    Project,
    evaluate,
    load_entailment,
    load_filters,
    project_status,
    read_records,
    read_release,
    write_jsonl,
)
from konkyo.demo import SAMPLE
from konkyo_server.db import opened, reading
from konkyo_server.services.campaigns.drafts import next_drafts
from konkyo_server.services.campaigns.lifecycle import set_paused
from konkyo_server.services.campaigns.store import list_campaigns
from konkyo_server.services.check_editing import confirm_draft
from tests.cli.scripted_crowd import finish_campaigns
from tests.tiny_models import (
    install_entailment,
    install_filters,
    install_ready,
    install_starter_filters,
    tiny_encoder,
)

DOCS = Path(__file__).parents[2] / "docs"


def blocks(page, language):
    text = (DOCS / page).read_text(encoding="utf-8")
    return re.findall(rf"^```{language}\n(.*?)^```", text, re.DOTALL | re.MULTILINE)


@pytest.fixture(autouse=True)
def sample(project, monkeypatch):
    shutil.copytree(SAMPLE, project.root, dirs_exist_ok=True)
    encoder = f"encoder = {json.dumps(str(tiny_encoder()))}"
    (project.root / "konkyo.toml").write_text(f"[pair]\n{encoder}\n[train]\n{encoder}\nepochs = 1")
    monkeypatch.chdir(project.root)
    install_ready()
    install_starter_filters()


@pytest.fixture
def opinion(tmp_path):
    """What the scripted workers believe: the predictions of another project's models."""
    other = Project(tmp_path / "other")
    install_filters(other)
    install_entailment(other)
    filters, entailment = load_filters(other), load_entailment(other)
    return lambda kind, rows: (
        entailment.predict(rows) if kind.paired else filters.predict(kind, rows)
    )


def confirm_drafts(project, opinion, path):
    """Confirm twenty drafts of a paused campaign, open it, and write them to `path`."""
    with opened(project) as engine:
        with reading(engine) as connection:
            paused = [campaign for campaign in list_campaigns(connection) if campaign.paused]
            drafts = {c.name: next_drafts(connection, c, 20) for c in paused}
        for campaign in paused:
            asked, checks = [draft.record for draft in drafts[campaign.name]], []
            for draft, guess in zip(
                drafts[campaign.name], opinion(campaign.kind, asked), strict=True
            ):
                marked = tuple(guess.rationale or ())[:1]
                confirm_draft(engine, campaign, "ayumi", draft.item, guess.label, marked)
                checks.append(replace(draft.record, label=guess.label, rationale=marked))
            write_jsonl(path, checks)
            set_paused(engine, campaign.name, False)


def accept_the_majorities(sheet):
    with sheet.open(encoding="utf-8-sig", newline="") as file:
        rows = [row | {"label": row["majority"]} for row in csv.DictReader(file)]
    with sheet.open("w", encoding="cp932", newline="") as file:
        writer = csv.DictWriter(file, rows[0])
        writer.writeheader()
        writer.writerows(rows)


def test_the_tutorial_leads_from_reviews_to_a_release_and_a_report(
    project, konkyo, opinion, tmp_path, monkeypatch
):
    advised, confirmed = [], tmp_path / "confirmed.jsonl"
    for line in "".join(blocks("tutorial.md", "sh")).splitlines():
        program, *arguments = shlex.split(line)
        if program != "konkyo":
            continue
        if arguments[0] == "serve":
            confirm_drafts(project, opinion, confirmed)
            finish_campaigns(project, [*project.root.glob("checks.*.jsonl"), confirmed], opinion)
        else:
            konkyo(*arguments)
        if arguments[0] == "queue":
            accept_the_majorities(Path(arguments[-1]))
        advised += [step.command for step in project_status(project).next]

    release = read_release("release")
    assert sorted(release) == ["append", "base"]
    assert len(release["base"]) == 400
    assert sum(record.settled_by == "author" for record in release["base"]) == 50 + 20
    assert not {r.sentences for r in release["base"]} & {r.sentences for r in release["append"]}
    monkeypatch.setattr(datasets.config, "HF_DATASETS_CACHE", tmp_path / "datasets")
    monkeypatch.setattr(datasets.config, "HF_HUB_OFFLINE", True)
    names = {}
    exec(*blocks("tutorial.md", "python"), names)
    assert sum(names["corpus"].num_rows.values()) == len(release["base"]) + len(release["append"])
    assert (project.knowledge / "index.html").exists()
    assert {
        "konkyo run REVIEWS",
        "konkyo serve",
        "konkyo train filters --feature features --polarity polarity",
        "konkyo campaign create base --items pairs/base.jsonl",
        "konkyo queue base",
        "konkyo train entailment base",
        "konkyo pair append",
        "konkyo organize",
        "konkyo export DIR",
    } <= set(advised)


def test_the_japanese_tutorial_has_the_same_commands():
    for language in ("sh", "python"):
        assert blocks("tutorial.ja.md", language) == blocks("tutorial.md", language) != []


def test_every_link_between_pages_leads_to_a_file_and_a_heading():
    for page in [*DOCS.glob("*.md"), *DOCS.parent.glob("*.md")]:
        for link in re.findall(r"\]\((?!https?:)([^)]+)\)", page.read_text(encoding="utf-8")):
            name, _, anchor = link.partition("#")
            target = page.parent / (name or page.name)
            assert target.exists(), f"{page.name}: {link}"
            if anchor:
                headings = re.findall(r"^#+ (.+)", target.read_text(encoding="utf-8"), re.M)
                slugs = {re.sub(r"[^\w -]", "", h.lower()).replace(" ", "-") for h in headings}
                assert anchor in slugs, f"{page.name}: {link}"


def test_the_python_examples_run(project):
    install_filters(project)
    install_entailment(project)
    names = {}
    exec("".join(blocks("python.md", "python")), names)
    assert names["funnel"].stages[-1].kept == names["candidates"].num_rows > 100
    assert len(names["predictions"]) == len(names["pairs"]) == 100
    assert len(names["release"]["checks"]) == 40


def test_one_name_as_a_string_serves_for_a_path_or_a_list(project):
    install_entailment(project)
    checks = read_records("checks.jsonl").records
    write_jsonl("test.jsonl", [replace(check, split="test") for check in checks])
    listed = evaluate(project, "entailment", [Path("test.jsonl")])
    assert evaluate(project, "entailment", "test.jsonl") == listed
