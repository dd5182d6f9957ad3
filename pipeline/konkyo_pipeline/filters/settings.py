"""The `[filter]` section of `konkyo.toml`."""

import inspect
import re
from collections.abc import Callable, Iterable, Sequence
from functools import cached_property
from typing import ClassVar, Literal, Self, TypedDict

from pydantic import Field, field_serializer, field_validator, model_validator

from konkyo_corpus.project import Settings
from konkyo_pipeline.analysis import AnalyzerName, KnpOptions
from konkyo_pipeline.reading import Layout

StageFunction = Callable[[list[str]], Iterable[str | None]]
"""Gives, for each sentence, None to keep it or the reason to drop it."""
StageEntry = str | StageFunction
"""A built-in stage, a task kind, `FILE.py:FUNCTION` or a function."""
Polarity = Literal["positive", "negative", "any"]

PAPER_POOL = 21_868
"""The number of candidates that the paper's ranks were chosen for."""
COUNTING_STAGES = ("read", "frequency")


class FilterOptions(TypedDict, total=False):
    """The keys of `[filter]`. One that is None is left to `konkyo.toml`."""

    columns: Sequence[str | int] | None
    group_column: str | int | None
    id_column: str | int | None
    date_column: str | int | None
    encoding: str | None
    stages: Sequence[StageEntry] | None
    keep: Sequence[str] | None
    min_frequency: int | None
    pool_size: int | None
    min_length: int | None
    max_length: int | None
    max_predicates: int | None
    analyzer: AnalyzerName | None
    juman_command: str | None
    knp_command: str | None
    knp_timeout: float | None
    polarity: Polarity | None
    feature_threshold: float | None
    positive_threshold: float | None
    negative_threshold: float | None
    until: str | None
    jobs: int | None
    scheduler: str | None


class FilterSettings(Settings):
    section: ClassVar[str] = "filter"

    columns: tuple[str | int, ...] = ()
    group_column: str | int | None = None
    id_column: str | int | None = None
    date_column: str | int | None = None
    encoding: str | None = None

    stages: tuple[StageEntry, ...] = ("length", "predicate", "privacy", "feature", "polarity")
    keep: tuple[str, ...] = ()

    min_frequency: int | None = Field(None, ge=1, le=10**9)
    pool_size: int | None = Field(None, ge=2, le=10**7)
    min_length: int = Field(5, ge=1)
    max_length: int = Field(40, le=1_000)
    max_predicates: int = Field(1, ge=1, le=1_000)
    analyzer: AnalyzerName = "sudachi"
    juman_command: str = KnpOptions.juman_command
    knp_command: str = KnpOptions.knp_command
    knp_timeout: float = Field(KnpOptions.timeout, gt=0)
    polarity: Polarity = "positive"
    feature_threshold: float | None = Field(None, ge=0, le=1)
    positive_threshold: float | None = Field(None, ge=0, le=1)
    negative_threshold: float | None = Field(None, ge=0, le=1)

    until: str | None = None
    jobs: int | None = Field(None, ge=1, le=256)
    scheduler: str | None = None

    @field_validator("scheduler")
    @classmethod
    def _is_an_address(cls, address: str | None) -> str | None:
        if address is not None and not re.fullmatch(r"(\w+://)?[\w.:\[\]-]+/?", address):
            raise ValueError("give the address that `dask scheduler` prints, as tcp://HOST:PORT")
        return address

    @model_validator(mode="after")
    def _is_workable(self) -> Self:
        if self.min_length > self.max_length:
            raise ValueError(f"min_length {self.min_length} is above max_length {self.max_length}")
        if self.keep and "feature" not in self.stages:
            raise ValueError("keep takes the feature stage's place, so stages must list feature")
        names = self._all_names
        if repeated := [name for name in names if names.count(name) > 1]:
            raise ValueError(f"two stages are named {repeated[0]}. read and frequency always lead")
        if self.until not in (None, *names):
            raise ValueError(f"until names no stage. Use {', '.join(names)}")
        return self

    @field_serializer("stages")
    def _by_name(self, stages: tuple[StageEntry, ...]) -> list[str]:
        return [entry if isinstance(entry, str) else f":{stage_name(entry)}" for entry in stages]

    @cached_property
    def _all_entries(self) -> list[StageEntry]:
        entries = [
            each
            for entry in self.stages
            for each in (self.keep if self.keep and entry == "feature" else [entry])
        ]
        return entries if "privacy" in entries else [*entries, "privacy"]

    @property
    def _all_names(self) -> list[str]:
        return [*COUNTING_STAGES, *map(stage_name, self._all_entries)]

    @property
    def names(self) -> list[str]:
        """The stages that run, in order."""
        names = self._all_names
        return names[: names.index(self.until) + 1] if self.until else names

    @property
    def entries(self) -> list[StageEntry]:
        """The stages that run after `frequency`."""
        return [entry for entry in self._all_entries if self.runs(stage_name(entry))]

    @property
    def stops_early(self) -> bool:
        return self.names != self._all_names

    def runs(self, stage: str) -> bool:
        return stage in self.names

    @property
    def pool_limit(self) -> int | None:
        """The most candidates to keep. A given `min_frequency` is exact, so it lifts the limit."""
        return self.pool_size or (None if self.min_frequency else PAPER_POOL)

    @property
    def layout(self) -> Layout:
        group, review_id, date = (
            None if column is None else str(column)
            for column in (self.group_column, self.id_column, self.date_column)
        )
        return Layout(tuple(map(str, self.columns)), group, review_id, self.encoding, date)

    @property
    def knp(self) -> KnpOptions:
        return KnpOptions(self.juman_command, self.knp_command, self.knp_timeout)


def stage_name(entry: StageEntry) -> str:
    if not isinstance(entry, str) and not inspect.isfunction(entry):
        raise ValueError("a stage in Python must be a plain function, made with def")
    name = entry.rpartition(":")[2] if isinstance(entry, str) else entry.__name__
    if not re.fullmatch(r"\w[\w-]*", name):
        raise ValueError(f"{name!r} cannot name a stage. Give a function as FILE.py:FUNCTION")
    return name
