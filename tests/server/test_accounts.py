import pytest
from fastapi.testclient import TestClient
from sqlalchemy import select, update

from konkyo_server.db import reading, writing
from konkyo_server.db.tables.accounts import author_sessions, authors, setup_links
from konkyo_server.services import accounts
from konkyo_server.services.errors import NotSignedIn
from konkyo_server.web.dependencies import AUTHOR_COOKIE
from konkyo_server.web.serving import serve
from konkyo_server.web.settings import link_base
from tests.server.conftest import PASSWORD, sqlite_only


def post(client, path, headers=None, **fields):
    return client.post(path, data=fields, headers=headers, follow_redirects=False)


def test_the_first_link_makes_one_account_and_voids_every_other(client, engine):
    first, second = accounts.make_setup_link(engine), accounts.make_setup_link(engine)
    assert post(client, f"/setup/{first}", name="Ayumi", password="short").status_code == 422
    reply = post(client, f"/setup/{first}", name="Ayumi", password=PASSWORD)
    assert reply.status_code == 303
    assert "HttpOnly" in reply.headers["set-cookie"]
    for link in (first, second):
        assert post(client, f"/setup/{link}", name="eve", password=PASSWORD).status_code == 404
    assert accounts.author_names(engine) == ["ayumi"]
    with reading(engine) as connection:
        assert connection.scalar(select(authors.c.password_hash)).startswith("$argon2id$")
        assert connection.scalar(select(author_sessions.c.token)) != client.cookies[AUTHOR_COOKIE]


def test_links_and_sessions_expire(client, engine, new_author):
    author, link = new_author(), accounts.make_setup_link(engine, "ben")
    with writing(engine) as connection:
        for table in (setup_links, author_sessions):
            connection.execute(update(table).values(expires_at=1))
    assert client.get(f"/setup/{link}").status_code == 404
    with pytest.raises(NotSignedIn):
        accounts.signed_in_author(engine, author.session)


@sqlite_only
@pytest.mark.parametrize("how", ["logout", "everywhere", "new password", "removal"])
def test_a_session_can_be_revoked(app, engine, new_author, how):
    author = new_author()
    if how == "new password":
        new_author()
    elif how == "removal":
        accounts.revoke_author(engine, "Ayumi", remove=True)
    else:
        other = accounts.Author("ayumi", accounts.sign_in(engine, "ayumi", PASSWORD))
        actor, fields = (other, {"everywhere": 1}) if how == "everywhere" else (author, {})
        browser = TestClient(app, cookies={AUTHOR_COOKIE: actor.session})
        assert post(browser, "/logout", csrf=actor.csrf, **fields).status_code == 303
    with pytest.raises(NotSignedIn):
        accounts.signed_in_author(engine, author.session)


@sqlite_only
def test_a_write_needs_the_csrf_token_and_our_own_origin(app, new_author):
    author = new_author()
    browser = TestClient(app, cookies={AUTHOR_COOKIE: author.session})
    assert post(browser, "/logout").status_code == 403
    assert post(browser, "/logout", csrf="まちがい").status_code == 403
    foreign = {"Origin": "https://elsewhere.example"}
    assert post(browser, "/logout", foreign, csrf=author.csrf).status_code == 403
    assert post(browser, "/logout", csrf=author.csrf).status_code == 303


@sqlite_only
def test_signing_in_leads_only_into_the_dashboard(client, new_author):
    new_author()
    for wanted, reached in [("/dashboard/x", "/dashboard/x"), ("//evil.example", "/dashboard")]:
        reply = post(client, f"/login?next={wanted}", name="ＡＹＵＭＩ", password=PASSWORD)
        assert reply.headers["location"] == reached


def test_revoking_an_author_ends_their_password_until_they_are_invited_again(engine, new_author):
    new_author()
    accounts.sign_out_everywhere(engine, "ayumi")
    accounts.sign_in(engine, "ayumi", PASSWORD)
    accounts.revoke_author(engine, "ayumi")
    with pytest.raises(NotSignedIn):
        accounts.sign_in(engine, "ayumi", PASSWORD)
    new_author()
    accounts.sign_in(engine, "ayumi", PASSWORD)


def test_printed_links_name_the_server_that_is_running(project):
    seen = []

    def look_and_stop(base_url):
        seen.extend((base_url, link_base(project), link_base(project, "https://crowd.example")))
        raise KeyboardInterrupt

    serve(project, port=0, on_ready=look_and_stop)
    assert seen[1:] == [seen[0], "https://crowd.example"]
    assert seen[0] != link_base(project) == "http://127.0.0.1:8000"
