"""The sentences among which supporters are sought."""

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np
import pyarrow as pa
from numpy.typing import NDArray

from konkyo_corpus.errors import KonkyoError
from konkyo_corpus.project import Project
from konkyo_pipeline.filters.results import dropped, kept
from konkyo_pipeline.knowledge.settings import OrganizeSettings
from konkyo_pipeline.knowledge.wording import Wording, wordings

Ints = NDArray[np.int64]

MAX_SENTENCES = 1_000_000


@dataclass(frozen=True)
class Pool:
    """The candidates, most frequent first, and after them any longer sentences."""

    texts: list[str]
    counts: Ints
    wordings: list[Wording]
    candidates: int
    leaning: int
    """1 if the candidates are praise, -1 if they are complaints."""


def make_pool(
    texts: Sequence[str], counts: Sequence[int], candidates: int, leaning: int = 1
) -> Pool:
    return Pool(list(texts), np.array(counts, np.int64), list(wordings(texts)), candidates, leaning)


def project_pool(project: Project, settings: OrganizeSettings) -> Pool:
    """What the last run of the filters found positive, or negative."""
    tables = [_complaints(project) if settings.negative else kept(project, "polarity")]
    if settings.longer:
        tables.append(dropped(project, "predicate"))
    table = pa.concat_tables(table.select(["text", "count"]) for table in tables)
    if not len(table):
        raise KonkyoError(
            f"The filters found no {'negative' if settings.negative else 'positive'} sentence to "
            "organise. Add reviews, or run `konkyo filter` with --min-frequency 1."
        )
    if len(table) > MAX_SENTENCES:
        raise KonkyoError(
            f"There are {len(table):,} sentences to organise, and the limit is {MAX_SENTENCES:,}. "
            "Run `konkyo filter` with a higher --min-frequency."
        )
    texts, counts = table.to_pydict().values()
    return make_pool(texts, counts, len(tables[0]), -1 if settings.negative else 1)


def _complaints(project: Project) -> pa.Table:
    table = dropped(project, "polarity")
    return table.filter(np.asarray(table["negative"]) >= 0.5)
