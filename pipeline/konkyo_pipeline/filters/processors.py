"""The costly part of a stage: what an analyser or a model finds in a sentence.

A processor's annotations hold no threshold, so they are stored, and made once for each sentence.
"""

import threading
from collections.abc import Callable, Iterator
from contextlib import AbstractContextManager, ExitStack, contextmanager
from dataclasses import dataclass
from pathlib import Path
from typing import ClassVar, Protocol

import numpy as np
import pyarrow as pa

from konkyo_corpus.errors import KonkyoError
from konkyo_corpus.records import Record
from konkyo_corpus.tasks import TaskKind
from konkyo_pipeline.analysis import AnalyzerName, Failure, KnpOptions, open_analyzer
from konkyo_pipeline.models.arrays import Floats
from konkyo_pipeline.models.device import has_gpu

Annotate = Callable[[list[str]], list[object]]
"""Gives a processor's columns for these sentences, and last why each failed, or None."""

ANALYSIS = pa.schema(
    {"predicates": pa.int32(), "main_predicate": pa.string(), "structure": pa.string()}
)
SCORES = pa.schema(dict.fromkeys(("feature", "positive", "neutral", "negative"), pa.float32()))


class Processor(Protocol):
    """A recipe that is cheap to send to a worker, which opens it once."""

    @property
    def name(self) -> str:
        """The folder of its stored annotations."""

    @property
    def shard_size(self) -> int: ...

    @property
    def uses_gpu(self) -> bool: ...

    def open(self) -> AbstractContextManager[tuple[str, Annotate]]:
        """Yield the processor's fingerprint, and its function."""


@dataclass(frozen=True)
class PredicateProcessor:
    analyzer: AnalyzerName
    knp: KnpOptions

    name: ClassVar[str] = "analyses"
    uses_gpu: ClassVar[bool] = False

    @property
    def shard_size(self) -> int:
        return 200 if self.analyzer == "knp" else 10_000

    @contextmanager
    def open(self) -> Iterator[tuple[str, Annotate]]:
        def annotate(texts: list[str]) -> list[object]:
            rows = [
                (None, None, None, result.reason)
                if isinstance(result, Failure)
                else (result.predicates, result.main_predicate, result.structure, None)
                for result in analyzer.analyze(texts)
            ]
            return list(zip(*rows, strict=True))

        with open_analyzer(self.analyzer, self.knp) as analyzer:
            yield analyzer.fingerprint, annotate


@dataclass(frozen=True)
class _ModelProcessor:
    model: Path

    shard_size: ClassVar[int] = 1_000

    @property
    def uses_gpu(self) -> bool:
        return has_gpu()


@dataclass(frozen=True)
class FiltersProcessor(_ModelProcessor):
    """Feature and polarity, in one pass."""

    name: ClassVar[str] = "scores"

    @contextmanager
    def open(self) -> Iterator[tuple[str, Annotate]]:
        from konkyo_pipeline.models.load import Filters

        def annotate(texts: list[str]) -> list[object]:
            scores = model.scores(texts)
            return _score_columns(np.c_[scores.feature, scores.polarity])

        model = Filters(self.model, threads=1)
        yield model.fingerprint, annotate


@dataclass(frozen=True)
class TaskProcessor(_ModelProcessor):
    """The probability of a task kind's first label."""

    kind: TaskKind

    @property
    def name(self) -> str:
        return f"task-{self.kind.name}"

    @contextmanager
    def open(self) -> Iterator[tuple[str, Annotate]]:
        from konkyo_pipeline.models.load import open_model

        def annotate(texts: list[str]) -> list[object]:
            records = [Record("", text=text) for text in texts]
            return _score_columns(model.probabilities(records)[:, :1])

        model = open_model(self.model, self.kind, threads=1)
        yield model.fingerprint, annotate


def _score_columns(scores: Floats) -> list[object]:
    scored = np.isfinite(scores.sum(axis=1))
    return [*scores.T, [None if ok else "the model gave no score" for ok in scored]]


@dataclass(frozen=True)
class OpenProcessor:
    """A processor whose fingerprint is known. Calling it, in any process, annotates a shard."""

    processor: Processor
    fingerprint: str
    columns: pa.Schema

    @property
    def schema(self) -> pa.Schema:
        return pa.schema([("text", pa.string()), *self.columns, ("failure", pa.string())])

    def __call__(self, rows: pa.Table) -> pa.Table:
        held = _open.by_name.get(self.processor.name)
        if not held or held.fingerprint != self.fingerprint:
            held = _hold(self.processor)
        if held.fingerprint != self.fingerprint:
            raise KonkyoError(
                f"A worker's {self.processor.name} would come from {held.fingerprint}, not from "
                f"{self.fingerprint}. Install the same versions on every machine, change no "
                "model during a run, and run the command again."
            )
        found = held.annotate(rows["text"].to_pylist())
        return pa.table([rows["text"], *found], schema=self.schema)


@dataclass(frozen=True)
class _Held:
    processor: Processor
    fingerprint: str
    annotate: Annotate
    stack: ExitStack


class _Open(threading.local):
    """The processors that this thread has open. They stay so between shards: opening is slow."""

    def __init__(self) -> None:
        self.by_name: dict[str, _Held] = {}


_open = _Open()


def _hold(processor: Processor) -> _Held:
    if stale := _open.by_name.pop(processor.name, None):
        stale.stack.close()
    stack = ExitStack()
    held = _Held(processor, *stack.enter_context(processor.open()), stack)
    return _open.by_name.setdefault(processor.name, held)


def open_processor(processor: Processor, columns: pa.Schema) -> OpenProcessor:
    """Open a processor in this thread, until `close_processors`."""
    held = _open.by_name.get(processor.name)
    if not held or held.processor != processor:
        held = _hold(processor)
    return OpenProcessor(processor, held.fingerprint, columns)


def close_processors() -> None:
    while _open.by_name:
        _open.by_name.popitem()[1].stack.close()
