import pytest

from konkyo_corpus.errors import KonkyoError
from konkyo_pipeline.pairing.screens import EFFECTS, Screen, Screens, project_screens
from konkyo_pipeline.pairing.settings import PairSettings

WORD_LISTS = Screens(PairSettings(screens=tuple(EFFECTS)[2:]))


@pytest.mark.parametrize(
    ("text", "caught"),
    [
        ("特に釜飯が絶品。", [Screen("emphasis", "特に")]),
        ("釜飯の香りが独特に感じた。", []),
        ("あの釜飯は忘れられません。", [Screen("indirect_praise", "忘れられません")]),
        ("離れの全てが上質。", [Screen("vague_target", "全て")]),
        ("番頭さんの接客。", [Screen("no_verdict", "接客")]),
        ("番頭さんの丁寧な接客。", []),
        ("深夜対応。", []),
        ("鯛のお刺身が甘い。", [Screen("ambiguous", "刺身")]),
        ("縁側で休みました。", [Screen("ambiguous", "休む")]),
        ("夏休みに泊まりました。", []),
        ("しかもご飯が甘い。", [Screen("emphasis", "しかも"), Screen("ambiguous", "ご飯")]),
    ],
)
def test_rules_match_whole_words_in_any_inflection(text, caught):
    assert WORD_LISTS.match(text) == caught


def test_a_rule_that_the_votes_do_not_support_is_off_by_default(project):
    assert [screen.name for screen in project_screens(project).match("番頭さんの接客。")] == [
        "fragment"
    ]


def test_lists_are_editable_and_are_not_patterns(project):
    (project.root / "konkyo.toml").write_text(
        '[pair]\nemphasis_words = ["ﾀﾞﾝﾄﾂ", "(", ".*", ""]\n', encoding="utf-8"
    )
    screens = project_screens(project)
    assert screens.match("釜飯がダントツです。") == [Screen("emphasis", "ダントツ")]
    assert [screen.name for screen in screens.match("特に釜飯が絶品。")] == ["no_statement"]


def test_text_too_long_for_sudachi_is_still_screened():
    assert WORD_LISTS.match("特に" + "庭" * 20_000) == [Screen("emphasis", "特に")]


def test_all_can_be_switched_off():
    assert Screens(PairSettings(screens=())).match("特に全てがおすすめ。") == []


def test_an_unknown_rule_is_refused_with_the_known_ones(project):
    (project.root / "konkyo.toml").write_text('[pair]\nscreens = ["emphases"]\n')
    with pytest.raises(KonkyoError, match=r"emphases.*'emphasis'"):
        project_screens(project)
