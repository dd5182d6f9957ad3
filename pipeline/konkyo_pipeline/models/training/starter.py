"""The bundled examples, written and labelled by a language model, and the starter filters."""

import csv
from collections.abc import Iterator
from dataclasses import asdict, replace
from functools import cache
from pathlib import Path

from konkyo_corpus.digests import files_digest
from konkyo_corpus.features import dictionary_version
from konkyo_corpus.japanese.marks import FULL_STOP
from konkyo_corpus.japanese.tokens import Tokeniser
from konkyo_corpus.project import Project, user_cache
from konkyo_corpus.records import Record, content_id
from konkyo_corpus.records.fields import parse_rationale, without_brackets
from konkyo_corpus.records.files import read_records
from konkyo_corpus.tasks import ENTAILMENT, FEATURE, NLI, POLARITY, TaskKind
from konkyo_pipeline.models.cache import cached
from konkyo_pipeline.models.training.plain_claims import plain_claims
from konkyo_pipeline.models.training.restyling import restyled
from konkyo_pipeline.models.training.settings import Recipe

_SENTENCES = Path(__file__).with_name("starter_data") / "sentences.tsv"
_LONG_TAIL = sorted(_SENTENCES.with_name("sentences_long_tail").glob("*.tsv"))
_TWO_LABEL_PAIRS = _SENTENCES.with_name("pairs.jsonl")
_NLI_PAIRS = _SENTENCES.with_name("nli")

STARTER_NAME = "starter-filters"
# Real reviews are harder than these examples, so the quick models are trusted less.
STARTER_FILTERS = Recipe(None, epochs=1, trust=0.8, rate=1.5e-3, warm_start=False, adapter_rank=16)


def starter_rows(kind: TaskKind) -> list[Record]:
    """The bundled rows of a built-in kind."""
    if kind == NLI:
        return list(_nli_pairs())
    if kind == ENTAILMENT:
        return [replace(r, split="train") for r in read_records(_TWO_LABEL_PAIRS, kind).records]
    return _sentences(_SENTENCES, kind)


def _sentences(path: Path, kind: TaskKind) -> list[Record]:
    with path.open(encoding="utf-8", newline="") as file:
        return [
            Record(content_id(row["text"]), text=row["text"], label=row[kind.name], split="train")
            for row in csv.DictReader(file, delimiter="\t", quoting=csv.QUOTE_NONE)
        ]


def _nli_pairs() -> Iterator[Record]:
    """A block is a premise, then lines of a label's initial and a hypothesis with [rationale]."""
    labels, tokenise = {label[0].upper(): label for label in NLI.labels}, cache(Tokeniser())
    for path in sorted(_NLI_PAIRS.glob("*.txt")):
        for block in path.read_text(encoding="utf-8").split("\n\n"):
            premise, *lines = block.splitlines()
            for initial, marked in (line.split(" ", 1) for line in lines):
                hypothesis = without_brackets(marked) + FULL_STOP
                tokens = tokenise(hypothesis)
                rationale = marked if "[" in marked else []
                yield Record(
                    content_id(premise, hypothesis),
                    premise,
                    hypothesis,
                    tokens=tokens,
                    label=labels[initial],
                    rationale=parse_rationale(rationale, hypothesis, tokens, tokenise)[1],
                    split="train",
                    extra={"topic": path.stem},
                )


def starter_key() -> object:
    """What the cached starter filters depend on."""
    return [
        asdict(STARTER_FILTERS),
        files_digest([_SENTENCES, *_LONG_TAIL]),
        list(plain_claims()),
        dictionary_version(),
    ]


def starter_filters() -> Path:
    """The cached folder of the starter filters."""
    notice = "Training the starter filters, which takes a minute or two on two cores."
    return cached(STARTER_NAME, starter_key(), notice, _train_starter)


def _train_starter(folder: Path) -> None:
    from konkyo_pipeline.models.training.data import Labelled, divide
    from konkyo_pipeline.models.training.run import train

    sources = []
    for kind in (FEATURE, POLARITY):
        rows = [row for path in (_SENTENCES, *_LONG_TAIL) for row in _sentences(path, kind)]
        for text, praises in plain_claims():
            label = kind.labels[0 if praises or kind == FEATURE else -1]
            rows.append(Record(content_id(text), text=text, label=label, split="train"))
        varied = {(text := restyled(row.text)): replace(row, text=text) for row in rows}
        sources.append(Labelled("starter", kind, list(varied.values())))
    data = divide(sources, STARTER_FILTERS.seed)
    replace(train(Project(user_cache()), folder, data, STARTER_FILTERS), starter=True).write(folder)
