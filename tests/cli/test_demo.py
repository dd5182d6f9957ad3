import json
import re
import subprocess
import sys

import httpx
import pytest
from typer.testing import CliRunner

from konkyo import project_status
from konkyo.main import app
from tests.cli.scripted_crowd import serving
from tests.tiny_models import install_ready, install_starter_filters, tiny_encoder


@pytest.fixture
def demo(project):
    """Run `konkyo demo --no-serve`, with tiny models in the starters' place."""
    install_ready()
    install_starter_filters()
    settings = f"[pair]\nencoder = {json.dumps(str(tiny_encoder()))}"
    (project.root / "konkyo.toml").write_text(settings)
    arguments = ["demo", str(project.root), "--no-serve"]
    return lambda: CliRunner().invoke(app, arguments, catch_exceptions=False).stdout


def test_the_demo_prints_links_that_work_and_keeps_its_campaigns(project, demo, monkeypatch):
    monkeypatch.setenv("KONKYO_DATABASE_URL", "not the demo's to open")
    first, status = demo(), project_status(project)
    real, simulated = status.campaigns
    assert (real.name, real.state, real.items, real.finished) == ("demo", "open", 300, 0)
    assert simulated.simulated and simulated.to_adjudicate > 150
    assert status.report

    links = re.findall(r"link: http://127.0.0.1:8000(\S+)", demo())
    assert project_status(project).campaigns == status.campaigns
    assert len(links) == 2 and links[0] in first
    with serving(project) as url:
        assert [httpx.get(url + link).status_code for link in links] == [200, 200]


def test_the_demo_leaves_a_real_project_alone(project, konkyo):
    project.pairs.mkdir()
    assert "already has pairs" in konkyo("demo", "--no-serve", ok=False).stderr
    assert list(project.root.iterdir()) == [project.pairs]


def test_status_of_an_empty_folder_writes_nothing_and_says_how_to_begin(project, konkyo):
    assert "konkyo run REVIEWS" in konkyo("status").stdout
    assert json.loads(konkyo("status", "--json").stdout)["campaigns"] == []
    assert not list(project.root.iterdir())


@pytest.mark.parametrize(
    ("code", "unwanted"),
    [
        ("import konkyo.main", {"numpy", "pydantic", "rich", "sqlalchemy"}),
        ("from konkyo import *", {"torch", "transformers"}),
    ],
)
def test_heavy_libraries_load_only_when_they_are_needed(code, unwanted):
    listing = [sys.executable, "-c", f"{code}; import sys; print(*sys.modules)"]
    assert not unwanted & set(subprocess.check_output(listing, text=True).split())
