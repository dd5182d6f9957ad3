"""`konkyo run` beside a plain Python count, and beside the paper's recipe on a sample.

    python -m benchmarks.pipeline REVIEWS.csv [--truth JSON] [--models DIR] [--exact [--recipe]]

The reviews are a UTF-8 CSV with a `text` column. The recipe is the plain count, KNP, and one
BERT-base pass each for feature, polarity and sentence vectors. Its cost is an estimate: the
rates measured on the sample, times the number of sentences that reached each stage.
"""

import argparse
import csv
import json
import random
import re
import resource
import subprocess
import sys
import tempfile
import time
import unicodedata
from collections import Counter
from collections.abc import Callable
from contextlib import suppress
from dataclasses import dataclass
from pathlib import Path

import psutil

BERT_BASE = "google-bert/bert-base-multilingual-cased"
SAMPLE = 96


@dataclass(frozen=True)
class Cost:
    seconds: float
    cpu_seconds: float
    megabytes: float
    """The peak of the resident sizes summed over all processes, so shared pages count twice."""
    output: str

    def __str__(self) -> str:
        return f"{self.seconds:.1f} s, {self.cpu_seconds:.1f} CPU-s, {self.megabytes:,.0f} MB"


def measure(*arguments: object) -> Cost:
    """Run Python with these arguments, and watch it and its descendants."""

    def children_cpu() -> float:
        return sum(resource.getrusage(resource.RUSAGE_CHILDREN)[:2])

    started, cpu, peak = time.perf_counter(), children_cpu(), 0
    with psutil.Popen([sys.executable, *map(str, arguments)], stdout=subprocess.PIPE) as process:
        while True:
            with suppress(psutil.Error):
                family = [process, *process.children(recursive=True)]
                peak = max(peak, sum(member.memory_info().rss for member in family))
            with suppress(subprocess.TimeoutExpired):
                output, _ = process.communicate(timeout=0.2)
                break
    if process.returncode:
        sys.exit(f"{arguments} failed.")
    return Cost(time.perf_counter() - started, children_cpu() - cpu, peak / 1e6, output.decode())


def plain_count(path: str) -> None:
    sentence, counts = re.compile(r"[^。!?\n]+[。!?]*"), Counter[str]()
    with Path(path).open(encoding="utf-8", newline="") as file:
        for row in csv.DictReader(file):
            counts.update(sentence.findall(unicodedata.normalize("NFKC", row["text"])))
    print(len(counts))


def cpu_seconds_each(work: Callable[[list[str]], object], texts: list[str]) -> float:
    def family_cpu() -> float:
        children = psutil.Process().children(recursive=True)
        return time.process_time() + sum(sum(child.cpu_times()[:2]) for child in children)

    work(texts[:4])
    before = family_cpu()
    work(texts)
    return (family_cpu() - before) / len(texts)


def recipe_cost(folder: Path, kept: dict[str, int], juman: str, knp: str) -> float:
    """CPU-seconds for the recipe's stages after the count."""
    import torch
    from transformers import AutoModel, AutoTokenizer

    from konkyo_corpus.project import Project
    from konkyo_pipeline.analysis import KnpOptions, open_analyzer
    from konkyo_pipeline.filters import results

    def sample(stage: str, size: int) -> list[str]:
        texts = results.kept(Project(folder), stage)["text"].to_pylist()
        return random.Random(0).sample(texts, min(size, len(texts)))

    def bert(texts: list[str]) -> None:
        for start in range(0, len(texts), 32):
            with torch.inference_mode():
                model(**tokenizer(texts[start : start + 32], padding=True, return_tensors="pt"))

    with open_analyzer("knp", KnpOptions(juman, knp)) as analyzer:
        parse = cpu_seconds_each(analyzer.analyze, sample("length", 10 * SAMPLE))
    torch.set_num_threads(1)
    tokenizer = AutoTokenizer.from_pretrained(BERT_BASE)
    model = AutoModel.from_pretrained(BERT_BASE).eval()
    encode = cpu_seconds_each(bert, sample("predicate", SAMPLE))
    print(f"Sentences a CPU-s: KNP {1 / parse:.0f}, BERT-base {1 / encode:.1f}")
    return parse * kept["length"] + encode * (
        kept["predicate"] + kept["feature"] + kept["polarity"]
    )


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__.splitlines()[0])
    parser.add_argument("reviews", type=Path)
    parser.add_argument("--truth", type=Path, help="JSON with the true counts")
    parser.add_argument("--models", type=Path, help="a project's models/ (default: the starter)")
    parser.add_argument("--until", help="run `konkyo filter` to this stage, not `konkyo run`")
    parser.add_argument("--exact", action="store_true", help="with --min-frequency 2")
    parser.add_argument("--recipe", action="store_true", help="needs Juman and KNP")
    parser.add_argument("--juman-command", default="jumanpp")
    parser.add_argument("--knp-command", default="knp -tab")
    options = parser.parse_args()
    if options.recipe and (options.until or not options.exact):
        parser.error("--recipe needs the whole run, with --exact")

    with tempfile.TemporaryDirectory() as name:
        folder = Path(name)
        if options.models:
            (folder / "models").symlink_to(options.models.resolve())
        command = ["filter", "--until", options.until] if options.until else ["run"]
        command += ["--min-frequency", "2"] if options.exact else []
        product = measure("-m", "konkyo", "-C", folder, *command, options.reviews, "--json")
        funnel = json.loads(product.output)
        kept = {stage["name"]: stage["kept"] for stage in funnel["stages"]}
        print(f"konkyo {command[0]}: {product}\nKept: {kept}\nSeconds: {funnel['seconds']}")
        if options.truth:
            truth = json.loads(options.truth.read_bytes())
            names = ("sentences", "distinct", "after_frequency", "after_length")
            found = [funnel["sentences"], kept["read"], kept["frequency"], kept["length"]]
            if found != [truth[name] for name in names]:
                sys.exit(f"The counts differ from the truth: {truth}")
            print("The counts equal the truth.", flush=True)

        code = f"from {__spec__.name} import plain_count; plain_count({str(options.reviews)!r})"
        count = measure("-c", code)
        print(f"Plain count: {count}", flush=True)
        if options.recipe:
            rest = recipe_cost(folder, kept, options.juman_command, options.knp_command)
            recipe = count.cpu_seconds + rest
            print(f"Recipe: {recipe:,.0f} CPU-s, {recipe / product.cpu_seconds:.0f} times konkyo's")
        else:
            print(f"konkyo takes {product.cpu_seconds / count.cpu_seconds:.2f} times its CPU.")


if __name__ == "__main__":
    main()
