"""However and wherever a run goes, it ends with the same results."""

import json
import signal
import subprocess
import sys
import time
from concurrent.futures import ThreadPoolExecutor

import pyarrow as pa
import pytest

from konkyo_corpus.errors import KonkyoError
from konkyo_corpus.project import Project
from konkyo_pipeline.filters import counting
from konkyo_pipeline.filters.funnel import filter_reviews
from konkyo_pipeline.filters.processors import (
    ANALYSIS,
    FiltersProcessor,
    OpenProcessor,
    PredicateProcessor,
    close_processors,
)
from konkyo_pipeline.filters.settings import FilterSettings
from konkyo_pipeline.runner import Shard
from tests.tiny_models import install_filters

# Filters with small shards, after doing some harm to itself.
SCRIPT = """
import os, resource, signal, sys
from konkyo.main import main
from konkyo_pipeline.reading import files
files._CHARACTERS_IN_A_BATCH = 1_000

def die_at_move_to(name):
    def hook(event, arguments):
        if event == "os.rename" and name in os.path.basename(arguments[1]):
            os.kill(os.getpid(), signal.SIGKILL)
    sys.addaudithook(hook)

{harm}
main()
"""


def harmed(project, reviews, harm):
    command = [sys.executable, "-c", SCRIPT.format(harm=harm), "-C", project.root, "filter"]
    options = [reviews, "--until", "predicate", "--jobs", "1"]
    return subprocess.run([*command, *options], capture_output=True, text=True)


@pytest.fixture
def undisturbed(tmp_path, many_reviews, everything, monkeypatch):
    monkeypatch.setattr(FiltersProcessor, "shard_size", 20)

    def run(until):
        project = Project(tmp_path / "undisturbed")
        if until == "polarity":
            install_filters(project)
        filter_reviews(project, [many_reviews], jobs=1, until=until)
        return everything(project)

    return run


def test_any_number_of_jobs(project, many_reviews, undisturbed, everything):
    install_filters(project)
    filter_reviews(project, [many_reviews], jobs=2)
    assert everything(project) == undisturbed("polarity")


def test_killed_again_and_again(project, many_reviews, undisturbed, everything):
    first_shard = []
    for name in ("000005", "repeated", "totals", ".parquet", "results"):
        assert (
            harmed(project, many_reviews, f"die_at_move_to({name!r})").returncode == -signal.SIGKILL
        )
        first_shard += [path.stat().st_mtime_ns for path in project.work.rglob("000000.parquet")]
    funnel = filter_reviews(project, [many_reviews], until="predicate")
    assert everything(project) == undisturbed("predicate")
    assert (len(set(first_shard)), funnel.judged) == (1, {"predicate": 0})
    assert not list(project.work.rglob("*.tmp"))


@pytest.mark.parametrize("room", [1_000, 5_000])
def test_a_full_disk(project, many_reviews, undisturbed, everything, write, room):
    filter_reviews(project, [write("a.txt", "庭が広い。")], until="read")
    before = everything(project)
    full = harmed(
        project, many_reviews, f"resource.setrlimit(resource.RLIMIT_FSIZE, ({room},) * 2)"
    )
    assert (full.returncode, "disk is full" in full.stderr) == (1, True), full.stderr
    assert everything(project) == before
    filter_reviews(project, [many_reviews], until="predicate", jobs=1)
    assert everything(project) == undisturbed("predicate")


def test_two_runs_at_once(project, many_reviews, undisturbed, everything):
    with ThreadPoolExecutor() as threads:
        runs = list(threads.map(lambda _: harmed(project, many_reviews, ""), range(2)))
    assert [run.returncode for run in runs] == [0, 0]
    assert everything(project) == undisturbed("predicate")


@pytest.fixture
def cluster(tmp_path):
    """A real scheduler's address, and its two worker processes."""
    loopback = ["--host", "127.0.0.1", "--no-dashboard", "--dashboard-address", "127.0.0.1:0"]
    card = tmp_path / "scheduler.json"

    def start(*arguments):
        command = [sys.executable, "-m", "dask", *arguments, *loopback, "--scheduler-file", card]
        return subprocess.Popen(command, stderr=subprocess.DEVNULL, cwd=tmp_path)

    processes = [start("scheduler", "--port", "0")]
    processes += [start("worker", "--no-nanny", "--nthreads", "1") for _ in range(2)]
    try:
        while not (card.exists() and card.read_text().endswith("}")):
            assert processes[0].poll() is None
            time.sleep(0.2)
        from distributed import Client

        address = json.loads(card.read_text())["address"]
        with Client(address) as client:
            client.wait_for_workers(2, timeout=300)
        yield address, processes[1:]
    finally:
        for process in processes:
            process.kill()
            process.wait()


def test_dask_with_a_worker_killed(
    project, many_reviews, undisturbed, everything, cluster, monkeypatch
):
    expected = undisturbed("polarity")
    (address, workers), missing_shards = cluster, counting._missing_shards

    def kill_midway(*arguments):
        for number, shard in enumerate(missing_shards(*arguments)):
            if number == 5:
                workers[0].kill()
            yield shard

    monkeypatch.setattr(counting, "_missing_shards", kill_midway)
    install_filters(project)
    filter_reviews(project, [many_reviews], scheduler=address)
    assert workers[0].wait(timeout=60) == -signal.SIGKILL
    assert everything(project) == expected


def test_a_worker_without_the_shared_folder_refuses(tmp_path):
    with pytest.raises(KonkyoError, match="same path on every machine"):
        Shard(tmp_path / "unmounted" / "0.parquet", pa.table, pa.table({})).write()


def test_a_worker_with_another_analyser_refuses():
    processor = PredicateProcessor("sudachi", FilterSettings().knp)
    with pytest.raises(KonkyoError, match="same versions"):
        OpenProcessor(processor, "another version", ANALYSIS)(pa.table({"text": ["庭が広い。"]}))
    close_processors()
