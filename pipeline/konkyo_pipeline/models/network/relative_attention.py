"""DeBERTa's attention (He et al. 2021), for only the distances that a batch holds.

transformers projects all 512 relative positions in every layer, and compares each piece with
each of them. For a pair of 20 pieces that is more work than the pair itself. The result here is
the same.
"""

from typing import Any

import torch
from torch import Tensor, nn


def shorten_relative_positions(encoder: Any) -> None:
    """Put `RelativeAttention` into an encoder laid out as DeBERTa-v3. Its weights do not change."""
    config = encoder.config
    if (
        config.model_type == "deberta-v2"
        and config.relative_attention
        and getattr(config, "share_att_key", False)
        and set(config.pos_att_type or ()) == {"c2p", "p2c"}
    ):
        for layer in encoder.encoder.layer:
            layer.attention.self = RelativeAttention(layer.attention.self, config)


class RelativeAttention(nn.Module):
    def __init__(self, whole: Any, config: Any) -> None:
        super().__init__()
        self.query_proj, self.key_proj = whole.query_proj, whole.key_proj
        self.value_proj, self.dropout = whole.value_proj, whole.dropout
        self.heads: int = config.num_attention_heads

    def forward(
        self,
        states: Tensor,
        attended: Tensor,
        *_: object,
        relative_pos: Tensor,
        rel_embeddings: Tensor,
        **__: object,
    ) -> tuple[Tensor, None]:
        centre = len(rel_embeddings) // 2
        reach = torch.sym_min(states.shape[1], centre)
        distances = rel_embeddings[None, torch.arange(centre - reach, centre + reach)]
        query, key = self._by_head(self.query_proj(states)), self._by_head(self.key_proj(states))
        scores = query @ key.mT
        places = (relative_pos + reach).clamp(0, 2 * reach - 1).expand(scores.shape)
        to_distance = query @ self._by_head(self.key_proj(distances)).mT
        from_distance = key @ self._by_head(self.query_proj(distances)).mT
        scores = scores + to_distance.gather(3, places) + from_distance.gather(3, places.mT).mT
        scores = scores / (3 * query.shape[3]) ** 0.5
        scores = scores.masked_fill(attended == 0, torch.finfo(scores.dtype).min)
        mixed = self.dropout(scores.softmax(3)) @ self._by_head(self.value_proj(states))
        return mixed.transpose(1, 2).flatten(2), None

    def _by_head(self, vectors: Tensor) -> Tensor:
        return torch.unflatten(vectors, 2, (self.heads, -1)).transpose(1, 2)
