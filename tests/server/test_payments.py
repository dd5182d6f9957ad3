import pytest

from konkyo_corpus.errors import KonkyoError
from konkyo_server.services.crowd.payments import campaign_work, match_codes, submission_ids
from tests.server.conftest import sqlite_only
from tests.server.crowd import Worker, careless, make_campaign

FULL_WIDTH = {code: code + 0xFEE0 for code in range(0x21, 0x7F)}
PAGE = "/dashboard/campaigns/base/payments"


@pytest.fixture
def codes(app, engine):
    campaign = make_campaign(engine, 30)
    hana, taro = Worker(app, campaign, "hana"), Worker(app, campaign, "=1+1", submission="s1")
    return [hana.do()["code"], hana.do()["code"], taro.do(careless)["code"], hana.do()["code"]]


def test_every_task_is_listed_whether_accepted_or_not(project, codes):
    work = campaign_work(project, "base")
    assert [task.code for task in work] == codes
    assert (work[2].worker, work[2].state) == ("=1+1", "rejected")
    assert submission_ids(work) == ["s1"]


@sqlite_only
def test_pasted_codes_are_matched_as_people_type_them(project, codes, tmp_path):
    rows = [
        "作業結果",
        "作業者,回答1",
        f"thief,{codes[0]}",
        f"hana,コードは {codes[0].lower().translate(FULL_WIDTH)} です。{codes[1]}",
        f"hana,{codes[1]}",
        f",{codes[2]}",
        "eve,KAAAAAAAAAAA",
        "eve,",
    ]
    (path := tmp_path / "results.csv").write_text("\r\n".join(rows), encoding="cp932")
    work = campaign_work(project, "base")
    claims = match_codes(work, path, "回答1", "作業者")
    assert [(claim.line, claim.verdict, claim.state) for claim in claims] == [
        (3, "other_worker", "accepted"),
        (4, "matched", "accepted"),
        (4, "matched", "accepted"),
        (5, "reused", "accepted"),
        (6, "matched", "rejected"),
        (7, "unknown", None),
        (8, "missing", None),
        (None, "unclaimed", "accepted"),
    ]
    with pytest.raises(KonkyoError, match="--code-column"):
        match_codes(work, path)


@sqlite_only
def test_the_dashboard_matches_an_upload_and_keeps_formulas_as_text(author, codes):
    assert "\n'=1+1," in author.get(f"{PAGE}.csv").text
    upload = {"results": ("../結果.csv", f"完了コード,x\n{codes[0]},1\n@SUM(1),2\n".encode())}
    assert "Unknown code</span>" in author.post(PAGE, files=upload).text
    assert ",'@SUM(1),unknown" in author.post(PAGE, files=upload, data={"download": 1}).text
