"""Chooses the tokens of a rationale, from a lexical model's opinion, the encoder's, or both."""

from collections.abc import Sequence

import numpy as np
from scipy.sparse import csr_array

from konkyo_corpus.features import Features, feature_rows
from konkyo_corpus.records import Record
from konkyo_corpus.records.fields import token_spans
from konkyo_pipeline.models.arrays import Floats
from konkyo_pipeline.models.inference.runtime import StoredModel
from konkyo_pipeline.models.lexical.linear import blend
from konkyo_pipeline.models.lexical.overlap import token_features

_NEAR_THRESHOLD = 0.12
"""How near its threshold a token's probability must be for the encoder to be asked."""


def token_rows(records: Sequence[Record], in_context: bool = True) -> csr_array:
    """A row of features for each token of each record. A lone sentence has an empty premise."""
    rows: list[Features] = []
    for record in records:
        text = record.sentences[-1]
        rows += token_features(record.premise, text, token_spans(record.tokens, text), in_context)
    return feature_rows(rows)


def lexical_opinions(model: StoredModel, record: Record) -> list[Floats]:
    """The lexical model's logits for each token, if the model has one."""
    if "tokens" not in model.weights:
        return []
    return [token_rows([record], model.card.format > 1) @ model.weights["tokens"]]


def is_borderline(model: StoredModel, lexical: Sequence[Floats]) -> bool:
    """Whether the lexical model leaves a token in doubt."""
    if not lexical:
        return True
    weights = model.card.calibration["rationale"]
    marked = blend(lexical, weights["quick"])[:, 0]
    return bool((abs(marked - weights["threshold"]) < _NEAR_THRESHOLD).any())


def rationale(
    model: StoredModel, lexical: Sequence[Floats], encoder: Floats | None = None
) -> tuple[int, ...]:
    """The tokens that reach the threshold or, if none does, the likeliest."""
    weights = model.card.calibration["rationale"]
    if encoder is None:
        marked = blend(lexical, weights["quick"])[:, 0]
    else:
        marked = blend([*lexical, encoder], weights["full"])[:, 0]
    return tuple(np.flatnonzero(marked >= min(weights["threshold"], marked.max())).tolist())
