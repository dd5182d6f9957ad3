"""A SentencePiece vocabulary, learned from the reviews, as a tokeniser that transformers opens."""

import io
from typing import Any

import sentencepiece
from tokenizers import Tokenizer, decoders, normalizers, processors
from transformers import PreTrainedTokenizerFast

from konkyo_corpus.errors import KonkyoError
from konkyo_pipeline.models.tokenising import unigram
from konkyo_pipeline.pretraining.corpus import Part

PAPERS_VOCABULARY = 32_000
_SENTENCES_FOR_A_PIECE = 10
_CHARACTERS_FOR_A_PIECE = 1_000
_SPECIAL = {f"{role}_token": f"[{role.upper()}]" for role in ("pad", "unk", "cls", "sep", "mask")}


def learn_vocabulary(reviews: Part, size: int | None) -> bytes:
    """A SentencePiece model of at most `size` pieces, in which no text is unknown.

    With no size it has the paper's, or fewer pieces for a small corpus, in which most of 32,000
    would occur too seldom to be learned.
    """
    sentences = list(reviews.sample(_SENTENCES_FOR_A_PIECE * max(size or 0, PAPERS_VOCABULARY)))
    fixed = len(set("".join(sentences))) + len(_SPECIAL) + 256
    size = size or min(PAPERS_VOCABULARY, fixed + reviews.characters // _CHARACTERS_FOR_A_PIECE)
    model = io.BytesIO()
    try:
        sentencepiece.SentencePieceTrainer.train(
            sentence_iterator=iter(sentences),
            model_writer=model,
            vocab_size=size,
            hard_vocab_limit=False,
            byte_fallback=True,
            add_dummy_prefix=False,
            normalization_rule_name="identity",
            pad_id=0,
            unk_id=1,
            bos_id=2,
            eos_id=3,
            pad_piece="[PAD]",
            unk_piece="[UNK]",
            bos_piece="[CLS]",
            eos_piece="[SEP]",
            control_symbols=["[MASK]"],
            minloglevel=2,
        )
    except RuntimeError:
        raise KonkyoError(
            f"SentencePiece cannot make a vocabulary of {size:,} from these reviews. "
            f"Their single characters take up to {fixed:,}, so give --vocabulary more than that."
        ) from None
    return model.getvalue()


def fast_tokenizer(model: bytes, window: int) -> Any:
    """The transformers tokeniser that cuts text as the SentencePiece `model` does."""
    pieces = sentencepiece.SentencePieceProcessor(model_proto=model)
    tokenizer = Tokenizer(unigram(pieces))
    tokenizer.normalizer = normalizers.Sequence([normalizers.NFKC(), normalizers.Replace(" ", "▁")])
    tokenizer.decoder = decoders.Sequence(
        [decoders.ByteFallback(), decoders.Fuse(), decoders.Replace("▁", " ")]
    )
    tokenizer.post_processor = processors.TemplateProcessing(
        single="[CLS] $A [SEP]",
        pair="[CLS] $A [SEP] $B:1 [SEP]:1",
        special_tokens=[("[CLS]", pieces.bos_id()), ("[SEP]", pieces.eos_id())],
    )
    return PreTrainedTokenizerFast(
        tokenizer_object=tokenizer,
        model_max_length=window,
        model_input_names=["input_ids", "token_type_ids", "attention_mask"],
        **_SPECIAL,
    )
