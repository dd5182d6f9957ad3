"""Scores a saved parser on annotated data."""

import logging
from dataclasses import asdict
from pathlib import Path
from typing import Any

from konkyo_corpus.project import Project
from konkyo_pipeline.argumentation.evaluation.analyses import head_accuracy
from konkyo_pipeline.argumentation.evaluation.matching import end_to_end
from konkyo_pipeline.argumentation.evaluation.scores import bootstrap, score
from konkyo_pipeline.argumentation.formats import read_units
from konkyo_pipeline.argumentation.network.features import unit_digest
from konkyo_pipeline.argumentation.network.model import Parser, load_parser
from konkyo_pipeline.argumentation.output.plot import plot_connectives
from konkyo_pipeline.argumentation.splits import annotated
from konkyo_pipeline.argumentation.units import Unit

logger = logging.getLogger(__name__)


def evaluate_parser(
    project: Project,
    model: str | Path,
    data: str | Path,
    *,
    against: str | Path | None = None,
    plot: str | Path | None = None,
    encoding: str | None = None,
) -> dict[str, Any]:
    """Score the test split of `data`, or all of it if it has none. Scores are percentages.

    `overall`, `link`, `link_type` and `component_type` take the components as given;
    `end_to_end` does not. `against` is another model, for the paired bootstrap test. `plot` is
    an SVG file to draw the connectives' vectors in.
    """
    parser = load_parser(project, Path(model))
    rival = load_parser(project, Path(against)) if against else None
    units = read_units(data, encoding)
    if annotated(test := [unit for unit in units if unit.split == "test"]):
        units = test
    gold = annotated(units)
    seen = _count_seen(model, parser, gold)
    predicted = parser.predict(gold)
    parses = not parser.ensemble.settings.only
    report = asdict(score(gold, predicted)) | {
        "units": len(gold),
        "units_seen_in_training": seen,
        "encoder": parser.ensemble.settings.encoder,
        "fine_tuned": parser.ensemble.settings.fine_tune,
        "end_to_end": end_to_end(units, list(parser.parse(units))) if parses else None,
        "head_accuracy": {
            name: {group: asdict(accuracy) for group, accuracy in groups.items()}
            for name, groups in head_accuracy(gold, predicted).items()
        },
    }
    if against and rival:
        _count_seen(against, rival, gold)
        theirs = rival.predict(gold)
        report["against"] = asdict(score(gold, theirs)) | {"p": bootstrap(gold, predicted, theirs)}
    if plot:
        plot_connectives(parser, gold, Path(plot))
    return report


def _count_seen(model: str | Path, parser: Parser, units: list[Unit]) -> int:
    if seen := sum(unit_digest(unit) in parser.seen for unit in units):
        logger.warning("%s was trained on %s of these %s units.", model, seen, len(units))
    return seen
