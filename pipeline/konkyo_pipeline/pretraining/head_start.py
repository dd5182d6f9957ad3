"""First weights that spare a new BERT its long first plateau.

From random weights, BERT guesses tokens no better than by frequency until it happens on attending
to their neighbours. That takes thousands of steps, which is all that a CPU run has. So four heads
start out doing it. They hold nothing about the language, and are trained like any others.
"""

from typing import Any

import torch

NEIGHBOURS = (-1, 1, -2, 2)
_FREQUENCIES = 2.4 * 0.56 ** torch.arange(8)
_WAVES = 2 * len(_FREQUENCIES)


@torch.no_grad()
def give_head_start(model: Any, token_counts: torch.Tensor) -> None:
    """Set some weights of a new `BertForPreTraining`."""
    # The first dimensions of an embedding hold waves that say where a token is, and nothing else.
    embeddings = model.bert.embeddings
    places = embeddings.position_embeddings.weight.zero_()
    angles = torch.arange(len(places))[:, None] * _FREQUENCIES
    waves = torch.hstack([angles.sin(), angles.cos()])
    places[:, :_WAVES] = 2 * model.config.initializer_range * waves
    embeddings.word_embeddings.weight[:, :_WAVES] = 0
    embeddings.token_type_embeddings.weight[:, :_WAVES] = 0

    # A key is the waves at its own place, and a query is the waves turned on to a neighbour's.
    attention = model.bert.encoder.layer[0].attention.self
    size = attention.attention_head_size
    gain = 0.8 * size**0.25
    for head, offset in enumerate(NEIGHBOURS):
        cos, sin = (offset * _FREQUENCIES).cos().diag(), (offset * _FREQUENCIES).sin().diag()
        turn = torch.vstack([torch.hstack([cos, sin]), torch.hstack([-sin, cos])])
        rows = slice(head * size, head * size + _WAVES)
        attention.query.weight[rows, :_WAVES] = gain * turn
        attention.key.weight[rows, :_WAVES] = gain * torch.eye(_WAVES)

    model.get_output_embeddings().bias.copy_((token_counts + 1).log().log_softmax(0))
