"""Predicate-argument analysis, by SudachiPy with rules or by Juman++ and KNP."""

from collections.abc import Iterator
from contextlib import closing, contextmanager
from dataclasses import dataclass
from typing import Literal

from konkyo_pipeline.analysis.results import Analysis, Analyzer, Failure

__all__ = ["Analysis", "Analyzer", "AnalyzerName", "Failure", "KnpOptions", "open_analyzer"]

AnalyzerName = Literal["sudachi", "knp"]


@dataclass(frozen=True)
class KnpOptions:
    """How to run the two programs. A command is split as a shell would, but run by none."""

    juman_command: str = "jumanpp"
    knp_command: str = "knp -tab"
    timeout: float = 30.0
    """Seconds for one sentence in one program."""


@contextmanager
def open_analyzer(name: AnalyzerName, knp: KnpOptions | None = None) -> Iterator[Analyzer]:
    """Start an analyser, for use by one thread. Raises `KonkyoError` if it cannot run."""
    if name == "sudachi":
        from konkyo_pipeline.analysis.sudachi import SudachiAnalyzer

        yield SudachiAnalyzer()
    else:
        from konkyo_pipeline.analysis.knp import KnpAnalyzer

        knp = knp or KnpOptions()
        with closing(KnpAnalyzer(knp.juman_command, knp.knp_command, knp.timeout)) as analyzer:
            yield analyzer
