import pytest
from axe_playwright_python.sync_playwright import Axe
from playwright.sync_api import expect

from konkyo_pipeline.knowledge import report
from konkyo_pipeline.knowledge.organizing import organize
from tests.pipeline.knowledge.conftest import BATH, BREAKFAST, CRAMPED, MARKUP, OPEN_AIR, WIDE


@pytest.fixture
def visit(project, rules, browser):
    """Opens the report, and checks at the end that it fetched nothing and had no error."""
    contexts, requests, errors = [], [], []

    def visit(locale="en-US", width=1200, **options):
        contexts.append(
            browser.new_context(locale=locale, viewport={"width": width, "height": 800})
        )
        page = contexts[-1].new_page()
        page.on("request", lambda request: requests.append(request.url))
        page.on("pageerror", lambda error: errors.append(error))
        page.on("console", lambda message: errors.append(message.text))
        page.goto(organize(project, model=rules, **options).report.as_uri())
        return page

    yield visit
    for context in contexts:
        context.close()
    assert (set(requests), errors) == ({(project.knowledge / "index.html").as_uri()}, [])


def test_the_first_screen_has_each_topics_praise_beside_its_complaints(visit):
    page = visit()
    expect(page.locator(".topic h2")).to_have_text(["お風呂", "部屋", "朝食"])
    expect(page.locator("#topics li li")).to_contain_text(OPEN_AIR)
    room = page.locator(".topic").nth(1)
    expect(room.locator(".positive .statement")).to_have_text(WIDE + "29%")
    expect(room.locator(".negative .statement")).to_have_text(CRAMPED + "4.2%")
    room.get_by_role("button", name=CRAMPED).click()
    expect(page.locator("#detail td b").last).to_have_text("ただ部屋は少し狭かったのですが、")
    bars = page.locator(".chart button").evaluate_all("bars => bars.map(bar => bar.ariaLabel)")
    assert bars == ["2024-01: 4 of 60 (6.7%)", "2024-02: 0 of 0 (0.0%)", "2024-03: 1 of 60 (1.7%)"]
    assert Axe().run(page).violations_count == 0


def test_a_search_finds_a_sentence_in_any_spelling_and_shows_its_markup_as_text(visit):
    page = visit()
    page.get_by_role("searchbox").fill("ＯＮＥＲＲＯＲ")
    expect(page.locator(".statement")).to_have_text([BREAKFAST + "20%"])
    expect(page.locator("#detail tbody td")).to_have_text([MARKUP, "1", "0.97"])
    assert page.locator("img").count() == 0
    for typed in ("朝ご飯", "あさごはん おいしい", "朝御飯"):
        page.get_by_role("searchbox").fill(typed)
        expect(page.locator("#detail mark").first).to_have_text("朝ごはん")
    page.get_by_role("searchbox").fill("存在しない(")
    expect(page.get_by_role("status")).to_have_text("No statement found.")


def test_a_group_has_its_own_shares_and_what_sets_it_apart_on_a_phone_in_japanese(visit):
    page = visit("ja-JP", 360)
    page.get_by_label("グループ").select_option("<b>海の宿")
    expect(page.get_by_role("button", name=BATH)).to_contain_text("18%")
    page.locator("#apart").get_by_role("button", name=WIDE).click()
    expect(page.locator("#topics #detail")).to_contain_text("口コミ 60 件のうち 35 件")
    assert page.evaluate("document.documentElement.scrollWidth") == 360
    assert Axe().run(page).violations_count == 0
    page.get_by_role("button", name="English").click()
    expect(page.get_by_role("heading", level=1)).to_have_text("What the reviews say")


def test_the_page_says_what_it_leaves_out(visit, monkeypatch):
    monkeypatch.setattr(report, "SENTENCES_FOR_A_STATEMENT", 1)
    page = visit(top=4, max_sentences=100)
    page.get_by_role("button", name=BREAKFAST).click()
    expect(page.locator("#detail")).to_contain_text("links.jsonl")
    expect(page.locator("#summary")).to_contain_text("Only the top 4 statements")
    expect(page.locator("#summary")).to_contain_text("a random sample of 120")
