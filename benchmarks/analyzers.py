"""How well the Sudachi rules agree with KNP, and what each costs.

    python -m benchmarks.analyzers recorded recorded.knp.gz recorded.index.tsv
    python -m benchmarks.analyzers live SENTENCES.txt [--juman-command C] [--knp-command C]

The index has a header and the columns id, text, predicates and main predicate.
"""

import argparse
import gzip
import os
import time
import zlib
from collections import Counter
from pathlib import Path

from konkyo_corpus.japanese.dictionary import morphemes
from konkyo_pipeline.analysis import Analysis, Failure, KnpOptions, open_analyzer
from konkyo_pipeline.analysis.knp_output import read_output


def cpu_seconds() -> float:
    """Of this process and of the children that it has waited for."""
    return sum(os.times()[:4])


def is_held_out(text: str) -> bool:
    """The three recorded sentences in ten that were not seen while the rules were written."""
    return zlib.crc32(text.encode()) % 10 >= 7


def head_word(knp_predicate: str) -> str:
    """The first word of a 用言代表表記, in Sudachi's spelling."""
    parts = morphemes(knp_predicate.split("/")[0])
    words = [m for m in parts if m.part_of_speech()[0] != "接頭辞"]
    return "".join(m.normalized_form() for m in words if m.surface() != "だ")


def pairs_alike(keys: list[object]) -> int:
    return sum(count * (count - 1) // 2 for count in Counter(keys).values())


def compare(title: str, by_knp: dict[str, Analysis]) -> None:
    with open_analyzer("sudachi") as sudachi:
        results = sudachi.analyze(list(by_knp))
    both = [
        (k, s) for k, s in zip(by_knp.values(), results, strict=True) if isinstance(s, Analysis)
    ]
    kept = [(k, s) for k, s in both if k.predicates <= 1 and s.predicates <= 1]
    verdicts = sum((k.predicates <= 1) == (s.predicates <= 1) for k, s in both)
    counts = sum(k.predicates == s.predicates for k, s in both)
    heads = sum(
        s.main_predicate.split("+")[0].endswith(head_word(k.main_predicate)) for k, s in kept
    )
    knp_keeps = sum(k.predicates <= 1 for k in by_knp.values())
    print(f"{title}: {len(by_knp):,} sentences, of which KNP keeps {knp_keeps / len(by_knp):.0%}")
    print(f"  same keep or drop {verdicts / len(by_knp):.1%}, count {counts / len(by_knp):.1%}")
    print(f"  of the {len(kept):,} that both keep, same head word {heads / len(kept):.1%}")
    for field in ("main_predicate", "structure"):
        keys = [(getattr(k, field), getattr(s, field)) for k, s in kept]
        shared = pairs_alike(list(keys))
        by_k, by_s = (max(1, pairs_alike([key[side] for key in keys])) for side in (0, 1))
        print(
            f"  pairs alike in {field}: precision {shared / by_s:.1%}, recall {shared / by_k:.1%}"
        )


def recorded(output: Path, index: Path) -> None:
    blocks = gzip.decompress(output.read_bytes()).decode().split("EOS\n")[:-1]
    rows = [line.split("\t") for line in index.read_text(encoding="utf-8").splitlines()[1:]]
    read = {}
    for block, (_, text, count, main) in zip(blocks, rows, strict=True):
        result = read_output(block)
        if isinstance(result, Analysis) and (result.predicates, result.main_predicate) == (
            int(count),
            main,
        ):
            read[text] = result
    print(f"Read as the index says: {len(read):,} of {len(rows):,}")
    compare("Held out", {text: found for text, found in read.items() if is_held_out(text)})
    compare("All", read)


def live(sentences: Path, options: KnpOptions) -> None:
    texts = sentences.read_text(encoding="utf-8").splitlines()
    start = cpu_seconds()
    with open_analyzer("knp", options) as knp:
        results = dict(zip(texts, knp.analyze(texts), strict=True))
    knp_seconds = cpu_seconds() - start
    with open_analyzer("sudachi") as sudachi:
        sudachi.analyze(texts)
        start = time.process_time()
        sudachi.analyze(texts)
        sudachi_seconds = time.process_time() - start
    print("KNP failed on:", Counter(r.reason for r in results.values() if isinstance(r, Failure)))
    compare(sentences.name, {t: r for t, r in results.items() if isinstance(r, Analysis)})
    print(
        f"  sentences a CPU-second: KNP {len(texts) / knp_seconds:,.0f}, "
        f"Sudachi {len(texts) / sudachi_seconds:,.0f} ({knp_seconds / sudachi_seconds:.0f} times)"
    )


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__.splitlines()[0])
    parser.add_argument("source", choices=("recorded", "live"))
    parser.add_argument("files", type=Path, nargs="+")
    parser.add_argument("--juman-command", default=KnpOptions.juman_command)
    parser.add_argument("--knp-command", default=KnpOptions.knp_command)
    arguments = parser.parse_args()
    if arguments.source == "recorded":
        recorded(*arguments.files)
    else:
        for file in arguments.files:
            live(file, KnpOptions(arguments.juman_command, arguments.knp_command))


if __name__ == "__main__":
    main()
