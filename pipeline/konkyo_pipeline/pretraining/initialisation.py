"""First weights that spare a new BERT its two long plateaus.

From random weights, BERT guesses tokens by their frequency until it happens on attending to their
neighbours, and guesses the next sentence at chance until it happens on comparing the passages.
That takes more steps than a CPU run has, so four heads of the first layer start out doing it.
They hold nothing about the language, and are trained like any others.
"""

from typing import Any

import torch

_NEIGHBOURS = (-1, 1, -2)
FEWEST_HEADS = len(_NEIGHBOURS) + 1

_FREQUENCIES = 2.4 * 0.56 ** torch.arange(8)
# An embedding's first dimensions say where a token is, and the rest say which token it is.
_WAVES = slice(0, 16)
_IS_FIRST = slice(16, 20)
_PASSAGE = slice(20, 24)


@torch.no_grad()
def initialise_attention(model: Any, token_counts: torch.Tensor) -> None:
    """Set some weights of a new `BertForPreTraining`."""
    _mark_places(model.bert.embeddings, model.config.initializer_range)
    block = model.bert.encoder.layer[0].attention
    for head, offset in enumerate(_NEIGHBOURS):
        _attend_to_neighbour(block.self, head, offset)
    _attend_to_twin(block, len(_NEIGHBOURS))
    model.get_output_embeddings().bias.copy_((token_counts + 1).log().log_softmax(0))


def _mark_places(embeddings: Any, scale: float) -> None:
    embeddings.word_embeddings.weight[:, : _PASSAGE.stop] = 0
    passages = embeddings.token_type_embeddings.weight.zero_()
    passages[0, _PASSAGE], passages[1, _PASSAGE] = scale, -scale
    places = embeddings.position_embeddings.weight.zero_()
    angles = torch.arange(len(places))[:, None] * _FREQUENCIES
    places[:, _WAVES] = 2 * scale * torch.hstack([angles.sin(), angles.cos()])
    # [CLS] is marked as the first, and as in neither passage.
    places[0, _IS_FIRST], places[0, _PASSAGE] = 3 * scale, -scale


def _attend_to_neighbour(attention: Any, head: int, offset: int) -> None:
    """A key is the waves at its own place, and a query is the waves turned on by `offset`."""
    size = attention.attention_head_size
    gain = 0.8 * size**0.25
    cos, sin = (offset * _FREQUENCIES).cos().diag(), (offset * _FREQUENCIES).sin().diag()
    turn = torch.vstack([torch.hstack([cos, sin]), torch.hstack([-sin, cos])])
    rows = slice(head * size, head * size + len(turn))
    attention.query.weight[rows, _WAVES] = gain * turn
    attention.key.weight[rows, _WAVES] = gain * torch.eye(len(turn))


def _attend_to_twin(block: Any, head: int) -> None:
    """A token attends to its like in the other passage, or else to [CLS], and notes which."""
    attention = block.self
    size = attention.attention_head_size
    gain = 0.55 * size**0.25
    rows = slice(head * size, (head + 1) * size)
    query, key = attention.query.weight[rows].zero_(), attention.key.weight[rows].zero_()
    query[0, _PASSAGE], key[0, _PASSAGE] = gain, -gain
    attention.query.bias[rows][1], key[1, _IS_FIRST] = 3.85 * gain, gain
    query[2:, 2 - size :] = key[2:, 2 - size :] = 3 * size**-0.25 * torch.eye(size - 2)
    attention.value.weight[rows.start].zero_()[_IS_FIRST] = 0.25
    block.output.dense.weight[_IS_FIRST, rows.start] = 0.4
