"""A project's models against plain transformers: rows a CPU second, and what the speed costs.

python -m benchmarks.model_speed PROJECT JRTE_FOLDER [--rows N]

Everything runs on one thread. The baseline takes batches of 32 in the file's order through the
encoder that the model started from: twice for a sentence, once for a pair.
"""

import argparse
import time
from functools import cached_property
from pathlib import Path

import torch
import transformers

from konkyo_corpus.project import Project
from konkyo_corpus.record_files import read_records
from konkyo_pipeline.models.hub import fetch
from konkyo_pipeline.models.inference.prediction import judge
from konkyo_pipeline.models.lexical.overlap import known_words
from konkyo_pipeline.models.load import load_entailment, load_filters
from konkyo_pipeline.models.metrics import measure
from konkyo_pipeline.models.network.model import load_network
from konkyo_pipeline.models.network.pretrained import silence_transformers


def rate(work, rows):
    work(rows[:8])
    known_words.cache_clear()
    start = time.process_time()
    work(rows)
    return len(rows) / (time.process_time() - start)


def plain(folder, passes):
    tokenizer = transformers.AutoTokenizer.from_pretrained(folder)
    model = transformers.AutoModelForSequenceClassification.from_pretrained(folder).eval()

    @torch.inference_mode()
    def work(records):
        for _ in range(passes):
            for start in range(0, len(records), 32):
                columns = zip(*(r.sentences for r in records[start : start + 32]), strict=True)
                model(**tokenizer(*map(list, columns), padding=True, return_tensors="pt"))

    return work


def uncompromised(model):
    """The same model in float32, with every row sent to the encoder."""

    class Exact(type(model)):
        @cached_property
        def _pass(self):
            network = torch.inference_mode()(load_network(self.folder))
            return lambda *arrays: network(*map(torch.from_numpy, arrays)).numpy()

    exact = Exact(model.folder)
    exact.card.settings["trust"] = 1
    return exact


def report(project, model, files, rows, passes):
    tests = [read_records(file) for file in files]
    kind = tests[0].kind
    tested = [[record for record in file.records if record.split == "test"] for file in tests]
    # The length filter lets no longer sentence reach a model.
    sample = [r for rs in tested[: 2 if kind.paired else 1] for r in rs if len(r.text) <= 40]
    own = rate(lambda records: judge(project, model, kind, records), sample)
    print(f"{model.card.kind}: {own:,.0f} rows a CPU second")
    some = sample[:: max(1, len(sample) // rows)]
    starts = {"the encoder it started from": fetch(model.card.encoder)}
    for name, folder in (starts | {"the layers it kept": model.folder / "encoder"}).items():
        slow = rate(plain(folder, passes), some)
        print(f"  plain transformers, {name}: {slow:,.0f} ({own / slow:.1f} times slower)")
    exact = uncompromised(model)
    for file, records in zip(tests, tested, strict=True):
        fast = measure(file.kind, *judge(project, model, file.kind, records))
        full = measure(file.kind, *judge(project, exact, file.kind, records))
        for key in sorted(fast.keys() & {"f1", "rationale_f1"}):
            print(f"  {file.path.name} {key}: {fast[key]:.1%}; float32, trust 1: {full[key]:.1%}")


def main():
    parser = argparse.ArgumentParser(description=__doc__.splitlines()[0])
    parser.add_argument("project", type=Project)
    parser.add_argument("jrte", type=Path)
    parser.add_argument("--rows", type=int, default=250, help="how many the baseline is timed on")
    args = parser.parse_args()
    torch.set_num_threads(1)
    silence_transformers()
    sentences = [args.jrte / "rhr.tsv", args.jrte / "pn.tsv"]
    report(args.project, load_filters(args.project, threads=1), sentences, args.rows, passes=2)
    pairs = [args.jrte / f"rte.nlp2020_{name}.tsv" for name in ("base", "append")]
    report(args.project, load_entailment(args.project, threads=1), pairs, args.rows, passes=1)


if __name__ == "__main__":
    main()
