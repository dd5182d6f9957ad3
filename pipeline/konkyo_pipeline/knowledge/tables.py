"""The statements and their links, as tables and as files."""

import json
from collections.abc import Sequence
from pathlib import Path
from typing import TypedDict

import numpy as np
import pyarrow as pa
import pyarrow.parquet as pq
from scipy.sparse import csr_array

from konkyo_corpus.atomic import atomic_file
from konkyo_corpus.records import content_id
from konkyo_pipeline.knowledge.retrieval import Retriever
from konkyo_pipeline.knowledge.reviews import Reviews
from konkyo_pipeline.knowledge.tree import Statement

FORMAT = 2


class StatementRow(TypedDict):
    """A line of statements.jsonl."""

    id: str
    statement: str
    topic: str
    polarity: str
    merged: list[str]
    parent_id: str | None
    reviews: int
    share: float
    count: int
    sentences: int
    complete: bool
    own: bool


STATEMENTS = pa.schema(
    {
        "id": pa.string(),
        "statement": pa.string(),
        "topic": pa.string(),
        "polarity": pa.string(),
        "merged": pa.list_(pa.string()),
        "parent_id": pa.string(),
        "reviews": pa.int64(),
        "share": pa.float64(),
        "count": pa.int64(),
        "sentences": pa.int64(),
        "complete": pa.bool_(),
        "own": pa.bool_(),
    }
)
_LINKS = pa.schema(
    {
        "statement_id": pa.string(),
        "statement": pa.string(),
        "sentence": pa.string(),
        "clause": pa.string(),
        "count": pa.int64(),
        "score": pa.float64(),
        "settled_by": pa.string(),
    }
)


def statement_mentions(statements: Sequence[Statement], reviews: Reviews) -> csr_array:
    """How many sentences support each statement in each review."""
    rows = [row for each in statements for row in each.supporters]
    ends = np.cumsum([0, *(len(each.supporters) for each in statements)])
    shape = (len(statements), len(reviews.texts))
    return csr_array((np.ones(len(rows), np.int64), rows, ends), shape) @ reviews.mentions


def statement_rows(statements: Sequence[Statement], mentions: csr_array) -> list[StatementRow]:
    counts, reviews = mentions.sum(axis=1).tolist(), np.diff(mentions.indptr).tolist()
    return [
        StatementRow(
            id=content_id(each.text),
            statement=each.text,
            topic=each.topic,
            polarity=each.side.value,
            merged=each.wordings[1:],
            parent_id=content_id(each.parent.text) if each.parent else None,
            reviews=supporting,
            share=round(supporting / mentions.shape[1], 4),
            count=count,
            sentences=len(each.supporters),
            complete=each.complete,
            own=each.own,
        )
        for each, count, supporting in zip(statements, counts, reviews, strict=True)
    ]


def link_table(statements: Sequence[Statement], reviews: Reviews, retriever: Retriever) -> pa.Table:
    """A row for each statement and supporter, the most frequent and then the surest first."""
    counts = reviews.mentions.sum(axis=1)
    parts = [_LINKS.empty_table()]
    for each in statements:
        rows = sorted(each.supporters, key=lambda row: (-counts[row], -each.tried[row].belief, row))
        texts = [reviews.texts[row] for row in rows]
        spans = retriever.spans(each.wordings, rows)
        columns = [
            [content_id(each.text)] * len(rows),
            [each.text] * len(rows),
            texts,
            [text[start:end] for text, (start, end) in zip(texts, spans, strict=True)],
            counts[rows],
            [round(each.tried[row].score, 4) for row in rows],
            [each.tried[row].settled_by for row in rows],
        ]
        parts.append(pa.table(columns, schema=_LINKS))
    return pa.concat_tables(parts)


def write_table(table: pa.Table, folder: Path, name: str) -> None:
    """Write NAME.parquet and NAME.jsonl."""
    with atomic_file(folder / f"{name}.parquet") as draft, draft.open("wb") as file:
        pq.write_table(table.replace_schema_metadata({"konkyo_format": str(FORMAT)}), file)
    with atomic_file(folder / f"{name}.jsonl") as draft, draft.open("w", encoding="utf-8") as lines:
        for batch in table.to_batches(10_000):
            lines.writelines(
                json.dumps(row, ensure_ascii=False) + "\n" for row in batch.to_pylist()
            )
