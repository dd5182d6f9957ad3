"""The bundled examples, written and labelled by a language model, and the models made of them."""

import csv
from dataclasses import asdict, replace
from pathlib import Path

from konkyo_corpus.digests import files_digest
from konkyo_corpus.record_files import read_records
from konkyo_corpus.records import Record, content_id
from konkyo_corpus.tasks import TaskKind
from konkyo_pipeline.models.training.settings import Recipe

_SENTENCES = Path(__file__).with_name("starter_data") / "sentences.tsv"
_PAIRS = _SENTENCES.with_name("pairs.jsonl")

# Real reviews are harder than these examples, so the quick models are trusted less.
RECIPES = {
    "filters": Recipe(layers=6, epochs=2, trust=0.9, warm_start=False),
    "entailment": Recipe(layers=6, epochs=3, trust=0.99, warm_start=False),
}


def starter_rows(kind: TaskKind) -> list[Record]:
    if kind.paired:
        return [replace(record, split="train") for record in read_records(_PAIRS, kind).records]
    with _SENTENCES.open(encoding="utf-8", newline="") as file:
        return [
            Record(content_id(row["text"]), text=row["text"], label=row[kind.name], split="train")
            for row in csv.DictReader(file, delimiter="\t", quoting=csv.QUOTE_NONE)
        ]


def starter_key(model: str) -> object:
    """What a cached starter model depends on."""
    return [asdict(RECIPES[model]), files_digest([_SENTENCES if model == "filters" else _PAIRS])]
