"""The `read` stage: splits the reviews into shards, then counts their sentences out of core."""

import json
from collections import Counter
from collections.abc import Iterator
from dataclasses import asdict, astuple, dataclass, field
from functools import partial
from pathlib import Path

from konkyo_corpus.atomic import atomic_file
from konkyo_corpus.digests import digest
from konkyo_corpus.errors import KonkyoError
from konkyo_corpus.project import Project
from konkyo_pipeline.filters.store import Database, claim, number, parquet, save
from konkyo_pipeline.progress import progress
from konkyo_pipeline.reading.batches import split_reviews
from konkyo_pipeline.reading.boilerplate import LeftOut
from konkyo_pipeline.reading.columns import Layout
from konkyo_pipeline.reading.duplicates import duplicates_query
from konkyo_pipeline.reading.files import Note, Reader, ReviewFile
from konkyo_pipeline.runner import Runner, Shard

_VERSION = 6
"""Raise it with any change to how files are read, normalised, split or cut into shards."""

# Sending reviews to another process takes half as long as splitting them here.
_JOBS_WORTH_A_POOL = 4
_BYTES_WORTH_A_POOL = 500_000_000

_LEFT_OUT = {
    LeftOut.SITE_WORDS: "the site's own words",
    LeftOut.PLACEHOLDER: "placeholders",
    LeftOut.STUMP: "cut-off stumps",
    LeftOut.HEADING: "headings",
    LeftOut.NO_WORDS: "lines of symbols",
    LeftOut.TRANSLATION: "copies in another language",
}


@dataclass(frozen=True)
class Totals:
    reviews: int
    duplicate_reviews: int
    sentences: int
    distinct: int
    notes: list[Note]
    files: list[str] = field(default_factory=list)
    """The paths that a review's `file` indexes, as they were when first read."""
    left_out: dict[str, int] = field(default_factory=dict)
    """How many of each `LeftOut` stood in the reviews, and are no sentences."""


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
        """Each review but the duplicates.

        It has `number`, `file`, `row`, `id`, `group`, `date` (YYYY-MM-DD or YYYY-MM), `sentences`
        and `left_out`.
        """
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
    size = sum(file.size for file in files)
    if not runner.cluster and (runner.jobs < _JOBS_WORTH_A_POOL or size < _BYTES_WORTH_A_POOL):
        runner = Runner(1)
    with progress("read", size or None) as advance:
        reader = Reader(files, layout, advance)
        runner.run(_missing_shards(reader, counts.folder), lambda rows: None)
    if number(database, f"SELECT count(*) FROM {counts.shards}") != reader.count:
        raise KonkyoError(
            f"Shards that the workers wrote are missing from {counts.folder}. "
            "Check that the folder is shared, and run the command again."
        )
    with progress("count", 3) as advance:
        duplicates = _find_duplicates(counts, reader, database)
        advance(1)
        sentences = _find_shared_hashes(counts, database)
        advance(1)
        distinct = sentences - _count_repeats(counts, database)
    left_out = _left_out(counts, database)
    totals = Totals(
        reader.count - duplicates,
        duplicates,
        sentences,
        distinct,
        reader.notes + [(file, _spell(found)) for file, found in left_out.items()],
        [str(file.path) for file in files],
        dict(sum(left_out.values(), Counter())),
    )
    with atomic_file(counts.folder / "totals.json") as draft:
        draft.write_text(json.dumps(asdict(totals)))
    return counts


def _missing_shards(reader: Reader, folder: Path) -> Iterator[Shard]:
    for index, (texts, rows) in enumerate(reader.batches()):
        if not (path := folder / f"{index:06}.parquet").exists():
            yield Shard(path, partial(split_reviews, texts), rows)


def _left_out(counts: Counts, database: Database) -> dict[int, Counter[str]]:
    """For each file, how often each kind of thing was left out."""
    query = f"""
        SELECT file, reason, count(*)
        FROM (SELECT file, unnest(left_out) AS reason FROM {counts.reviews})
        GROUP BY ALL ORDER BY ALL
    """
    found: dict[int, Counter[str]] = {}
    for file, reason, times in database.execute(query).fetchall():
        found.setdefault(file, Counter())[reason] = times
    return found


def _spell(left_out: Counter[str]) -> str:
    kinds = (f"{_LEFT_OUT[LeftOut(kind)]} {times:,}" for kind, times in left_out.most_common())
    return f": left out, as no sentences: {', '.join(kinds)}."


def _find_duplicates(counts: Counts, reader: Reader, database: Database) -> int:
    """List the reviews that repeat an earlier one; return how many."""
    query = duplicates_query(counts.shards, len(reader.files), reader.vague_ids)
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
