"""Trains the encoder that reads a pair, on labels and on marked tokens."""

from collections.abc import Iterable, Sequence
from dataclasses import dataclass
from pathlib import Path

import numpy as np
import torch
from safetensors import safe_open
from safetensors.torch import load_file
from torch import Tensor
from torch.nn import functional

from konkyo_corpus.records import Record
from konkyo_corpus.records.fields import token_spans
from konkyo_corpus.tasks import ENTAILMENT, NLI, TaskKind
from konkyo_corpus.votes import token_shares
from konkyo_pipeline.models.arrays import Floats
from konkyo_pipeline.models.hub import READY_ENCODER, fetch
from konkyo_pipeline.models.inference.cross_encoder import VETO, output_labels, shares, vetoed
from konkyo_pipeline.models.metrics import true_rationale
from konkyo_pipeline.models.network.adapters import merge_adapters
from konkyo_pipeline.models.network.model import Network, PooledHead
from konkyo_pipeline.models.network.pretrained import open_pretrained
from konkyo_pipeline.models.pieces import Input, PieceEncoder
from konkyo_pipeline.models.training.data import soft_label
from konkyo_pipeline.models.training.fine_tuning import Tuning
from konkyo_pipeline.models.training.loop import padded
from konkyo_pipeline.models.training.ready import adapter_files
from konkyo_pipeline.models.training.settings import Recipe

_USUAL_RATE = 3e-4


@dataclass(frozen=True)
class Example:
    kind: TaskKind
    record: Record
    target: list[float]
    """A probability for each of the kind's labels."""


def as_labelled(kind: TaskKind, records: Iterable[Record]) -> list[Example]:
    return [Example(kind, record, soft_label(kind, record)) for record in records]


def as_graded(pairs: Iterable[tuple[Record, float]]) -> list[Example]:
    """Pairs that each come with their chance of being an entailment."""
    return [Example(ENTAILMENT, pair, [yes, 1 - yes]) for pair, yes in pairs]


def open_cross_encoder(kind: TaskKind, recipe: Recipe) -> Tuning:
    """The network as training finds it: the ready model, or another encoder with a new head."""
    torch.manual_seed(recipe.seed)
    encoder, tokenizer = open_pretrained(recipe.encoder, recipe.layers)
    labels = len(output_labels(kind))
    network = Network(encoder, labels + 1)
    if recipe.encoder == READY_ENCODER:
        learned = {
            name: tensor
            for path in (adapter_files() if recipe.warm_start else ())
            for name, tensor in load_file(path).items()
        }
        merge_adapters(encoder, learned)
        head = _nli_head(encoder.config.label2id) | learned
        if kind not in (ENTAILMENT, NLI):
            head = {name: tensor for name, tensor in head.items() if "classifier" not in name}
        network.head = PooledHead(encoder.config.hidden_size, labels)
        network.head.load_state_dict(head, strict=False)
    return Tuning(network, tokenizer, recipe, _USUAL_RATE)


def _nli_head(places: dict[str, int]) -> dict[str, Tensor]:
    """The head that the ready model's encoder came with, with the labels in `nli`'s order."""
    head, order = {}, [places[label] for label in NLI.labels]
    with safe_open(fetch(READY_ENCODER) / "model.safetensors", "pt") as file:
        for part in ("weight", "bias"):
            head[f"pooler.{part}"] = file.get_tensor(f"pooler.dense.{part}")
            head[f"classifier.{part}"] = file.get_tensor(f"classifier.{part}")[order]
    return head


def fit_cross_encoder(
    tuning: Tuning, warm: Sequence[Example], own: Sequence[Example], checkpoint: Path
) -> None:
    """Learn `warm` once, and `own` in each epoch. `entailment` and `nli` rows may be mixed."""
    examples, kind = [*warm, *own], own[0].kind
    # If no row has a rationale, the others' lack of one must not teach that nothing is marked.
    marking = any(true_rationale(each.kind, each.record) for each in examples)
    encoded = (_encoded(tuning.splitter, each, marking) for each in examples)
    inputs, poolings, votes = zip(*encoded, strict=True)
    targets = [torch.tensor(each.target) for each in examples]
    against = VETO * torch.from_numpy(vetoed(kind))

    def loss(batch: list[int], pieces: Tensor, means: Tensor) -> Tensor:
        pieces, means = pieces.cpu(), means.cpu()
        claimed = padded([inputs[row][0].segments for row in batch])
        worst = pieces[..., -1].masked_fill(claimed == 0, -torch.inf).logsumexp(1, keepdim=True)
        chances = (means[:, :-1] - against * worst).log_softmax(1)
        by_pair = [_surprise(each, targets[row]) for each, row in zip(chances, batch, strict=True)]
        marks = pieces[..., -1][claimed == 1].split([inputs[row][0].hypothesis for row in batch])
        tokens = torch.cat([poolings[row] @ each for each, row in zip(marks, batch, strict=True)])
        wanted = torch.cat([votes[row] for row in batch])
        by_token = functional.binary_cross_entropy_with_logits(tokens, wanted, reduction="sum")
        return (torch.stack(by_pair).sum() + tuning.recipe.token_weight * by_token) / len(batch)

    tuning.fit(kind.name, inputs, len(warm), loss, checkpoint)


def _surprise(log_chances: Tensor, target: Tensor) -> Tensor:
    """Cross-entropy, in which the target's last label stands for all the outputs that are left."""
    last = len(target) - 1
    return -target[:last] @ log_chances[:last] - target[last] * log_chances[last:].logsumexp(0)


def _encoded(
    splitter: PieceEncoder, example: Example, marking: bool
) -> tuple[list[Input], Tensor, Tensor]:
    """A pair's inputs, each piece's share in each token, and how far each token is marked."""
    kind, record = example.kind, example.record
    ids, spans = splitter.brief(record.hypothesis)
    grid = splitter.pair(splitter.brief(record.premise)[0], ids)
    inputs = [item for row in grid for item in row]
    votes = token_targets(kind, record) if marking and len(inputs) == 1 else None
    if votes is None:
        return inputs, torch.zeros(0, len(ids)), torch.zeros(0)
    pooling = shares(token_spans(record.tokens, record.hypothesis), spans)
    return inputs, torch.from_numpy(pooling), torch.from_numpy(votes)


def token_targets(kind: TaskKind, record: Record) -> Floats | None:
    """The share of workers who marked each token, else the rationale, else None."""
    if record.token_votes is not None:
        return np.array(token_shares(record), np.float32)
    marked = record.rationale if record.label in kind.rationale_labels else ()
    if marked is None or not record.tokens:
        return None
    return np.isin(np.arange(len(record.tokens)), marked).astype(np.float32)
