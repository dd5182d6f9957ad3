import json
import shutil
import socket
import sys
from itertools import product

import huggingface_hub
import pytest
import sentencepiece
import torch
import transformers
from tokenizers import Tokenizer, models, processors

from konkyo_corpus.errors import KonkyoError
from konkyo_corpus.tasks import FEATURE
from konkyo_pipeline.models.hub import fetch, locate
from konkyo_pipeline.models.network import pretrained
from konkyo_pipeline.models.network.model import Network
from konkyo_pipeline.models.network.relative_attention import (
    RelativeAttention,
    shorten_relative_positions,
)
from konkyo_pipeline.models.pieces import PieceEncoder
from konkyo_pipeline.pretraining.model import open_for_pretraining
from tests.tiny_models import bundled, tiny_deberta, tiny_encoder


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


TEXTS = ["客室が広々していました。", " Wi-Fi も使える、ﾍﾞｯﾄﾞ😀", "お風呂は[MASK]でした…", ""]


def as_japanese_bert(folder, **settings):
    for path in folder.glob("tokenizer*"):
        path.unlink()
    pieces = "[PAD] [UNK] [CLS] [SEP] [MASK] が 客 室 ##室 広 ##々 し て ##て お 風呂 wi Wi - ベ 。"
    (folder / "vocab.txt").write_text("\n".join(pieces.split()) + "\n", encoding="utf-8")
    with (folder / "spiece.model").open("wb") as file:
        sentencepiece.SentencePieceTrainer.train(
            sentence_iterator=(record.text for record in bundled(FEATURE, 30).records),
            model_writer=file,
            vocab_size=500,
            hard_vocab_limit=False,
            unk_piece="[UNK]",
            control_symbols=["[PAD]", "[CLS]", "[SEP]", "[MASK]"],
            minloglevel=2,
        )
    settings |= {"tokenizer_class": "BertJapaneseTokenizer"}
    (folder / "tokenizer_config.json").write_text(json.dumps(settings))


@pytest.mark.parametrize(
    "settings",
    [
        {"word_tokenizer_type": "mecab"},
        {"word_tokenizer_type": "mecab", "mecab_kwargs": {"mecab_dic": "ipadic"}},
        {"word_tokenizer_type": "mecab", "do_lower_case": True},
        {"word_tokenizer_type": "mecab", "subword_tokenizer_type": "sentencepiece"},
        {"word_tokenizer_type": "basic", "subword_tokenizer_type": "character"},
    ],
)
def test_a_japanese_bert_gets_its_own_ids_also_once_stored(folder, tmp_path, settings):
    as_japanese_bert(folder, **settings)
    own = transformers.AutoTokenizer.from_pretrained(folder)
    encoder, tokenizer = open_for_pretraining(str(folder))
    Network(encoder.bert).save(tmp_path / "stored", tokenizer)
    stored = PieceEncoder.open(tmp_path / "stored", 64)
    for text in TEXTS:
        assert tokenizer.backend_tokenizer.encode(text).ids == own(text).input_ids
        assert stored.ids(text) == own(text, add_special_tokens=False).input_ids
    assert stored.brief("客室 が")[1][-1] == (3, 4)


def test_a_segmenter_that_is_missing_or_not_run_is_named(folder, monkeypatch):
    as_japanese_bert(folder, word_tokenizer_type="jumanpp")
    with pytest.raises(KonkyoError, match="segmented by jumanpp"):
        pretrained.open_pretrained(str(folder))
    as_japanese_bert(folder, word_tokenizer_type="mecab")
    monkeypatch.setitem(sys.modules, "fugashi", None)
    with pytest.raises(KonkyoError, match="pip install fugashi unidic-lite"):
        pretrained.open_pretrained(str(folder))


def test_an_encoder_whose_pieces_show_that_it_expects_spaced_words_is_refused(folder):
    words = (
        f"▁{first}{second}" for first, second in product("あいうえおかきくけこさしすせそ", repeat=2)
    )
    for path in folder.glob("tokenizer*"):
        path.unlink()
    unigram = Tokenizer(models.Unigram([(piece, -1.0) for piece in ("<unk>", *words)], 0))
    transformers.PreTrainedTokenizerFast(tokenizer_object=unigram).save_pretrained(folder)
    with pytest.raises(KonkyoError, match="segmented into words beforehand"):
        pretrained.open_pretrained(str(folder))


def test_short_relative_positions_give_what_transformers_gives():
    encoder = tiny_deberta().deberta.eval()
    ids, mask = torch.randint(5, 50, (2, 40)), torch.ones(2, 40, dtype=torch.long)
    mask[1, 3:] = 0
    cuts = [(ids[:, :size], mask[:, :size]) for size in (5, 40)]
    before = [encoder(*cut).last_hidden_state for cut in cuts]
    shorten_relative_positions(encoder)
    assert isinstance(encoder.encoder.layer[0].attention.self, RelativeAttention)
    for cut, states in zip(cuts, before, strict=True):
        assert torch.allclose(encoder(*cut).last_hidden_state, states, atol=1e-5)
