"""The parts of sentences by which they are searched, analysed once and kept in `work/`.

A passage is a clause. One that has no subject starts from the clause that has, so
庭が広くて静かです is searched as 庭が広くて and as a whole.
"""

import shutil
import zlib
from collections import Counter
from collections.abc import Callable, Iterable, Iterator, Sequence
from dataclasses import astuple, dataclass
from pathlib import Path

import numpy as np
import pyarrow as pa
import pyarrow.parquet as pq
from scipy.sparse import csr_array, load_npz, save_npz, vstack

from konkyo_corpus.atomic import atomic_folder
from konkyo_corpus.digests import digest
from konkyo_corpus.features import dictionary_version
from konkyo_corpus.japanese.claims import is_claim_word
from konkyo_corpus.japanese.clauses import clause_words
from konkyo_corpus.japanese.words import Word, words
from konkyo_corpus.project import Project
from konkyo_pipeline.knowledge.opinions import Opinion, has_subject, opinion
from konkyo_pipeline.knowledge.reviews import Ints, Reviews
from konkyo_pipeline.pairing.ranking import Vectors
from konkyo_pipeline.pairing.vectors import sentence_vectors
from konkyo_pipeline.progress import progress

Embed = Callable[[Sequence[str]], Vectors]

_VERSION = 3
"""Raise it with any change to passages, their terms or opinions."""
_CLAUSES_IN_A_PASSAGE = 3
_TERMS = 1 << 20
_SENTENCES_AT_ONCE = 1_000
_SENTENCES_THAT_SET_THE_SPACE = 2_000
_OPINION_FIELDS = ("subject", "about", "says", "statement")


@dataclass(frozen=True)
class Passages:
    rows: Ints
    """Each passage's sentence, in rising order. Every sentence has at least one."""
    spans: Ints
    vectors: Vectors
    terms: csr_array
    opinions: Counter[Opinion]
    """How often the reviews give each."""
    embed: Embed
    """Places other texts in the space of `vectors`."""


def project_passages(project: Project, reviews: Reviews) -> Passages:
    """The passages of the reviews' sentences. Those of other reviews are deleted."""
    sample = reviews.texts[:: len(reviews.texts) // _SENTENCES_THAT_SET_THE_SPACE + 1]
    embed = sentence_vectors(project, sample).embed
    counts = reviews.mentions.sum(axis=1).tolist()
    key = [_VERSION, dictionary_version(), reviews.texts, counts, embed(sample[:1]).tolist()]
    folder = project.work / "passages" / digest(key)
    if not folder.exists():
        shutil.rmtree(folder.parent, ignore_errors=True)
        with atomic_folder(folder) as draft:
            write_passages(reviews, embed, draft)
    return read_passages(folder, embed)


def write_passages(reviews: Reviews, embed: Embed, folder: Path) -> None:
    counts = reviews.mentions.sum(axis=1).tolist()
    opinions: Counter[Opinion] = Counter()
    places, terms = [], []
    with (
        progress("Reading clauses", len(reviews.texts)) as advance,
        (folder / "vectors").open("wb") as vectors,
    ):
        for first in range(0, len(reviews.texts), _SENTENCES_AT_ONCE):
            found: list[tuple[int, int, int]] = []
            said: list[Sequence[Word]] = []
            texts = reviews.texts[first : first + _SENTENCES_AT_ONCE]
            for row, text in enumerate(texts, first):
                clauses = list(clause_words(words(text)))
                for each in filter(None, (opinion(text, clause) for clause in clauses)):
                    opinions[each] += counts[row]
                for passage in _passages(clauses):
                    found.append((row, passage[0].start, passage[-1].end))
                    said.append(passage)
            embed([reviews.texts[row][start:end] for row, start, end in found]).tofile(vectors)
            places.append(np.array(found, np.int64))
            terms.append(term_rows(said))
            advance(len(texts))
    np.save(folder / "places.npy", np.vstack(places))
    save_npz(folder / "terms.npz", vstack(terms, "csr"), compressed=False)
    fields = (*_OPINION_FIELDS, "count")
    rows = [dict(zip(fields, (*astuple(o), n), strict=True)) for o, n in opinions.items()]
    pq.write_table(pa.Table.from_pylist(rows), folder / "opinions.parquet")


def read_passages(folder: Path, embed: Embed) -> Passages:
    places = np.load(folder / "places.npy")
    vectors = np.memmap(folder / "vectors", np.int16, "r").reshape(len(places), -1)
    columns = pq.read_table(folder / "opinions.parquet").to_pydict().values()
    opinions = Counter({Opinion(*fields): count for *fields, count in zip(*columns, strict=True)})
    terms = csr_array(load_npz(folder / "terms.npz"))
    return Passages(places[:, 0], places[:, 1:], np.asarray(vectors), terms, opinions, embed)


def _passages(clauses: Sequence[Sequence[Word]]) -> Iterator[list[Word]]:
    start = None
    for at, clause in enumerate(clauses):
        if has_subject(clause):
            start = at
        is_near = start is not None and at - start < _CLAUSES_IN_A_PASSAGE
        yield [word for each in clauses[start if is_near else at : at + 1] for word in each]


def term_rows(texts: Iterable[Sequence[Word]]) -> csr_array:
    """For each text, 1 for each of its words, their synonyms and the kanji in them."""
    columns = [
        sorted({zlib.crc32(term.encode()) % _TERMS for word in text for term in _terms(word)})
        for text in texts
    ]
    ends = np.cumsum([0, *map(len, columns)], dtype=np.int32)
    indices = np.array([column for each in columns for column in each], np.int32)
    return csr_array((np.ones(len(indices), np.float32), indices, ends), (len(columns), _TERMS))


def _terms(word: Word) -> Iterator[str]:
    if word.is_negation:
        yield "not"
    elif is_claim_word(word):
        yield f"word {word.form}"
        yield f"meaning {min(word.synonyms, default=word.form)}"
        yield from word.roots
