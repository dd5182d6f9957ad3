"""Where a pair's sentences were written. It is kept apart from the pairs, so it is not released."""

from collections.abc import Iterable
from dataclasses import dataclass
from pathlib import Path

import pyarrow as pa
import pyarrow.compute as pc
import pyarrow.parquet as pq

from konkyo_corpus.atomic import atomic_file
from konkyo_corpus.project import Project
from konkyo_pipeline.filters.results import first_reviews

_REVIEWS_KEPT = 5


@dataclass(frozen=True)
class Source:
    """A review that has a sentence."""

    file: str
    row: int
    """Its line or row in the file."""
    review: str | None
    """Its id."""
    group: str | None
    date: str | None


def _path(project: Project) -> Path:
    return project.pairs / "sources.parquet"


def _stored(project: Project) -> pa.Table:
    with _path(project).open("rb") as file:
        return pq.ParquetFile(file).read()


def record_sources(project: Project, texts: Iterable[str]) -> None:
    """Store the first reviews with each sentence. Those of earlier rounds' sentences stay."""
    table = first_reviews(project, texts, _REVIEWS_KEPT)
    if _path(project).exists():
        earlier = _stored(project)
        renewed = pc.is_in(earlier["text"], table["text"])
        table = pa.concat_tables([earlier.filter(pc.invert(renewed)), table])
    with atomic_file(_path(project)) as draft, draft.open("wb") as file:
        pq.write_table(table, file)


def sources_of(project: Project, text: str) -> list[Source]:
    """The recorded reviews of a sentence of any round."""
    if not _path(project).exists():
        return []
    table = _stored(project)
    rows = table.filter(pc.equal(table["text"], text)).drop_columns("text")
    return [Source(**row) for row in rows.to_pylist()]
