"""The `[filter]` section of `konkyo.toml`."""

import re
from typing import ClassVar, Literal, Self, get_args

from pydantic import Field, field_validator, model_validator

from konkyo_corpus.project import Settings
from konkyo_pipeline.analysis import AnalyzerName, KnpOptions
from konkyo_pipeline.reading import Layout

StageName = Literal["read", "frequency", "length", "predicate", "feature", "polarity"]
STAGE_NAMES: tuple[StageName, ...] = get_args(StageName)


class FilterSettings(Settings):
    section: ClassVar[str] = "filter"

    columns: tuple[str | int, ...] = ()
    group_column: str | int | None = None
    id_column: str | int | None = None
    encoding: str | None = None

    min_frequency: int = Field(2, ge=1, le=10**9)
    min_length: int = Field(5, ge=1)
    max_length: int = Field(40, le=1_000)
    max_predicates: int = Field(1, ge=1, le=1_000)
    analyzer: AnalyzerName = "sudachi"
    juman_command: str = KnpOptions.juman_command
    knp_command: str = KnpOptions.knp_command
    knp_timeout: float = Field(KnpOptions.timeout, gt=0)
    feature_threshold: float | None = Field(None, ge=0, le=1)
    positive_threshold: float | None = Field(None, ge=0, le=1)

    until: StageName = "polarity"
    jobs: int | None = Field(None, ge=1, le=256)
    scheduler: str | None = None

    @field_validator("scheduler")
    @classmethod
    def _is_an_address(cls, address: str | None) -> str | None:
        if address is not None and not re.fullmatch(r"(\w+://)?[\w.:\[\]-]+/?", address):
            raise ValueError("give the address that `dask scheduler` prints, as tcp://HOST:PORT")
        return address

    @model_validator(mode="after")
    def _lengths_are_in_order(self) -> Self:
        if self.min_length > self.max_length:
            raise ValueError(f"min_length {self.min_length} is above max_length {self.max_length}")
        return self

    @property
    def layout(self) -> Layout:
        group, review_id = (
            None if column is None else str(column)
            for column in (self.group_column, self.id_column)
        )
        return Layout(tuple(map(str, self.columns)), group, review_id, self.encoding)

    @property
    def knp(self) -> KnpOptions:
        return KnpOptions(self.juman_command, self.knp_command, self.knp_timeout)

    def runs(self, stage: StageName) -> bool:
        return STAGE_NAMES.index(stage) <= STAGE_NAMES.index(self.until)
