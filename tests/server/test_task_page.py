import pytest
from axe_playwright_python.sync_playwright import Axe
from playwright.sync_api import expect
from sqlalchemy import select

from konkyo_corpus.records import Record
from konkyo_server.db import reading
from konkyo_server.db.tables.crowd import judgments
from tests.server.conftest import sqlite_only
from tests.server.crowd import Worker, make_campaign, status

pytestmark = sqlite_only
PHONE = {"viewport": {"width": 360, "height": 640}, "has_touch": True, "locale": "ja-JP"}


def start(page, campaign, query=""):
    page.goto(f"/join/{campaign.invite}{query}")
    page.click("#start")
    expect(page.locator("#asking")).to_be_visible()


def answer(page, count):
    for _ in range(count):
        page.keyboard.press("3" if "花火" in page.inner_text("#hypothesis") else "c")
        page.keyboard.press("Enter")


def chosen(page):
    return page.eval_on_selector_all("#question :checked", "all => all.map(one => one.value)")


def assert_usable(page):
    violations = Axe().run(page).response["violations"]
    assert [one["id"] for one in violations if one["impact"] in ("serious", "critical")] == []
    assert page.evaluate("document.documentElement.scrollWidth <= innerWidth")


def test_a_task_is_done_by_keyboard_in_one_small_page_load(new_page, live, engine):
    campaign, page, replies = make_campaign(engine, 3), new_page(), []
    page.on("response", lambda reply: replies.append(reply))
    page.goto(f"/join/{campaign.invite}?worker=hana")
    page.locator("#start").press("Enter")
    expect(page.locator("#position")).to_have_text("Question 1 of 5")
    page.keyboard.press("Enter")
    expect(page.locator("#feedback")).to_have_text("Choose an answer first.")
    for keys, expected in [
        ("13", ["0", "2"]),
        ("c", ["entailment"]),
        ("u", ["unknown"]),
        ("2", ["1"]),
    ]:
        page.keyboard.type(keys)
        assert chosen(page) == expected
    page.keyboard.press("Enter")
    page.keyboard.press("b")
    assert chosen(page) == ["1"]
    page.keyboard.press("2")
    answer(page, 5)
    expect(page.locator("#verdict")).to_contain_text("accepted")
    assert all(reply.url.startswith(live) for reply in replies)
    assert [reply.request.resource_type for reply in replies].count("document") == 1
    assert sum(int(reply.headers["content-length"]) for reply in replies) < 100_000
    with reading(engine) as connection:
        assert all(seconds > 0 for seconds in connection.scalars(select(judgments.c.seconds)))


def test_a_reload_or_a_lost_reply_loses_no_answer_and_no_code(new_page, engine):
    campaign, page = make_campaign(engine, 2), new_page()
    start(page, campaign)
    answer(page, 2)
    page.keyboard.press("u")
    page.reload()
    expect(page.locator("#position")).to_have_text("Question 3 of 4")
    assert chosen(page) == ["unknown"]

    page.route("**/api/tasks/*", lambda route: route.abort())
    answer(page, 2)
    expect(page.locator("#offline")).to_be_visible()
    page.unroute("**/api/tasks/*")
    page.route("**/api/tasks/*", lambda route: (route.fetch(), route.abort()), times=1)
    page.reload()
    expect(page.locator("#verdict")).to_contain_text("accepted", timeout=20_000)
    code = page.inner_text("#code")
    page.reload()
    expect(page.locator("#code")).to_have_text(code)
    assert status(engine, campaign).judgments == 2


def test_on_a_phone_practice_gives_feedback_and_markup_stays_text(new_page, engine):
    markup = "<img src=x onerror=alert(1)>" + "w" * 60
    item = Record("m", markup, markup, tokens=(markup[:4], markup[4:]))
    campaign, page = make_campaign(engine, [item], checks_per_task=0), new_page(**PHONE)
    page.goto(f"/join/{campaign.invite}?worker=</script><b>")
    assert_usable(page)
    page.tap("#practise")
    for said in ("正解です。 「料金", "不正解です。", "不正解です。"):
        page.get_by_role("radio", name="正しい").tap()
        page.tap("#forward")
        expect(page.locator("#feedback")).to_contain_text(said)
        page.tap("#forward")
    expect(page.locator("#premise")).to_have_text(markup)
    page.get_by_role("checkbox").first.tap()
    assert_usable(page)
    page.tap("#forward")
    expect(page.locator("#code")).to_be_visible()
    assert_usable(page)


def test_a_prolific_worker_is_sent_back_with_the_studys_code(new_page, engine):
    campaign, page = make_campaign(engine, 1, platform="prolific", prolific_code="GOOD"), new_page()
    page.route("https://app.prolific.com/**", lambda route: route.fulfill(body="a stand-in"))
    start(page, campaign, "?PROLIFIC_PID=p&STUDY_ID=s&SESSION_ID=x")
    answer(page, 3)
    page.wait_for_url("https://app.prolific.com/submissions/complete?cc=GOOD")


def test_a_second_browser_is_asked_for_the_return_code(app, new_page, engine):
    campaign, page = make_campaign(engine, platform="crowdworks", require_id=True), new_page()
    worker = Worker(app, campaign, "hana")
    first = worker.take()["questions"][0]
    page.goto(f"/join/{campaign.invite}")
    page.fill("[name=worker]", "hana")
    page.click("#start")
    expect(page.locator("#refusal")).to_contain_text("another browser")
    page.keyboard.type(worker.standing()["return_code"] + "\n")
    expect(page.locator("#premise")).to_have_text(first["premise"])


@pytest.mark.parametrize("name", ["settings", "payments", "workers/1"])
def test_the_authors_pages_fit_a_phone(app, new_page, new_author, engine, name):
    Worker(app, make_campaign(engine)).do(lambda _: {"label": "unknown"})
    page = new_page(new_author(), **PHONE)
    assert page.goto(f"/dashboard/campaigns/base/{name}").ok
    assert_usable(page)
