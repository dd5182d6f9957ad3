"""The list of stages: the user's own, the task kinds', privacy, polarity and the pool."""

import pytest

from konkyo.steps.training import train_task
from konkyo_corpus.errors import KonkyoError
from konkyo_pipeline.explaining import explain
from konkyo_pipeline.filters import pool, results
from konkyo_pipeline.filters.functions import FunctionProcessor
from konkyo_pipeline.filters.funnel import filter_reviews
from tests.tiny_models import install_filters, tiny_encoder

OWN_STAGE = """
BANNED = {{"{word}", "割引"}}

def no_prices(sentences):
    return ["names a price" if any(word in s for word in BANNED) else None for s in sentences]
"""
CHEAP, PLAIN = "定食は800円です。", "麺が太いです。"


def texts(table):
    return table["text"].to_pylist()


def names(funnel):
    return [stage.name for stage in funnel.stages]


def test_a_stage_in_a_file_is_placed_cached_and_explained(project, write):
    def run(word):
        (project.root / "own.py").write_text(OWN_STAGE.format(word=word), encoding="utf-8")
        return filter_reviews(project, write("a.txt", CHEAP, PLAIN), until="predicate")

    stages = '["length", "own.py:no_prices", "predicate"]'
    (project.root / "konkyo.toml").write_text(f"[filter]\nstages = {stages}")
    funnel = run("円")
    assert names(funnel) == ["read", "frequency", "length", "no_prices", "predicate"]
    assert (funnel.judged["no_prices"], texts(results.kept(project))) == (2, [PLAIN])
    assert [(one.stage, one.reason) for one in explain(project, CHEAP + "餃子は300円です。")] == [
        ("no_prices", "names a price")
    ] * 2
    assert run("円").judged["no_prices"] == 0
    assert (run("麺").judged["no_prices"], texts(results.kept(project))) == (2, [CHEAP])


def test_a_function_runs_in_other_processes_and_again_when_its_values_change(
    project, many_reviews, monkeypatch
):
    def run(word):
        def without_word(sentences):
            return (f"has {word}" if word in sentence else None for sentence in sentences)

        funnel = filter_reviews(project, many_reviews, stages=[without_word], jobs=2)
        assert names(funnel) == ["read", "frequency", "without_word", "privacy"]
        return set(texts(results.dropped(project, "without_word")))

    monkeypatch.setattr(FunctionProcessor, "shard_size", 20)
    for word in ("静か", "広い"):
        assert run(word) == {text for text in texts(results.kept(project, "read")) if word in text}


def divides(sentences):
    return [1 / 0]


def answers_in_booleans(sentences):
    return [True for _ in sentences]


def forgets_one(sentences):
    return [None for _ in sentences[1:]]


@pytest.mark.parametrize(
    ("stage", "message"),
    [
        (divides, r"test_stages.py, line \d+: ZeroDivisionError"),
        (answers_in_booleans, "gave True. For each sentence, give None"),
        (forgets_one, "gave 1 results for 2 sentences"),
        ("absent.py:check", "absent.py, which is not there"),
        ("lenght", "none of the stages length, predicate"),
        ("entailment", "asks about pairs"),
    ],
)
def test_a_faulty_stage_stops_the_run_and_is_named(project, write, stage, message):
    with pytest.raises(KonkyoError, match=message):
        filter_reviews(project, write("a.txt", CHEAP, PLAIN), stages=[stage])


def test_keep_puts_a_task_kinds_model_in_place_of_the_feature_stage(project, write):
    settings = '[tasks.spicy]\nquestion = "辛いですか?"\nlabels = ["yes", "no"]\n'
    (project.root / "konkyo.toml").write_text(f'{settings}[filter]\nkeep = ["spicy"]', "utf-8")
    path = write("a.txt", "鍋がとても辛いです。", "鍋がとても甘いです。")
    with pytest.raises(KonkyoError, match="konkyo train task spicy"):
        filter_reviews(project, path)

    tastes = {"辛い": "yes", "甘い": "no"}
    rows = [f"{n}番が{taste}です。,{label}" for n in range(30) for taste, label in tastes.items()]
    train_task(project, "spicy", write("a.csv", "text,label", *rows), encoder=str(tiny_encoder()))
    funnel = filter_reviews(project, path, until="spicy")
    assert names(funnel)[-2:] == ["privacy", "spicy"]
    assert texts(results.kept(project)) == ["鍋がとても辛いです。"]
    assert explain(project, "汁が甘いです。")[0].reason.startswith("is not “yes” for spicy")


def test_personal_data_and_withheld_sentences_are_no_candidates(project, write):
    named, withheld = "担当の佐藤さんが親切でした。", "隣の席は眼鏡の男性でした。"
    filter_reviews(project, write("a.txt", named, withheld, PLAIN), {withheld}, until="privacy")
    assert texts(results.kept(project)) == [PLAIN]


def test_polarity_chooses_what_is_kept_with_no_new_scoring(project, write):
    install_filters(project)
    (project.root / "konkyo.toml").write_text('[domain]\nsubject = "restaurant"')
    praise, complaint = "料理がとても美味しかったです。", "料理が冷めていて残念でした。"
    path, kept = write("a.txt", praise, complaint), {}
    for polarity in ("positive", "negative", "any"):
        funnel = filter_reviews(
            project, path, polarity=polarity, feature_threshold=0, max_predicates=2
        )
        kept[polarity] = set(texts(results.kept(project)))
    assert kept == {"positive": {praise}, "negative": {complaint}, "any": {praise, complaint}}
    assert funnel.judged["feature"] == 0

    filter_reviews(project, path, feature_threshold=1)
    assert explain(project, praise)[0].reason.startswith("is not about the restaurant")


@pytest.mark.parametrize("smallest_wave", [1, 1_000])
def test_the_pool_takes_repeated_sentences_then_the_plainest(
    project, write, monkeypatch, smallest_wave
):
    monkeypatch.setattr(pool, "_SMALLEST_WAVE", smallest_wave)
    repeated = ["奥の座敷がとても静かでした♪"]
    too_complex = ["安くて旨い。", "席が広くて良い。"]
    plain = ["麺が太い。", "汁が濃いです。"]
    others = ["餃子の皮がとても薄いです。", "旨い麺♪♪♪"]
    path = write("a.txt", *others, *plain, *too_complex, *repeated * 2)
    funnel = filter_reviews(project, path, until="predicate", pool_size=3)
    assert set(texts(results.kept(project))) == {*repeated, *plain}
    assert (funnel.written_once, funnel.advice) == (2, None)
    assert "written once, the plainest first: 2 of the" in funnel.notes[0]
    assert explain(project, others[0])[0].stage == "pool"

    exact = filter_reviews(project, path, until="predicate", min_frequency=2)
    assert (texts(results.kept(project)), exact.notes) == (repeated, [])


def test_a_pool_that_repeated_sentences_fill_takes_no_others_and_scores_no_more(project, write):
    lines = [f"{room}号室が広いです。" for room in range(10, 30) for _ in range(room)]
    funnel = filter_reviews(project, write("a.txt", PLAIN, *lines), until="predicate", pool_size=2)
    assert [(stage.name, stage.kept) for stage in funnel.stages][1:] == [
        *(("frequency", 20), ("length", 20), ("pool", 2), ("predicate", 2))
    ]
    assert texts(results.kept(project)) == ["29号室が広いです。", "28号室が広いです。"]
    assert funnel.judged == {"predicate": 2}
