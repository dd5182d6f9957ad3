"""The reviews that were read, and which of them has which sentence."""

import logging
from collections.abc import Container, Sequence
from dataclasses import dataclass

import numpy as np
import pyarrow as pa
from numpy.typing import NDArray
from scipy.sparse import csr_array

from konkyo_corpus.errors import KonkyoError
from konkyo_corpus.project import Project
from konkyo_pipeline.filters.results import finished_run
from konkyo_pipeline.filters.stages import privacy_reasons
from konkyo_pipeline.filters.store import open_database

logger = logging.getLogger(__name__)

Ints = NDArray[np.int64]


@dataclass(frozen=True)
class Reviews:
    texts: list[str]
    """The distinct sentences, less those with personal data. A sentence's place is its row."""
    mentions: csr_array
    """How often each row stands in each review."""
    groups: list[str | None]
    months: list[str | None]
    read: int
    """How many reviews were read, which is more than are here if these are a sample."""

    def __len__(self) -> int:
        return len(self.groups)

    def holding(self, rows: Sequence[int]) -> Ints:
        """The reviews that have any of these sentences."""
        return np.unique(self.mentions[list(rows)].indices).astype(np.int64)


def project_reviews(project: Project, withheld: Container[str], max_sentences: int) -> Reviews:
    """What the last `konkyo filter` read. Past `max_sentences`, a fixed random sample of it."""
    counts = finished_run(project).counts
    totals = counts.totals
    last_hash = min(2**64 - 1, 2**64 * max_sentences // max(totals.sentences, 1))
    query = f"""
        SELECT "group", left(date, 7) AS month, [decode(s) FOR s IN sentences] AS sentences
        FROM {counts.reviews} WHERE hash(number) <= {last_hash}::UBIGINT ORDER BY number
    """
    with open_database(project) as database:
        table = database.sql(query).to_arrow_table()
    reviews = make_reviews(table, withheld, totals.reviews)
    if not reviews.texts:
        raise KonkyoError("The reviews have no sentence that is free of personal data. Add more.")
    if len(reviews) < reviews.read:
        logger.warning(
            "The reviews have over %s sentences, so a random %s of the %s are organised, and "
            "shares are estimates. To search more, raise max_sentences under [organize].",
            *(f"{number:,}" for number in (max_sentences, len(reviews), reviews.read)),
        )
    return reviews


def make_reviews(table: pa.Table, withheld: Container[str] = (), read: int = 0) -> Reviews:
    """From a row for each review, with its `group`, `month` and `sentences`."""
    sentences = table["sentences"].combine_chunks()
    coded = sentences.flatten().dictionary_encode()
    texts = coded.dictionary.to_pylist()
    places = (np.asarray(coded.indices), np.asarray(sentences.value_parent_indices()))
    mentions = csr_array((np.ones(len(coded), np.int64), places), (len(texts), len(table)))
    public = [row for row, reason in enumerate(privacy_reasons(texts, withheld)) if not reason]
    return Reviews(
        [texts[row] for row in public],
        mentions[public],
        table["group"].to_pylist(),
        table["month"].to_pylist(),
        read or len(table),
    )


def coded(values: Sequence[str | None]) -> tuple[list[str], list[int]]:
    """The distinct values in order, and each value's place among them, or -1 for None."""
    distinct = sorted({value for value in values if value is not None})
    place: dict[str | None, int] = {value: at for at, value in enumerate(distinct)}
    return distinct, [place.get(value, -1) for value in values]
