import sys
from concurrent.futures import ThreadPoolExecutor
from contextlib import suppress
from dataclasses import replace
from pathlib import Path

import psutil
import pytest

from konkyo_corpus.errors import KonkyoError
from konkyo_pipeline.analysis import Analysis, Failure, KnpOptions, open_analyzer
from konkyo_pipeline.analysis.knp_output import read_output
from konkyo_pipeline.filters.funnel import filter_reviews
from konkyo_pipeline.filters.results import kept, sentences


def output(*phrases, comment="# S-ID:1"):
    lines = [comment]
    for at, (words, features) in enumerate(phrases, 1):
        head = f"{-1 if at == len(phrases) else at}D {features}"
        lines += [f"* {head}", f"+ {head}"]
        lines += [f"{w} {w} {w} 名詞 6 普通名詞 1 * 0 * 0 NIL" for w in words.split()]
    return "\n".join([*lines, "EOS\n"])


def assert_all_ended(pids):
    for pid in map(int, pids.read_text().split()):
        with suppress(psutil.NoSuchProcess):
            process = psutil.Process(pid)
            for _ in range(100):
                if process.status() == psutil.STATUS_ZOMBIE:
                    break
                psutil.wait_procs([process], timeout=0.1)
            assert process.status() == psutil.STATUS_ZOMBIE


def test_compound_particles_event_nouns_and_hijouni_are_not_predicates():
    parse = output(
        ("掃除 に", "<体言><係:ニ格><非用言格解析:動><正規化代表表記:掃除/そうじ>"),
        ("ついて", "<用言:動><複合辞><係:複合辞連用><正規化代表表記:つく/つく>"),
        ("非常に", "<用言:形><係:連用><正規化代表表記:非常だ/ひじょうだ>"),
        ("満足", "<用言:判><用言代表表記:満足/まんぞく>"),
    )
    assert read_output(parse, "掃除について非常に満足") == Analysis(
        1,
        "満足/まんぞく",
        "満足/まんぞく つく/つく:複合辞連用 掃除/そうじ:ニ格 非常だ/ひじょうだ:連用",
    )


def test_a_closing_hijouni_is_a_predicate():
    assert read_output(output(("広い", "<用言:形>"), ("非常に", "<用言:形>"))).predicates == 2


@pytest.mark.parametrize(
    "parse",
    [
        "EOS\n",
        "+ nonsense\nEOS\n",
        ";; Too many mrphs\nEOS\n",
        output(("庭", "<用言:判>"), comment="# S-ID:1 ERROR:Cannot detect dependency structure"),
        output(("池", "<用言:判>")),
    ],
)
def test_a_broken_parse_is_a_failure(parse):
    assert isinstance(read_output(parse, "庭"), Failure)


def test_two_processes_serve_every_sentence_and_end_with_the_block(stand_ins, pids):
    with open_analyzer("knp", stand_ins) as analyzer:
        results = analyzer.analyze(["広い、静か"] * 20) + analyzer.analyze(["広い"])
    assert [result.predicates for result in results] == [2] * 20 + [1]
    assert len(pids.read_text().split()) == 2
    assert_all_ended(pids)


@pytest.mark.parametrize(
    ("sentence", "reason"),
    [
        ("眠る", "took over 3 s"),
        ("死ぬ", "gave no answer (out of memory)"),
        ("喋る", "stand_in.py knp"),
        ("欠ける", "do not join back"),
        ("重ねる", "empty parse"),
    ],
)
def test_a_misbehaving_program_fails_one_sentence_only(stand_ins, pids, sentence, reason):
    def analyze():
        with open_analyzer("knp", replace(stand_ins, timeout=3)) as analyzer:
            return analyzer.analyze(["庭", sentence, "池"])

    # Dask runs stages outside the main thread, where signals cannot keep time.
    with ThreadPoolExecutor() as pool:
        before, failure, after = pool.submit(analyze).result()
    assert reason in failure.reason
    assert (before.main_predicate, after.main_predicate) == ("庭", "池")
    assert_all_ended(pids)


@pytest.mark.skipif(sys.platform != "linux", reason="A container runs Linux.")
@pytest.mark.parametrize(("sentence", "reason"), [("眠る", "took over"), ("死ぬ", "out of memory")])
def test_a_program_in_a_container_ends_with_its_client(stand_ins, pids, tmp_path, sentence, reason):
    script = Path(__file__).with_name("stand_in_docker.py").read_text()
    (docker := tmp_path / "docker").write_text(f"#!{sys.executable} -S\n{script}")
    docker.chmod(0o755)
    juman, knp = (
        f"{docker} compose exec -T -u root knp {command}"
        for command in (stand_ins.juman_command, stand_ins.knp_command)
    )
    with open_analyzer("knp", KnpOptions(juman, knp, timeout=3)) as analyzer:
        failure, after = analyzer.analyze([sentence, "池"])
    assert reason in failure.reason
    assert after.main_predicate == "池"
    assert_all_ended(pids)


@pytest.mark.parametrize(
    ("change", "message"),
    [
        ({"juman_command": "no-such-jumanpp"}, "no such program.*github.com/ku-nlp/jumanpp"),
        ({"knp_command": ""}, "knp_command = '': there is no such program"),
        ({"knp_command": "knp 'open"}, "not a command line"),
        ({"knp_command": "false"}, "`false` gave no answer.*kunlp/jumanpp-knp"),
        ({"knp_command": "cat"}, "must ask for -tab"),
    ],
)
def test_a_program_that_cannot_work_is_reported_at_the_start(stand_ins, pids, change, message):
    pids.touch()
    with (
        pytest.raises(KonkyoError, match=message),
        open_analyzer("knp", replace(stand_ins, **change)),
    ):
        pass
    assert_all_ended(pids)


def test_the_filter_lists_a_failed_sentence_and_never_keeps_it(project, stand_ins, tmp_path):
    reviews = tmp_path / "reviews.txt"
    reviews.write_text(
        "中庭が広いです。\n器が欠けています。\n庭が広く、池もある。\n", encoding="utf-8"
    )
    funnel = filter_reviews(
        project,
        [reviews],
        min_frequency=1,
        until="predicate",
        analyzer="knp",
        juman_command=stand_ins.juman_command,
        knp_command=stand_ins.knp_command,
    )
    assert funnel.stages[-1].failed == 1
    assert kept(project)["text"].to_pylist() == ["中庭が広いです。"]
    [failed] = sentences(project, "predicate", "failed")
    assert failed["text"].to_pylist() == ["器が欠けています。"]
