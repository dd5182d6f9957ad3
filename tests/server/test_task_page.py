import re

import pytest
from axe_playwright_python.sync_playwright import Axe
from playwright.sync_api import expect
from sqlalchemy import select

from konkyo_corpus.records import Record
from konkyo_corpus.tasks import NLI
from konkyo_server.db import reading
from konkyo_server.db.tables.crowd import judgments
from konkyo_server.services.campaigns.lifecycle import set_paused
from tests.server.conftest import sqlite_only
from tests.server.crowd import Worker, campaign_of, lapse, make_campaign, status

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
    campaign, page = make_campaign(engine, 2), new_page(viewport={"width": 360, "height": 400})
    start(page, campaign)
    answer(page, 2)
    page.keyboard.press("u")
    page.reload()
    expect(page.locator("#position")).to_have_text("Question 3 of 4")
    assert chosen(page) == ["unknown"]

    page.route("**/api/tasks/*", lambda route: route.abort())
    answer(page, 2)
    expect(page.locator("#offline")).to_be_in_viewport()
    expect(page.locator("#forward")).to_contain_text("Sending")
    page.unroute("**/api/tasks/*")
    page.route("**/api/tasks/*", lambda route: (route.fetch(), route.abort()), times=1)
    page.reload()
    expect(page.locator("#verdict")).to_contain_text("accepted", timeout=20_000)
    code = page.inner_text("#code")
    page.reload()
    expect(page.locator("#code")).to_have_text(code)
    page.goto(page.url)
    expect(page.locator("#history")).to_contain_text(code)
    expect(page.locator("#verdict, #receipt").locator("visible=true")).to_have_count(0)
    assert status(engine, campaign).judgments == 2


def test_on_a_phone_practice_gives_feedback_and_markup_stays_text(new_page, engine):
    markup = "<img src=x onerror=alert(1)>" + "w" * 60
    item = Record("m", markup, markup, tokens=(markup[:4], markup[4:]))
    campaign, page = make_campaign(engine, [item], checks_per_task=0), new_page(**PHONE)
    page.goto(f"/join/{campaign.invite}?worker=</script><b>")
    assert_usable(page)
    page.tap("#practise")
    for said in ("^正解です。 「料金", "^不正解です。", "^不正解です。"):
        page.get_by_role("radio", name="正しい").tap()
        page.tap("#forward")
        expect(page.locator("#feedback")).to_contain_text(re.compile(said))
        page.tap("#forward")
    page.get_by_role("button", name="本番を始める").tap()
    expect(page.locator("#deadline")).to_contain_text("提出期限")
    expect(page.locator("#premise")).to_have_text(markup)
    page.get_by_role("checkbox").first.tap()
    assert_usable(page)
    page.tap("#forward")
    expect(page.locator("#code")).to_be_visible()
    assert_usable(page)


def test_practice_is_graded_as_a_check_is_and_can_be_repeated(new_page, engine):
    page = new_page()
    page.goto(f"/join/{make_campaign(engine).invite}")
    page.click("#practise")
    expect(page.locator("#asking")).to_be_visible()
    for keys in ("c", "23", "1"):  # The second marks one word more than the answer does.
        page.keyboard.type(keys + "\n")
        expect(page.locator("#feedback")).to_contain_text("That is right.")
        page.keyboard.press("Enter")
    page.get_by_role("button", name="Practise again").click()
    expect(page.locator("#position")).to_have_text("Practice 1 of 3")


def test_three_labels_are_given_with_their_marks_by_keyboard(new_page, engine):
    campaign, page = campaign_of(engine, NLI, 3), new_page()
    start(page, campaign)
    page.keyboard.type("x\n")
    expect(page.locator("#feedback")).to_contain_text("at least one word")
    page.keyboard.type("az")
    assert chosen(page) == ["neutral", *"01234"]
    page.keyboard.type("c")
    assert chosen(page) == ["entailment"]
    assert_usable(page)
    for _ in range(5):
        label = page.inner_text("#premise").split()[0]
        page.keyboard.type(
            {"entailment": "c", "contradiction": "2x", "neutral": "z2"}[label] + "\n"
        )
    expect(page.locator("#verdict")).to_contain_text("accepted")


def test_an_older_tab_never_overwrites_newer_answers(new_page, engine):
    campaign, older = make_campaign(engine, 3), new_page()
    start(older, campaign)
    answer(older, 1)
    newer = older.context.new_page()
    newer.goto(older.url)
    expect(newer.locator("#position")).to_have_text("Question 2 of 5")
    answer(newer, 3)
    older.reload()
    expect(older.locator("#position")).to_have_text("Question 5 of 5")
    answer(older, 1)
    expect(older.locator("#verdict")).to_contain_text("accepted")
    expect(newer.locator("#resting")).to_be_visible()


def test_a_proved_identity_holds_through_another_case_and_lost_cookies(app, new_page, engine):
    campaign, page = make_campaign(engine, 2, platform="crowdworks"), new_page()
    worker = Worker(app, campaign, "Jiro_S")
    first = worker.take()["questions"][0]
    page.goto(f"/join/{campaign.invite}")
    page.fill("[name=worker]", "jiro_s")
    page.click("#start")
    expect(page.locator("#refusal")).to_contain_text("another browser")
    page.keyboard.type(worker.standing()["return_code"] + "\n")
    expect(page.locator("#premise")).to_have_text(first["premise"])
    answer(page, 3)
    page.context.clear_cookies()
    answer(page, 1)
    expect(page.locator("#code")).to_be_visible()
    assert [task["code"] for task in worker.standing()["tasks"]] == [page.inner_text("#code")]


def test_a_draft_outlives_its_time_limit_and_a_refusal(app, new_page, engine):
    campaign, page = make_campaign(engine, 2), new_page()
    other = Worker(app, campaign)
    other.do()
    start(page, campaign)
    answer(page, 3)
    lapse(engine)
    assert other.take() is None
    page.reload()
    expect(page.locator("#deadline")).to_contain_text("has passed")
    page.route(
        "**/api/tasks/*", lambda route: route.fulfill(status=404, json={"detail": "No"}), times=1
    )
    answer(page, 1)
    expect(page.locator("#refusal")).to_have_text("No")
    page.click("#start")
    expect(page.locator("#verdict")).to_contain_text("accepted")


def test_a_joined_browser_can_enter_a_return_code(app, new_page, engine):
    campaign, page = make_campaign(engine), new_page()
    worker = Worker(app, campaign)
    worker.do()
    first = worker.take()["questions"][0]
    start(page, campaign)
    page.get_by_text("Go on with work that you began").click()
    page.locator("[name=proof]").press_sequentially(worker.standing()["return_code"] + "\n")
    expect(page.locator("#premise")).to_have_text(first["premise"])


def test_why_there_is_no_work_is_said_before_consent(app, new_page, engine):
    campaign, page = make_campaign(engine, 2, per_item=1), new_page()

    def told():
        page.goto(f"/join/{campaign.invite}")
        expect(page.locator("#closed")).to_be_visible()
        assert page.locator("#start").count() == 0
        return page.inner_text("#closed")

    set_paused(engine, "base", True)
    assert "paused" in told()
    set_paused(engine, "base", False)
    worker = Worker(app, campaign)
    worker.take()
    assert "look again in 30 minutes" in told()
    worker.do()
    assert "finished" in told()
    assert status(engine, campaign).workers == 1


@pytest.mark.parametrize(
    ("platform", "name"), [("crowdworks", "CrowdWorks"), ("lancers", "Lancers"), ("yahoo", "Yahoo")]
)
def test_a_code_goes_from_the_page_through_the_platforms_file_to_pay(
    new_page, live, engine, author, platform, name
):
    campaign, job = make_campaign(engine, 1, platform=platform, price=30), new_page()
    stand_in = f'<a href="{live}/join/{campaign.invite}" target="_blank">Work</a><input>'
    job.route(
        "https://platform.example/", lambda r: r.fulfill(body=stand_in, content_type="text/html")
    )
    job.goto("https://platform.example/")
    with job.expect_popup() as opened:
        job.click("a")
    page = opened.value
    if platform != "yahoo":
        page.click("#start")
        page.get_by_label(f"Your ID on {name}").fill("1000100")
    page.click("#start")
    expect(page.locator("#asking")).to_be_visible()
    answer(page, 3)
    expect(page.locator("#receipt:visible")).to_contain_text(name)
    job.fill("input", page.inner_text("#code"))
    results = {"results": ("r.csv", f"id,code\n1000100.0,{job.input_value('input')}\n".encode())}
    form = {"worker_column": "id", "download": "payees"}
    paid = author.post("/dashboard/campaigns/base/payments", files=results, data=form).text
    assert re.search(r"\n1000100(\.0)?,1,30\.0,", paid)


def test_prolific_gets_its_worker_back_with_a_code_or_to_return_the_place(new_page, engine):
    rules = {"platform": "prolific", "prolific_code": "GOOD", "code_when_rejected": False}
    campaign = make_campaign(engine, 1, per_item=1, **rules)

    def arrive(name):
        page = new_page()
        page.route("https://app.prolific.com/**", lambda route: route.fulfill(body="a stand-in"))
        page.goto(f"/join/{campaign.invite}?PROLIFIC_PID={name}&STUDY_ID=s&SESSION_ID=x{name}")
        return page

    def returns(page):
        page.get_by_role("link", name="Open your submissions").click()
        page.wait_for_url("https://app.prolific.com/submissions")

    rejected, good, beaten = map(arrive, "abc")
    rejected.click("#start")
    expect(rejected.locator("#asking")).to_be_visible()
    rejected.keyboard.type("u\n" * 3)
    expect(rejected.locator("#consequence")).to_contain_text("not paid. After 2 more in a row")
    returns(rejected)
    good.click("#start")
    expect(good.locator("#asking")).to_be_visible()
    answer(good, 3)
    good.wait_for_url("https://app.prolific.com/submissions/complete?cc=GOOD")
    beaten.click("#start")
    returns(beaten)
    returns(arrive("d"))


def test_an_authors_preview_adds_no_worker_and_no_answer(new_page, new_author, engine):
    campaign, page, sent = make_campaign(engine, 2), new_page(new_author()), []
    page.on("request", lambda request: sent.append(request.method))
    page.goto("/dashboard/campaigns/base/preview")
    page.click("#start")
    answer(page, 4)
    expect(page.locator("#previewed")).to_be_visible()
    assert (set(sent), status(engine, campaign).workers) == ({"GET"}, 0)


@pytest.mark.parametrize("name", ["settings", "payments", "workers/1", "preview"])
def test_the_authors_pages_fit_a_phone(app, new_page, new_author, engine, name):
    Worker(app, make_campaign(engine)).do(lambda _: {"label": "unknown"})
    page = new_page(new_author(), **PHONE)
    assert page.goto(f"/dashboard/campaigns/base/{name}").ok
    assert_usable(page)
