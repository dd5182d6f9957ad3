"""`konkyo filter --until length` beside a plain Python count, on text with real punctuation.

    python -m benchmarks.counting REAL_REVIEWS... [--sentences N] [--keep FILE.csv]

The input is the real reviews' raw text, repeated up to the size. Each copy has another kanji
before most of its particles, so that, as in a real file of that size, most sentences occur once.
"""

import argparse
import csv
import re
import tempfile
from collections.abc import Sequence
from itertools import count
from pathlib import Path
from random import Random
from statistics import median

from benchmarks.pipeline import measure
from konkyo_corpus.project import Project
from konkyo_pipeline.reading.columns import Layout
from konkyo_pipeline.reading.files import Reader, review_files

_TURNS = 5
"""On a shared machine, one run's CPU time is off by up to a tenth."""
_LEFT_AS_WRITTEN = 0.15
_NOUN_END = re.compile("[一-鿿](?=[はがもにでをの])")
_SENTENCE = re.compile(r"[^。!?！？\n]+")


def write_reviews(real: Sequence[Path], path: Path, sentences: int) -> None:
    files, _ = review_files(Project(path.parent), real)
    texts = [text for batch, _ in Reader(files, Layout()).batches() for text in batch]
    parts = [(_NOUN_END.split(text), len(_SENTENCE.findall(text))) for text in texts]
    kanji, chance = sorted(set(_NOUN_END.findall("".join(texts)))), Random(1)
    with path.open("w", encoding="utf-8", newline="") as file:
        writer = csv.writer(file)
        writer.writerow(["review_id", "hotel", "text"])
        for number in count():
            pieces, size = parts[index := chance.randrange(len(parts))]
            changed = chance.choice(kanji).join(pieces)
            text = texts[index] if chance.random() < _LEFT_AS_WRITTEN else changed
            writer.writerow([number, number % 200, text])
            if (sentences := sentences - size) <= 0:
                return


def main() -> None:
    parser = argparse.ArgumentParser(description="Time reading and counting.")
    parser.add_argument("real", type=Path, nargs="+")
    parser.add_argument("--sentences", type=int, default=3_000_000)
    parser.add_argument("--keep", type=Path, help="write the input here, or reuse it")
    arguments = parser.parse_args()
    with tempfile.TemporaryDirectory() as folder:
        path = arguments.keep or Path(folder, "reviews.csv")
        if not path.exists():
            write_reviews(arguments.real, path, arguments.sentences)
        ratios = []
        for turn in range(_TURNS):
            plain = measure("-c", f"from benchmarks.pipeline import *; plain_count({str(path)!r})")
            (project := Path(folder, str(turn))).mkdir()
            cost = measure("-m", "konkyo", "-C", project, "filter", path, "--until", "length")
            ratios.append(cost.cpu_seconds / plain.cpu_seconds)
            print(f"A plain count: {plain}. filter: {cost}, {ratios[-1]:.2f} plain counts")
        print(f"Median: {median(ratios):.2f} plain counts")


if __name__ == "__main__":
    main()
