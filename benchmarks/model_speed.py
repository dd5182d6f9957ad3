"""A project's models against plain transformers: rows a CPU second, and what the speed costs.

python -m benchmarks.model_speed PROJECT JRTE_FOLDER [--rows N] [--tasks KIND...]

Everything runs on one thread. The baseline takes batches of 32 in the file's order through the
encoder that the model started from, in float32: twice for a sentence, once for a pair.
"""

import argparse
import time
from collections.abc import Callable, Sequence
from pathlib import Path

import torch
import transformers

from konkyo_corpus.project import Project
from konkyo_corpus.records import Record
from konkyo_corpus.records.files import read_records
from konkyo_corpus.tasks import task_kind
from konkyo_pipeline.models.arrays import Floats, Ints
from konkyo_pipeline.models.hub import fetch
from konkyo_pipeline.models.inference.filters import FilterHead
from konkyo_pipeline.models.lexical.overlap import known_words
from konkyo_pipeline.models.load import Classifier, load_model, open_model
from konkyo_pipeline.models.metrics import measure
from konkyo_pipeline.models.network.model import load_network
from konkyo_pipeline.models.network.pretrained import silence_transformers

Work = Callable[[Sequence[Record]], object]

FILES = {
    "feature": ["rhr.tsv"],
    "entailment": ["rte.nlp2020_base.tsv", "rte.nlp2020_append.tsv"],
}
BATCH = 32
LONGEST_SENTENCE = 40
"""The length filter lets no longer sentence reach a model."""


def rate(work: Work, rows: Sequence[Record]) -> float:
    work(rows[:BATCH])
    known_words.cache_clear()
    start = time.process_time()
    work(rows)
    return len(rows) / (time.process_time() - start)


def plain(folder: Path, passes: int) -> Work:
    tokenizer = transformers.AutoTokenizer.from_pretrained(folder)
    opening = transformers.AutoModelForSequenceClassification.from_pretrained
    model = opening(folder, dtype=torch.float32).eval()

    def work(records: Sequence[Record]) -> None:
        for start in [*range(0, len(records), BATCH)] * passes:
            columns = zip(*(r.sentences for r in records[start : start + BATCH]), strict=True)
            model(**tokenizer(*map(list, columns), padding=True, return_tensors="pt"))

    return work


def uncompromised(model: Classifier) -> Classifier:
    """The same model in float32, with every row sent to the encoder."""
    exact, network = open_model(model.folder, model.kind), load_network(model.folder)

    def run(ids: Ints, segments: Ints) -> Floats:
        outputs: Floats = network(torch.from_numpy(ids), torch.from_numpy(segments)).numpy()
        return outputs

    runner = exact._filters if isinstance(exact, FilterHead) else exact
    runner._pass = run
    runner.card.settings["trust"] = 1
    return exact


def report(model: Classifier, files: Sequence[Path], rows: int) -> None:
    tested = [[r for r in read_records(file).records if r.split == "test"] for file in files]
    sample = [r for records in tested for r in records if len(r.text) <= LONGEST_SENTENCE]
    baseline = plain(fetch(model.card.encoder), 1 if model.kind.paired else 2)
    slow = rate(baseline, sample[:: max(1, len(sample) // rows)])
    print(f"{model.kind.name}, {model.description}. Plain transformers: {slow:,.0f} rows a second")
    for name, work in (("probabilities", model.probabilities), ("predict", model.predict)):
        own = rate(work, sample)
        print(f"  {name}: {own:,.0f} ({own / slow:.1f} times as fast)")
    exact = uncompromised(model)
    for file, records in zip(files, tested, strict=True):
        fast, full = (measure(model.kind, records, m.predict(records)) for m in (model, exact))
        print(f"  {file.name} F1: {fast['f1']:.1%}; float32, trust 1: {full['f1']:.1%}")


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__.splitlines()[0])
    parser.add_argument("project", type=Project)
    parser.add_argument("jrte", type=Path)
    parser.add_argument("--rows", type=int, default=250, help="how many the baseline is timed on")
    parser.add_argument("--tasks", nargs="+", choices=FILES, default=list(FILES))
    args = parser.parse_args()
    torch.set_num_threads(1)
    torch.set_grad_enabled(False)
    silence_transformers()
    for task in args.tasks:
        model = load_model(args.project, task_kind(task), threads=1)
        report(model, [args.jrte / name for name in FILES[task]], args.rows)


if __name__ == "__main__":
    main()
