"""The model under training: a new BERT or an existing encoder, with the exercises' heads."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from typing import Any

import numpy as np
import torch
import transformers
from torch import Tensor
from torch.nn.utils.rnn import pad_sequence

from konkyo_corpus.errors import KonkyoError
from konkyo_pipeline.models.batching import like_lengths
from konkyo_pipeline.models.hub import fetch
from konkyo_pipeline.models.network.pretrained import open_pretrained
from konkyo_pipeline.pretraining.corpus import Ints
from konkyo_pipeline.pretraining.examples import NO_ANSWER, Example
from konkyo_pipeline.pretraining.initialisation import FEWEST_HEADS, initialise_attention
from konkyo_pipeline.pretraining.settings import Size

_HEAD_WIDTH = 64
_EXAMPLES_IN_A_PASS = {"cpu": 16, "cuda": 64}


def new_bert(size: Size, token_counts: Ints, window: int) -> Any:
    config = transformers.BertConfig(
        vocab_size=len(token_counts),
        hidden_size=size.width,
        num_hidden_layers=size.layers,
        num_attention_heads=max(FEWEST_HEADS, size.width // _HEAD_WIDTH),
        intermediate_size=4 * size.width,
        max_position_embeddings=window,
        # It would rule out the fused attention kernel on a CPU.
        attention_probs_dropout_prob=0.0,
        # BERT's 0.02 is for a width of 768.
        initializer_range=0.02 * (768 / size.width) ** 0.5,
    )
    model = transformers.BertForPreTraining(config)
    initialise_attention(model, torch.from_numpy(token_counts))
    return model


def open_for_pretraining(located: str) -> tuple[Any, Any]:
    """An encoder with its heads, which are new if it came without, and its tokeniser."""
    encoder, tokenizer = open_pretrained(located)
    config = encoder.config
    if tokenizer.mask_token is None or type(config) not in transformers.MODEL_FOR_MASKED_LM_MAPPING:
        raise KonkyoError(f"{located} cannot predict masked tokens. Give a BERT-family encoder.")
    is_bert = config.model_type == "bert"
    kind = transformers.BertForPreTraining if is_bert else transformers.AutoModelForMaskedLM
    # A multilingual vocabulary has been trimmed, so the stored table may not fit.
    model = kind.from_pretrained(
        fetch(located),
        config=config,
        use_safetensors=True,
        dtype=torch.float32,
        ignore_mismatched_sizes=True,
    )
    model.get_input_embeddings().load_state_dict(encoder.get_input_embeddings().state_dict())
    return model, tokenizer


@dataclass(frozen=True)
class Batch:
    """Examples as padded tensors."""

    ids: Tensor
    types: Tensor
    attended: Tensor
    asked: Tensor
    """The places, counted through the whole batch, of the tokens to guess."""
    answers: Tensor
    relations: Tensor


class Learner(torch.nn.Module):
    """Gives logits for the asked tokens, and for the relations if the model has that head."""

    def __init__(self, model: Any) -> None:
        super().__init__()
        self.model = model
        self.judges_relations = isinstance(model, transformers.BertForPreTraining)

    def forward(self, batch: Batch) -> tuple[Tensor, Tensor | None]:
        inputs = {"input_ids": batch.ids, "attention_mask": batch.attended}
        if self.judges_relations:
            inputs["token_type_ids"] = batch.types
        # The vocabulary-wide layer is the costliest, and only 15% of the places need it.
        with self.model.get_output_embeddings().register_forward_pre_hook(
            lambda _, given: given[0].flatten(0, 1)[batch.asked]
        ):
            output = self.model(**inputs)
        return output[0], output.get("seq_relationship_logits")

    def batches(self, examples: Sequence[Example]) -> Iterator[Batch]:
        """The examples, in as many passes as keep memory and padding small."""
        device = self.model.device
        lengths = {index: len(example.ids) for index, example in enumerate(examples)}
        for indices in like_lengths(lengths, rows=_EXAMPLES_IN_A_PASS[device.type], padding=1):
            part = [examples[index] for index in indices]
            answers = _padded([example.answers for example in part], NO_ANSWER).flatten()
            asked = (answers != NO_ANSWER).nonzero().flatten()
            tensors = (
                _padded([example.ids for example in part], self.model.config.pad_token_id or 0),
                _padded([example.types for example in part], 0),
                _padded([np.ones_like(example.ids) for example in part], 0),
                asked,
                answers[asked],
                torch.tensor([example.relation for example in part]),
            )
            yield Batch(*(tensor.to(device, non_blocking=True) for tensor in tensors))


def _padded(rows: list[Ints], filler: int) -> Tensor:
    return pad_sequence(list(map(torch.from_numpy, rows)), batch_first=True, padding_value=filler)
