"""The argument parser's readers and scorer against known counts, and its speed on raw text.

python -m benchmarks.argument counts DATA [--folds FILE]
python -m benchmarks.argument speed MODEL DATA [--paragraphs N]
"""

import argparse
import statistics
import subprocess
import sys
import tempfile
import time
from collections import Counter
from dataclasses import replace
from pathlib import Path

from konkyo_pipeline.argumentation.evaluation.scores import MEASURES, score
from konkyo_pipeline.argumentation.formats import read_units
from konkyo_pipeline.argumentation.splits import annotated, own_split, read_folds
from konkyo_pipeline.argumentation.units import BODY, SUPPORT, Unit
from konkyo_pipeline.models.card import read_card

BASELINE_PARAGRAPHS = 20


def all_premises(unit: Unit) -> Unit:
    labelled = (replace(c, type="Premise", head=None, link=SUPPORT) for c in unit.components)
    return replace(unit, components=tuple(labelled))


def claim_first(unit: Unit) -> Unit:
    first, *rest = all_premises(unit).components
    if unit.paragraph_type == BODY:
        labelled = [replace(first, type="Claim"), *(replace(c, head=0) for c in rest)]
    else:
        labelled = [replace(c, type="MajorClaim") for c in (first, *rest)]
    return replace(unit, components=tuple(labelled))


def counts(data: Path, folds: Path | None) -> None:
    units = annotated(read_units(data))
    split = own_split(units)
    for name, part in vars(split).items():
        components = [c for unit in part for c in unit.components]
        found = Counter(label for c in components for label in (c.type, c.link) if label)
        linked = sum(c.head is not None for c in components)
        pairs = sum(len(u.components) * (len(u.components) - 1) for u in part)
        print(f"{name}: {len(part)} units, {linked} linked, {pairs - linked} not, {dict(found)}")
    tests = [s.test for s in read_folds(folds, units, units)] if folds else [split.test or units]
    for predict in (all_premises, claim_first):
        scores = [score(test, list(map(predict, test))) for test in tests]
        means = {name: statistics.fmean(getattr(s, name) for s in scores) for name in MEASURES}
        print(predict.__name__, ", ".join(f"{name} {mean:.2f}" for name, mean in means.items()))


def speed(model: Path, data: Path, count: int) -> None:
    """The whole command, start-up included, against one plain pass of the uncut encoder."""
    import torch

    from konkyo_pipeline.models.network.pretrained import open_pretrained

    units = annotated(read_units(data))[:count]
    with tempfile.TemporaryDirectory() as folder:
        file = Path(folder, "text.txt")
        file.write_text("\n\n".join(unit.text for unit in units), encoding="utf-8")
        command = [sys.executable, "-m", "konkyo", "argument", "parse", str(model), str(file)]
        start = time.perf_counter()
        subprocess.run(command, check=True, stdout=subprocess.DEVNULL)
        rate = len(units) / (time.perf_counter() - start)
    encoder, tokenizer = open_pretrained(read_card(model).encoder, trim=False)
    sample = units[:: len(units) // BASELINE_PARAGRAPHS + 1]
    start = time.perf_counter()
    with torch.inference_mode():
        for unit in sample:
            encoder(input_ids=torch.tensor([tokenizer(unit.text)["input_ids"]]))
    baseline = len(sample) / (time.perf_counter() - start)
    words = statistics.fmean(len(unit.words) for unit in units)
    print(f"{len(units)} paragraphs of {words:.0f} words: {rate:.1f} a second")
    print(f"the plain encoder alone: {baseline:.1f} a second; ratio {rate / baseline:.2f}")


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    commands = parser.add_subparsers(dest="command", required=True)
    counting, timing = commands.add_parser("counts"), commands.add_parser("speed")
    counting.add_argument("data", type=Path)
    counting.add_argument("--folds", type=Path)
    timing.add_argument("model", type=Path)
    timing.add_argument("data", type=Path)
    timing.add_argument("--paragraphs", type=int, default=400)
    arguments = parser.parse_args()
    if arguments.command == "counts":
        counts(arguments.data, arguments.folds)
    else:
        speed(arguments.model, arguments.data, arguments.paragraphs)


if __name__ == "__main__":
    main()
