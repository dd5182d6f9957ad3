"""Tiny models for tests, made offline through the real training code, once in a process.

The encoder is random, so it is the quick models that make the answers sensible.
"""

import shutil
import tempfile
from dataclasses import replace
from functools import cache
from pathlib import Path

from konkyo_corpus.project import Project
from konkyo_corpus.tasks import ENTAILMENT, FEATURE, NLI, POLARITY
from konkyo_pipeline.models.cache import cache_folder
from konkyo_pipeline.models.card import read_card
from konkyo_pipeline.models.training.data import Labelled
from konkyo_pipeline.models.training.ready import READY_NAME, ready_key
from konkyo_pipeline.models.training.run import train_filters, train_task
from konkyo_pipeline.models.training.starter import STARTER_NAME, starter_key, starter_rows

WINDOW = 64
QUICKLY = {"epochs": 1, "batch_size": 128, "warm_start": False}

_scratch = tempfile.TemporaryDirectory(prefix="konkyo-tiny-")


@cache
def tiny_encoder():
    """The folder of a random one-layer BERT whose pieces are single characters."""
    import torch
    import transformers
    from tokenizers import Regex, Tokenizer, models, pre_tokenizers, processors

    special = {
        f"{name}_token": f"[{name.upper()}]" for name in ("pad", "unk", "cls", "sep", "mask")
    }
    characters = sorted({character for row in starter_rows(FEATURE) for character in row.text})
    vocabulary = {piece: index for index, piece in enumerate([*special.values(), *characters])}
    tokenizer = Tokenizer(models.WordLevel(vocabulary, "[UNK]"))
    tokenizer.pre_tokenizer = pre_tokenizers.Split(Regex("."), "isolated")
    tokenizer.post_processor = processors.BertProcessing(("[SEP]", 3), ("[CLS]", 2))
    config = transformers.BertConfig(
        vocab_size=len(vocabulary),
        hidden_size=32,
        num_hidden_layers=1,
        num_attention_heads=2,
        intermediate_size=64,
        max_position_embeddings=WINDOW + 2,
    )
    folder = Path(_scratch.name, "encoder")
    torch.manual_seed(0)
    transformers.BertModel(config).save_pretrained(folder)
    transformers.PreTrainedTokenizerFast(tokenizer_object=tokenizer, **special).save_pretrained(
        folder
    )
    return folder


def tiny_deberta():
    """A random two-layer NLI model, laid out as the ready model's encoder is."""
    import torch
    import transformers

    config = transformers.DebertaV2Config(
        vocab_size=transformers.AutoConfig.from_pretrained(tiny_encoder()).vocab_size,
        hidden_size=32,
        pooler_hidden_size=32,
        num_hidden_layers=2,
        num_attention_heads=2,
        intermediate_size=64,
        initializer_range=0.2,
        max_position_embeddings=WINDOW + 2,
        relative_attention=True,
        position_buckets=16,
        position_biased_input=False,
        share_att_key=True,
        norm_rel_ebd="layer_norm",
        pos_att_type=["p2c", "c2p"],
        id2label=dict(enumerate(["entailment", "neutral", "contradiction"])),
        label2id={"entailment": 0, "neutral": 1, "contradiction": 2},
    )
    torch.manual_seed(0)
    return transformers.DebertaV2ForSequenceClassification(config)


def bundled(kind, step=1):
    """Every `step`th of the bundled model-labelled rows."""
    return Labelled("bundled", kind, starter_rows(kind)[::step])


@cache
def _trained(model):
    project = Project(_scratch.name)
    options = QUICKLY | {"encoder": str(tiny_encoder())}
    if model == "filters":
        train_filters(project, bundled(FEATURE, 2), bundled(POLARITY, 2), **options)
    elif model == "entailment":
        train_task(project, ENTAILMENT, [bundled(ENTAILMENT)], **options)
    else:
        train_task(project, NLI, [bundled(NLI, 4)], **options)
    return project.models / model


def install_filters(project):
    shutil.copytree(_trained("filters"), project.models / "filters")


def install_entailment(project):
    shutil.copytree(_trained("entailment"), project.models / "entailment")


def install_ready():
    """Put a tiny model in the ready one's place, in the cache that KONKYO_CACHE names."""
    _install_in_cache("nli", cache_folder(READY_NAME, ready_key()))


def install_starter_filters():
    """Put tiny filters in the starter's place, in the cache that KONKYO_CACHE names."""
    _install_in_cache("filters", cache_folder(STARTER_NAME, starter_key()))


def _install_in_cache(model, folder):
    if not folder.exists():
        shutil.copytree(_trained(model), folder)
        replace(read_card(folder), starter=True).write(folder)
