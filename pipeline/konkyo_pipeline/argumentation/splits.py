"""Which units to learn from, to stop on, and to score."""

import random
from collections import defaultdict
from collections.abc import Sequence
from dataclasses import dataclass
from pathlib import Path

from pydantic import BaseModel, TypeAdapter, ValidationError

from konkyo_corpus.errors import KonkyoError
from konkyo_corpus.tables import read_text
from konkyo_pipeline.argumentation.units import Unit

_PARTS = 10


@dataclass(frozen=True)
class Split:
    train: Sequence[Unit]
    dev: Sequence[Unit] = ()
    test: Sequence[Unit] = ()


def own_split(units: Sequence[Unit]) -> Split:
    """The split that the data comes with. Data that is all of one split is all for training."""
    train, dev, test = (
        [unit for unit in units if (unit.split or "train") == name]
        for name in ("train", "dev", "test")
    )
    if not annotated(train):
        train, dev, test = (dev, [], test) if annotated(dev) else (test, [], [])
    return Split(train, dev, test)


def annotated(units: Sequence[Unit]) -> list[Unit]:
    return [unit for unit in units if unit.components]


def hold_out(split: Split, seed: int, member: int) -> Split:
    """Where there is no dev set, take a tenth of train: another one for each ensemble member."""
    if annotated(split.dev):
        return split
    order = annotated(split.train)
    if len(order) < _PARTS:
        return Split(split.train, split.train)
    random.Random(seed).shuffle(order)
    order += [unit for unit in split.train if not unit.components]
    part = member % _PARTS
    return Split([unit for i, unit in enumerate(order) if i % _PARTS != part], order[part::_PARTS])


class _Fold(BaseModel):
    train: list[str]
    dev: list[str] = []
    test: list[str]


def read_folds(path: Path, units: Sequence[Unit], test_units: Sequence[Unit]) -> list[Split]:
    """Split by a JSON list of objects whose `train`, `dev` and `test` name documents."""
    try:
        folds = TypeAdapter(list[_Fold]).validate_json(read_text(path))
    except ValidationError as error:
        fault = error.errors()[0]
        place = "".join(f"[{step!r}]" for step in fault["loc"])
        raise KonkyoError(
            f'{path}{place}: {fault["msg"]}. Give a JSON list of objects with "train", "dev" and '
            '"test", each a list of document names.'
        ) from None
    if not folds:
        raise KonkyoError(f"{path} lists no folds. Add one.")
    learned, scored = _by_document(units), _by_document(test_units)
    splits = []
    for number, fold in enumerate(folds):
        place = f"{path}[{number}]"
        if leaked := sorted(set(fold.test).intersection(fold.train + fold.dev)):
            raise KonkyoError(f"{place} both learns from and tests on {leaked[0]}. Keep one.")
        parts = ((learned, fold.train), (learned, fold.dev), (scored, fold.test))
        split = Split(*(_named(place, documents, names) for documents, names in parts))
        if not annotated(split.train) or not annotated(split.test):
            raise KonkyoError(f"{place} needs an annotated document in both train and test.")
        splits.append(split)
    return splits


def _by_document(units: Sequence[Unit]) -> dict[str, list[Unit]]:
    documents = defaultdict(list)
    for unit in units:
        documents[unit.document].append(unit)
    return dict(documents)


def _named(place: str, documents: dict[str, list[Unit]], names: list[str]) -> list[Unit]:
    if unknown := [name for name in names if name not in documents]:
        raise KonkyoError(
            f"{place} names {unknown[0]}, which is not in the data. "
            f"Its documents have names such as {next(iter(documents))}."
        )
    return [unit for name in names for unit in documents[name]]
