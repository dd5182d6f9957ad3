"""Trains the parser's networks and its tagger."""

import logging
from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from dataclasses import asdict, replace
from pathlib import Path
from tempfile import TemporaryDirectory
from typing import Any, Unpack

import torch
from torch import Tensor, nn

from konkyo_corpus.errors import KonkyoError
from konkyo_corpus.project import Project
from konkyo_pipeline.argumentation.evaluation.matching import end_to_end
from konkyo_pipeline.argumentation.evaluation.scores import score
from konkyo_pipeline.argumentation.formats import read_units
from konkyo_pipeline.argumentation.network.batches import collate, encode
from konkyo_pipeline.argumentation.network.encoders import Transformer
from konkyo_pipeline.argumentation.network.ensemble import Ensemble
from konkyo_pipeline.argumentation.network.features import Features, unit_digest
from konkyo_pipeline.argumentation.network.language import check_language, default_encoder
from konkyo_pipeline.argumentation.network.model import Parser, check_destination
from konkyo_pipeline.argumentation.network.spans import Network
from konkyo_pipeline.argumentation.network.tagger import Tagger
from konkyo_pipeline.argumentation.schema import Schema
from konkyo_pipeline.argumentation.settings import ArgumentOptions, ArgumentSettings
from konkyo_pipeline.argumentation.splits import Split, annotated, hold_out, own_split
from konkyo_pipeline.argumentation.training.fitting import fit
from konkyo_pipeline.argumentation.units import Unit
from konkyo_pipeline.models.pieces import ENCODER_FOLDER
from konkyo_pipeline.progress import progress

logger = logging.getLogger(__name__)

# On little data, networks differ more from each other and cost less.
_FEW_UNITS, _MEMBERS_ON_FEW_UNITS = 500, 6


def train_parser(
    project: Project,
    data: str | Path,
    out: str | Path,
    *,
    dev: str | Path | None = None,
    encoding: str | None = None,
    **options: Unpack[ArgumentOptions],
) -> dict[str, Any]:
    """Train a parser and a tagger on `data`, never on its test split, and save them in `out`.

    Returns what was trained, with the scores on the dev set if there is one.
    """
    data, out = Path(data), Path(out)
    check_destination(out)
    split = own_split(read_units(data, encoding))
    if dev:
        split = replace(split, dev=read_units(dev, encoding))
    units = [*split.train, *split.dev]
    settings = choose_settings(project, units, options)
    if split.test:
        logger.info("Leaving out the %s test units.", f"{len(annotated(split.test)):,}")
    with open_features(project, split, settings) as features:
        if Path(features.located).is_relative_to(out.resolve()):
            raise KonkyoError(
                f"Replacing {out} would delete the encoder in it. Choose another --out."
            )
        trainer = Trainer(split, settings, features)
        with progress("Training", settings.members + 1) as advance:
            members = []
            for member in range(settings.members):
                members.append(trainer.network(member))
                advance(1)
            tagger = trainer.tagger()
            advance(1)
        ensemble = Ensemble(settings, trainer.schema, members)
        held = annotated(split.dev)
        scores = asdict(score(held, ensemble.predict(held, trainer.vectors(held)))) if held else {}
        sizes = {"train_units": len(annotated(split.train)), "dev_units": len(held)}
        parser = Parser(features, ensemble, tagger, frozenset(map(unit_digest, units)))
        parser.save(out, [{"name": data.resolve().name, **sizes}], scores)
        # Made now, the quantised encoder does not hold up the first parse.
        features.for_parsing()
    return {"model": str(out), "encoder": settings.encoder, **sizes, "dev": scores or None}


def choose_settings(
    project: Project, units: Sequence[Unit], options: ArgumentOptions
) -> ArgumentSettings:
    """The project's settings under `options`, with what they leave open decided by the data."""
    settings = project.settings(ArgumentSettings, **options)
    if "members" not in settings.model_fields_set and len(annotated(units)) < _FEW_UNITS:
        settings = settings.model_copy(update={"members": _MEMBERS_ON_FEW_UNITS})
    check_language(settings.encoder, units)
    return settings.model_copy(update={"encoder": settings.encoder or default_encoder(units)})


class Trainer:
    """Trains networks on one split, over word vectors that are fetched once."""

    def __init__(self, split: Split, settings: ArgumentSettings, features: Features) -> None:
        self.split, self.settings = split, settings
        self.schema = Schema.of(split.train)
        units = [*split.train, *split.dev]
        self._vectors = dict(zip(map(id, units), features.vectors(units), strict=True))
        self._inputs = self._vectors[id(units[0])].shape[1]

    def vectors(self, units: Sequence[Unit]) -> list[Tensor]:
        return [self._vectors[id(unit)] for unit in units]

    def _begin(self, member: int) -> Split:
        torch.manual_seed(self.settings.seed * 1_000 + member)
        # A tuned encoder has learned all but the first member's dev set.
        return hold_out(self.split, self.settings.seed, 0 if self.settings.fine_tune else member)

    def network(self, member: int) -> Network:
        return self.tune(member, None).network

    def tune(self, member: int, encoder: Transformer | None) -> "_Learner":
        """Train one network and, if it is given, the encoder with it."""
        split, settings = self._begin(member), self.settings
        train, dev = annotated(split.train), annotated(split.dev)
        examples = [encode(unit, self.schema) for unit in train]
        network = Network(settings, self.schema, self._inputs)
        network.projection.calibrate(self.vectors(train))

        def vectors(learner: _Learner, units: Sequence[Unit]) -> list[Tensor]:
            return learner.encoder(units) if learner.encoder else self.vectors(units)

        def loss(learner: _Learner, indices: list[int]) -> Tensor:
            batch = collate([examples[i] for i in indices])
            logits = learner.network.forward(vectors(learner, [train[i] for i in indices]), batch)
            return logits.loss(batch, settings.tasks)

        def quality(learner: _Learner) -> float:
            ensemble = Ensemble(settings, self.schema, [learner.network])
            scores = score(dev, ensemble.predict(dev, vectors(learner, dev)))
            return float(getattr(scores, settings.only or "overall"))

        return fit(
            _Learner(network, encoder), [len(u.words) for u in train], loss, quality, settings
        )

    def tagger(self) -> Tagger:
        split = self._begin(0)
        vectors = self.vectors(split.train)
        tagger = Tagger(self.settings, self.schema, self._inputs)
        tagger.projection.calibrate(vectors)

        def loss(tagger: Tagger, indices: list[int]) -> Tensor:
            return tagger.loss([split.train[i] for i in indices], [vectors[i] for i in indices])

        def quality(tagger: Tagger) -> float:
            found = tagger.tag(split.dev, self.vectors(split.dev))
            return sum(level["span"] for level in end_to_end(split.dev, found).values())

        return fit(tagger, list(map(len, vectors)), loss, quality, self.settings)


class _Learner(nn.Module):
    def __init__(self, network: Network, encoder: Transformer | None) -> None:
        super().__init__()
        self.network, self.encoder = network, encoder


@contextmanager
def open_features(project: Project, split: Split, settings: ArgumentSettings) -> Iterator[Features]:
    """The encoder to train on. With `fine_tune` it is tuned first, and lasts for the block."""
    assert settings.encoder
    frozen = Features.open(project, settings.encoder, settings.layers)
    if not settings.fine_tune:
        yield frozen
        return
    if frozen.is_glove:
        raise KonkyoError(
            f"{settings.encoder} is a file of word vectors, which cannot be fine-tuned."
        )
    tuned = (
        Trainer(split, settings, frozen)
        .tune(0, Transformer(frozen.located, settings.layers))
        .encoder
    )
    assert tuned
    with TemporaryDirectory(dir=frozen.cache) as name:
        tuned.network.save(Path(name), tuned.tokenizer)
        yield Features(str(Path(name, ENCODER_FOLDER)), settings.layers, Path(name))
