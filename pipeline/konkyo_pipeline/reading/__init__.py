"""From review files to reviews, and from reviews to normalised sentences."""

import logging
from collections.abc import Iterator
from dataclasses import dataclass, field
from pathlib import Path

from konkyo_corpus.project import Project
from konkyo_pipeline.reading.batches import split_reviews
from konkyo_pipeline.reading.columns import Layout
from konkyo_pipeline.reading.files import Reader, Reviews, review_files, spell_notes
from konkyo_pipeline.reading.sentences import split_sentences

__all__ = ["Layout", "Review", "read_reviews", "split_sentences"]

logger = logging.getLogger(__name__)


@dataclass(frozen=True, slots=True)
class Review:
    id: str | None
    group: str | None
    sentences: list[str]
    date: str | None = None
    """YYYY-MM-DD, or YYYY-MM."""
    file: Path | None = field(default=None, compare=False)
    row: int = field(default=0, compare=False)
    """Its line in the file, or its row where a format has no lines."""


def read_reviews(
    project: Project, paths: Reviews, layout: Layout | None = None
) -> Iterator[Review]:
    """Stream the reviews of files and folders, in order.

    A file given twice is read once. A review that two different files share comes twice, with
    the same id and sentences.
    """
    files, notes = review_files(project, paths)
    reader = Reader(files, layout or Layout())
    for texts, rows in reader.batches():
        reviews = split_reviews(texts, rows)
        names = ("id", "group", "sentences", "date", "file", "row")
        columns = (reviews[name].to_pylist() for name in names)
        for review_id, group, sentences, date, file, row in zip(*columns, strict=True):
            decoded = [sentence.decode() for sentence in sentences]
            yield Review(review_id, group, decoded, date, files[file].path, row)
    for note in notes + spell_notes(reader.notes, files):
        logger.info("%s", note)
