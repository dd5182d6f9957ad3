import socket
import threading

import pytest
from fastapi.testclient import TestClient
from pwdlib import PasswordHash
from pwdlib.hashers.argon2 import Argon2Hasher

from konkyo_server.db import opened
from konkyo_server.services import accounts
from konkyo_server.web.app import create_app
from konkyo_server.web.dependencies import AUTHOR_COOKIE
from konkyo_server.web.serving import make_server
from konkyo_server.web.settings import ServeSettings
from tests.conftest import missing
from tests.server.postgres import Postgres, find_binaries

PASSWORD = "a long enough password"
sqlite_only = pytest.mark.parametrize("database", ["sqlite"], indirect=True)


@pytest.fixture(scope="session")
def postgres():
    with Postgres(find_binaries() or missing("PostgreSQL")) as server:
        yield server


@pytest.fixture(params=["sqlite", "postgresql"])
def database(request, monkeypatch):
    """Point the project, and commands run on it, at each database in turn."""
    if request.param == "postgresql":
        url = request.getfixturevalue("postgres").new_database()
        monkeypatch.setenv("KONKYO_DATABASE_URL", url)
    return request.param


@pytest.fixture
def engine(project, database):
    with opened(project) as engine:
        yield engine


@pytest.fixture(autouse=True)
def cheap_hashes(monkeypatch):
    hasher = Argon2Hasher(time_cost=1, memory_cost=64, parallelism=1)
    monkeypatch.setattr(accounts, "_argon2", PasswordHash([hasher]))


@pytest.fixture
def app(project, engine):
    return create_app(project, engine, ServeSettings())


@pytest.fixture
def client(app):
    with TestClient(app) as client:
        yield client


@pytest.fixture
def new_author(engine):
    """Make an account with `PASSWORD`, and return it signed in."""

    def make(name="ayumi"):
        link = accounts.make_setup_link(engine, name)
        return accounts.Author(name, accounts.use_setup_link(engine, link, name, PASSWORD))

    return make


@pytest.fixture
def author(app, new_author):
    """A client that is signed in and sends the CSRF token."""
    account = new_author()
    cookies, headers = {AUTHOR_COOKIE: account.session}, {"X-CSRF-Token": account.csrf}
    with TestClient(app, cookies=cookies, headers=headers) as client:
        yield client


@pytest.fixture
def live(project, engine):
    """The base URL of a real server."""
    with socket.create_server(("127.0.0.1", 0)) as listener:
        settings = ServeSettings(port=listener.getsockname()[1])
        server = make_server(project, engine, settings)
        thread = threading.Thread(target=server.run, args=([listener],))
        thread.start()
        yield settings.base_url
        server.should_exit = True
        thread.join()


@pytest.fixture
def new_page(browser, live):
    """Open a fresh browser on the live server. Script errors and CSP violations fail the test."""
    contexts, faults = [], []

    def note(message):
        if "Content Security Policy" in message.text:
            faults.append(message.text)

    def make(author=None, **options):
        contexts.append(browser.new_context(base_url=live, **options))
        if author:
            contexts[-1].add_cookies(
                [{"name": AUTHOR_COOKIE, "value": author.session, "url": live}]
            )
        page = contexts[-1].new_page()
        # Chromium turns interception on and off a moment late, so a test's route could miss a
        # request. This one keeps it on throughout.
        page.route("**/no-such-path", lambda route: route.abort())
        page.on("pageerror", faults.append)
        page.on("console", note)
        return page

    yield make
    for context in contexts:
        context.close()
    assert not faults
