import os
import shutil
import subprocess
import sys

import pytest
from hypothesis import settings

from konkyo_corpus.project import Project

# The test processes share the cores, and idle threads of these libraries spin rather than sleep.
os.environ |= {"OMP_NUM_THREADS": "1", "OPENBLAS_NUM_THREADS": "1"}

settings.register_profile("seeded", derandomize=True, deadline=None, database=None)
settings.load_profile("seeded")


def missing(what):
    """Skip a test that needs a program which is not here, but fail it in CI."""
    (pytest.fail if os.environ.get("CI") else pytest.skip)(f"{what} is not installed")


@pytest.fixture(scope="session", autouse=True)
def own_cache(tmp_path_factory):
    """Keep the tests out of the user's cache and database."""
    with pytest.MonkeyPatch.context() as patch:
        patch.setenv("KONKYO_CACHE", str(tmp_path_factory.mktemp("cache")))
        patch.delenv("KONKYO_DATABASE_URL", raising=False)
        yield


@pytest.fixture
def project(tmp_path):
    (tmp_path / "project").mkdir()
    return Project(tmp_path / "project")


@pytest.fixture
def konkyo(project):
    """Run the real command on `project`, expecting success unless `ok=False`."""

    def run(*arguments, ok=True, **options):
        command = [sys.executable, "-m", "konkyo", "-C", project.root, *map(str, arguments)]
        done = subprocess.run(command, capture_output=True, encoding="utf-8", **options)
        assert (done.returncode == 0) == ok, done.stderr
        assert "Traceback" not in done.stderr, done.stderr
        return done

    return run


@pytest.fixture(scope="session")
def browser():
    from playwright.sync_api import sync_playwright

    found = filter(None, map(shutil.which, ("chromium", "chromium-browser", "google-chrome")))
    path = next(found, None) or missing("Chromium")
    with sync_playwright() as playwright:
        chromium = playwright.chromium.launch(executable_path=path, args=["--disable-quic"])
        yield chromium
        chromium.close()
