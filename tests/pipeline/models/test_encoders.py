import json
import shutil
import socket

import huggingface_hub
import pytest
import torch
import transformers
from tokenizers import Tokenizer, models, processors

from konkyo_corpus.errors import KonkyoError
from konkyo_pipeline.models.hub import fetch, locate
from konkyo_pipeline.models.network import pretrained
from tests.tiny_models import tiny_encoder


@pytest.fixture
def folder(tmp_path):
    return shutil.copytree(tiny_encoder(), tmp_path / "copy")


def test_a_name_is_a_folder_here_or_under_models_or_else_on_the_hub(project, folder):
    own = shutil.copytree(folder, project.models / "pretrained")
    assert locate(project, str(folder)) == str(folder)
    assert locate(project, "pretrained") == str(own)
    assert locate(project, "some/model") == "some/model"
    with pytest.raises(KonkyoError, match="not a folder with an encoder"):
        locate(project, str(folder / "absent"))


def test_pickled_weights_are_refused(folder):
    (folder / "model.safetensors").rename(folder / "pytorch_model.bin")
    with pytest.raises(KonkyoError, match="no pickled weights"):
        pretrained.open_pretrained(str(folder))


def test_broken_weights_are_named(folder):
    (folder / "model.safetensors").write_text("version https://git-lfs")
    with pytest.raises(KonkyoError, match=r"cannot open .*copy"):
        pretrained.open_pretrained(str(folder))


def test_a_folder_without_a_tokeniser_is_refused(folder):
    for path in folder.glob("tokenizer*"):
        path.unlink()
    with pytest.raises(KonkyoError, match="tokeniser"):
        pretrained.open_pretrained(str(folder))


def test_weights_that_do_not_fill_the_encoder_are_refused(folder):
    config = json.loads((folder / "config.json").read_bytes()) | {"num_hidden_layers": 2}
    (folder / "config.json").write_text(json.dumps(config))
    with pytest.raises(KonkyoError, match="lacks weights"):
        pretrained.open_pretrained(str(folder))


def test_an_unreachable_hub_gives_a_message(monkeypatch):
    with socket.socket() as unlistening:
        unlistening.bind(("127.0.0.1", 0))
        hub = huggingface_hub.HfApi(f"http://127.0.0.1:{unlistening.getsockname()[1]}", token=False)
        monkeypatch.setattr(huggingface_hub, "model_info", hub.model_info)
        with pytest.raises(KonkyoError, match="Could not download some/model"):
            fetch("some/model")


def test_trimming_keeps_each_japanese_pieces_vector(folder, monkeypatch):
    pieces = ["<s>", "</s>", "<unk>", "дом", "客室", "房间", "が", "д", "wifi", "広い"]
    unigram = Tokenizer(models.Unigram([(piece, -1.0) for piece in pieces], 2))
    unigram.post_processor = processors.BertProcessing(("</s>", 1), ("<s>", 0))
    for path in folder.glob("tokenizer*"):
        path.unlink()
    transformers.PreTrainedTokenizerFast(
        tokenizer_object=unigram, unk_token="<unk>", mask_token="<mask>"
    ).save_pretrained(folder)
    monkeypatch.setattr(pretrained, "_MULTILINGUAL_VOCABULARY", 5)

    def vectors(trim):
        encoder, tokenizer = pretrained.open_pretrained(str(folder), trim=trim)
        ids = tokenizer("客室がwifi広い<mask>", return_tensors="pt").input_ids
        return set(tokenizer.get_vocab()), encoder.get_input_embeddings()(ids)

    (whole, before), (kept, after) = vectors(False), vectors(True)
    assert whole - kept == {"дом", "房间"}
    assert torch.equal(before, after)


def test_a_japanese_bert_vocabulary_is_used_without_mecab(folder):
    (folder / "tokenizer.json").unlink()
    words = ["[PAD]", "[UNK]", "[CLS]", "[SEP]", "が", "客", "室", "##室", "客室", "広い"]
    (folder / "vocab.txt").write_text("\n".join(words) + "\n", encoding="utf-8")
    settings = {"tokenizer_class": "BertJapaneseTokenizer", "word_tokenizer_type": "mecab"}
    (folder / "tokenizer_config.json").write_text(json.dumps(settings))
    _, tokenizer = pretrained.open_pretrained(str(folder))
    assert tokenizer("客室が広い").input_ids == [2, 8, 4, 9, 3]
