"""A first round from real reviews; the screens and vectors against JRTE; and ranking's cost.

python -m benchmarks.pairing round REVIEWS... --trained PROJECT
python -m benchmarks.pairing screens rte.nlp2020_base.tsv rte.nlp2020_append.tsv [--split S]
python -m benchmarks.pairing vectors rte.nlp2020_base.tsv pn.tsv [--layers N...]
python -m benchmarks.pairing ranking [--candidates N...]
"""

import argparse
import json
import resource
import tempfile
import time
from pathlib import Path

import numpy as np

from benchmarks.pipeline import measure
from konkyo_corpus.project import Project
from konkyo_corpus.records.files import read_records
from konkyo_pipeline.models.load import load_encoder, load_entailment
from konkyo_pipeline.pairing import PairSettings, SentenceVectors, nearest
from konkyo_pipeline.pairing.ranking import Vectors, quantise
from konkyo_pipeline.pairing.screens import EFFECTS, Effect, Screens

WIDTH = 384
QUERIES = 2_017
DEPTH = 103
BASELINE_QUERIES = 50
PAIRS_SCORED = 1_200


def first_round(reviews: list[Path], trained: Path) -> None:
    """`konkyo run` with no options, and its pairs by the entailment model of another project."""
    with tempfile.TemporaryDirectory() as folder:
        cost = measure("-m", "konkyo", "-C", folder, "run", *reviews, "--json")
        report = json.loads(cost.output)
        records = read_records(report["pairing"]["path"]).records
    model = load_entailment(Project(trained))
    scores = model.scores([(r.premise, r.hypothesis) for r in records[:PAIRS_SCORED]])
    print(
        f"{report['reviews']:,} reviews: {len(records):,} pairs of "
        f"{report['pairing']['hypotheses']:,} hypotheses, which average "
        f"{np.mean([len(record.hypothesis) for record in records]):.1f} characters. Entailments: "
        f"{(scores >= model.threshold).mean():.1%}, forecast "
        f"{report['pairing']['expected_entailment']:.1%}. {cost}"
    )


def screens(files: list[Path], splits: list[str]) -> None:
    """Workers disagreed on a pair if some, but not all, answered that it is entailment."""
    records = [r for file in files for r in read_records(file).records if r.split in splits]
    votes = [record.votes or {} for record in records]
    split = np.array([0 < v.get("entailment", 0) < sum(v.values()) for v in votes])
    unsure = np.array([v.get("unknown", 0) > 0 for v in votes])
    # A sentence recurs in many pairs, so the bootstrap draws hypotheses, not pairs.
    _, hypothesis = np.unique([record.hypothesis for record in records], return_inverse=True)
    weights = np.random.default_rng(0).poisson(size=(1_000, hypothesis.max() + 1))[:, hypothesis]

    def resampled(rows: np.ndarray) -> np.ndarray:
        totals = np.maximum(1, weights[:, rows].sum(axis=1))
        return np.asarray(weights[:, rows] @ split[rows] / totals)

    print(f"{len(records):,} pairs: split {split.mean():.1%}, cannot judge {unsure.mean():.1%}")
    for name, effect in EFFECTS.items():
        match = Screens(PairSettings(screens=(name,))).match
        caught = np.array(
            [
                bool(
                    match(r.hypothesis) or (effect is not Effect.NO_HYPOTHESIS and match(r.premise))
                )
                for r in records
            ]
        )
        low, high = np.percentile(resampled(caught) - resampled(~caught), [2.5, 97.5]) * 100
        print(
            f"{name:16}{caught.sum():5} pairs: split {split[caught].mean():.1%} against "
            f"{split[~caught].mean():.1%} ({low:+.1f} to {high:+.1f} points), "
            f"cannot judge {unsure[caught].mean():.1%}"
        )


def vectors(pairs: Path, background: Path, depths: list[int]) -> None:
    """How many entailing premises are among the 100 nearest of all the file's sentences."""
    records = read_records(pairs).records
    texts = sorted({text for record in records for text in record.sentences})
    row = {text: index for index, text in enumerate(texts)}
    frequencies = [record.text for record in read_records(background).records]
    for layers in depths:
        with tempfile.TemporaryDirectory() as folder:
            encoder = load_encoder(Project(folder), layers=layers, threads=1)
            list(encoder.token_vectors(texts[:1]))
            start = time.process_time()
            space = SentenceVectors(texts, encoder, frequencies, Path(folder))
            report = f"{layers:2} layers: {len(texts) / (time.process_time() - start):,.0f} a CPU-s"
            for split in ("dev", "test"):
                true = [r for r in records if r.split == split and r.label == "entailment"]
                own = np.array([row[record.hypothesis] for record in true])
                found = nearest(space.embed([r.hypothesis for r in true]), space, 100, own).rows
                hits = found == np.array([row[record.premise] for record in true])[:, None]
                report += f", {split} {hits.any(axis=1).mean():.1%} of {len(true)}"
        print(report)


class RandomPool:
    """A pool that is made as it is read, so that the process holds none of it."""

    def __init__(self, size: int) -> None:
        self._size = size
        self._stock = quantise(np.random.default_rng(0).standard_normal((8_192, WIDTH)))

    def __len__(self) -> int:
        return self._size

    def __getitem__(self, rows: slice) -> Vectors:
        start, stop, _ = rows.indices(self._size)
        columns = np.random.default_rng(start).permutation(WIDTH)
        return self._stock[: stop - start].take(columns, axis=1)


def ranking(sizes: list[int]) -> None:
    """Against a full product and a stable sort, which is timed on a few of the queries."""
    queries = quantise(np.random.default_rng(1).standard_normal((QUERIES, WIDTH)))
    for size in sorted(sizes):
        pool = RandomPool(size)
        start = time.process_time()
        found = nearest(queries, pool, DEPTH)
        seconds = time.process_time() - start
        megabytes = resource.getrusage(resource.RUSAGE_SELF).ru_maxrss / 1024
        asked = queries[:BASELINE_QUERIES].astype(np.float32)
        blocks = (pool[at : at + 8_192].astype(np.float32) for at in range(0, size, 8_192))
        products = np.hstack([asked @ block.T for block in blocks])
        multiplied = time.process_time()
        expected = [np.argsort(-row, kind="stable")[:DEPTH].copy() for row in products]
        plain = (time.process_time() - multiplied) * QUERIES / BASELINE_QUERIES
        print(
            f"{size:,} candidates: {seconds:.1f} CPU-s, peak {megabytes:.0f} MB; sorting alone "
            f"would take {plain:.1f} CPU-s ({plain / seconds:.1f} times); same ranks: "
            f"{np.array_equal(found.rows[:BASELINE_QUERIES], expected)}"
        )


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__.splitlines()[0])
    parser.add_argument("measure", choices=("round", "screens", "vectors", "ranking"))
    parser.add_argument("files", type=Path, nargs="*")
    parser.add_argument("--trained", type=Path, help="a project with a model trained on JRTE")
    parser.add_argument("--split", nargs="+", default=["train", "dev"])
    parser.add_argument("--layers", type=int, nargs="+", default=[1, 2, 12])
    parser.add_argument("--candidates", type=int, nargs="+", default=[100_000, 1_000_000])
    arguments = parser.parse_args()
    if arguments.measure == "round":
        first_round(arguments.files, arguments.trained)
    elif arguments.measure == "screens":
        screens(arguments.files, arguments.split)
    elif arguments.measure == "vectors":
        pairs, background = arguments.files
        vectors(pairs, background, arguments.layers)
    else:
        ranking(arguments.candidates)


if __name__ == "__main__":
    main()
