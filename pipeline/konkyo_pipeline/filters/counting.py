"""The `read` stage: splits the reviews into shards, then counts their sentences out of core."""

import json
from collections.abc import Iterator
from dataclasses import asdict, astuple, dataclass
from pathlib import Path

from konkyo_corpus.atomic import atomic_file
from konkyo_corpus.digests import digest
from konkyo_corpus.errors import KonkyoError
from konkyo_corpus.project import Project
from konkyo_pipeline.filters.store import Database, claim, number, parquet, save
from konkyo_pipeline.progress import progress
from konkyo_pipeline.reading.batches import split_reviews
from konkyo_pipeline.reading.columns import Layout
from konkyo_pipeline.reading.files import Note, Reader, ReviewFile
from konkyo_pipeline.runner import Runner, Shard

_VERSION = 4
"""Raise it with any change to how files are read, normalised, split or cut into shards."""


@dataclass(frozen=True)
class Totals:
    reviews: int
    duplicate_reviews: int
    sentences: int
    distinct: int
    notes: list[Note]


@dataclass(frozen=True)
class Counts:
    """The folder of one input's shards, with SQL for what they hold."""

    folder: Path

    @property
    def totals(self) -> Totals:
        return Totals(**json.loads((self.folder / "totals.json").read_bytes()))

    @property
    def shards(self) -> str:
        return parquet(sorted(self.folder.glob("[0-9]*.parquet")))

    @property
    def reviews(self) -> str:
        """`number`, `id`, `group` and `sentences` of each review, without the duplicates."""
        duplicates = parquet([self.folder / "duplicates.parquet"])
        return f"(FROM {self.shards} AS review ANTI JOIN {duplicates} AS duplicate USING (number))"

    @property
    def occurrences(self) -> str:
        """`group` and `sentence`, in UTF-8, of each sentence of each review."""
        return f'(SELECT "group", unnest(sentences) AS sentence FROM {self.reviews})'

    def at_least(self, times: int) -> str:
        """`text` and `count` of each distinct sentence that occurs so often."""
        repeated = parquet([self.folder / "repeated.parquet"])
        if times > 1:
            return f"(FROM {repeated} WHERE count >= {times})"
        return f"""(
            FROM {repeated} UNION ALL
            SELECT decode(sentence), 1 FROM {self.occurrences}
            ANTI JOIN {repeated} ON sentence = encode(text)
        )"""


def count_sentences(
    project: Project, files: list[ReviewFile], layout: Layout, runner: Runner, database: Database
) -> Counts:
    """Read and count, or as much of that as an earlier run on the same input left undone."""
    content = [(file.digest, file.path.suffixes[-2:]) for file in files]
    counts = Counts(claim(project, "read", digest([_VERSION, content, astuple(layout)])))
    if (counts.folder / "totals.json").exists():
        return counts
    with progress("read", sum(file.size for file in files) or None) as advance:
        reader = Reader(files, layout, advance)
        runner.run(_missing_shards(reader, counts.folder), lambda rows: None, worth_a_pool=10)
    if number(database, f"SELECT count(*) FROM {counts.shards}") != reader.count:
        raise KonkyoError(
            f"Shards that the workers wrote are missing from {counts.folder}. "
            "Check that the folder is shared, and run the command again."
        )
    with progress("count", 3) as advance:
        duplicates = _find_duplicates(counts, database)
        advance(1)
        sentences = _find_shared_hashes(counts, database)
        advance(1)
        distinct = sentences - _count_repeats(counts, database)
    totals = Totals(reader.count - duplicates, duplicates, sentences, distinct, reader.notes)
    with atomic_file(counts.folder / "totals.json") as draft:
        draft.write_text(json.dumps(asdict(totals)))
    return counts


def _missing_shards(reader: Reader, folder: Path) -> Iterator[Shard]:
    for index, batch in enumerate(reader.batches()):
        if not (path := folder / f"{index:06}.parquet").exists():
            yield Shard(path, split_reviews, batch)


def _find_duplicates(counts: Counts, database: Database) -> int:
    """List the reviews that repeat an earlier one's id and sentences; return how many."""
    # Usually no id occurs twice, and then no text need be read.
    query = f"""
        SELECT number FROM (
            SELECT number, id, hash(sentences) AS content FROM {counts.shards}
            WHERE hash(id) IN (
                SELECT hash(id) FROM {counts.shards} WHERE id IS NOT NULL
                GROUP BY ALL HAVING count(*) > 1
            )
        ) QUALIFY row_number() OVER (PARTITION BY id, content ORDER BY number) > 1
    """
    with atomic_file(path := counts.folder / "duplicates.parquet") as draft:
        save(database, query, draft)
    return number(database, f"SELECT count(*) FROM {parquet([path])}")


def _find_shared_hashes(counts: Counts, database: Database) -> int:
    """List the hashes met twice in `shared_hashes`; return the number of sentences.

    Most sentences occur once. A hash that occurs once proves that, in 8 bytes and not 100.
    """
    # Those met once share a row with no hash, so that this one scan gives the total too.
    database.execute(f"""
        CREATE TABLE shared_hashes AS
        SELECT if(times > 1, hash, NULL) AS hash, sum(times) AS times FROM (
            SELECT hash(sentence) AS hash, count(*) AS times FROM {counts.occurrences} GROUP BY ALL
        ) GROUP BY ALL
    """)
    return number(database, "SELECT sum(times) FROM shared_hashes")


def _count_repeats(counts: Counts, database: Database) -> int:
    """Count by text, so exactly, what shares a hash; return how many occurrences are repeats."""
    query = f"""
        SELECT decode(sentence) AS text, count(*) AS count FROM {counts.occurrences}
        WHERE hash(sentence) IN (SELECT hash FROM shared_hashes)
        GROUP BY sentence HAVING count(*) > 1
    """
    with atomic_file(counts.folder / "repeated.parquet") as draft:
        save(database, query, draft)
    database.execute("DROP TABLE shared_hashes")
    return number(database, f"SELECT sum(count - 1) FROM {counts.at_least(2)}")
