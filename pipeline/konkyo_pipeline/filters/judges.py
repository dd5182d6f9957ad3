"""The costly part of a stage: what an analyser or a model finds in a sentence.

Findings hold no threshold, so they are stored, and each distinct sentence is judged once.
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
from konkyo_pipeline.analysis import AnalyzerName, Failure, KnpOptions, open_analyzer
from konkyo_pipeline.models.device import has_gpu

Examine = Callable[[list[str]], pa.Table]


class Judge(Protocol):
    """A recipe that is cheap to send to a worker, which opens it once."""

    kind: ClassVar[str]
    findings: ClassVar[pa.Schema]
    """The columns found. The last, `failure`, is null unless the sentence could not be judged."""

    @property
    def shard_size(self) -> int: ...

    @property
    def uses_gpu(self) -> bool: ...

    def open(self) -> AbstractContextManager[tuple[str, Examine]]:
        """Yield the judge's fingerprint, and a function that gives a row for each sentence."""


@dataclass(frozen=True)
class PredicateJudge:
    analyzer: AnalyzerName
    knp: KnpOptions

    kind: ClassVar[str] = "analyses"
    uses_gpu: ClassVar[bool] = False
    findings: ClassVar[pa.Schema] = pa.schema(
        {
            "predicates": pa.int32(),
            "main_predicate": pa.string(),
            "structure": pa.string(),
            "failure": pa.string(),
        }
    )

    @property
    def shard_size(self) -> int:
        return 200 if self.analyzer == "knp" else 10_000

    @contextmanager
    def open(self) -> Iterator[tuple[str, Examine]]:
        def examine(texts: list[str]) -> pa.Table:
            rows = [
                (None, None, None, result.reason)
                if isinstance(result, Failure)
                else (result.predicates, result.main_predicate, result.structure, None)
                for result in analyzer.analyze(texts)
            ]
            return pa.table(list(zip(*rows, strict=True)), schema=self.findings)

        with open_analyzer(self.analyzer, self.knp) as analyzer:
            yield analyzer.fingerprint, examine


@dataclass(frozen=True)
class ClassifierJudge:
    model: Path

    kind: ClassVar[str] = "scores"
    findings: ClassVar[pa.Schema] = pa.schema(
        {
            **dict.fromkeys(("feature", "positive", "neutral", "negative"), pa.float32()),
            "failure": pa.string(),
        }
    )
    shard_size: ClassVar[int] = 1_000

    @property
    def uses_gpu(self) -> bool:
        return has_gpu()

    @contextmanager
    def open(self) -> Iterator[tuple[str, Examine]]:
        from konkyo_pipeline.models.load import Filters

        def examine(texts: list[str]) -> pa.Table:
            scores = model.scores(texts)
            columns = np.vstack([scores.feature, scores.polarity.T])
            scored = np.isfinite(columns).all(axis=0)
            failures = [None if ok else "the model gave no score" for ok in scored]
            return pa.table([*columns, failures], schema=self.findings)

        model = Filters(self.model, threads=1)
        yield model.fingerprint, examine


@dataclass(frozen=True)
class OpenJudge:
    """A judge whose fingerprint is known. Calling it, in any process, judges a shard."""

    judge: Judge
    fingerprint: str

    def __call__(self, rows: pa.Table) -> pa.Table:
        if _bench.holds != self:
            close_judge()
            if (found := open_judge(self.judge)) != self:
                raise KonkyoError(
                    f"A worker's {self.judge.kind} would come from {found.fingerprint}, not from "
                    f"{self.fingerprint}. Install the same versions on every machine, change no "
                    "model during a run, and run the command again."
                )
        return _bench.examine(rows["text"].to_pylist()).add_column(0, "text", rows["text"])


class _Bench(threading.local):
    """The judge that this thread has open. It stays so between shards, as opening is slow."""

    holds: OpenJudge | None = None
    examine: Examine

    def __init__(self) -> None:
        self.stack = ExitStack()


_bench = _Bench()


def open_judge(judge: Judge) -> OpenJudge:
    """Open a judge in this thread, until `close_judge` or until another is opened."""
    if not _bench.holds or _bench.holds.judge != judge:
        close_judge()
        fingerprint, _bench.examine = _bench.stack.enter_context(judge.open())
        _bench.holds = OpenJudge(judge, fingerprint)
    return _bench.holds


def close_judge() -> None:
    _bench.stack.close()
    _bench.holds = None
    vars(_bench).pop("examine", None)
