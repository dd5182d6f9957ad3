from collections import Counter

import pytest

from konkyo_corpus.errors import KonkyoError
from konkyo_corpus.project import Project
from konkyo_pipeline.analysis import Failure
from konkyo_pipeline.analysis.sudachi import SudachiAnalyzer
from konkyo_pipeline.explaining import explain
from konkyo_pipeline.filters import cache, counting, results
from konkyo_pipeline.filters.funnel import filter_reviews
from konkyo_pipeline.filters.store import home
from konkyo_pipeline.reading import read_reviews
from tests.tiny_models import install_filters

SIMPLE, COMPLEX = "中庭が広いです。", "中庭が広くて、眠れた。"


def pairs(table, column="count"):
    return list(zip(table["text"].to_pylist(), table[column].to_pylist(), strict=True))


def test_each_stage_drops_with_its_reason(project, write):
    five, forty = "庭が広い。", "あ" * 39 + "。"
    path = write("a.txt", *[SIMPLE + COMPLEX + "広い。" + five + forty + "あ" + forty] * 2, "池。")
    funnel = filter_reviews(project, [path], until="predicate", min_frequency=2)
    assert [stage.kept for stage in funnel.stages][:3] == [7, 6, 4]
    assert pairs(results.dropped(project, "frequency"), "reason") == [
        ("池。", "occurs once, and the minimum is 2")
    ]
    assert pairs(results.dropped(project, "length"), "reason") == [
        ("あ" + forty, "has 41 characters, and the maximum is 40"),
        ("広い。", "has 3 characters, and the minimum is 5"),
    ]
    assert (COMPLEX, "has 2 predicates, and the maximum is 1") in pairs(
        results.dropped(project, "predicate"), "reason"
    )
    assert {(SIMPLE, 2), (five, 2)} <= set(pairs(results.kept(project)))


def test_counts_equal_a_plain_count(project, many_reviews):
    funnel = filter_reviews(project, [many_reviews], until="frequency", jobs=1, min_frequency=2)
    counts = Counter(
        s for review in read_reviews(project, [many_reviews]) for s in review.sentences
    )
    expected = sorted(counts.items(), key=lambda item: (-item[1], item[0]))
    assert pairs(results.kept(project, "read")) == expected
    assert pairs(results.kept(project)) == [item for item in expected if item[1] > 1]
    assert (funnel.reviews, funnel.sentences, funnel.stages[0].kept) == (300, 900, len(counts))


def test_counts_stay_exact_when_hashes_collide(project, write, monkeypatch):
    find = counting._find_shared_hashes

    def collide(counts, database):
        database.execute("CREATE MACRO hash(value) AS 0")
        return find(counts, database)

    monkeypatch.setattr(counting, "_find_shared_hashes", collide)
    funnel = filter_reviews(
        project, [write("a.txt", "池。滝。池。松。")], until="frequency", min_frequency=2
    )
    assert (funnel.stages[0].kept, pairs(results.kept(project))) == (3, [("池。", 2)])


def test_overlapping_exports_count_once(project, write):
    first = write("a.csv", "id,text", "1,庭が広い〜！", "2,池もある。", ",滝もある。")
    second = write(
        "b.tsv",
        *("投稿番号\t本文", "１\t庭が広い〜!", "2\t松もある。", "3\t池もある。", "\t滝もある。"),
        encoding="cp932",
    )
    funnel = filter_reviews(project, [first, second, first], until="read")
    assert pairs(results.kept(project)) == [
        ("池もある。", 2),
        ("滝もある。", 2),
        ("庭が広い~!", 1),
        ("松もある。", 1),
    ]
    assert funnel.duplicate_reviews == 1
    assert "a.csv is a duplicate" in funnel.notes[0]
    assert "same id and text" in funnel.notes[1]


def test_groups(project, write):
    rows = ("1,東館,庭。庭。池。", "2,西館,庭。", "2,西館,庭。", "3,,庭。", "4,東館,滝。")
    filter_reviews(project, [write("a.csv", "id,宿,text", *rows)], until="read", group_column="宿")
    assert results.group_counts(project, ["庭。", "松。"]).to_pylist() == [
        {"text": "庭。", "group": "東館", "count": 2},
        {"text": "庭。", "group": "西館", "count": 1},
    ]
    assert results.group_sizes(project).to_pylist() == [
        {"group": "東館", "reviews": 2, "sentences": 4},
        {"group": "西館", "reviews": 1, "sentences": 1},
    ]


def test_the_sample_ignores_the_order_of_the_reviews(project, write):
    lines, samples = [f"{n}号室です。" for n in range(1_000)], []
    for order in (lines, lines[::-1]):
        filter_reviews(project, [write("a.txt", *order)], until="read")
        samples.append(results.sample_sentences(project, 20))
    assert samples[0] == samples[1]
    assert len(set(samples[0]) & set(lines)) == 20
    assert sorted(results.sample_sentences(project, 5_000)) == sorted(lines)
    assert results.sample_sentences(project, 20) == samples[0]


def test_a_changed_setting_redoes_only_what_it_affects(project, many_reviews, monkeypatch):
    install_filters(project)
    (project.root / "konkyo.toml").write_text("[filter]\nmin_frequency = 2")
    first = filter_reviews(project, [many_reviews], jobs=1, feature_threshold=0)
    assert first.judged == {"predicate": first.stages[2].kept, "feature": first.stages[4].kept}

    monkeypatch.setattr(counting, "Reader", None)
    scores = sorted(results.kept(project, "feature")["positive"].to_pylist())
    middle = scores[len(scores) // 2]
    second = filter_reviews(project, [many_reviews], feature_threshold=0, positive_threshold=middle)
    assert second.judged == {"predicate": 0, "feature": 0}
    assert second.stages[-1].kept == sum(score >= middle for score in scores)

    third = filter_reviews(project, [many_reviews], min_frequency=1)
    assert third.judged["predicate"] == third.stages[2].kept - first.stages[2].kept > 0


def test_changed_content_is_read_again_and_old_results_go(project, write):
    for room in range(5):
        filter_reviews(project, [write("a.txt", f"{room}号室です。")], until="read")
        assert pairs(results.kept(project)) == [(f"{room}号室です。", 1)]
    assert len(list((home(project) / "read").iterdir())) == 2


def test_annotations_of_other_inputs_do_not_pile_up(project, write, monkeypatch):
    monkeypatch.setattr(cache, "_UNUSED_SENTENCES_KEPT", 1)
    for room in range(5):
        filter_reviews(project, [write("a.txt", f"{room}号室です。" * 2)], until="predicate")
    assert len(list((home(project) / "analyses").glob("*/*.parquet"))) == 2


def test_runs_that_fail_leave_the_last_results(project, write):
    filter_reviews(project, [write("a.txt", SIMPLE)], until="read")
    for name in "bcd":
        with pytest.raises(KonkyoError):
            filter_reviews(project, [write(f"{name}.txt", name)], until="read")
    assert pairs(results.kept(project)) == [(SIMPLE, 1)]


def test_a_failure_is_counted_listed_not_kept_and_tried_again(project, write, monkeypatch):
    path, analyze = write("a.txt", SIMPLE * 2, "池が深いです。" * 2), SudachiAnalyzer.analyze

    def hang(self, texts):
        found = zip(texts, analyze(self, texts), strict=True)
        return [Failure("timed out") if text == SIMPLE else result for text, result in found]

    with monkeypatch.context() as patch:
        patch.setattr(SudachiAnalyzer, "analyze", hang)
        funnel = filter_reviews(project, [path], until="predicate")
    last = funnel.stages[-1]
    assert (last.kept, last.dropped, last.failed) == (1, 0, 1)
    assert f"{SIMPLE} (timed out)" in funnel.notes[0]
    assert pairs(*results.sentences(project, verdict="failed"), "reason") == [(SIMPLE, "timed out")]
    assert explain(project, SIMPLE)[0].verdict == "failed"

    again = filter_reviews(project, [path], until="predicate")
    assert (again.judged, again.stages[-1].kept) == ({"predicate": 1}, 2)


@pytest.mark.parametrize(
    ("review", "stage", "setting"),
    [
        (SIMPLE, "frequency", "leave out --min-frequency"),
        ("広い。広い。", "length", "--min-length"),
        (COMPLEX * 2, "predicate", "--max-predicates"),
    ],
)
def test_an_empty_result_names_the_stage_and_loads_no_model(project, write, review, stage, setting):
    funnel = filter_reviews(project, [write("a.txt", review)], min_frequency=2)
    assert f"The {stage} stage kept 0 of 1." in funnel.advice
    assert setting in funnel.advice
    assert (len(funnel.stages), funnel.model, len(results.kept(project))) == (7, None, 0)
    assert "negative" in results.dropped(project, "polarity").column_names


def test_a_missing_analyser_is_reported_before_reading(project, write):
    with pytest.raises(KonkyoError, match="no-such-juman"):
        filter_reviews(
            project, [write("a.txt", SIMPLE)], analyzer="knp", juman_command="no-such-juman"
        )
    assert not project.work.exists()


def test_the_project_may_have_any_name(tmp_path, write):
    project = Project(tmp_path / "宿's [2024] text=*?")
    for _ in range(2):
        filter_reviews(project, [write("a.txt", SIMPLE * 2)], until="predicate")
    assert pairs(results.kept(project)) == [(SIMPLE, 2)]


def test_results_that_do_not_exist_say_what_to_run(project, write):
    with pytest.raises(KonkyoError, match="Run `konkyo filter"):
        results.kept(project)
    filter_reviews(project, [write("a.txt", SIMPLE)], until="length")
    with pytest.raises(KonkyoError, match="stopped after the length stage"):
        results.kept(project, "predicate")


def test_explaining_seen_and_unseen_sentences(project, write):
    install_filters(project)
    path = write("a.txt", (SIMPLE + COMPLEX + "しかもベッドが広い！") * 2, "池が深いです。")
    filter_reviews(project, [path], min_frequency=2, feature_threshold=0, positive_threshold=0)
    (project.root / "konkyo.toml").write_text('[pair]\nscreens = ["emphasis"]')
    typed = f"{COMPLEX}池が深いです。しかもﾍﾞｯﾄﾞが広い！松。滝が見えました。中庭が広いです"
    explained = explain(project, typed)
    assert [(one.count, one.verdict, one.stage) for one in explained] == [
        (2, "dropped", "predicate"),
        (1, "dropped", "frequency"),
        (2, "kept", "polarity"),
        (0, "dropped", "length"),
        (0, "kept", "polarity"),
        (2, "kept", "polarity"),
    ]
    assert [screen.name for screen in explained[2].screens] == ["emphasis"]
    assert explained[5].text == SIMPLE
