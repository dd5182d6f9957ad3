"""The author's pages in a real browser."""

from types import SimpleNamespace

import pytest
from axe_playwright_python.sync_playwright import Axe
from playwright.sync_api import expect

from konkyo_corpus.records import Record
from konkyo_corpus.review.results import Order, Progress
from konkyo_corpus.suggestions import Suggestion
from konkyo_corpus.tasks import TaskKind
from konkyo_server.services.background import Background, Report
from konkyo_server.services.campaigns.holds import withheld_sentences
from konkyo_server.services.campaigns.lifecycle import start_campaign
from konkyo_server.services.campaigns.rules import Rules
from konkyo_server.services.release.releasing import export_release
from konkyo_server.services.suggestions import collect_suggestions
from tests.server.adjudicating import answered, decision_log, imported, item, read_rows, voted
from tests.server.conftest import PASSWORD, sqlite_only
from tests.server.crowd import make_campaign

pytestmark = sqlite_only
DESK = "/dashboard/campaigns/base/adjudicate"
expect.set_options(timeout=60_000)


@pytest.fixture
def in_file_order(monkeypatch):
    """With no review order, unanimous items come as they were imported."""
    monkeypatch.setattr(Background, "_refresh", lambda *_: None)


@pytest.fixture
def desk(project, engine, new_page, new_author, in_file_order):
    rows = [voted(n, 3 * (n % 2 == 0), 3 * (n % 2)) for n in range(45)]
    rows[0]["premise"] = "<img src=x onerror=alert(1)>"
    imported(project, engine, rows)

    def sit_down(name="ayumi", query=""):
        page = new_page(new_author(name))
        page.goto(DESK + query)
        expect(page.locator("#item")).to_be_visible()
        return page

    return sit_down


def press(page, keys, then):
    for key in keys:
        page.keyboard.press(key)
    expect(page.locator("#key")).to_have_text(then)


def test_from_the_invitation_to_the_exported_row(project, engine, new_page, new_author, tmp_path):
    campaign = make_campaign(engine, 1)
    for worker in ("ann", "ben", "cho"):
        page = new_page()
        page.goto(f"/join/{campaign.invite}?worker={worker}")
        page.get_by_role("button", name="Agree and start").click()
        for number in (1, 2, 3):
            expect(page.locator("#position")).to_have_text(f"Question {number} of 3")
            doubts_the_sea = worker == "cho" and "本館" in page.inner_text("#premise")
            if "花火" in page.inner_text("#hypothesis") or doubts_the_sea:
                page.locator("#tokens label").nth(2).click()
            else:
                page.locator("label", has=page.locator("[value=entailment]")).click()
            page.click("#forward")
        expect(page.locator("#verdict")).to_contain_text("accepted")
        page.close()

    new_author("ayumi")
    page = new_page()
    page.goto("/dashboard")
    page.fill("[name=name]", "ayumi")
    page.fill("[name=password]", PASSWORD)
    page.keyboard.press("Enter")
    page.get_by_role("link", name="1 to adjudicate").click()
    expect(page.locator("#answers li")).to_have_count(3)
    page.get_by_role("button", name="海, votes: 1").click()
    page.get_by_role("button", name="Overturn").click()
    expect(page.locator("#overturned")).to_have_text("1")

    export_release(project, tmp_path / "out")
    (row,) = read_rows(tmp_path / "out/base.jsonl")
    assert (row["label"], row["rationale"], row["settled_by"]) == ("non_entailment", [2], "author")
    assert (tmp_path / "out/rte.base.tsv").read_text() == (
        "rte-item0\t0\t0号室から海が見えます。\t本館0号室の窓は海に面しています。\tnull\t"
        '[["0号室", 0], ["から", 0], ["海", 1], ["が", 0], ["見えます", 0], '
        f'["<1>", 2], ["<unknown>", 0]]\t{row["split"]}\n'
    )


def test_one_key_accepts_overturns_skips_or_excludes(engine, desk):
    page = desk()
    expect(page.locator("#sentence")).to_have_text("<img src=x onerror=alert(1)>")
    press(page, "aos", then="item3")
    press(page, ["r", "ArrowRight", "Space", "n", *"aso", "Escape", "a"], then="item4")
    press(page, "x7", then="item5")
    expect(page.locator("#decided")).to_have_text("4")
    assert [(d.label, d.rationale, d.reason, d.note) for d in decision_log(engine)] == [
        ("entailment", None, None, None),
        ("entailment", None, None, None),
        ("non_entailment", [1, 2], None, "aso"),
        (None, None, "personal_data", None),
    ]
    assert item(engine, "item2").label is None


def test_what_is_saved_is_the_rationale_on_screen(engine, desk):
    page = desk(query="?id=item1")
    for keys, saved in ((["ArrowRight", "Space", "a"], "non-entailment"), ("o", "entailment")):
        for key in keys:
            page.keyboard.press(key)
        page.click("#again")
        expect(page.locator("#badges")).to_contain_text(f"decided: {saved}")
    page.keyboard.press("o")
    expect(page.locator("#unmarked")).to_be_visible()
    page.keyboard.press("Enter")
    expect(page.locator("#unmarked")).to_be_visible()
    for key in ("ArrowLeft", "Space", "Enter"):
        page.keyboard.press(key)
    expect(page.locator("#nothing")).to_be_visible()
    assert [row.rationale for row in decision_log(engine)] == [[0, 2], None, [4]]


def test_undo_never_reaches_past_a_step_that_failed(engine, desk):
    page = desk()
    press(page, "aa", then="item2")
    expect(page.locator("#decided")).to_have_text("2")
    page.route("**/items/*", lambda route: route.abort(), times=1)
    press(page, "a", then="item3")
    expect(page.locator("#alerts")).to_contain_text("Not saved")
    press(page, "u", then="item2")
    expect(page.locator("#alerts")).to_be_empty()

    page.route("**/undo", lambda route: route.abort(), times=1)
    page.keyboard.press("u")
    expect(page.locator("#status")).to_contain_text("did not answer")
    press(page, "u", then="item1")

    page.select_option("[name=show]", "decided")
    expect(page.locator("#found")).to_have_text("1 found")
    page.click("#bulk")
    expect(page.locator("#status")).to_contain_text("None of these")
    page.keyboard.press("u")
    expect(page.locator("#status")).to_contain_text("nothing to undo")
    assert [item(engine, f"item{n}").label for n in range(3)] == ["entailment", None, None]


def test_a_double_click_and_typing_in_a_list_decide_nothing_unread(engine, desk):
    page = desk()
    page.locator("#verdicts button").first.dblclick()
    expect(page.locator("#decided")).to_have_text("1")
    expect(page.locator("#key")).to_have_text("item1")
    page.focus("[name=show]")
    page.keyboard.type("All items", delay=50)
    expect(page.locator("#found")).to_have_text("45 found")
    assert len(decision_log(engine)) == 1


def test_accept_all_takes_what_it_announces(engine, desk):
    page = desk(query="?show=all&search=花火")
    press(page, "a", then="item3")
    page.click("#bulk")
    expect(page.locator("#confirm")).to_contain_text("accepted: 21")
    page.keyboard.press("Escape")
    # What the × does.
    page.locator("[name=search]").evaluate("box => { box.value = ''; box.oninput(); }")
    expect(page.locator("#found")).to_have_text("45 found")
    page.click("#bulk")
    expect(page.locator("#confirm")).to_contain_text("accepted: 44")
    page.get_by_role("button", name="Accept them all").click()
    expect(page.locator("#status")).to_contain_text("Accepted in bulk: 44")


def test_a_typed_note_outlives_a_search_another_item_and_a_reload(engine, desk):
    page = desk()
    page.fill("#note", "一つ目")
    page.locator("#upcoming button").first.click()
    page.fill("#note", "二つ目")
    page.fill("[name=search]", "item44")
    press(page, ["Enter"], then="item44")
    assert [row.note for row in decision_log(engine)] == ["一つ目", "二つ目"]
    page.fill("#note", "三つ目")
    page.reload()
    expect(page.locator("#note")).to_have_value("三つ目")


def test_an_author_alone_labels_a_kind_of_their_own_by_keyboard(
    engine, new_page, new_author, monkeypatch
):
    taught = Report(Order(progress=Progress(f1=0.874, still_helps=True)), current=True)
    monkeypatch.setattr(Background, "report", lambda *_: taught)
    labels = [{"name": f"topic{n}", "text": f"話題{n}", "rationale": n > 6} for n in range(9)]
    kind = TaskKind.of("topic", {"question": "何の話ですか？", "labels": labels})
    records = [Record(f"s{n}", text=f"{n}番の出汁", tokens=(f"{n}番の", "出汁")) for n in range(2)]
    alone = start_campaign(engine, "base", kind, records, [], Rules(per_item=0, checks_per_task=0))
    opinions = {record.id: Suggestion("topic4") for record in records}
    collect_suggestions(
        engine, alone.id, SimpleNamespace(name="m", fingerprint="1", suggest=lambda _: [opinions])
    )
    page = new_page(new_author())
    page.goto(DESK)
    expect(page.locator("#item")).to_contain_text("何の話ですか？")
    expect(page.locator("#badges")).to_be_empty()
    expect(page.locator("#f1, #helps")).to_have_text(["about 87", "still help"])
    expect(page.locator("#suggestions")).to_be_hidden()
    page.get_by_text("Suggested by a model").click()
    expect(page.locator("#suggestions").get_by_text("話題4")).to_be_visible()
    for key in ("3", "9", "ArrowRight", "Space", "9"):
        page.keyboard.press(key)
    expect(page.locator("#decided")).to_have_text("2")
    decided = [(row.label, row.rationale) for row in decision_log(engine)]
    assert decided == [("topic2", None), ("topic8", [1])]


def test_enter_in_the_withheld_list_releases_nothing(engine, desk):
    page = desk()
    press(page, "xh", then="item1")
    expect(page.locator("#status")).to_contain_text("Its hypothesis is withheld")
    page.get_by_role("link", name="Held items").click()
    page.check("#every")
    page.press("[name=sentence]", "Enter")
    expect(page.locator("[name=sentence]")).to_be_checked()
    assert list(withheld_sentences(engine)) == ["0号室から海が見えます。"]
    page.get_by_role("button", name="Release the selected").click()
    expect(page.locator("[name=sentence]")).to_have_count(0)
    assert not withheld_sentences(engine)


def test_the_next_item_does_not_wait_for_the_server_and_a_lost_save_is_shown(engine, desk):
    page, held = desk(), []
    page.route("**/items/*", lambda route: route.continue_() if held else held.append(route))
    press(page, "aa", then="item2")
    assert decision_log(engine) == []
    while not held:
        page.wait_for_timeout(10)
    held[0].abort()
    expect(page.locator("#alerts")).to_contain_text("Not saved")
    expect(page.locator("#decided")).to_have_text("1")
    assert [item(engine, key).label for key in ("item0", "item1")] == [None, "non_entailment"]


def test_undo_steps_back_through_decisions_skips_and_a_bulk_acceptance(engine, desk):
    page = desk()
    press(page, "o0sa", then="item3")
    page.click("#bulk")
    page.get_by_role("button", name="Accept them all").click()
    expect(page.locator("#nothing")).to_be_visible()
    expect(page.locator("#decided")).to_have_text("45")
    page.keyboard.press("u")
    expect(page.locator("#decided")).to_have_text("2")
    press(page, "u", then="item2")
    press(page, "uu", then="item0")
    expect(page.locator("#decided")).to_have_text("0")
    page.keyboard.press("a")
    expect(page.locator("#decided")).to_have_text("1")
    assert item(engine, "item0").label == "entailment"

    page.get_by_role("link", name="Latest decisions").click()
    page.get_by_role("button", name="Undo").click()
    expect(page.get_by_role("button", name="Undo")).to_have_count(0)
    assert item(engine, "item0").label is None


def test_two_authors_get_different_items_and_never_overwrite_each_other(engine, desk):
    ayumi, botan = desk("ayumi"), desk("botan")
    assert int(botan.inner_text("#key").removeprefix("item")) >= 20
    press(botan, ["/", *"item0", "Enter"], then="item0")
    ayumi.fill("#note", "要確認")
    press(ayumi, ["Escape", "a"], then="item1")
    expect(ayumi.locator("#decided")).to_have_text("1")

    botan.fill("#note", "窓の向き")
    for key in ("Escape", "o", "0"):
        botan.keyboard.press(key)
    expect(botan.locator("#alerts")).to_contain_text("Someone changed this item")
    assert item(engine, "item0").label == "entailment"
    botan.locator("#alerts button").click()
    expect(botan.locator("#badges")).to_contain_text("ayumi decided: entailment")
    expect(botan.locator("#note")).to_have_value("要確認 / 窓の向き")
    for key in ("o", "Space", "Enter"):
        botan.keyboard.press(key)
    expect(botan.locator("#overturned")).to_have_text("1")

    ayumi.keyboard.press("u")
    expect(ayumi.locator("#status")).to_contain_text("nothing was changed")
    expect(ayumi.locator("#undo")).to_be_disabled()
    assert item(engine, "item0").label == "non_entailment"


def test_a_tie_among_three_labels_is_settled_by_number(
    project, engine, new_page, new_author, in_file_order
):
    votes = {"positive": 1, "negative": 1}
    imported(
        project, engine, [{"id": "tie", "text": "坂の上です。", "votes": votes}], task="polarity"
    )
    page = new_page(new_author())
    page.goto(DESK)
    expect(page.locator("#badges")).to_have_text("Tied")
    page.keyboard.press("a")
    expect(page.locator("#status")).to_contain_text("no majority")
    page.keyboard.press("2")
    expect(page.locator("#decided")).to_have_text("1")
    assert item(engine, "tie").label == "neutral"


def test_reports_arrive_by_themselves_on_accessible_pages(app, engine, new_page, new_author):
    answered(app, engine, 10)
    page = new_page(new_author(), viewport={"width": 360, "height": 700}, locale="ja")
    awaited = {"/audit": "section.card", "/adjudicate": "#ordering[hidden]"}
    for path in ("", "/workers", "/checks", "/held", "/audit", "/adjudicate"):
        page.goto(f"/dashboard/campaigns/base{path}")
        if path == "/adjudicate":
            expect(page.locator("#item")).to_be_visible()
        expect(page.locator(awaited.get(path, "h1")).first).to_be_attached()
        assert page.evaluate("document.documentElement.scrollWidth") == 360, path
        violations = Axe().run(page).response["violations"]
        assert not [v for v in violations if v["impact"] in ("serious", "critical")], path
