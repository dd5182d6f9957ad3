import re

import httpx
import pytest
import schemathesis
from fastapi.testclient import TestClient
from hypothesis import HealthCheck, given, settings

from konkyo_server.web.app import _ROUTERS, create_app
from konkyo_server.web.settings import ServeSettings
from tests.server.conftest import PASSWORD, sqlite_only
from tests.server.crowd import Worker, make_campaign, status

JSON = {"Content-Type": "application/json"}


def dashboard_routes():
    for route in (route for router in _ROUTERS for route in router.routes):
        if route.path.startswith("/dashboard"):
            path = re.sub(r"{\w+}", "1", route.path.replace("{name}", "base"))
            yield from ((method, path) for method in route.methods)


@sqlite_only
def test_every_dashboard_route_needs_an_author_and_every_write_a_token(app, engine, author):
    worker = Worker(app, make_campaign(engine))
    del author.headers["X-CSRF-Token"]
    for method, path in dashboard_routes():
        reply = worker.client.request(method, path, follow_redirects=False)
        if method == "GET":
            assert reply.headers["location"].startswith("/login"), path
        else:
            assert reply.status_code == 401, path
            assert author.request(method, path).status_code == 403, path


@sqlite_only
def test_the_api_takes_only_json_from_its_own_origin(app, engine):
    worker = Worker(app, make_campaign(engine))
    assert "SameSite=lax" in worker.joined.headers["set-cookie"]
    assert "default-src 'self'" in worker.joined.headers["content-security-policy"]
    for headers, expected in [
        ({"Origin": "http://testserver"}, 200),
        ({"Origin": "https://proxy.example", "Sec-Fetch-Site": "same-origin"}, 200),
        ({"Origin": "https://elsewhere.example"}, 403),
        ({"Origin": "null"}, 403),
        ({"Sec-Fetch-Site": "same-site"}, 403),
    ]:
        assert worker.client.post("/api/tasks", headers=headers).status_code == expected
    body = f'{{"invite": "{worker.campaign.invite}"}}'
    for headers in ({}, {"Content-Type": "text/plain"}):
        assert worker.client.post("/api/join", content=body, headers=headers).status_code == 422


@sqlite_only
def test_a_large_body_is_refused_with_or_without_a_length(client):
    for body in (b" " * 300_000, iter([b" " * 100_000] * 3)):
        assert client.post("/api/join", content=body, headers=JSON).status_code == 413


def test_malformed_requests_get_a_4xx(app, engine, author):
    worker = Worker(app, make_campaign(engine))
    task, invite = worker.take()["id"], worker.campaign.invite
    values = ['"\\u0000"', '"\\ud800"', "NaN", "[]", "[" * 5_000, "9" * 5_000, f'"{"a" * 201}"']
    for value in values:
        body = f'{{"invite": "{invite}", "code": {value}, "worker": {value}}}'
        assert worker.client.post("/api/join", content=body, headers=JSON).is_client_error
        body = f'{{"answers": [{{"question": {value}, "label": "unknown", "seconds": {value}}}]}}'
        assert worker.client.put(f"/api/tasks/{task}", content=body, headers=JSON).is_client_error
    for path in ("/join/%00", "/join/%ff", "/setup/%ed%a0%80", "/static/%00", "/static/../app.py"):
        assert worker.client.get(path).is_client_error
    for page in ("workers/99999999999999999999", "checks/new?item=99999999999", "drafts?last=x"):
        assert author.get(f"/dashboard/campaigns/base/{page}").is_client_error
    assert author.post("/login", data={"name": "\0", "password": "\0"}).is_client_error
    assert author.post("/dashboard/campaigns/base/held", data={"item": 2**70}).is_client_error
    for cookie in ("x", "99999999999." + "0" * 32, '"\\000"'):
        headers = {"Cookie": f"konkyo_worker={cookie}; konkyo_author={cookie}"}
        assert worker.client.post("/api/tasks", headers=headers).status_code == 401


def test_schemathesis_finds_no_server_error(app, engine):
    worker = Worker(app, make_campaign(engine))
    known = {"invite": worker.campaign.invite, "id": worker.take()["id"]}
    schema = schemathesis.openapi.from_dict(app.openapi())
    cookie = {"Cookie": f"konkyo_worker={worker.client.cookies['konkyo_worker']}"}

    def fuzz(operation, mode):
        @settings(max_examples=30, suppress_health_check=list(HealthCheck))
        @given(operation.as_strategy(generation_mode=mode))
        def run(case):
            # Real values, so that the fuzzing gets past the look-ups.
            if isinstance(case.body, dict) and isinstance(case.body.get("invite"), str):
                case.body["invite"] = known["invite"]
            if case.path_parameters:
                case.path_parameters["id"] = known["id"]
            case.validate_response(case.call(app=app, headers=cookie), checks=checks)

        run()

    checks = [schemathesis.checks.not_a_server_error]
    for method, path in (("POST", "/api/join"), ("PUT", "/api/tasks/{id}")):
        for mode in schemathesis.GenerationMode:
            fuzz(schema[path][method], mode)


@sqlite_only
def test_joins_are_limited_by_address_but_a_known_browser_is_not_counted(project, engine):
    app, campaign = (
        create_app(project, engine, ServeSettings(joins_per_minute=3)),
        make_campaign(engine),
    )
    known = Worker(app, campaign)
    assert all(known.join().is_success for _ in range(5))
    replies = [Worker(app, campaign).joined for _ in range(3)]
    assert [reply.status_code for reply in replies] == [200, 200, 429]
    assert 0 < int(replies[-1].headers["Retry-After"]) <= 60
    assert known.join().is_success
    assert status(engine, campaign).workers == 3
    elsewhere = TestClient(app, client=("192.0.2.1", 1))
    assert elsewhere.post("/api/join", json={"invite": campaign.invite}).is_success


@sqlite_only
@pytest.mark.parametrize("addresses", [1, 30])
def test_guessing_passwords_is_limited_behind_a_proxy(live, new_author, addresses):
    new_author(), new_author("ben")
    with httpx.Client(base_url=live) as proxy:

        def log_in(name, password, address):
            # The proxy appends the real address to whatever the client claimed.
            headers = {"X-Forwarded-For": f"198.51.100.{len(tried)}, 192.0.2.{address}"}
            form = {"name": name, "password": password}
            return proxy.post("/login", data=form, headers=headers).status_code

        tried = []
        for attempt in range(22):
            tried.append(log_in("ayumi", "wrong", attempt % addresses))
        assert tried.index(429) == (10 if addresses == 1 else 20)
        assert log_in("ben", PASSWORD, 99) == 303
