import json
import os
import shutil
import socket
import subprocess
import sys
from itertools import count

import pytest
import torch
import transformers
from filelock import FileLock
from safetensors.torch import load_file

from konkyo_corpus.errors import KonkyoError
from konkyo_corpus.project import Project
from konkyo_pipeline.models.load import load_encoder
from konkyo_pipeline.models.training import loop
from konkyo_pipeline.pretraining.examples import Examples
from konkyo_pipeline.pretraining.run import pretrain

BRIEFLY = {"steps": 4, "batch": 6}


def weights(folder):
    return load_file(folder / "model.safetensors")


@pytest.fixture(scope="session")
def trained(review_file, tmp_path_factory):
    project = Project(tmp_path_factory.mktemp("pretrained"))
    return pretrain(project, [review_file], steps=150, batch=16, vocabulary=500)


@pytest.fixture
def kill_at(monkeypatch):
    """Makes the next run stop before a step, having saved after each one."""

    def kill_at(step):
        calls, draw = count(-1), Examples.draw

        def dying(*arguments):
            if next(calls) == step:
                raise KeyboardInterrupt
            return draw(*arguments)

        monkeypatch.setattr(loop, "_SECONDS_BETWEEN_CHECKPOINTS", -1)
        monkeypatch.setattr(loop, "_WORK_FOR_A_SAVE", 0)
        monkeypatch.setattr(Examples, "draw", dying)
        return pytest.raises(KeyboardInterrupt)

    return kill_at


def test_the_accuracies_rise_above_their_baselines(trained):
    assert trained.accuracy.masked_token > trained.baseline.masked_token + 15
    assert trained.accuracy.next_sentence > trained.baseline.next_sentence + 15


def test_plain_transformers_opens_it_whole(trained, reviews):
    model, loading = transformers.AutoModelForPreTraining.from_pretrained(
        trained.folder, output_loading_info=True
    )
    assert not any(loading.values())
    tokenizer = transformers.AutoTokenizer.from_pretrained(trained.folder)
    firsts, sequels = (["".join(each[at : at + 2]) for each in reviews[:50]] for at in (0, 2))
    others = [*sequels[1:], sequels[0]]
    inputs = tokenizer(firsts * 2, sequels + others, padding=True, return_tensors="pt")
    follows, unrelated = model(**inputs).seq_relationship_logits.softmax(1)[:, 0].chunk(2)
    assert follows.mean() > unrelated.mean() + 0.1
    assert {path.suffix for path in trained.folder.iterdir()} == {".json", ".model", ".safetensors"}


def test_the_ranker_opens_it_by_name(trained):
    encoder = load_encoder(Project(trained.folder.parents[1]), "pretrained")
    ((_, _, vectors),) = encoder.token_vectors(["中庭が広い。"])
    assert vectors.shape[2] == 128


def test_a_killed_run_resumes_to_the_same_weights(project, review_file, kill_at, caplog):
    whole = pretrain(project, [review_file], name="whole", **BRIEFLY)
    with kill_at(2):
        pretrain(project, [review_file], **BRIEFLY)
    assert not (project.models / "pretrained").exists()
    with caplog.at_level("INFO", "konkyo_pipeline"):
        resumed = pretrain(project, [review_file], **BRIEFLY)
    assert "Resuming after step 2 of 4" in caplog.text
    torch.testing.assert_close(weights(resumed.folder), weights(whole.folder), rtol=0, atol=0)


def test_a_finished_model_goes_only_when_asked_and_when_its_successor_is_whole(
    project, review_file, kill_at
):
    first = pretrain(project, [review_file], **BRIEFLY)
    assert pretrain(project, [review_file], **BRIEFLY) == first
    before = (first.folder / "model.safetensors").read_bytes()
    with pytest.raises(KonkyoError, match="--replace"):
        pretrain(project, [review_file], seed=1, **BRIEFLY)
    with kill_at(1):
        pretrain(project, [review_file], replace=True, seed=1, **BRIEFLY)
    assert (first.folder / "model.safetensors").read_bytes() == before
    pretrain(project, [review_file], replace=True, seed=1, **BRIEFLY)
    assert (first.folder / "model.safetensors").read_bytes() != before


def test_a_folder_of_the_users_is_never_replaced(project, review_file):
    (project.models / "mine").mkdir(parents=True)
    with pytest.raises(KonkyoError, match="not made by"):
        pretrain(project, [review_file], name="mine", replace=True)


def test_two_runs_cannot_share_a_name(project, review_file):
    with (
        FileLock(project.work / "pretrain/pretrained/lock"),
        pytest.raises(KonkyoError, match="Another run"),
    ):
        pretrain(project, [review_file])


@pytest.mark.parametrize(
    "options",
    [{"name": "filters"}, {"name": "../out"}, {"size": "huge"}, {"size": "base", "encoder": "x"}],
)
def test_impossible_settings_are_refused(project, review_file, options):
    with pytest.raises(KonkyoError, match=r"name|size"):
        pretrain(project, [review_file], **options)


def test_an_encoder_without_a_next_sentence_head_learns_masked_tokens(
    project, trained, review_file, tmp_path
):
    tokenizer = transformers.AutoTokenizer.from_pretrained(trained.folder)
    config = transformers.RobertaConfig(
        vocab_size=len(tokenizer),
        hidden_size=16,
        num_hidden_layers=1,
        num_attention_heads=1,
        intermediate_size=16,
    )
    for part in (transformers.RobertaModel(config), tokenizer):
        part.save_pretrained(tmp_path / "roberta")
    result = pretrain(project, [review_file], encoder=str(tmp_path / "roberta"), **BRIEFLY)
    assert result.accuracy.next_sentence is None
    assert transformers.AutoModel.from_pretrained(result.folder).config.model_type == "roberta"


def test_two_processes_continue_an_encoder_just_as_one_does(
    project, trained, review_file, tmp_path
):
    start = shutil.copytree(trained.folder, tmp_path / "start")
    config = json.loads((start / "config.json").read_text()) | {"hidden_dropout_prob": 0}
    (start / "config.json").write_text(json.dumps(config))
    alone = pretrain(project, [review_file], encoder=str(start), name="alone", steps=3, batch=37)
    assert alone.accuracy.masked_token > trained.accuracy.masked_token - 5

    with socket.create_server(("127.0.0.1", 0)) as free:
        port = free.getsockname()[1]
    launcher = (
        f"-m torch.distributed.run --nproc-per-node 2 --master-addr 127.0.0.1 --master-port {port}"
    )
    command = ["-m", "konkyo", "-C", project.root, "pretrain", review_file, "--encoder", start]
    done = subprocess.run(
        [sys.executable, *launcher.split(), *command, "--steps", "3", "--batch", "37", "--json"],
        capture_output=True,
        text=True,
        env=os.environ
        | {"GLOO_SOCKET_IFNAME": socket.if_indextoname(1), "CUDA_VISIBLE_DEVICES": ""},
    )
    assert done.returncode == 0, done.stderr
    assert json.loads(done.stdout)["steps"] == 3
    torch.testing.assert_close(
        weights(project.models / "pretrained"), weights(alone.folder), rtol=0, atol=2e-5
    )
