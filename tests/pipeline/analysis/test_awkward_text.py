import shutil

import pytest

from konkyo_pipeline.analysis import Analysis, Failure, KnpOptions, open_analyzer

AWKWARD = [
    "夕食+足湯で満足。",
    "*駐車は別料金です。",
    "庭が\t広い\r。",
    "庭が\n広い。",
    "極楽!",
    "#Ryokan極楽です。",
    "# 枕が良い。",
    "極楽です(^ ^)",
    "庭が  広い。",
    "EOSで紅葉を撮った。",
    "EOS",
    '"秘湯"の宿です。',
    "<枕>が良い。",
    "庭が広い;",
    "庭が\0広い。",
    "庭が\ud800広い。",
    "紅葉が…",
    "\\",
]


@pytest.fixture(params=["sudachi", "stand-ins", "real KNP"])
def analyzer(request, stand_ins):
    options = stand_ins
    if request.param == "real KNP":
        if not (shutil.which("knp") and (shutil.which("jumanpp") or shutil.which("juman"))):
            pytest.skip("KNP is not installed")
        juman = "jumanpp" if shutil.which("jumanpp") else "juman -e2 -B"
        options = KnpOptions(juman, "knp -tab -dpnd-fast")
    with open_analyzer("sudachi" if request.param == "sudachi" else "knp", options) as opened:
        yield opened


def test_text_that_breaks_bare_analysers_is_analysed(analyzer):
    results = dict(zip(AWKWARD, analyzer.analyze(AWKWARD), strict=True))
    assert not {text: result for text, result in results.items() if isinstance(result, Failure)}
    assert all(result.predicates and result.main_predicate for result in results.values())
    assert results["極楽!"].predicates == 1
    assert (
        results["庭が\0広い。"]
        == results["庭が\ud800広い。"]
        == analyzer.analyze(["庭が広い。"])[0]
    )


def test_empty_and_huge_text_fail_and_harm_nothing(analyzer):
    empty, huge, plain = analyzer.analyze(["\0 ", "庭" * 20_000, "庭が広い。"])
    assert empty == Failure("empty")
    assert huge == Failure("longer than 1,000 characters")
    assert isinstance(plain, Analysis)


def test_very_many_morphemes_are_never_one_predicate(analyzer):
    [result] = analyzer.analyze(["広く、" * 300])
    assert isinstance(result, Failure) or result.predicates > 1
