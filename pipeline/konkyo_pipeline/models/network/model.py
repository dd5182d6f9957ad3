"""The one torch network behind every model: an encoder with an output for each piece."""

from pathlib import Path
from typing import Any

import torch
from safetensors.torch import load_file, save_file
from torch import Tensor, nn

from konkyo_pipeline.models.network.checkpoint import writing_tensors
from konkyo_pipeline.models.network.pretrained import open_encoder
from konkyo_pipeline.models.network.relative_attention import shorten_relative_positions
from konkyo_pipeline.models.pieces import ADDITIONS_FILE, ENCODER_FOLDER

_LONGEST_WINDOW = 512


class PooledHead(nn.Module):
    """The head of DeBERTa's NLI models, which reads the first piece, and a mark for each piece.

    Every piece gets the same logits for the labels, so their mean is taken as with a plain head.
    """

    def __init__(self, width: int, labels: int) -> None:
        super().__init__()
        self.pooler = nn.Linear(width, width).requires_grad_(False)
        self.classifier = nn.Linear(width, labels)
        self.marker = nn.Linear(width, 1)

    def forward(self, states: Tensor) -> Tensor:
        labels = self.classifier(nn.functional.gelu(self.pooler(states[:, :1])))
        return torch.cat([labels.expand(-1, states.shape[1], -1), self.marker(states)], dim=2)


class Network(nn.Module):
    """Maps pieces to `outputs` logits each or, with none, to their vectors."""

    def __init__(self, encoder: Any, outputs: int = 0) -> None:
        super().__init__()
        shorten_relative_positions(encoder)
        self.encoder = encoder
        table = encoder.get_input_embeddings()
        # Not every architecture has segment vectors, so these are added to the pieces' own.
        self.segments = nn.Embedding.from_pretrained(torch.zeros(2, table.embedding_dim), False)
        native = getattr(getattr(encoder, "embeddings", None), "token_type_embeddings", None)
        if native is not None and native.num_embeddings > 1:
            self.segments.weight.data[1] = (native.weight[1] - native.weight[0]).detach()
        width = encoder.config.hidden_size
        self.head: nn.Module = nn.Linear(width, outputs) if outputs else nn.Identity()

    @property
    def window(self) -> int:
        # RoBERTa counts its positions from 2.
        return min(int(self.encoder.config.max_position_embeddings) - 2, _LONGEST_WINDOW)

    def forward(self, ids: Tensor, segments: Tensor, mask: Tensor | None = None) -> Tensor:
        vectors = self.encoder.get_input_embeddings()(ids) + self.segments(segments)
        states = self.encoder(inputs_embeds=vectors, attention_mask=mask).last_hidden_state
        outputs: Tensor = self.head(states)
        return outputs

    def save(self, folder: Path, tokenizer: Any) -> None:
        """Write an `encoder` folder that plain transformers opens, and the rest beside it."""
        own = {k: v for k, v in self.state_dict().items() if not k.startswith("encoder.")}
        with writing_tensors(folder):
            tokenizer.save_pretrained(folder / ENCODER_FOLDER)
            self.encoder.save_pretrained(folder / ENCODER_FOLDER)
            save_file(own, folder / ADDITIONS_FILE)


def load_network(folder: Path) -> Network:
    own = load_file(folder / ADDITIONS_FILE)
    network = Network(open_encoder(folder / ENCODER_FOLDER), len(own.get("head.bias", ())))
    if (labels := own.get("head.classifier.weight")) is not None:
        network.head = PooledHead(labels.shape[1], len(labels))
    network.load_state_dict(own, strict=False)
    return network.eval()
