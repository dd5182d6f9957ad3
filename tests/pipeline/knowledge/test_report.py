import pytest
from axe_playwright_python.sync_playwright import Axe
from playwright.sync_api import expect

from konkyo_pipeline.knowledge import report
from konkyo_pipeline.knowledge.organizing import organize


@pytest.fixture
def visit(project, rules, browser):
    """Opens the report, and checks at the end that it fetched nothing and had no error."""
    contexts, requests, errors = [], [], []

    def visit(locale="en-US", width=1200):
        contexts.append(
            browser.new_context(locale=locale, viewport={"width": width, "height": 800})
        )
        page = contexts[-1].new_page()
        page.on("request", lambda request: requests.append(request.url))
        page.on("pageerror", lambda error: errors.append(error))
        page.on("console", lambda message: errors.append(message.text))
        page.goto(organize(project, model=rules).report.as_uri())
        return page

    yield visit
    for context in contexts:
        context.close()
    assert (set(requests), errors) == ({(project.knowledge / "index.html").as_uri()}, [])


def test_a_search_finds_a_sentence_and_shows_its_markup_as_text(visit):
    page = visit()
    expect(page.locator("#tree li li")).to_contain_text("露天風呂が良い。")
    page.get_by_role("searchbox").fill("ＯＮＥＲＲＯＲ")
    expect(page.locator(".statement")).to_have_text(["朝食が美味しい。23"])
    expect(page.locator("#detail tbody td")).to_have_text(
        ["朝食が</script><img src=x onerror=alert(1)>美味しい。", "1", "0.95"]
    )
    assert page.locator("img").count() == 0
    page.get_by_role("searchbox").fill("存在しない")
    expect(page.get_by_role("status")).to_have_text("No statement found.")


def test_a_group_has_its_own_counts_and_what_sets_it_apart_on_a_phone_in_japanese(visit):
    page = visit("ja-JP", 360)
    page.get_by_label("グループ").select_option("<b>海の宿")
    expect(page.locator(".statement .number")).to_have_text(["30", "13", "11"])
    page.locator("#apart").get_by_role("button", name="部屋が広い。").click()
    expect(page.locator("#tree #detail")).to_contain_text("根拠となる文 30 件")
    assert page.evaluate("document.documentElement.scrollWidth") == 360
    assert Axe().run(page).violations_count == 0
    page.get_by_role("button", name="English").click()
    expect(page.get_by_role("heading", level=1)).to_have_text("What guests value")


def test_the_page_says_what_it_leaves_to_the_data_files(visit, monkeypatch):
    monkeypatch.setattr(report, "SENTENCES_FOR_A_STATEMENT", 1)
    monkeypatch.setattr(report, "MOST_GROUP_ROWS", 1)
    page = visit()
    expect(page.locator("#detail")).to_contain_text("46 mentions")
    expect(page.locator("#detail")).to_contain_text("links.jsonl")
    expect(page.locator("footer")).to_contain_text("1 largest of 2 groups")
