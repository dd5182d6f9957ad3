"""Labelled rows: read, checked, and divided into those to learn from, calibrate on and test on."""

import logging
import os
from collections import Counter
from collections.abc import Iterable, Sequence
from dataclasses import dataclass, replace
from typing import Any

import numpy as np
from numpy.typing import NDArray

from konkyo_corpus.digests import digest
from konkyo_corpus.errors import KonkyoError
from konkyo_corpus.japanese.tokens import project_tokeniser
from konkyo_corpus.project import Project
from konkyo_corpus.records import Record, content_id
from konkyo_corpus.records.files import read_records, record_to_dict
from konkyo_corpus.records.options import AS_WRITTEN, ReadOptions
from konkyo_corpus.release.parts import is_simulated
from konkyo_corpus.tasks import FEATURE, POLARITY, TaskKind
from konkyo_corpus.votes import label_votes, majority
from konkyo_pipeline.models.card import FILTERS_NAME

logger = logging.getLogger(__name__)

FEWEST_ROWS = 20
FEWEST_OF_A_LABEL = 3
_HELD_OUT_SHARE = 0.08
_MOST_HELD_OUT = 1_000


@dataclass(frozen=True)
class Labelled:
    """The rows of one file or campaign."""

    name: str
    kind: TaskKind
    records: Sequence[Record]

    @property
    def has_splits(self) -> bool:
        return any(record.split for record in self.records)


Source = str | os.PathLike[str] | Labelled


@dataclass(frozen=True)
class Rows:
    """One task's rows. No sentence or whole pair is in two of the lists."""

    learn: list[Record]
    held_out: list[Record]
    test: list[Record]


@dataclass(frozen=True)
class Data:
    tasks: dict[TaskKind, Rows]
    sources: list[dict[str, Any]]
    """What the model's card says of each source."""

    @property
    def name(self) -> str:
        """What a model of these rows is called."""
        kind = next(iter(self.tasks))
        return FILTERS_NAME if kind in (FEATURE, POLARITY) else kind.name

    @property
    def contents(self) -> set[tuple[str, ...]]:
        """The sentences of every row, test rows too."""
        return {r.sentences for t in self.tasks.values() for r in (*t.learn, *t.held_out, *t.test)}

    @property
    def seen(self) -> NDArray[np.uint64]:
        """The keys of all that shaped the model, so that it is never scored on them."""
        used = (r for rows in self.tasks.values() for r in (*rows.learn, *rows.held_out))
        return np.unique(content_keys(used))


def content_keys(records: Iterable[Record]) -> NDArray[np.uint64]:
    return np.array([int(content_id(*record.sentences), 16) for record in records], np.uint64)


def read_labelled(
    project: Project, source: Source, kind: TaskKind, options: ReadOptions = AS_WRITTEN
) -> Labelled:
    """Read a file, or check a campaign's rows. Rows with no label are left out, with a notice."""
    if not isinstance(source, Labelled):
        file = read_records(source, kind, project_tokeniser(project), options=options)
        source = Labelled(os.fspath(source), kind, file.distinct().records)
    if source.kind != kind:
        raise KonkyoError(f"{source.name} holds {source.kind.name} labels. Give {kind.name} ones.")
    if any(map(is_simulated, source.records)):
        raise KonkyoError(f"{source.name} holds simulated answers. Use labels that people gave.")
    records = [record for record in source.records if record.label]
    if not records:
        raise KonkyoError(
            f"{source.name} has no labels. Give it a label column, or label it first."
        )
    if missing := len(source.records) - len(records):
        logger.warning("%s: %d rows have no label and are left out.", source.name, missing)
    return replace(source, records=records)


def with_splits(source: Labelled) -> Labelled:
    """Give each row a split: `train` if others have one, else 8:1:1 by its content.

    So a sentence has the same split in every file, and a pair the same as its reverse.
    """
    choices = ["train"] if source.has_splits else ["test", "dev", *["train"] * 8]

    def split(record: Record) -> str:
        return record.split or choices[int(digest(sorted(record.sentences)), 16) % len(choices)]

    return replace(source, records=[replace(r, split=split(r)) for r in source.records])


def divide(sources: Sequence[Labelled], seed: int, also_tested: Sequence[Labelled] = ()) -> Data:
    """Check the sources and divide their rows. `also_tested` only adds test rows to avoid."""
    for source in sources:
        if not source.has_splits:
            logger.info("%s has no splits, so a tenth of it is kept for testing.", source.name)
    sources = [with_splits(source) for source in sources]
    everything = (r for s in (*sources, *map(with_splits, also_tested)) for r in s.records)
    tested = {record.sentences for record in everything if record.split == "test"}
    usable = [_usable(source, tested) for source in sources]
    held_out = _held_out([record for records in usable for record in records], seed)
    tasks = {}
    for kind in dict.fromkeys(source.kind for source in sources):
        own = [index for index, source in enumerate(sources) if source.kind == kind]
        records = _distinct(record for index in own for record in usable[index])
        _check_amounts(kind, ", ".join(sources[index].name for index in own), records)
        tasks[kind] = Rows(
            [record for record in records if record.sentences not in held_out],
            [record for record in records if record.sentences in held_out],
            _distinct(r for index in own for r in sources[index].records if r.split == "test"),
        )
        _report_shared_hypotheses(records, tasks[kind].test)
    return Data(tasks, [_describe(*both) for both in zip(sources, usable, strict=True)])


def _usable(source: Labelled, tested: set[tuple[str, ...]]) -> list[Record]:
    records = [record for record in source.records if record.split in ("train", "dev")]
    if leaked := [record for record in records if record.sentences in tested]:
        logger.warning(
            "%s: %d training rows are left out, because a test row has the same %s. "
            "The first is %s: %s",
            *(source.name, len(leaked), "pair" if source.kind.paired else "sentence"),
            *(leaked[0].id, " → ".join(leaked[0].sentences)),
        )
    return [record for record in records if record.sentences not in tested]


def _distinct(records: Iterable[Record]) -> list[Record]:
    return list({(record.sentences, record.label): record for record in records}.values())


def _held_out(records: Sequence[Record], seed: int) -> set[tuple[str, ...]]:
    """A seeded part of `dev`, made up from `train` where there is too little."""
    dev = {record.sentences for record in records if record.split == "dev"}
    contents = {record.sentences for record in records}
    order = sorted(contents, key=lambda content: (content not in dev, digest([seed, content])))
    return set(order[: min(_MOST_HELD_OUT, round(len(order) * _HELD_OUT_SHARE))])


def _check_amounts(kind: TaskKind, names: str, records: Sequence[Record]) -> None:
    if len(records) < FEWEST_ROWS:
        raise KonkyoError(
            f"{names}: too few rows to train on: {len(records)} outside the test rows. "
            f"At least {FEWEST_ROWS} are needed, and some hundreds for a useful model."
        )
    counts = Counter(record.label for record in records)
    for label in kind.labels:
        if counts[label] < FEWEST_OF_A_LABEL:
            raise KonkyoError(
                f"{names}: {counts[label] or 'no'} training rows have the label {label}, so that "
                f"class cannot be learned. Add at least {FEWEST_OF_A_LABEL - counts[label]}."
            )


def _report_shared_hypotheses(training: Sequence[Record], test: Sequence[Record]) -> None:
    known = {record.hypothesis for record in training} - {""}
    if shared := sum(record.hypothesis in known for record in test):
        logger.info(
            "%d of %d test rows have a hypothesis that training has too, with other premises. "
            "Expect lower scores on new hypotheses.",
            *(shared, len(test)),
        )


def _describe(source: Labelled, used: Sequence[Record]) -> dict[str, Any]:
    return {
        "name": source.name,
        "task": source.kind.name,
        "rows": dict(Counter(record.split for record in source.records)),
        "labels_used": dict(Counter(record.label for record in used)),
        "digest": digest([record_to_dict(replace(record, extra={})) for record in used]),
    }


def soft_label(kind: TaskKind, record: Record) -> list[float]:
    """A probability for each label, from the workers' votes unless an author overruled them.

    With two labels it lies halfway between the label and the votes. With more, the votes stand
    alone, since they tell which other label was near.
    """
    hard = [float(label == record.label) for label in kind.labels]
    votes = label_votes(kind, record.votes or {})
    if majority(kind, votes) != record.label:
        return hard
    weight = 0.5 if len(kind.labels) == 2 else 1
    shares = (votes[label] / votes.total() for label in kind.labels)
    return [own + weight * (share - own) for own, share in zip(hard, shares, strict=True)]
