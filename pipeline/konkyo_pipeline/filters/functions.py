"""A user's Python function, as the processor of a stage."""

import inspect
import re
import runpy
import traceback
from collections.abc import Iterator, Mapping
from contextlib import contextmanager
from dataclasses import dataclass
from functools import partial
from pathlib import Path
from types import CodeType, FunctionType
from typing import ClassVar

from konkyo_corpus.digests import digest, files_digest
from konkyo_corpus.errors import KonkyoError
from konkyo_pipeline.filters.processors import Annotate
from konkyo_pipeline.filters.settings import StageFunction


@dataclass(frozen=True)
class FunctionProcessor:
    stage: str
    source: StageFunction | Path
    """The function, or the file that defines it under the stage's name."""
    fingerprint: str | None = None
    """Of a function, taken before it travels: a worker gets a copy with less around it."""

    shard_size: ClassVar[int] = 1_000
    uses_gpu: ClassVar[bool] = False

    @property
    def name(self) -> str:
        return f"function-{self.stage}"

    @contextmanager
    def open(self) -> Iterator[tuple[str, Annotate]]:
        function = self._load(self.source) if isinstance(self.source, Path) else self.source
        yield self.fingerprint or function_fingerprint(function), partial(self._annotate, function)

    def _load(self, path: Path) -> StageFunction:
        if not path.is_file():
            raise KonkyoError(f"The {self.stage} stage needs {path}, which is not there.")
        with self._blamed():
            function = runpy.run_path(str(path)).get(self.stage)
        if not inspect.isfunction(function):
            raise KonkyoError(f"{path} defines no function named {self.stage}.")
        return function

    def _annotate(self, function: StageFunction, texts: list[str]) -> list[object]:
        with self._blamed():
            reasons = list(function(list(texts)))
        odd = [repr(r) for r in reasons if r is not None and not (r and isinstance(r, str))]
        if odd or len(reasons) != len(texts):
            gave = odd[0] if odd else f"{len(reasons):,} results for {len(texts):,} sentences"
            raise KonkyoError(
                f"The {self.stage} stage gave {gave}. For each sentence, give None to keep it, "
                "or a string that says why it is dropped."
            )
        return [[reason and " ".join(reason.split()) for reason in reasons], [None] * len(texts)]

    @contextmanager
    def _blamed(self) -> Iterator[None]:
        """A fault in the function stops the run: counted as a verdict, it would pass unseen."""
        try:
            yield
        except Exception as error:
            place = traceback.extract_tb(error.__traceback__)[-1]
            raise KonkyoError(
                f"The {self.stage} stage stopped at {place.filename}, line {place.lineno}: "
                f"{type(error).__name__}: {error}"
            ) from error


def function_fingerprint(function: StageFunction) -> str:
    """Changes with the function's code, its file, and the plain values and paths that it names."""
    return digest(_inputs(function, set()))


def _inputs(value: object, seen: set[int]) -> object:
    match value:
        case str() | bytes() | int() | float() | None:
            return repr(value)
        case re.Pattern():
            return [repr(value.pattern), value.flags]
        case Path():
            return files_digest([value])
        case CodeType():
            return [value.co_code.hex(), value.co_names, _inputs(value.co_consts, seen)]
        case set() | frozenset():
            return sorted(digest(_inputs(member, seen)) for member in value)
        case Mapping():
            return _inputs(list(value.items()), seen)
        case list() | tuple():
            return [_inputs(member, seen) for member in value]
        case FunctionType() if id(value) not in seen:
            seen.add(id(value))
            return _inputs(_function_inputs(value), seen)
    return type(value).__name__


def _function_inputs(function: FunctionType) -> list[object]:
    code, module = function.__code__, function.__globals__
    named = [module[name] for name in sorted(_names(code)) if name in module]
    # Another module's function counts by its file, or this would walk through whole libraries.
    own = [
        Path(value.__code__.co_filename)
        if inspect.isfunction(value) and value.__module__ != function.__module__
        else value
        for value in named
    ]
    enclosed = [cell.cell_contents for cell in function.__closure__ or ()]
    defaults = [function.__defaults__, function.__kwdefaults__]
    return [code, Path(code.co_filename), own, enclosed, defaults]


def _names(code: CodeType) -> set[str]:
    inner = (constant for constant in code.co_consts if isinstance(constant, CodeType))
    return set(code.co_names).union(*map(_names, inner))
