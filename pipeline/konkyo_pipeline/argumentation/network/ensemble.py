"""Trained networks that vote on the trees of units whose components are known."""

from collections.abc import Sequence
from dataclasses import dataclass

import torch
from torch import Tensor

from konkyo_pipeline.argumentation.network.batches import collate, encode, unit_batches
from konkyo_pipeline.argumentation.network.decoding import Beliefs, decode
from konkyo_pipeline.argumentation.network.spans import Network
from konkyo_pipeline.argumentation.schema import Schema
from konkyo_pipeline.argumentation.settings import ArgumentSettings
from konkyo_pipeline.argumentation.units import Unit


@dataclass(frozen=True)
class Ensemble:
    settings: ArgumentSettings
    schema: Schema
    members: Sequence[Network]

    @torch.no_grad()
    def predict(self, units: Sequence[Unit], vectors: Sequence[Tensor]) -> list[Unit]:
        """Give each component a type, a head and a link type. Gold labels are not read."""
        results = list(units)
        for indices in unit_batches({i: len(u.words) for i, u in enumerate(units) if u.components}):
            batch = collate([encode(units[i], self.schema) for i in indices])
            votes = [member([vectors[i] for i in indices], batch) for member in self.members]
            heads, types, links = (
                torch.stack(logits).mean(0).double().cpu().numpy()
                for logits in zip(*((v.heads, v.types, v.links) for v in votes), strict=True)
            )
            for row, index in enumerate(indices):
                n = len(units[index].components)
                beliefs = Beliefs(heads[row, :n, :n], types[row, :n], links[row, :n, :n])
                results[index] = decode(units[index], beliefs, self.schema, not self.settings.only)
        return results
