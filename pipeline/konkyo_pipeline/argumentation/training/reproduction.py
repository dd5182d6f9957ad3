"""The paper's tables 1 to 3, with our scores beside its own."""

import logging
from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from pathlib import Path
from typing import Any, Unpack

from konkyo_corpus.errors import KonkyoError
from konkyo_corpus.project import Project
from konkyo_pipeline.argumentation.evaluation.scores import MEASURES, bootstrap
from konkyo_pipeline.argumentation.settings import ArgumentOptions
from konkyo_pipeline.argumentation.splits import Split
from konkyo_pipeline.argumentation.training.experiments import Run, read_splits, run_all, summarise
from konkyo_pipeline.argumentation.training.trainer import choose_settings

logger = logging.getLogger(__name__)

_ESSAY_SEEDS = 3
_FOLDS_OF_A_BASELINE = 5
_FULL_MODEL: ArgumentOptions = {
    "representation": "ac-ce-adu",
    "adu_context": True,
    "ac_context": True,
    "ce_context": True,
    "only": None,
}
"""What the rows vary. It outranks the project's settings, or a row's name would be untrue."""


@dataclass(frozen=True)
class _Row:
    table: int
    name: str
    paper: tuple[float | None, float | None, float | None, float | None]
    """Its MEASURES, with ELMo unless the name says otherwise."""
    options: ArgumentOptions | None = None
    """None for a row that is only quoted."""


_ESSAY_ROWS = (
    _Row(1, "AC-CE-ADU", (80.9, 80.4, 75.8, 86.5), {}),
    _Row(1, "ADU", (78.5, 78.4, 73.7, 83.5), {"representation": "adu"}),
    _Row(1, "Bag of words", (74.0, 73.7, 66.7, 81.5), {"representation": "bow"}),
    _Row(1, "AC-CE-ADU, GloVe", (79.7, 78.3, 77.2, 83.6)),
    _Row(1, "ADU, GloVe", (78.7, 78.1, 75.5, 82.6)),
    _Row(1, "Bag of words, GloVe", (76.1, 74.2, 71.3, 82.8)),
    _Row(1, "Pointer network (Potash et al. 2017)", (None, 76.7, None, 84.9)),
    _Row(1, "Pointer network, rebuilt for the paper", (None, 76.3, None, 84.7)),
    _Row(1, "Joint ILP (Stab and Gurevych 2017)", (75.2, 75.1, 68.0, 82.6)),
    _Row(2, "No ADU context", (80.5, 80.4, 75.9, 85.1), {"adu_context": False}),
    _Row(2, "No AC context", (79.3, 79.3, 74.1, 84.9), {"ac_context": False}),
    _Row(2, "No CE context", (80.0, 78.7, 76.7, 84.7), {"ce_context": False}),
    _Row(2, "Links only", (None, 78.3, None, None), {"only": "link"}),
    _Row(2, "Link types only", (None, None, 75.2, None), {"only": "link_type"}),
    _Row(2, "Component types only", (None, None, None, 85.3), {"only": "component_type"}),
)
_MICROTEXT_ROWS = (
    _Row(3, "AC-CE-ADU", (78.0, 72.8, 80.8, 80.3), {}),
    _Row(3, "ADU", (76.4, 71.9, 76.9, 80.3), {"representation": "adu"}),
    _Row(3, "Bag of words", (70.6, 71.6, 57.4, 82.7), {"representation": "bow"}),
)


def reproduce_tables(
    project: Project,
    *,
    essays: str | Path | None = None,
    microtexts: str | Path | None = None,
    folds: str | Path | None = None,
    full: bool = False,
    jobs: int | None = None,
    **options: Unpack[ArgumentOptions],
) -> list[dict[str, Any]]:
    """One row for each of the paper's: tables 1 and 2 on `essays`, table 3 on `microtexts`.

    The full model takes three seeds or every fold. Unless `full`, the other rows take one seed
    or five folds. `p` is the bootstrap test of the full model against a row, on their shared runs.
    """
    if not (essays or microtexts) or bool(microtexts) != bool(folds):
        raise KonkyoError("Give --essays, or --microtexts with --folds, or all three.")
    corpora: list[tuple[Sequence[_Row], list[Split], int]] = []
    if essays:
        corpora.append((_ESSAY_ROWS, read_splits(essays), _ESSAY_SEEDS))
    if microtexts:
        corpora.append((_MICROTEXT_ROWS, read_splits(microtexts, folds), 1))
    return [row for corpus in corpora for row in _rows(project, *corpus, full, jobs, options)]


def _rows(
    project: Project,
    rows: Sequence[_Row],
    splits: Sequence[Split],
    seeds: int,
    full: bool,
    jobs: int | None,
    options: ArgumentOptions,
) -> Iterator[dict[str, Any]]:
    common = choose_settings(project, splits[0].train, options)
    best: list[Run] = []
    for row in rows:
        paper = dict(zip(MEASURES, row.paper, strict=True))
        result: dict[str, Any] = {
            "table": row.table,
            "model": row.name,
            "paper": paper,
            "ours": None,
        }
        if row.options is not None:
            logger.info("Table %s: %s", row.table, row.name)
            settings = common.model_copy(update=_FULL_MODEL | row.options)
            folds, count = (
                (splits, seeds) if full or not best else (splits[:_FOLDS_OF_A_BASELINE], 1)
            )
            runs = run_all(project, folds, settings, count, jobs)
            summary = summarise(runs)
            measures = [name for name in MEASURES if paper[name] is not None]
            result |= {"encoder": settings.encoder, "seeds": count, "folds": len(folds)}
            result["ours"] = {name: summary[name] for name in measures}
            result["spread"] = {name: summary["spread"][name] for name in measures}
            result["classes"] = None if settings.only else summary["classes"]
            if best:
                p = _significance(best, runs)
                result["p"] = {name: p[name] for name in measures}
            best = best or runs
        yield result


def _significance(best: Sequence[Run], runs: Sequence[Run]) -> dict[str, float]:
    """Each text counts once, with its first predictions: repeats are no new evidence."""
    rivals = {(run.fold, run.seed): run.predicted for run in best}
    texts: dict[int, tuple[Any, ...]] = {}
    for run in runs:
        for three in zip(run.gold, rivals[run.fold, run.seed], run.predicted, strict=True):
            texts.setdefault(id(three[0]), three)
    return bootstrap(*zip(*texts.values(), strict=True))
