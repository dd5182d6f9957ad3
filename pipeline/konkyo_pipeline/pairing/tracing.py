"""Traces a pair to the reviews in which its sentences were written."""

from dataclasses import dataclass

from konkyo_corpus.errors import KonkyoError
from konkyo_corpus.japanese.marks import usual_spellings
from konkyo_corpus.project import Project
from konkyo_corpus.records.files import read_records
from konkyo_corpus.tasks import ENTAILMENT
from konkyo_corpus.text import normalise
from konkyo_pipeline.pairing.rounds import has_pairs
from konkyo_pipeline.pairing.sources import Source, sources_of


@dataclass(frozen=True)
class Trace:
    text: str
    sources: list[Source]
    """The first few reviews that have the sentence."""


def trace(project: Project, pair: str) -> list[Trace]:
    """Trace the premise and the hypothesis of a pair, given by its id, or one of its sentences."""
    for text in usual_spellings(normalise(pair)):
        if sources := sources_of(project, text):
            return [Trace(text, sources)]
    files = [*sorted(project.pairs.glob("*.jsonl")), *sorted(project.pairs.glob("earlier/*.jsonl"))]
    for path in filter(has_pairs, files):
        for record in read_records(path, ENTAILMENT, ignore_labels=True).records:
            if record.id == pair:
                return [Trace(text, sources_of(project, text)) for text in record.sentences]
    raise KonkyoError(f"{pair!r} is neither the id nor a sentence of a pair in {project.pairs}.")
