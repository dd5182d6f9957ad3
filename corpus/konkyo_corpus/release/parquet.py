"""A task's rows as Parquet, a file for each split, as Hugging Face's `datasets` loads them."""

from collections.abc import Sequence
from pathlib import Path
from typing import Any

import pyarrow as pa
import pyarrow.parquet as pq

from konkyo_corpus.records import SPLITS, Record
from konkyo_corpus.records.fields import has_tokens
from konkyo_corpus.release.parts import SIMULATED, Part
from konkyo_corpus.tables.table import as_text
from konkyo_corpus.tasks import TaskKind

_LARGEST_EXACT_INTEGER = 2**53


def write_parquet(folder: Path, task: str, parts: Sequence[Part]) -> dict[str, str]:
    """Write each split that has rows, all with the same columns, and return their paths."""
    records = [record for part in parts for record in part.records]
    columns = _own_columns(parts[0].kind, records)
    columns["campaign"] = pa.array([part.name for part in parts for _ in part.records], pa.string())
    if parts[0].simulated:
        columns[SIMULATED] = pa.array([True] * len(records))
    for name in dict.fromkeys(name for record in records for name in record.extra):
        columns.setdefault(name, _extra_column([record.extra.get(name) for record in records]))
    table, paths = pa.table(columns), {}
    for split in SPLITS:
        if rows := [index for index, record in enumerate(records) if record.split == split]:
            paths[split] = f"data/{task}/{split}.parquet"
            (folder / paths[split]).parent.mkdir(parents=True, exist_ok=True)
            pq.write_table(table.take(rows), folder / paths[split])
    return paths


def _own_columns(kind: TaskKind, records: Sequence[Record]) -> dict[str, pa.Array]:
    text, numbers = pa.string(), pa.list_(pa.int32())
    types = dict.fromkeys(("id", "premise", "hypothesis") if kind.paired else ("id", "text"), text)
    if has_tokens(kind):
        types |= {"tokens": pa.list_(text), "label": text}
        types |= {"rationale": numbers, "token_votes": numbers}
    columns = {
        name: pa.array([getattr(record, name) for record in records], column_type)
        for name, column_type in (
            types | dict.fromkeys(("label", "split", "settled_by"), text)
        ).items()
    }
    zeros = dict.fromkeys(kind.answers, 0)
    tally = pa.struct([(answer, pa.int32()) for answer in kind.answers])
    voted_twice = any(record.token_voters for record in records)
    for name in ("votes", "token_voters") if voted_twice else ("votes",):
        tallies = (getattr(record, name) for record in records)
        columns[name] = pa.array([zeros | dict(one) if one else None for one in tallies], tally)
    return columns


def _extra_column(cells: Sequence[Any]) -> pa.Array:
    """Numbers and truth values keep their type. Anything else is text, and a list is JSON."""
    filled = [cell for cell in cells if cell is not None]
    types = set(map(type, filled))
    if types == {bool} or (
        types <= {int, float} and all(abs(cell) <= _LARGEST_EXACT_INTEGER for cell in filled)
    ):
        return pa.array(cells)
    return pa.array([None if cell is None else as_text(cell) for cell in cells], pa.string())
