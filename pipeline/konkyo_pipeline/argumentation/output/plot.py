"""The paper's figure 3: the connectives' vectors in context, reduced to a plane by PCA."""

from collections.abc import Sequence
from dataclasses import dataclass
from pathlib import Path

import numpy as np
import torch

from konkyo_corpus.errors import KonkyoError
from konkyo_pipeline.argumentation.connectives import connective_wordings
from konkyo_pipeline.argumentation.network.batches import collate, encode
from konkyo_pipeline.argumentation.network.model import Parser
from konkyo_pipeline.argumentation.output.rendering import render
from konkyo_pipeline.argumentation.units import Unit

_CORNER, _SIZE = (30, 60), (760, 510)
_LONGEST_LABEL = 26
_LABEL_ROOM = (150, 22)


@dataclass(frozen=True)
class _Point:
    x: float
    y: float
    wording: str
    type: str
    labelled: bool


@torch.no_grad()
def plot_connectives(parser: Parser, units: Sequence[Unit], path: Path) -> None:
    """Draw the first network's CE vectors, coloured by the gold type of their components."""
    from sklearn.decomposition import PCA

    rows, names = [], []
    for unit, vectors in zip(units, parser.features.vectors(units), strict=True):
        batch = collate([encode(unit, parser.ensemble.schema)])
        found = parser.ensemble.members[0]([vectors], batch).connectives
        if found is None:
            raise KonkyoError("Only an ac-ce-adu model has connective vectors. Leave out --plot.")
        for row, wording, c in zip(
            found[0], connective_wordings(unit), unit.components, strict=True
        ):
            if wording:
                rows.append(row.cpu().numpy())
                names.append((wording, c.type))
    if len(rows) < 3:
        raise KonkyoError(f"The data has {len(rows)} connectives, too few to plot. Give more.")
    plane = PCA(2, random_state=0).fit_transform(np.array(rows))
    plane = _CORNER + (plane - plane.min(0)) / np.ptp(plane, axis=0).clip(1e-9) * _SIZE
    points, taken = [], np.empty((0, 2))
    for place, (wording, kind) in zip(plane, names, strict=True):
        crowded = (np.abs(taken - place) < _LABEL_ROOM).all(1).any()
        labelled = len(wording) <= _LONGEST_LABEL and not crowded
        taken = np.vstack([taken, place]) if labelled else taken
        points.append(_Point(round(place[0], 1), round(place[1], 1), wording, kind, labelled))
    render("connectives.svg", path, points=points, types=sorted({kind for _, kind in names}))
