"""The stages after `frequency`: what each drops and why, and the setting that changes it."""

from abc import ABC, abstractmethod
from collections.abc import Callable, Container, Iterable, Iterator
from dataclasses import dataclass
from functools import cached_property
from pathlib import Path
from typing import TYPE_CHECKING

import numpy as np
import pyarrow as pa

from konkyo_corpus.errors import KonkyoError
from konkyo_corpus.personal_data import has_personal_data
from konkyo_corpus.project import Project
from konkyo_corpus.tasks import Domain, task_kind
from konkyo_pipeline.filters.functions import FunctionProcessor, function_fingerprint
from konkyo_pipeline.filters.pool import POOL_STAGE
from konkyo_pipeline.filters.processors import (
    ANALYSIS,
    SCORES,
    FiltersProcessor,
    PredicateProcessor,
    Processor,
    TaskProcessor,
    open_processor,
)
from konkyo_pipeline.filters.settings import FilterSettings, StageEntry, stage_name
from konkyo_pipeline.models.metrics import THRESHOLD

if TYPE_CHECKING:
    from konkyo_pipeline.models.inference.runtime import StoredModel
    from konkyo_pipeline.models.load import Classifier, Filters

Reasons = Iterable[str | None]


@dataclass(frozen=True)
class Setup:
    """What a run's stages are made from."""

    project: Project
    settings: FilterSettings
    withheld: Container[str] = ()
    shared_folder: Callable[["StoredModel"], Path] = lambda model: model.folder
    """Gives a folder of the model that the workers can see."""

    @cached_property
    def filters(self) -> "Filters":
        from konkyo_pipeline.models.load import load_filters

        return load_filters(self.project)


class Stage(ABC):
    """Keeps or drops each distinct sentence. It loads no model until a sentence reaches it."""

    columns = pa.schema([])
    """What its processor adds to each sentence."""

    def __init__(self, entry: StageEntry, setup: Setup) -> None:
        self.name = stage_name(entry)
        self._entry, self._setup, self._settings = entry, setup, setup.settings

    @abstractmethod
    def reasons(self, rows: pa.Table) -> Reasons:
        """For each row of `text`, `count` and the annotations so far: None, or why it goes."""

    @property
    @abstractmethod
    def remedy(self) -> str:
        """How to keep more."""

    @property
    def processor(self) -> Processor | None:
        return None

    @property
    def model(self) -> str | None:
        """Which model it asks, in words."""
        return None

    def check(self) -> None:
        """Raise now what would otherwise stop the run after the reading."""
        if self.processor:
            open_processor(self.processor, self.columns)


class Length(Stage):
    def reasons(self, rows: pa.Table) -> Iterator[str | None]:
        least, most = self._settings.min_length, self._settings.max_length
        for length in map(len, rows["text"].to_pylist()):
            if least <= length <= most:
                yield None
            else:
                limit = f"minimum is {least}" if length < least else f"maximum is {most}"
                yield f"has {length} characters, and the {limit}"

    @property
    def remedy(self) -> str:
        least, most = self._settings.min_length, self._settings.max_length
        return f"Lower --min-length from {least} or raise --max-length from {most}."


class Predicate(Stage):
    columns = ANALYSIS

    @property
    def processor(self) -> Processor:
        return PredicateProcessor(self._settings.analyzer, self._settings.knp)

    def reasons(self, rows: pa.Table) -> Reasons:
        most = self._settings.max_predicates
        return (
            f"has {count} predicates, and the maximum is {most}" if count > most else None
            for count in rows["predicates"].to_pylist()
        )

    @property
    def remedy(self) -> str:
        return f"Raise --max-predicates from {self._settings.max_predicates}."


class Privacy(Stage):
    remedy = "Those sentences hold personal data. Add more reviews."

    def reasons(self, rows: pa.Table) -> Reasons:
        return privacy_reasons(rows["text"].to_pylist(), self._setup.withheld)


def privacy_reasons(texts: Iterable[str], withheld: Container[str]) -> Iterator[str | None]:
    for text in texts:
        if text in withheld:
            yield "is withheld in this project, as personal data"
        else:
            yield "seems to hold personal data" if has_personal_data(text) else None


class _Scored(Stage):
    """Keeps a sentence whose probability, in one column, reaches a threshold."""

    @property
    @abstractmethod
    def _test(self) -> tuple[str, float, str]:
        """The column, the threshold, and what is said of a sentence below it."""

    def reasons(self, rows: pa.Table) -> Reasons:
        column, threshold, fault = self._test
        least = float(np.float32(threshold))
        return (
            f"{fault}: it scores {score:.3f}, and the threshold is {threshold:.3f}"
            if score < least
            else None
            for score in rows[column].to_pylist()
        )


class _ScoredByFilters(_Scored):
    columns = SCORES

    def check(self) -> None:
        """There is always a model, but the starter may have to be trained: that can wait."""

    @property
    def processor(self) -> Processor:
        return FiltersProcessor(self._setup.shared_folder(self._setup.filters))

    @property
    def model(self) -> str:
        return self._setup.filters.description

    @property
    def remedy(self) -> str:
        column, threshold, _ = self._test
        return f"Lower --{column}-threshold from {threshold:.2f}, or use `konkyo train filters`."


class Feature(_ScoredByFilters):
    @cached_property
    def _test(self) -> tuple[str, float, str]:
        subject = self._setup.project.settings(Domain).subject["en"]
        threshold = _given(self._settings.feature_threshold)
        return "feature", threshold, f"is not about the {subject}"


class Polarity(_ScoredByFilters):
    @cached_property
    def _test(self) -> tuple[str, float, str]:
        settings = self._settings
        return {
            "positive": ("positive", _given(settings.positive_threshold), "is not positive"),
            "negative": ("negative", _given(settings.negative_threshold), "is not negative"),
            "any": ("positive", 0.0, ""),
        }[settings.polarity]


class Task(_Scored):
    """Keeps what the model of a task kind gives that kind's first label."""

    def __init__(self, entry: StageEntry, setup: Setup) -> None:
        super().__init__(entry, setup)
        try:
            self._kind = task_kind(self.name, setup.project)
        except KonkyoError as error:
            raise KonkyoError(
                f"{self.name} is none of the stages {', '.join(_BUILT_IN)}, nor FILE.py:FUNCTION. "
                f"{error}"
            ) from None
        if self._kind.paired:
            raise KonkyoError(f"{self.name} asks about pairs, so it cannot filter sentences.")
        self.columns = pa.schema({f"{self.name}_score": pa.float32()})

    @cached_property
    def _classifier(self) -> "Classifier":
        from konkyo_pipeline.models.load import load_model

        return load_model(self._setup.project, self._kind)

    @property
    def processor(self) -> Processor:
        return TaskProcessor(self._setup.shared_folder(self._classifier), self._kind)

    @property
    def model(self) -> str:
        return f"for {self.name}, {self._classifier.description}"

    @property
    def _test(self) -> tuple[str, float, str]:
        in_place_of_feature = self.name in self._settings.keep
        given = self._settings.feature_threshold if in_place_of_feature else None
        fault = f"is not “{self._kind.answer_title(self._kind.labels[0], 'en')}” for {self.name}"
        return self.columns.names[0], _given(given, self._classifier.threshold), fault

    @property
    def remedy(self) -> str:
        return f"Label more sentences, and run `konkyo train task {self.name}` again."


class Function(Stage):
    """A stage of the user's own, in Python."""

    def __init__(self, entry: StageEntry, setup: Setup) -> None:
        super().__init__(entry, setup)
        if self.name in (*_BUILT_IN, POOL_STAGE):
            raise KonkyoError(f"{self.name} is a built-in stage. Give your function another name.")
        self.columns = pa.schema({f"{self.name}_reason": pa.string()})

    @cached_property
    def processor(self) -> Processor:
        if not isinstance(self._entry, str):
            return FunctionProcessor(self.name, self._entry, function_fingerprint(self._entry))
        if file := self._entry.rpartition(":")[0]:
            return FunctionProcessor(self.name, self._setup.project.root / file)
        raise KonkyoError(
            f"The {self.name} stage was a function of the program that ran the filters, so it "
            "cannot see new sentences. Name it in konkyo.toml, as FILE.py:FUNCTION."
        )

    def reasons(self, rows: pa.Table) -> Reasons:
        return list(rows[self.columns.names[0]].to_pylist())

    @property
    def remedy(self) -> str:
        return f"`konkyo sentences --stage {self.name} --dropped` shows its reasons."


_BUILT_IN: dict[str, Callable[[StageEntry, Setup], Stage]] = {
    "length": Length,
    "predicate": Predicate,
    "privacy": Privacy,
    "feature": Feature,
    "polarity": Polarity,
}


def make_stages(setup: Setup) -> list[Stage]:
    """The stages that run after `frequency`, in order."""

    def make(entry: StageEntry) -> Stage:
        is_function = not isinstance(entry, str) or ":" in entry
        return (Function if is_function else _BUILT_IN.get(str(entry), Task))(entry, setup)

    return list(map(make, setup.settings.entries))


def _given(setting: float | None, default: float = THRESHOLD) -> float:
    return default if setting is None else setting
