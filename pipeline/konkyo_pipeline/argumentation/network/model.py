"""A trained parser, and its folder: JSON and safetensors only."""

import json
import shutil
from collections.abc import Iterator, Sequence
from dataclasses import asdict, dataclass, replace
from pathlib import Path
from typing import Any

from safetensors import SafetensorError
from safetensors.torch import load_file, save_file
from torch import nn

from konkyo_corpus.atomic import atomic_folder
from konkyo_corpus.digests import digest, files_digest
from konkyo_corpus.errors import KonkyoError
from konkyo_corpus.project import Project
from konkyo_pipeline.argumentation.network.ensemble import Ensemble
from konkyo_pipeline.argumentation.network.features import Features
from konkyo_pipeline.argumentation.network.language import check_language
from konkyo_pipeline.argumentation.network.spans import Network
from konkyo_pipeline.argumentation.network.tagger import Tagger
from konkyo_pipeline.argumentation.schema import Schema
from konkyo_pipeline.argumentation.settings import ArgumentSettings
from konkyo_pipeline.argumentation.units import Unit
from konkyo_pipeline.models.card import CARD_FILE, Card, damaged, read_card
from konkyo_pipeline.models.device import device_name
from konkyo_pipeline.models.network.checkpoint import writing_tensors
from konkyo_pipeline.models.pieces import ENCODER_FOLDER

_KIND = "argument"
_WEIGHTS_FILE = "weights.safetensors"
_LEARNED_FILE = "learned.json"
_UNITS_AT_ONCE = 128


@dataclass(frozen=True)
class Parser:
    features: Features
    ensemble: Ensemble
    tagger: Tagger
    seen: frozenset[str]
    """The digests of the units that it learned from."""

    def parse(self, units: Sequence[Unit]) -> Iterator[Unit]:
        """Find each paragraph's components and their tree."""
        if only := self.ensemble.settings.only:
            raise KonkyoError(
                f"This model learned only {only}. To parse, train one without --only."
            )
        check_language(self.ensemble.settings.encoder, units)
        encoder = self.features.for_parsing()
        stances = self.ensemble.schema.stance_types
        for start in range(0, len(units), _UNITS_AT_ONCE):
            part = units[start : start + _UNITS_AT_ONCE]
            vectors = encoder(part)
            for unit in self.ensemble.predict(self.tagger.tag(part, vectors), vectors):
                components = (
                    replace(c, link=None) if c.head is None and c.type not in stances else c
                    for c in unit.components
                )
                yield replace(unit, components=tuple(components))

    def predict(self, units: Sequence[Unit]) -> list[Unit]:
        """Find the tree over the components that each unit has."""
        check_language(self.ensemble.settings.encoder, units)
        return self.ensemble.predict(units, self.features.vectors(units))

    def save(self, folder: Path, data: list[dict[str, Any]], scores: dict[str, Any]) -> None:
        check_destination(folder)
        settings = self.ensemble.settings
        learned = {
            "encoder": self.features.fingerprint,
            "schema": asdict(self.ensemble.schema),
            "seen": sorted(self.seen),
        }
        with atomic_folder(folder) as draft, writing_tensors(folder):
            if settings.fine_tune:
                shutil.copytree(self.features.located, draft / ENCODER_FOLDER)
            save_file(
                _bundle(self.tagger, self.ensemble.members).state_dict(), draft / _WEIGHTS_FILE
            )
            (draft / _LEARNED_FILE).write_text(json.dumps(learned) + "\n", encoding="utf-8")
            Card(
                kind=_KIND,
                encoder=ENCODER_FOLDER if settings.fine_tune else self.features.located,
                fingerprint=digest(
                    [self.features.fingerprint, files_digest([draft / _WEIGHTS_FILE])]
                ),
                window=0,
                settings=settings.model_dump(),
                data=data,
                scores=scores,
            ).write(draft)


def check_destination(folder: Path) -> None:
    """Refuse to replace anything but an empty folder or an earlier argument model."""
    own = {CARD_FILE, _WEIGHTS_FILE, _LEARNED_FILE}
    found = {path.name for path in folder.iterdir()} - {".DS_Store"} if folder.is_dir() else set()
    if folder.is_file() or (found and found - {ENCODER_FOLDER} != own):
        raise KonkyoError(
            f"{folder} holds other things than an argument model. Choose another --out."
        )


def _bundle(tagger: Tagger, members: Sequence[Network]) -> nn.Module:
    return nn.ModuleDict({"tagger": tagger, "members": nn.ModuleList(members)})


def load_parser(project: Project, folder: Path) -> Parser:
    """Open what `train_parser` saved."""
    card = read_card(folder) if (folder / CARD_FILE).exists() else None
    if card is None or card.kind != _KIND:
        raise KonkyoError(
            f"{folder} is not an argument model. Make one with `konkyo argument train`."
        )
    try:
        settings = ArgumentSettings(**card.settings)
        learned = json.loads((folder / _LEARNED_FILE).read_text(encoding="utf-8"))
        schema, seen, fingerprint = Schema(**learned["schema"]), learned["seen"], learned["encoder"]
        weights = load_file(folder / _WEIGHTS_FILE)
        inputs = len(weights["tagger.projection.mean"])
        tagger = Tagger(settings, schema, inputs)
        members = [Network(settings, schema, inputs) for _ in range(settings.members)]
        bundle = _bundle(tagger, members)
        bundle.load_state_dict(weights)
    except (OSError, ValueError, KeyError, TypeError, RuntimeError, SafetensorError) as error:
        raise damaged(folder, error) from None
    bundle.to(device_name()).eval()
    name = str((folder / card.encoder).resolve()) if settings.fine_tune else card.encoder
    if Path(name).is_absolute() and not Path(name).exists():
        raise KonkyoError(f"{folder} needs its encoder, {name}, which is missing. Put it back.")
    features = Features.open(project, name, settings.layers)
    if features.fingerprint != fingerprint:
        raise KonkyoError(f"{name} has changed since {folder} was trained on it. Train it again.")
    return Parser(features, Ensemble(settings, schema, members), tagger, frozenset(seen))
